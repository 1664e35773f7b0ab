"""Measuring the scores behind decisions: ranking and calibration."""

import numpy as np
from scipy.stats import norm, rankdata
from sklearn.metrics import roc_auc_score

from fairrr_plugins.study.results import CONFIDENCE, Bin, Figure

_Z = float(norm.ppf(0.5 + CONFIDENCE / 2))
_BINS = 10


def auc(labels: np.ndarray, scores: np.ndarray, noise: float = 0.0) -> Figure | None:
    """The area under the ROC curve with DeLong's interval, or None if a label has under 2 rows."""
    seen = labels.mean()
    true = (seen - noise) / (1 - 2 * noise)
    if min(labels.sum(), (~labels).sum()) < 2 or not 0 < true < 1:
        return None
    ranks = rankdata(scores)
    variance = 0.0
    for side in (labels, ~labels):
        placements = (ranks[side] - rankdata(scores[side])) / (~side).sum()
        variance += placements.var(ddof=1) / side.sum()
    # Label noise shrinks the area's distance from ½ by this known factor.
    shrink = true * (1 - noise) / seen - true * noise / (1 - seen)
    area = 0.5 + (roc_auc_score(labels, scores) - 0.5) / shrink
    return _normal(area, np.sqrt(variance) / shrink)


def calibration(
    labels: np.ndarray, probabilities: np.ndarray, noise: float = 0.0
) -> tuple[Figure, tuple[Bin, ...]]:
    """The expected calibration error over ten equal ranges of probability, and those ranges."""
    bins = np.clip((probabilities * _BINS).astype(int), 0, _BINS - 1)
    unbiased = (labels - noise) / (1 - 2 * noise)
    rows = np.bincount(bins, minlength=_BINS)
    used = np.flatnonzero(rows)
    predicted, observed = (
        np.bincount(bins, values, _BINS)[used] / rows[used] for values in (probabilities, unbiased)
    )
    error = np.average(np.abs(observed - predicted), weights=rows[used])
    deviation = np.std(unbiased - probabilities) / np.sqrt(len(labels))
    # Noise in a bin can only add to a small distance, so the lower end allows for it.
    squares = np.bincount(bins, (unbiased - probabilities) ** 2)
    inflation = np.sqrt(2 / np.pi * squares).sum() / len(labels)
    figure = _normal(error, deviation)
    shown = zip(rows[used].tolist(), predicted.tolist(), observed.clip(0, 1).tolist(), strict=True)
    return (
        Figure(figure.value, max(0.0, figure.low - float(inflation)), figure.high),
        tuple(Bin(*values) for values in shown),
    )


def _normal(value: float, deviation: float) -> Figure:
    return Figure(*np.clip([value, value - _Z * deviation, value + _Z * deviation], 0, 1).tolist())
