"""A stand-in for a linear learner, on which refining costs no fit.

Flipped labels flatten or steepen a linear model, which moves its decisions by up to three times
the planned shift. A logistic fit on binned baseline scores, with an intercept per group, shows most
of that.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from fairrr_plugins.core.arrays import Floats, Mask, share
from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.search.scale import fit_logistic
from fairrr_plugins.core.search.thresholds import ThresholdPlanner
from fairrr_plugins.core.strategies import Treatment

_BINS = 96
_REACH = 8.0  # log-odds on either side of the cut


@dataclass(frozen=True)
class Guess:
    rates: Rates


class LinearSurrogate:
    def __init__(self, planner: ThresholdPlanner) -> None:
        self._planner = planner
        sample, scale = planner.sample, planner.scale
        bins = ((scale.shift(planner.scores) / _REACH + 1) * (_BINS / 2)).clip(0, _BINS - 1)
        groups = sample.groups.astype(np.int32) % (sample.n_groups + 1)
        self._slots = 2 * (groups * _BINS + bins.astype(np.int32))
        self._margins = ((np.arange(_BINS) + 0.5) / (_BINS / 2) - 1) * _REACH
        self._shifts = [scale.shift(curve.scores)[::-1] for curve in planner.curves]
        # A learner that decides elsewhere than it says has class weights in this ratio.
        self._level = logit(np.clip(scale.switch, 1e-3, 1 - 1e-3)) if scale.probabilities else 0.0
        self._class_weights = np.array([1, np.exp(self._level - logit(scale.cut))])
        self._origin = self._cuts(sample.labels, sample.weights)

    def evaluate(self, treatment: Treatment) -> Guess:
        planner, sample = self._planner, self._planner.sample
        cuts = self._cuts(sample.labels ^ treatment.flipped, treatment.row_weights(sample))
        selected = [
            [np.interp(cut, shifts, mass[::-1]) for mass in curve.selected]
            for cut, shifts, curve in zip(
                cuts - self._origin, self._shifts, planner.curves, strict=True
            )
        ]
        return Guess(planner.unconstrained.moved(share(np.array(selected), sample.mass)))

    def _cuts(self, labels: Mask, weights: Floats | None) -> Floats:
        """Where, in the baseline's log-odds, each group's decisions switch after this training."""
        groups = self._planner.sample.n_groups
        mass = np.bincount(self._slots + labels, weights, minlength=2 * _BINS * (groups + 1))
        mass = mass.reshape(-1, _BINS, 2)[:groups] * self._class_weights
        intercepts, slope = fit_logistic(self._margins, mass * (len(labels) / mass.sum()))
        return (self._level - intercepts) / max(slope, 1e-3)
