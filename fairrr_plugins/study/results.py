"""What a study returns. Everything is immutable, and names and labels are plain text."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from fairrr_plugins.options import spell
from fairrr_plugins.report.views import Presented
from fairrr_plugins.study import steps

if TYPE_CHECKING:
    from collections.abc import Sequence
    from os import PathLike
    from pathlib import Path

    import pandas as pd

    from fairrr_plugins.audit import AuditChange
    from fairrr_plugins.core.certificate import Certificate
    from fairrr_plugins.data.prepare.screening import Suspect
    from fairrr_plugins.estimator.curve import Point
    from fairrr_plugins.estimator.design import Design
    from fairrr_plugins.study.rows import Rows
    from fairrr_plugins.study.settings import Settings

Status = Literal["holds", "within noise", "too few rows", "misses", "no target"]
Tone = Literal["good", "expected", "caution", "bad", "neutral"]
Measured = Literal["held-out rows", "test rows", "latest rows", "all rows"]

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Figure:
    """A measured value and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Stat:
    """A mean over seeds, with its standard deviation if there are several."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> Stat | None:
        """The mean and the deviation of some values, or None if there are none."""
        if not values:
            return None
        return cls(fmean(values), stdev(values) if len(values) > 1 else None)


@dataclass(frozen=True)
class GroupFigures:
    """How one group fares under some decisions. A rate with no rows to measure it on is None.

    `ratio` is the group's rate over the reference's, and `gap` is how far it falls below that
    rate. Both are None without a reference, and for the reference itself.
    """

    name: str
    rows: int
    tiny: bool
    label_rate: Figure | None
    selection_rate: Figure | None
    false_negative_rate: Figure | None
    false_positive_rate: Figure | None
    attribute: str = ""
    is_reference: bool = False
    ratio: Figure | None = None
    gap: Figure | None = None


@dataclass(frozen=True)
class Attribute:
    """The gap and the ratio among the groups of one column, or of several that are crossed."""

    name: str
    reference: str | None
    disparity: Figure | None
    ratio: Figure | None


@dataclass(frozen=True)
class Bin:
    """Rows with similar probabilities: their mean, and their share of favourable labels."""

    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Figures:
    """Some decisions, measured against the original labels.

    Attributes
    ----------
    disparity, ratio : Figure or None
        The largest rate of the metric minus the smallest, and the smallest over the largest.
        With a reference, the worst shortfall below it; with separate attributes, the worst one's.
    large_group_disparity, large_group_ratio : Figure or None
        The same without the tiny groups, when there are some and two others remain.
    accuracy : Figure or None
        None when no row has an outcome.
    auc : Figure or None
        None without scores.
    calibration_error : Figure or None
        The mean distance between `reliability`'s two columns. None without probabilities.
    """

    disparity: Figure | None
    ratio: Figure | None
    large_group_disparity: Figure | None
    accuracy: Figure | None
    balanced_accuracy: Figure | None
    f1: Figure | None
    auc: Figure | None
    calibration_error: Figure | None
    selection_rate: Figure
    groups: tuple[GroupFigures, ...]
    reliability: tuple[Bin, ...]
    large_group_ratio: Figure | None = None
    attributes: tuple[Attribute, ...] = ()


@dataclass(frozen=True)
class Change:
    """The held-out rows of one group that gained, and that lost, a favourable decision."""

    group: str
    rows: int
    gained: int
    lost: int


@dataclass(frozen=True)
class FlipRate:
    """What happened to the training rows of one group and label."""

    group: str
    label: str
    rows: int
    flipped: int
    designed: float
    actual: float
    weight: float
    attribute: str = ""


@dataclass(frozen=True)
class Verdict:
    """Whether the target held on the measured rows.

    Attributes
    ----------
    status : str
        "holds", "within noise", "too few rows", "misses" or "no target".
    text : str
        The whole verdict: `change`, `certainty` and `caveats`.
    headline, tone : str
        The verdict in a few words, and how to colour them. With a caveat it is never "good".
    change, certainty : str
        What changed for whom and at what cost, and how sure the figure is.
    caveats : tuple of str
        What the status would hide if it stood alone.
    objections : tuple of str
        The caveats that make `meets` false: a nearly constant decision, and a pooled group that
        misses the target by more than noise.
    assumes : tuple of str
        What the verdict takes for granted, because the rows cannot show it.
    """

    status: Status
    text: str
    headline: str = ""
    tone: Tone = "neutral"
    change: str = ""
    certainty: str = ""
    caveats: tuple[str, ...] = ()
    objections: tuple[str, ...] = ()
    assumes: tuple[str, ...] = ()

    def meets(self, requirement: str) -> bool:
        """Whether the status is "holds", or at least "within-noise", with no objection."""
        passing = {"holds": ("holds",), "within-noise": ("holds", "within noise")}
        if requirement not in passing:
            raise ValueError(
                f"{spell('require')} must be holds or within-noise; got {requirement!r}."
            )
        if self.status == "no target":
            raise ValueError(
                f"{spell('require')} needs a target: {spell('delta')} or {spell('min_ratio')}."
            )
        return self.status in passing[requirement] and not self.objections


@dataclass(frozen=True)
class Trial:
    """One trial of the search, on the rows that it was tuned on."""

    stage: str
    gap: float
    ratio: float
    selection_rate: float
    accuracy: float
    kept: bool


@dataclass(frozen=True)
class Search:
    """How the tuning went. Its gaps are on training rows, so they are not the evidence."""

    converged: bool
    n_fits: int
    disparity_before: float
    disparity_after: float
    tolerance: float
    history: tuple[Trial, ...] = ()


@dataclass(frozen=True)
class Source:
    """What the figures hold for. `sha256` is None under label privacy."""

    name: str
    sha256: str | None
    description: str
    rows: int
    features: tuple[str, ...]
    versions: tuple[tuple[str, str], ...]
    label: str = ""
    favorable: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    files: int = 1


@dataclass(frozen=True)
class Exported:
    """The table and the design that were written, from a run's settings fitted on every row.

    `sha256` is that of the written table, and `flipped` counts its changed labels.
    """

    path: str | None
    design: str | None
    sha256: str | None
    rows: int
    flipped: int
    weighted: bool
    private: bool
    converged: bool
    warnings: tuple[str, ...]


class Evidence(Presented):
    """A result that can be handed on. A pickle of one never holds the privacy secret."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        settings = replace(state["settings"], privacy_random_state=None)
        if settings.private:
            # The rows hold the true labels, and so may whatever the user passed.
            objects = settings.objects
            frames = (
                None if frame is None else frame.head(0) for frame in (objects.data, objects.test)
            )
            settings = replace(settings, objects=type(objects)(*frames, objects.model))
            state |= dict.fromkeys(state.keys() & {"sample"})
        return {**state, "settings": settings}


@dataclass(frozen=True)
class GroupRate:
    """One group's share of favourable outcomes, among its `rows` that have an outcome."""

    name: str
    attribute: str
    rows: int
    unlabelled: int
    rate: Figure | None
    ratio: Figure | None
    is_reference: bool
    tiny: bool


@dataclass(frozen=True, repr=False)
class Facts(Evidence):
    """What a table shows before any model. Under label privacy, its labels are the noisy ones.

    Each group's ratio is to the reference; if none was chosen, to the highest firm rate.
    """

    kind: ClassVar[Literal["facts"]] = "facts"

    settings: Settings
    label: str
    favorable: tuple[str, ...]
    rows: int
    ungrouped: int
    groups: tuple[GroupRate, ...]
    disparity: Figure | None
    ratio: Figure | None
    notes: tuple[str, ...]
    suspects: tuple[Suspect, ...]

    @property
    def preset(self) -> steps.Step:
        """The usual target that suits this table best."""
        return steps.preset_for(self)

    @property
    def next_steps(self) -> tuple[steps.Step, ...]:
        """What to settle before a first run."""
        return steps.after_facts(self)


@dataclass(frozen=True, repr=False)
class Result(Evidence):
    """One experiment: the same learner with and without FairRR, on held-out rows.

    Attributes
    ----------
    before, after, constant : Figures
        The learner on the original labels, on the new ones, and the best constant decision.
    label_gap_before, label_gap_after : Figure
        The gap in the share of favourable training labels. It is not what δ bounds.
    audit : AuditChange or None
        None when the audit was not asked for.
    notes, warnings : tuple of str
        What was done in reading the table, and what the user should not overlook.
    flipped : tuple of int
        The positions in the table of the training rows whose label was flipped.
    decisions : tuple of bytes
        The held-out decisions before and after, a byte for each row.
    measured_on : str
        Which rows the figures are of. A folder's are of "all rows", and it has no `sample`,
        `model`, `flipped`, `decisions` or `changes`.
    unchanged : str
        Why no label was flipped and no row weighted, if so.
    model : FairRRClassifier
        The fitted model that `after` measures.
    exported : Exported or None
        What `write_table` wrote.
    """

    kind: ClassVar[Literal["run"]] = "run"

    settings: Settings
    source: Source
    learner: str
    learner_parameters: str
    sees_group: bool
    train_rows: int
    test_rows: int
    verdict: Verdict
    before: Figures
    after: Figures
    constant: Figures
    label_gap_before: Figure
    label_gap_after: Figure
    flips: tuple[FlipRate, ...]
    search: Search
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    design: Design = field(compare=False)
    measured_on: Measured = "held-out rows"
    changes: tuple[Change, ...] = ()
    unchanged: str = ""
    facts: Facts | None = None
    certificate: Certificate | None = None
    audit: AuditChange | None = None
    exported: Exported | None = None
    flipped: tuple[int, ...] = ()
    decisions: tuple[bytes, bytes] = (b"", b"")
    sample: Rows | None = field(default=None, compare=False)
    model: Any = field(default=None, compare=False)

    @property
    def rows(self) -> Rows:
        """`sample`, for what cannot be done without the rows."""
        if self.sample is None:
            raise ValueError(
                "This needs the rows, which neither a run on a folder nor a pickled private run "
                "keeps. Run it again on a file."
            )
        return self.sample

    @property
    def strategy(self) -> str:
        """The strategy that was used, which "auto" may have picked."""
        return self.design.strategy

    @property
    def weighted(self) -> bool:
        """Whether the learner was given a weight for each row."""
        return any(cell.weight != 1 for cell in self.flips)

    @property
    def flip_count(self) -> int:
        """How many labels were flipped."""
        # With separate attributes, `flips` has each row once for each of them.
        return len(self.flipped) or sum(cell.flipped for cell in self.flips)

    @property
    def flip_share(self) -> float:
        """The share of the training labels that were flipped; in a folder, of all labels."""
        return self.flip_count / (
            self.train_rows if self.measured_on != "all rows" else self.design.rows
        )

    @property
    def auc_cost(self) -> float | None:
        """How much AUC was lost, if the learner gives scores."""
        before, after = self.before.auc, self.after.auc
        return before.value - after.value if before and after else None

    @property
    def succeeded(self) -> bool:
        """Whether the search converged and the certificate, if one was asked for, was given."""
        return self.search.converged and (self.certificate is None or self.certificate.certified)

    @property
    def next_steps(self) -> tuple[steps.Step, ...]:
        """Changes of the settings that may give a better result or firmer evidence."""
        return steps.after_run(self)

    def write_report(self, path: str | PathLike[str], **options: Any) -> Path:
        """Write the report as one HTML file.

        `options` are `title`, `author`, and a run's `curve`, `spread` and `comparison`.
        """
        from fairrr_plugins.report.html import page
        from fairrr_plugins.study.exports import write_text

        return write_text(self, path, page(self, **options))

    def write_table(self, path: str | PathLike[str], *, mark: bool = False) -> Result:
        """Fit these settings on every row, and write the relabelled table.

        The result comes back with `exported` set, so that its report gives the table's hash.
        `mark` adds a column that says which labels were flipped.
        """
        from fairrr_plugins.study.exports import write_exports

        return write_exports(self, table=path, mark=mark)

    def write_python(self, path: str | PathLike[str], toolkit: str = "fairlearn") -> Path:
        """Write the script that repeats this run with "fairlearn" or "aif360"."""
        from fairrr_plugins.report.reproduce import python
        from fairrr_plugins.study.exports import write_text

        return write_text(self, path, python(self, toolkit))

    def flipped_rows(self, limit: int | None = None) -> pd.DataFrame:
        """Return the flipped rows: number (from 1), group, old and new label, then the features."""
        return self.rows.describe_flips(self.flipped[:limit])


@dataclass(frozen=True, repr=False)
class Check(Evidence):
    """The evidence for decisions that the user already has, on all rows of the table.

    `prediction` says in words how the column was read, and `arguments` as options and values.
    """

    kind: ClassVar[Literal["check"]] = "check"

    settings: Settings
    source: Source
    prediction: str
    arguments: tuple[tuple[str, str | None], ...]
    verdict: Verdict
    figures: Figures
    constant: Figures
    label_gap: Figure | None
    audit: AuditChange | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    decisions: bytes
    sample: Rows = field(compare=False)

    @property
    def next_steps(self) -> tuple[steps.Step, ...]:
        """Changes of the settings that may give firmer evidence."""
        return steps.after_check(self)

    def write_report(self, path: str | PathLike[str], **options: Any) -> Path:
        """Write the report as one HTML file.

        `options` are `title`, `author`, and a run's `curve`, `spread` and `comparison`.
        """
        from fairrr_plugins.report.html import page
        from fairrr_plugins.study.exports import write_text

        return write_text(self, path, page(self, **options))


@dataclass(frozen=True, repr=False)
class Curve(Evidence):
    """Accuracy and flips against δ.

    Attributes
    ----------
    estimated : tuple of Point
        From one pilot fit, on training rows, in order of δ.
    measured : tuple of Point
        Whole runs, on held-out rows.
    """

    kind: ClassVar[Literal["curve"]] = "curve"

    settings: Settings
    estimated: tuple[Point, ...]
    measured: tuple[Point, ...]
    warnings: tuple[str, ...]

    def at(self, delta: float) -> Point:
        """Interpolate the estimate at `delta`, with no fit."""
        low = max(self.estimated, key=lambda p: (p.delta <= delta, -abs(p.delta - delta)))
        high = max(self.estimated, key=lambda p: (p.delta >= delta, -abs(p.delta - delta)))
        part = (delta - low.delta) / (high.delta - low.delta) if high.delta > low.delta else 0.0
        between = {
            name: start + part * (getattr(high, name) - start)
            for name, start in vars(low).items()
            if start is not None
        }
        return replace(low, **between | {"delta": delta})


@dataclass(frozen=True, repr=False)
class Spread(Presented):
    """The same settings under several seeds, each with its own split and flips."""

    kind: ClassVar[Literal["spread"]] = "spread"

    results: tuple[Result, ...]

    @property
    def means(self) -> dict[str, tuple[Stat | None, Stat | None]]:
        """Each overall figure over the seeds, before and after, and the share flipped."""

        def over_seeds(stage: str, name: str) -> Stat | None:
            figures = (getattr(getattr(result, stage), name) for result in self.results)
            return Stat.of([figure.value for figure in figures if figure])

        names = [k for k, v in vars(self.results[0].after).items() if not isinstance(v, tuple)]
        means = {name: (over_seeds("before", name), over_seeds("after", name)) for name in names}
        return {**means, "flip_share": (None, Stat.of([r.flip_share for r in self.results]))}


@dataclass(frozen=True, repr=False)
class Applied(Presented):
    """What a saved design did to a later batch."""

    kind: ClassVar[Literal["applied"]] = "applied"

    rows: int
    flipped: int
    flips: tuple[FlipRate, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
