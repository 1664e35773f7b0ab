"""Reading a learner's scores as log-odds around the point where its decisions switch."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.sample import Sample

_CLIP = 1e-4
# Two numbers need no more rows than these.
_FIT_ROWS = 20_000
# Probabilities whose mean is this close to the labels', in log-odds, are taken as they are.
_CALIBRATED = 0.25
# This many rows' worth of ridge keeps a logistic fit finite where the labels are separable.
_RIDGE = 0.1


@dataclass(frozen=True)
class Scale:
    """How scores relate to P(Y=1 | X) near the learner's own decisions."""

    cut: float  # P(Y=1 | X) where decisions switch: far from ½ for a class-weighted learner
    switch: float  # the score there
    slope: float
    probabilities: bool

    def shift(self, scores: Floats) -> Floats:
        """The shift, in log-odds, that moves the decisions' switch to `scores`."""
        if self.probabilities:
            return self.slope * (_log_odds(scores) - _log_odds(np.array(self.switch)))
        return self.slope * (scores - self.switch)

    def score(self, shifts: Floats) -> Floats:
        """The inverse of `shift`."""
        if self.probabilities:
            return expit(_log_odds(np.array(self.switch)) + shifts / self.slope)
        return self.switch + shifts / self.slope


def read_scale(sample: Sample, scores: Floats, decisions: Mask, cut: float | None) -> Scale:
    """`cut` is the learner's stated cut-off, or None when its scores are not probabilities."""
    weights = np.ones(len(scores)) if sample.weights is None else sample.weights
    rows = np.flatnonzero((sample.groups >= 0) & (weights > 0))
    rows = rows[:: 1 + len(rows) // _FIT_ROWS]
    labels, scores, weights = sample.labels[rows], scores[rows], weights[rows]
    switch = _switch(scores, decisions[rows], 0.0 if cut is None else cut)
    raw = Scale(float(np.clip(switch, _CLIP, 1 - _CLIP)), switch, 1.0, cut is not None)
    means = np.average(np.vstack([scores, labels]), axis=1, weights=weights)
    if raw.probabilities and abs(np.diff(_log_odds(means))[0]) < _CALIBRATED:
        return raw
    # Platt's scaling, kept from the extremes that scores with no skill would give.
    margins = raw.shift(scores)
    spread = margins.std() or 1.0
    mass = np.column_stack([~labels, labels]) * (weights / weights.mean())[:, None]
    (level,), slope = fit_logistic(margins / spread, mass[None])
    cut = float(np.clip(expit(level), 1e-3, 1 - 1e-3))
    return Scale(cut, switch, float(np.clip(slope, 0.1, 10) / spread), raw.probabilities)


def stand_in_scores(sample: Sample, decisions: Mask, draws: Floats) -> Floats:
    """Log-odds for a learner that only predicts: in random order on each side of its decision."""
    hits = (sample.selected(decisions) * sample.mass).sum(axis=1)
    rate = ((hits + 0.5) / (sample.mass.sum(axis=1) + 1))[sample.groups]
    position = np.where(decisions, draws * rate, rate + draws * (1 - rate))
    return logit(rate) - _log_odds(position)


def fit_logistic(x: Floats, mass: Floats) -> tuple[Floats, float]:
    """Intercepts and a shared slope for `mass` by group, value of x and label (Newton's method)."""
    rows, positives = mass.sum(axis=2), mass[:, :, 1]
    theta = np.zeros(len(mass) + 1)
    for _ in range(25):
        p = expit(theta[:-1, None] + theta[-1] * x)
        residual, curvature = positives - rows * p, rows * p * (1 - p)
        gradient = np.append(residual.sum(axis=1), (residual @ x).sum()) - _RIDGE * theta
        hessian = np.diag(np.append(curvature.sum(axis=1), (curvature @ x**2).sum()) + _RIDGE)
        hessian[:-1, -1] = hessian[-1, :-1] = curvature @ x
        step = np.linalg.solve(hessian, gradient)
        theta += step.clip(-2, 2)
        if np.abs(step).max() < 1e-2:
            break
    return theta[:-1], float(theta[-1])


def _switch(scores: Floats, decisions: Mask, stated: float) -> float:
    """The stated cut-off, unless the learner's `predict` plainly uses another."""
    if (scores > stated).sum() <= decisions.sum() <= (scores >= stated).sum():
        return stated
    return float(np.quantile(scores, 1 - decisions.mean()))


def _log_odds(probabilities: Floats) -> Floats:
    return logit(np.clip(probabilities, _CLIP, 1 - _CLIP))
