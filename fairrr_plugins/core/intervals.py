"""Exact intervals for groups' rates, and for the gap and the ratio between them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from fairrr_plugins.core.arrays import Floats


def rate_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[Floats, Floats]:
    """Two-sided Clopper-Pearson interval of each rate; [0, 1] where there are no trials."""
    hits = np.asarray(successes, dtype=float)
    misses = np.asarray(trials, dtype=float) - hits
    tail = (1 - confidence) / 2
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0.0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1.0)
    return low, high


def gap_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[float, float]:
    """Interval of the largest rate minus the smallest."""
    low, high = _joint_intervals(successes, trials, confidence)
    return max(float(low.max() - high.min()), 0.0), float(_pairs(high[:, None] - low).max())


def ratio_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[float, float]:
    """Interval of the smallest rate over the largest."""
    low, high = _joint_intervals(successes, trials, confidence)
    upper = float(high.min() / low.max()) if low.max() > high.min() else 1.0
    return float(_pairs(low[:, None] / high).min()), upper


def _joint_intervals(
    successes: ArrayLike, trials: ArrayLike, confidence: float
) -> tuple[Floats, Floats]:
    """Intervals that hold for all groups at once (Bonferroni)."""
    return rate_interval(successes, trials, 1 - (1 - confidence) / np.size(trials))


def _pairs(table: Floats) -> Floats:
    return table[~np.eye(len(table), dtype=bool)]
