"""Exact intervals for groups' rates, and intervals for the gap and the ratio built on them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.metrics import share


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
    """Interval of the largest rate minus the smallest: Newcombe's, corrected for the pairs."""
    rate, low, high = _rates_for_pairs(successes, trials, confidence)
    difference = rate[:, None] - rate
    margin = np.hypot((high - rate)[:, None], rate - low)
    lower, upper = _pairs(difference - margin.T).max(), _pairs(difference + margin).max()
    return max(float(lower), 0.0), min(float(upper), 1.0)


def ratio_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[float, float]:
    """Interval of the smallest rate over the largest: the ratios that Newcombe's test accepts."""
    rate, low, high = _rates_for_pairs(successes, trials, confidence)
    # Donner and Zou's closed form, for the row's rate over the column's.
    product = rate[:, None] * rate
    below, above = low * (2 * rate - low), high * (2 * rate - high)
    root = np.sqrt(np.maximum(product**2 - below[:, None] * above, 0))
    lower = _pairs(share(below[:, None], product + root))
    return float(min(lower.min(), 1.0)), float(1 / max(lower.max(), 1.0))


def _rates_for_pairs(
    successes: ArrayLike, trials: ArrayLike, confidence: float
) -> tuple[Floats, Floats, Floats]:
    hits, rows = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    pairs = len(rows) * (len(rows) - 1) / 2
    return share(hits, rows), *rate_interval(hits, rows, 1 - (1 - confidence) / pairs)


def _pairs(table: Floats) -> Floats:
    return table[~np.eye(len(table), dtype=bool)]
