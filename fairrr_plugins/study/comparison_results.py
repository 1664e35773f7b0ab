"""What `compare` returns, and its forms: a table, JSON, MetricFrames and a plot."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score

from fairrr_plugins.methods.registry import METHODS
from fairrr_plugins.report.wording import Grid, target
from fairrr_plugins.study.options import options_of
from fairrr_plugins.study.results import Source
from fairrr_plugins.study.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
_STATS = ("accuracy", "balanced_accuracy", "disparity", "ratio", "seconds")
_BY_GROUP = {
    "accuracy": accuracy_score,
    "selection_rate": selection_rate,
    "true_positive_rate": true_positive_rate,
    "false_positive_rate": false_positive_rate,
}


@dataclass(frozen=True)
class Stat:
    """A mean over the splits, and the standard deviation if there were several."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: list[float]) -> Stat | None:
        return cls(fmean(values), stdev(values) if len(values) > 1 else None) if values else None

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.sd is None else f" ± {self.sd:.3f}")


@dataclass(frozen=True)
class Row:
    """One method on the held-out rows.

    Attributes
    ----------
    note : str
        Why it failed, or which settings it could not follow.
    counts : tuple of int
        The held-out rows of all splits by group, label and decision, flattened.
    """

    method: str
    title: str
    accuracy: Stat | None = None
    balanced_accuracy: Stat | None = None
    disparity: Stat | None = None
    ratio: Stat | None = None
    seconds: Stat | None = field(default=None, compare=False)
    note: str = ""
    failed: bool = False
    counts: tuple[int, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Comparison:
    """Several methods with one learner, on the same splits.

    Attributes
    ----------
    constant_accuracy : float
        What one decision for everyone scores, with no gap. A method near it has learnt nothing.
    """

    settings: Settings
    source: Source
    seeds: int
    groups: tuple[str, ...]
    rows: tuple[Row, ...]
    constant_accuracy: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """A row per method: each figure's mean, its `_sd`, and the note."""
        columns: dict[str, list[Any]] = {}
        for name in _STATS:
            stats = [getattr(row, name) for row in self.rows]
            columns[name] = [stat and stat.mean for stat in stats]
            columns[f"{name}_sd"] = [stat and stat.sd for stat in stats]
        index = pd.Index([row.method for row in self.rows], name="method")
        table = pd.DataFrame(columns, index=index, dtype=float)
        return table.assign(note=[row.note for row in self.rows])

    @property
    def metric_frames(self) -> dict[str, MetricFrame]:
        """For each method that ran, Fairlearn's rates by group over all splits' held-out rows."""
        return {row.method: self._metric_frame(row) for row in self.rows if not row.failed}

    def _metric_frame(self, row: Row) -> MetricFrame:
        counts = np.reshape(row.counts, (-1, 2, 2))
        groups, labels, decisions = cells = np.nonzero(counts)
        return MetricFrame(
            metrics=_BY_GROUP,
            y_true=labels,
            y_pred=decisions,
            sensitive_features={"group": np.array(self.groups)[groups]},
            sample_params={name: {"sample_weight": counts[cells]} for name in _BY_GROUP},
        )

    def grid(self) -> Grid:
        """The table as text, with each failure and caveat under it."""
        by_ratio = self.settings.min_ratio is not None
        rows = tuple(
            (
                row.title + " †" * (METHODS[row.method].needs_group and not row.failed),
                "not run" if row.failed else str(row.accuracy),
                str((row.ratio if by_ratio else row.disparity) or "–"),
                f"{row.seconds.mean:.2f}" if row.seconds else "–",
            )
            for row in self.rows
        )
        splits = f"Mean ± standard deviation over {self.seeds} splits"
        lines = [
            f"{splits if self.seeds > 1 else 'One split'}, on held-out rows. "
            f"A constant decision has an accuracy of {self.constant_accuracy:.3f}.",
            *["† Needs the group of every row that it decides."] * any("†" in r[0] for r in rows),
            *(f"{row.title}: {row.note}" for row in self.rows if row.note),
        ]
        columns = ("Method", "Accuracy", "Ratio" if by_ratio else "Gap", "Seconds")
        return Grid(f"Methods: {target(self.settings)}", columns, rows, "\n".join(lines))

    def to_dict(self) -> dict[str, Any]:
        """Return every figure, in types that `json.dumps` takes."""
        return {
            "format_version": FORMAT_VERSION,
            "settings": {"data": self.settings.data, **options_of(self.settings)},
            "source": asdict(self.source),
            "seeds": self.seeds,
            "methods": [
                {name: value for name, value in asdict(row).items() if name != "counts"}
                for row in self.rows
            ],
            "constant_accuracy": self.constant_accuracy,
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def plot(self) -> Figure:
        """Draw accuracy against the gap. The figure is not registered with pyplot."""
        from fairrr_plugins.report.comparison_plot import draw

        return draw(self)
