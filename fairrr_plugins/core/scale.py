"""Reading a pilot's scores as log-odds around the point where its decisions switch."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.metrics import Sample

_CLIP = 1e-4
_FIT_ROWS = 20_000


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


def read_scale(sample: Sample, scores: Floats, decisions: Mask, cut: float | None) -> Scale:
    """`cut` is the learner's stated cut-off, or None when its scores are not probabilities."""
    rows = np.flatnonzero(sample.groups >= 0)
    rows = rows[:: 1 + len(rows) // _FIT_ROWS]
    part, scores = sample.take(rows), scores[rows]
    switch = _switch(scores, decisions[rows], 0.0 if cut is None else cut)
    raw = Scale(float(np.clip(switch, _CLIP, 1 - _CLIP)), switch, 1.0, cut is not None)
    means = np.average(np.vstack([scores, part.labels]), axis=1, weights=part.weights)
    if raw.probabilities and abs(np.diff(_log_odds(means))[0]) < 0.25:
        return raw
    level, slope = _platt(raw.shift(scores), part)
    return Scale(float(np.clip(expit(level), 1e-3, 1 - 1e-3)), switch, slope, raw.probabilities)


def stand_in_scores(sample: Sample, decisions: Mask, draws: Floats) -> Floats:
    """Log-odds for a learner that only predicts: in random order on each side of its decision."""
    hits = sample.total(decisions).sum(axis=1)
    rate = ((hits + 0.5) / (sample.counts.sum(axis=1) + 1))[sample.groups]
    position = np.where(decisions, draws * rate, rate + draws * (1 - rate))
    return logit(rate) - _log_odds(position)


def _switch(scores: Floats, decisions: Mask, stated: float) -> float:
    """The stated cut-off, unless the learner's `predict` plainly uses another."""
    if (scores > stated).sum() <= decisions.sum() <= (scores >= stated).sum():
        return stated
    return float(np.quantile(scores, 1 - decisions.mean()))


def _platt(margins: Floats, sample: Sample) -> tuple[float, float]:
    """Intercept and slope of a logistic fit of the labels on the margins."""
    spread = margins.std() or 1.0
    features = np.column_stack([np.ones_like(margins), margins / spread])
    weights = np.ones_like(margins) if sample.weights is None else sample.weights
    weights = weights / weights.sum()

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        z = features @ coefficients
        value = weights @ (np.logaddexp(0, z) - sample.labels * z)
        return value, (weights * (expit(z) - sample.labels)) @ features

    fit = minimize(loss, [0.0, 1.0], jac=True, method="L-BFGS-B", bounds=[(-7, 7), (0.1, 10)])
    return float(fit.x[0]), float(fit.x[1] / spread)


def _log_odds(probabilities: Floats) -> Floats:
    return logit(np.clip(probabilities, _CLIP, 1 - _CLIP))
