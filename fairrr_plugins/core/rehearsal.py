"""A stand-in for a linear learner, on which a close costs no fit.

Flipped labels flatten or steepen a linear model, which moves its decisions by up to three times
the planned shift. A logistic fit on binned pilot scores, with an intercept per group, shows most
of that.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.metrics import Rates, share
from fairrr_plugins.core.plan import Planner
from fairrr_plugins.core.strategies import Treatment

_BINS = 96
_REACH = 8.0  # log-odds on either side of the cut
_NEWTON_STEPS = 25


@dataclass(frozen=True)
class Guess:
    rates: Rates


class Rehearsal:
    def __init__(self, planner: Planner, scores: Floats, metric: str) -> None:
        self._planner, self._metric = planner, metric
        sample, scale = planner.sample, planner.scale
        bins = ((scale.shift(scores) / _REACH + 1) * (_BINS / 2)).clip(0, _BINS - 1)
        groups = sample.groups.astype(np.int32) % (sample.n_groups + 1)
        self._slots = 2 * (groups * _BINS + bins.astype(np.int32))
        self._margins = ((np.arange(_BINS) + 0.5) / (_BINS / 2) - 1) * _REACH
        self._shifts = [scale.shift(ladder.scores)[::-1] for ladder in planner.ladders]
        # A learner that decides elsewhere than it says has class weights in this ratio.
        self._level = logit(np.clip(scale.switch, 1e-3, 1 - 1e-3)) if scale.probabilities else 0.0
        self._class_weights = np.array([1, np.exp(self._level - logit(scale.cut))])
        self._origin = self._cuts(sample.labels, sample.weights)

    def read(self, treatment: Treatment) -> Guess:
        sample = self._planner.sample
        cuts = self._cuts(sample.labels ^ treatment.flipped, treatment.row_weights(sample))
        selected = [
            [np.interp(cut, shifts, mass[::-1]) for mass in ladder.selected]
            for cut, shifts, ladder in zip(
                cuts - self._origin, self._shifts, self._planner.ladders, strict=True
            )
        ]
        return Guess(self._planner.pilot.moved(share(np.array(selected), sample.mass)))

    def _cuts(self, labels: np.ndarray, weights: Floats | None) -> Floats:
        """Where, in the pilot's log-odds, each group's decisions switch after training on these."""
        groups = self._planner.sample.n_groups
        mass = np.bincount(self._slots + labels, weights, minlength=2 * _BINS * (groups + 1))
        mass = mass.reshape(-1, _BINS, 2)[:groups] * self._class_weights
        intercepts, slope = _logistic(self._margins, mass * (len(labels) / mass.sum()))
        return (self._level - intercepts) / max(slope, 1e-3)


def _logistic(x: Floats, mass: Floats) -> tuple[Floats, float]:
    """Intercepts and a shared slope for `mass` by group, bin and label; lightly ridged."""
    rows, positives = mass.sum(axis=2), mass[:, :, 1]
    theta = np.zeros(len(mass) + 1)
    for _ in range(_NEWTON_STEPS):
        p = expit(theta[:-1, None] + theta[-1] * x)
        residual, curvature = positives - rows * p, rows * p * (1 - p)
        gradient = np.append(residual.sum(axis=1), (residual @ x).sum()) - 0.1 * theta
        hessian = np.diag(np.append(curvature.sum(axis=1), (curvature @ x**2).sum()) + 0.1)
        hessian[:-1, -1] = hessian[-1, :-1] = curvature @ x
        step = np.linalg.solve(hessian, gradient)
        theta += step.clip(-2, 2)
        if np.abs(step).max() < 1e-2:
            break
    return theta[:-1], float(theta[-1])
