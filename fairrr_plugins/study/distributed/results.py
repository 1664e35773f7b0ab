"""What a run on a folder returns, as tables, sentences and JSON values."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from fairrr_plugins.dask.fitting import MARGIN, Tuned
from fairrr_plugins.data.names import counted, listed
from fairrr_plugins.data.prepare.coding import Coding
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.report import records, wording
from fairrr_plugins.study.applying import flip_rates
from fairrr_plugins.study.models import learner_title
from fairrr_plugins.study.results import Applied, Figures, FlipRate, Search, Verdict
from fairrr_plugins.study.settings import Settings

_FIGURES = {
    "disparity": "Gap",
    "ratio": "Ratio",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "selection_rate": "Selected",
}


@dataclass(frozen=True)
class FolderResult:
    """The learner without and with FairRR, fitted on a sample and measured on all rows."""

    settings: Settings
    design: Design
    coding: Coding
    files: int
    rows: int
    sample_rows: int
    before: Figures
    after: Figures
    flips: tuple[FlipRate, ...]
    search: Search
    verdict: Verdict
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def flipped(self) -> int:
        return sum(cell.flipped for cell in self.flips)

    def facts(self) -> tuple[tuple[str, str], ...]:
        """What the figures hold for, as (name, text) pairs."""
        settings, coding, search = self.settings, self.coding, self.search
        sight = "sees the group" if self.design.sees_group else "does not see the group"
        columns = (
            f"Predict {coding.label!r}: {listed(coding.favorable, joiner='or')} is favourable. "
            f"Groups by {listed(coding.sensitive)}. "
            f"The learner sees {listed(self.design.features, 12)}."
        )
        outcome = "converged" if search.converged else "DID NOT CONVERGE"
        return (
            ("Data", f"{settings.data}: {self.rows:,} rows in {counted(self.files, 'file')}"),
            ("Columns", columns),
            ("Target", wording.target(settings)),
            ("Learner", f"{learner_title(settings.model)}; {sight}"),
            ("Sample", f"{self.sample_rows:,} rows, seed {settings.seed}"),
            ("Search", f"{settings.strategy} strategy, {outcome}, {counted(search.n_fits, 'fit')}"),
        )

    def grids(self) -> tuple[wording.Grid, ...]:
        """The overall figures, each group's, and the flips."""
        stages = self.before, self.after
        overall = tuple(
            (title, *(wording.number(getattr(stage, name)) for stage in stages))
            for name, title in _FIGURES.items()
        )
        note = "The learner is fitted on the sample. In brackets: 95% intervals."
        rates = "selection_rate", "false_negative_rate", "false_positive_rate"
        groups = tuple(
            (
                old.name,
                f"{old.rows:,}",
                *(
                    " → ".join(wording.number(getattr(g, r), False) for g in (old, new))
                    for r in rates
                ),
            )
            for old, new in zip(self.before.groups, self.after.groups, strict=True)
        )
        columns = "Group", "Rows", "Selected", "Missed", "Wrongly selected"
        return (
            wording.Grid("Predictions on all rows", ("", "Before", "After"), overall, note),
            wording.Grid("Groups, before → after", columns, groups),
            wording.applied_grid(Applied(self.design.rows, self.flipped, self.flips, (), ())),
        )

    def record(self) -> dict[str, Any]:
        """Everything above, under the names that a run on one file uses."""
        return {
            "format_version": records.FORMAT_VERSION,
            "settings": records.settings_record(self.settings),
            "verdict": asdict(self.verdict),
            "warnings": list(self.warnings),
            "notes": list(self.notes),
            "rows": {"total": self.rows, "train": self.sample_rows, "test": self.design.rows},
            "learner": {"name": self.design.learner, "sees_group": self.design.sees_group},
            "before": records._flat(self.before),
            "after": records._flat(self.after),
            "flips": {
                "count": self.flipped,
                "share": self.flipped / self.design.rows,
                "rates": [asdict(cell) for cell in self.flips],
            },
            "search": asdict(self.search),
            "audit": None,
        }


def planned_flips(design: Design, coding: Coding) -> tuple[FlipRate, ...]:
    """The flips that a design makes on the rows that it was tuned for."""
    counts = np.round(design.cell_shares * design.rows)
    named = replace(design, labels=(coding.unfavorable[0], coding.favorable[0]))
    return flip_rates(named, counts, np.round(counts * (1 - design.theta)))


def verdict_on(tuned: Tuned, settings: Settings) -> Verdict:
    """Whether the target holds on all rows, nearly holds, or is missed."""
    rows, found = f"all {tuned.design.rows:,} rows", tuned.found(tuned.after)
    if settings.t is not None:
        return Verdict("no target", f"No target was set. On {rows} {found}.")
    if not tuned.design.converged:
        return Verdict("misses", tuned.shortfall("--sample-rows"))
    values = tuned.after.values
    if tuned.target.excess(values, values).max() <= 0:
        return Verdict("holds", f"{tuned.asked} holds on {rows}: {found}.")
    return Verdict(
        "within noise",
        f"{tuned.asked} nearly holds on {rows}: {tuned.found(tuned.after, digits=5)}. Tuning "
        f"allows a miss of {MARGIN:g}, or of a quarter of a standard error if that is more.",
    )
