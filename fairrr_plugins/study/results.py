"""What a study returns. Everything is immutable, and names and labels are plain text."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

    from fairrr_plugins.audit import AuditChange
    from fairrr_plugins.study.sample import Sample
    from fairrr_plugins.study.settings import Settings

Status = Literal["holds", "within noise", "too few rows", "misses", "no target"]

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Figure:
    """A measured value and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class GroupFigures:
    """How one group fares under some decisions. A rate with no rows to measure it on is None."""

    name: str
    rows: int
    tiny: bool
    label_rate: Figure | None
    selection_rate: Figure | None
    false_negative_rate: Figure | None
    false_positive_rate: Figure | None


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
    large_group_disparity : Figure or None
        The gap without the tiny groups, when there are some and two others remain.
    auc : Figure or None
        None without scores.
    calibration_error : Figure or None
        The mean distance between `reliability`'s two columns. None without probabilities.
    """

    disparity: Figure | None
    ratio: Figure | None
    large_group_disparity: Figure | None
    accuracy: Figure
    balanced_accuracy: Figure | None
    f1: Figure | None
    auc: Figure | None
    calibration_error: Figure | None
    selection_rate: Figure
    groups: tuple[GroupFigures, ...]
    reliability: tuple[Bin, ...]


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


@dataclass(frozen=True)
class Verdict:
    """Whether the target held on the measured rows, as a status and in a sentence."""

    status: Status
    text: str


@dataclass(frozen=True)
class Search:
    """How the tuning went. Its gaps are on training rows, so they are not the evidence."""

    converged: bool
    n_fits: int
    disparity_before: float
    disparity_after: float
    tolerance: float


@dataclass(frozen=True)
class Certificate:
    """A bound on the fitted model's population gap, from rows that nothing else used."""

    certified: bool
    bound: float
    confidence: float
    rows: int
    rows_needed: int | None


@dataclass(frozen=True)
class Source:
    """What the figures hold for. `sha256` is None under label privacy."""

    name: str
    sha256: str | None
    description: str
    rows: int
    features: tuple[str, ...]
    versions: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Result:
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
    """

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
    changes: tuple[Change, ...]
    label_gap_before: Figure
    label_gap_after: Figure
    flips: tuple[FlipRate, ...]
    search: Search
    certificate: Certificate | None
    audit: AuditChange | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    flipped: tuple[int, ...] = field(repr=False)
    decisions: tuple[bytes, bytes] = field(repr=False)
    sample: Sample = field(repr=False, compare=False)

    @property
    def flip_share(self) -> float:
        """The share of the training labels that were flipped."""
        return len(self.flipped) / self.train_rows

    @property
    def succeeded(self) -> bool:
        """Whether the search converged and the certificate, if one was asked for, was given."""
        return self.search.converged and (self.certificate is None or self.certificate.certified)

    def flipped_rows(self, limit: int | None = None) -> pd.DataFrame:
        """Return the flipped rows: number (from 1), group, old and new label, then the features."""
        return self.sample.describe_flips(self.flipped[:limit])


@dataclass(frozen=True)
class Check:
    """The evidence for decisions that the user already has, on all rows of the table.

    `prediction` says in words how the column was read, and `arguments` as options and values.
    """

    settings: Settings
    source: Source
    prediction: str
    arguments: tuple[tuple[str, str | None], ...]
    verdict: Verdict
    figures: Figures
    constant: Figures
    label_gap: Figure
    audit: AuditChange | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    sample: Sample = field(repr=False, compare=False)


@dataclass(frozen=True)
class Point:
    """What one δ gives."""

    delta: float
    disparity: float
    accuracy: float
    flip_share: float


@dataclass(frozen=True)
class Curve:
    """Accuracy and flips against δ.

    Attributes
    ----------
    estimated : tuple of Point
        From one pilot fit, on training rows, in order of δ.
    measured : tuple of Point
        Whole runs, on held-out rows.
    """

    settings: Settings
    estimated: tuple[Point, ...]
    measured: tuple[Point, ...]
    warnings: tuple[str, ...]

    def at(self, delta: float) -> Point:
        """Interpolate the estimate at `delta`, with no fit."""
        low = max(self.estimated, key=lambda p: (p.delta <= delta, -abs(p.delta - delta)))
        high = max(self.estimated, key=lambda p: (p.delta >= delta, -abs(p.delta - delta)))
        part = (delta - low.delta) / (high.delta - low.delta) if high.delta > low.delta else 0.0
        return Point(
            delta,
            low.disparity + part * (high.disparity - low.disparity),
            low.accuracy + part * (high.accuracy - low.accuracy),
            low.flip_share + part * (high.flip_share - low.flip_share),
        )


@dataclass(frozen=True)
class Spread:
    """The same settings under several seeds, each with its own split and flips."""

    results: tuple[Result, ...]


@dataclass(frozen=True)
class Applied:
    """What a saved design did to a later batch."""

    rows: int
    flipped: int
    flips: tuple[FlipRate, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
