"""The arithmetic that ties a balanced error rate (BER) to a ratio of selection rates."""

import numpy as np
from numpy.typing import ArrayLike

from fairrr_plugins.audit.results import Score, Verdict
from fairrr_plugins.core.intervals import rate_interval


def epsilon_for(beta: float, ratio: float) -> float:
    """Return the BER reached by any classifier with lowest rate `beta` and at most `ratio`."""
    return 0.5 - beta / 2 * (1 / ratio - 1)


def implied_ratio(beta: float, ber: float) -> float:
    """Return the lowest ratio open to a classifier with lowest rate `beta`, given the best BER."""
    if ber >= 0.5:
        return 1.0
    # No group's rate passes 1, however well the groups can be told apart.
    return beta / min(beta + 1 - 2 * ber, 1)


def verdict_for(score: Score, epsilon: float) -> Verdict:
    """Place the interval of a BER against ε."""
    if score.high <= epsilon:
        return "predictable"
    return "inconclusive" if score.low <= epsilon else "not found predictable"


def ber_interval(errors: ArrayLike, rows: ArrayLike, confidence: float) -> tuple[float, ...]:
    """Return the mean of two error rates, then the ends of its interval.

    The two exact intervals are joined by adding their half-widths in squares, on each side.
    """
    rates = np.divide(errors, rows)
    low, high = rate_interval(np.asarray(errors), np.asarray(rows), confidence)
    ber = rates.mean()
    below, above = np.hypot(*(rates - low)) / 2, np.hypot(*(high - rates)) / 2
    return float(ber), float(ber - below), float(ber + above)
