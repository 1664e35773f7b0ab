"""Measuring decisions with Fairlearn's and scikit-learn's metrics.

The rows are first counted by group, label and decision, and the metrics get those cells with the
counts as weights. That gives the same figures at a cost that does not grow with the table, and
label noise of a known rate can be taken out of the counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot

import numpy as np
from fairlearn.metrics import false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score, f1_score

from fairrr_plugins.core.intervals import gap_interval, rate_interval, ratio_interval
from fairrr_plugins.core.metrics import METRICS, share
from fairrr_plugins.estimator.advice import small_groups
from fairrr_plugins.study.counts import Counts
from fairrr_plugins.study.results import CONFIDENCE, Figure, Figures, FlipRate, GroupFigures
from fairrr_plugins.study.scores import auc, calibration

#: Fairlearn's function for each rate, under the labels that the rate conditions on.
RATES = {(0, 1): selection_rate, (1,): true_positive_rate, (0,): false_positive_rate}


@dataclass(frozen=True, eq=False)
class Truth:
    """The rows that decisions are measured on.

    `codes` index `names`; a row with -1 has no group and is not measured. `noise` is the known
    probability with which each of `labels` was flipped for privacy.
    """

    labels: np.ndarray
    codes: np.ndarray
    names: tuple[str, ...]
    noise: float = 0.0

    def count(self, decisions: np.ndarray) -> Counts:
        """Count the rows by group, label and decision."""
        cells = (4 * self.codes.astype(np.intp) + 2 * self.labels + decisions)[self.codes >= 0]
        table = np.bincount(cells, minlength=4 * len(self.names)).reshape(-1, 2, 2)
        return Counts(table, self.names, self.noise)


@dataclass(frozen=True, eq=False)
class _Rates:
    """One rate for each group, and the number of clean rows that it is worth."""

    values: np.ndarray
    trials: np.ndarray

    def figure(self, index: int, complement: bool = False) -> Figure | None:
        value = 1 - self.values[index] if complement else self.values[index]
        return _rate(value, self.trials[index]) if self.trials[index] > 0 else None


def measure(
    truth: Truth,
    decisions: np.ndarray,
    metric: str,
    scores: np.ndarray | None = None,
    probabilities: bool = False,
) -> Figures:
    """Measure boolean `decisions`, and the `scores` behind them if there are any."""
    counts = truth.count(decisions)
    if isinstance(counts, np.ndarray):
        counts = Counts(counts, truth.names, truth.noise)
    figures = measure_counts(counts, metric)
    if scores is None:
        return figures
    kept = truth.codes >= 0
    scored = truth.labels[kept], scores[kept], truth.noise
    error, bins = calibration(*scored) if probabilities else (None, ())
    return replace(figures, auc=auc(*scored), calibration_error=error, reliability=bins)


def measure_counts(truth: Counts, metric: str) -> Figures:
    """Every figure that needs no scores."""
    counts = truth.cells
    rates = _group_rates(counts, truth)
    compared = [rates[labels] for labels in METRICS[metric]]
    tiny = small_groups(np.min([rate.trials for rate in compared], axis=0), delta=0.0)
    everyone = np.ones_like(tiny)
    pooled = counts.sum(axis=0)
    return Figures(
        disparity=_gap(compared, everyone),
        ratio=_ratio(compared),
        large_group_disparity=_gap(compared, ~tiny) if tiny.any() else None,
        accuracy=_accuracy(pooled, truth),
        balanced_accuracy=_balanced_accuracy(pooled, truth),
        f1=_f1(pooled, truth),
        auc=None,
        calibration_error=None,
        selection_rate=_rate(pooled[:, 1].sum() / pooled.sum(), pooled.sum()),
        groups=_groups(counts, rates, tiny, truth),
        reliability=(),
    )


def measure_constant(truth: Truth | Counts, decision: bool, metric: str) -> Figures:
    """Measure the same decision for everyone, whose gap is 0 with no sampling noise."""
    counts = truth.count(truth.labels) if isinstance(truth, Truth) else truth
    figures = measure_counts(counts.constant(decision), metric)
    return replace(
        figures,
        disparity=Figure(0.0, 0.0, 0.0),
        ratio=Figure(1.0, 1.0, 1.0) if decision else None,
        large_group_disparity=None,
        balanced_accuracy=Figure(0.5, 0.5, 0.5),
        f1=figures.f1 if decision else Figure(0.0, 0.0, 0.0),
        auc=Figure(0.5, 0.5, 0.5),
        selection_rate=Figure(*[float(decision)] * 3),
    )


def label_gap(truth: Truth, weights: np.ndarray | None = None) -> Figure:
    """The largest share of favourable labels in a group minus the smallest, as they stand."""
    kept = truth.codes >= 0
    weights = np.ones(len(kept)) if weights is None else weights
    total, favorable, squares = (
        np.bincount(truth.codes[kept], each[kept], len(truth.names)).astype(float)
        for each in (weights, weights * truth.labels, weights**2)
    )
    rates = _Rates(share(favorable, total), share(total**2, squares))
    return _gap([rates], rates.trials > 0) or Figure(0.0, 0.0, 1.0)


def flipped_gaps(flips: Sequence[FlipRate]) -> tuple[Figure, Figure]:
    """`label_gap` before and after `flips`, which has each group's unfavourable label first."""
    rows, flipped, weight = (
        np.array([getattr(cell, name) for cell in flips], float).reshape(-1, 2)
        for name in ("rows", "flipped", "weight")
    )
    favorable = np.c_[flipped[:, 0], rows[:, 1] - flipped[:, 1]]
    total, squares = (rows * weight).sum(axis=1), (rows * weight**2).sum(axis=1)
    before = _Rates(share(rows[:, 1], rows.sum(axis=1)), rows.sum(axis=1))
    after = _Rates(share((favorable * weight).sum(axis=1), total), share(total**2, squares))
    first, second = (_gap([r], r.trials > 0) or Figure(0.0, 0.0, 1.0) for r in (before, after))
    return first, second


def _cells(counts: np.ndarray, truth: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay counts out as one weighted row for each label and decision."""
    clean = np.clip(truth.unmix @ counts, 0, None)
    # Clipping must not change how many rows got each decision, which is known exactly.
    clean *= share(counts.sum(axis=-2, keepdims=True), clean.sum(axis=-2, keepdims=True))
    *_, labels, decisions = np.indices(counts.shape)
    return labels.ravel(), decisions.ravel(), clean.ravel()


def _group_rates(counts: np.ndarray, truth: Counts) -> dict[tuple[int, ...], _Rates]:
    # A MetricFrame calls the same functions, and spends longer on summaries that are not used.
    groups = [_cells(group, truth) for group in counts]
    return {
        given: _Rates(
            np.array([function(y, d, sample_weight=w) if w.any() else 0.0 for y, d, w in groups]),
            _trials(counts, truth, *given) if len(given) == 1 else counts.sum(axis=(1, 2)),
        )
        for given, function in RATES.items()
    }


def _trials(counts: np.ndarray, truth: Counts, label: int) -> np.ndarray:
    """How many clean rows the selection rate among rows with the true `label` is worth."""
    if not truth.noise:
        return counts[..., label, :].sum(axis=-1)
    # The delta method on a ratio of weighted counts, with a row added to each side of the rate.
    clean, squares = truth.unmix[label] @ counts, truth.unmix[label] ** 2 @ counts
    total = np.clip(clean.sum(axis=-1), 0, None)
    rate = (np.clip(clean[..., 1], 0, total) + 1) / (total + 2)
    spread = squares[..., 1] * (1 - rate) ** 2 + squares[..., 0] * rate**2
    return np.minimum(total, share(rate * (1 - rate) * total**2, spread))


def _groups(
    counts: np.ndarray, rates: dict[tuple[int, ...], _Rates], tiny: np.ndarray, truth: Counts
) -> tuple[GroupFigures, ...]:
    return tuple(
        GroupFigures(
            name=name,
            rows=int(counts[index].sum()),
            tiny=bool(tiny[index]),
            label_rate=_denoised(counts[index, 1].sum(), counts[index].sum(), truth.noise),
            selection_rate=rates[0, 1].figure(index),
            false_negative_rate=rates[(1,)].figure(index, complement=True),
            false_positive_rate=rates[(0,)].figure(index),
        )
        for index, name in enumerate(truth.names)
    )


def _gap(compared: list[_Rates], among: np.ndarray) -> Figure | None:
    gaps = []
    for rates in compared:
        known = among & (rates.trials > 0)
        if known.sum() < 2:
            return None
        values, trials = rates.values[known], rates.trials[known]
        gaps.append((np.ptp(values), *gap_interval(values * trials, trials, CONFIDENCE)))
    return Figure(*np.max(gaps, axis=0).tolist())


def _ratio(compared: list[_Rates]) -> Figure | None:
    ratios = []
    for rates in compared:
        known = rates.trials > 0
        values, trials = rates.values[known], rates.trials[known]
        if len(values) < 2 or values.max() == 0:
            return None
        interval = ratio_interval(values * trials, trials, CONFIDENCE)
        ratios.append((values.min() / values.max(), *interval))
    return Figure(*np.min(ratios, axis=0).tolist())


def _accuracy(pooled: np.ndarray, truth: Counts) -> Figure:
    labels, decisions, weights = _cells(pooled, truth)
    value = float(accuracy_score(labels, decisions, sample_weight=weights))
    bounds = _denoised(np.trace(pooled), pooled.sum(), truth.noise)
    assert bounds is not None
    return Figure(value, min(bounds.low, value), max(bounds.high, value))


def _balanced_accuracy(pooled: np.ndarray, truth: Counts) -> Figure | None:
    labels, decisions, weights = _cells(pooled, truth)
    trials = [float(_trials(pooled, truth, label)) for label in (0, 1)]
    if min(trials) <= 0:
        return None
    sides = (
        _rate(1 - false_positive_rate(labels, decisions, sample_weight=weights), trials[0]),
        _rate(true_positive_rate(labels, decisions, sample_weight=weights), trials[1]),
    )
    value = (sides[0].value + sides[1].value) / 2
    # Two independent margins add in quadrature (Newcombe's method).
    below = hypot(*(side.value - side.low for side in sides)) / 2
    above = hypot(*(side.high - side.value for side in sides)) / 2
    return Figure(value, value - below, value + above)


def _f1(pooled: np.ndarray, truth: Counts) -> Figure | None:
    labels, decisions, weights = _cells(pooled, truth)
    involved = weights[1:].sum()
    if involved == 0:
        return None
    value = float(f1_score(labels, decisions, sample_weight=weights))
    # F1 is 2J / (1 + J), where J = TP / (TP + FP + FN) is a binomial share.
    worth = share(_trials(pooled, truth, 1), weights[2:].sum()) if truth.noise else 1.0
    overlap = _rate(value / (2 - value), max(involved * worth, 1.0))
    return Figure(value, 2 * overlap.low / (1 + overlap.low), 2 * overlap.high / (1 + overlap.high))


def _rate(value: float, trials: float) -> Figure:
    low, high = rate_interval(value * trials, trials, CONFIDENCE)
    return Figure(float(value), float(low), float(high))


def _denoised(successes: int, trials: int, noise: float) -> Figure | None:
    if not trials:
        return None
    seen = np.array([successes / trials, *rate_interval(successes, trials, CONFIDENCE)])
    return Figure(*np.clip((seen - noise) / (1 - 2 * noise), 0, 1).tolist())
