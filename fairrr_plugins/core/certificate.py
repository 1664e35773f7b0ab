"""A finite-sample certificate of one fitted classifier's gap, from rows it never saw."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.intervals import rate_interval
from fairrr_plugins.core.metrics import Rates, Sample, Target, conditions

#: The share of rows kept from fitting and tuning.
SET_ASIDE = 0.3
# The aim leaves this many standard errors for the noise of both parts: about 95% then pass.
_HEADROOM = 1.65


@dataclass(frozen=True)
class Certificate:
    """The test of a fitted classifier on rows that neither fitting nor tuning saw.

    Attributes
    ----------
    certified : bool
        Whether the classifier's population gap is within the target, at `confidence`.
    bound : float
        The upper confidence bound of the gap; with `min_ratio`, the lower one of the ratio.
    confidence : float
    rows : int
        Rows set aside for the test.
    rows_needed : int
        About how many rows `fit` needs in all for this target to pass nine times in ten.
    """

    certified: bool
    bound: float
    confidence: float
    rows: int
    rows_needed: int


def aim(target: Target, pilot: Rates, confidence: float) -> Target:
    """The stricter target to tune for, so that the test of `target` is likely to pass."""
    width, noise = _margins(target, pilot, confidence)
    room = width + _HEADROOM * noise
    if target.ratio == 1:
        return replace(target, delta=max(target.delta - room, 0.0))
    return replace(target, ratio=min(target.ratio + room / max(_pooled(pilot).min(), 1e-9), 1.0))


def certify(
    target: Target, tuned: Rates, unseen: Sample, decisions: Mask, confidence: float
) -> Certificate:
    """Test `decisions` on the `unseen` rows with exact bounds on every group's rate.

    A false certificate needs one of the two groups that really are furthest apart to fall outside
    its bound, so sharing the risk among all rates more than covers it.
    """
    given = conditions(target.metric)
    hits, trials = given @ unseen.total(decisions).T, given @ unseen.counts.T
    low, high = rate_interval(hits, trials, 1 - 2 * _risk(confidence, tuned))
    others = ~np.eye(unseen.n_groups, dtype=bool)
    if target.ratio == 1:
        bound = (high[:, :, None] - low[:, None, :])[:, others].max()
    else:
        bound = (low[:, None, :] / high[:, :, None])[:, others].min()
    rows = len(unseen.labels)
    width, noise = _margins(target, tuned, confidence)
    allowed = target.delta + (1 - target.ratio) * max(_pooled(tuned).min(), 1 / rows)
    needed = rows / SET_ASIDE * ((width + _HEADROOM * noise) / allowed) ** 2
    certified = bool(target.excess(high, low).max() <= 0)
    return Certificate(certified, float(bound), confidence, rows, int(float(f"{needed:.2g}")))


def _risk(confidence: float, rates: Rates) -> float:
    return (1 - confidence) / rates.values.size


def _pooled(rates: Rates) -> Floats:
    """Each rate over all groups, which is about where a fair classifier puts every group's."""
    return np.average(rates.values, axis=1, weights=rates.sizes)


def _margins(target: Target, rates: Rates, confidence: float) -> tuple[float, float]:
    """For the two smallest groups: what their bounds add to the gap, and the noise between the
    gap that was tuned and the gap that is tested."""
    level = np.repeat(_pooled(rates)[:, None], rates.values.shape[1], axis=1)
    tuning = np.sort(replace(rates, values=level).errors, axis=1)[:, -2:] * [target.ratio, 1]
    testing = tuning * np.sqrt((1 - SET_ASIDE) / SET_ASIDE)
    width = -ndtri(_risk(confidence, rates)) * testing.sum(axis=1)
    return float(width.max()), float(np.sqrt((tuning**2 + testing**2).sum(axis=1)).max())
