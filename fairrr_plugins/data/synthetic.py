"""A generated data set whose best fair classifier is known exactly.

Given group a and label y, the features are normal with unit variance around a·SHIFT + y·SIGNAL.
The log-odds of the label are then linear in the features and the group, so logistic regression is
well specified, and every rate of a linear rule is a value of the normal distribution function.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import logit, ndtr

from fairrr_plugins.data import limits

FEATURES = ("x1", "x2", "x3", "x4", "group")

_GROUP_SHARE = np.array([0.4, 0.6])
_BASE_RATE = np.array([0.3, 0.6])
_CELLS = _GROUP_SHARE[:, None] * np.column_stack([1 - _BASE_RATE, _BASE_RATE])
_SIGNAL = np.array([1.2, 0.8, -0.5, 0.0])
_SHIFT = np.array([0.3, 0.0, 0.2, 0.8])


def generate(n_rows: int = 20_000, seed: int = 0) -> pd.DataFrame:
    """Rows with the columns `FEATURES` and `label`."""
    if not isinstance(n_rows, Integral) or not 1 <= n_rows <= limits.MAX_ROWS:
        raise ValueError(
            f"n_rows must be an integer from 1 to {limits.MAX_ROWS:,}; got {n_rows!r}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be an integer, 0 or more; got {seed!r}.")
    rng = np.random.default_rng(seed)
    group = (rng.random(n_rows) < _GROUP_SHARE[1]).astype(np.int64)
    label = (rng.random(n_rows) < _BASE_RATE[group]).astype(np.int64)
    x = rng.normal(np.outer(group, _SHIFT) + np.outer(label, _SIGNAL))
    return pd.DataFrame(x, columns=FEATURES[:-1]).assign(group=group, label=label)


@dataclass(frozen=True)
class LinearRule:
    """Decide favourably where `coef @ features + intercept > 0`, in the order of `FEATURES`."""

    coef: np.ndarray
    intercept: float

    @classmethod
    def of(cls, model: Any) -> "LinearRule":
        """The rule of a fitted linear model or pipeline, read off its `decision_function`."""
        probes = pd.DataFrame(np.eye(len(FEATURES) + 1, len(FEATURES)), columns=FEATURES)
        probes = probes.astype({"group": np.int64})
        names = getattr(model, "feature_names_in_", None)
        scores = model.decision_function(probes.to_numpy() if names is None else probes[names])
        return cls(scores[:-1] - scores[-1], float(scores[-1]))

    @classmethod
    def at_thresholds(cls, thresholds: Any) -> "LinearRule":
        """The rule that cuts the true probability of group a at `thresholds[a]`."""
        offsets = _log_odds_offsets() - logit(thresholds)
        return cls(np.append(_SIGNAL, offsets[1] - offsets[0]), float(offsets[0]))

    @property
    def thresholds(self) -> np.ndarray:
        """For each group, the cut on the true probability that selects as many as this rule."""
        targets = self.rates("demographic_parity")

        def miss(threshold: float, group: int) -> float:
            rule = self.at_thresholds([threshold, threshold])
            return rule.rates("demographic_parity")[group] - targets[group]

        return np.array([brentq(miss, 1e-12, 1 - 1e-12, args=(group,)) for group in (0, 1)])

    @property
    def accuracy(self) -> float:
        """The population accuracy."""
        selected = self._selected()
        return float(_CELLS[:, 1] @ selected[:, 1] + _CELLS[:, 0] @ (1 - selected[:, 0]))

    def rates(self, metric: str) -> np.ndarray:
        """The population rate that `metric` compares, for groups 0 and 1."""
        weights = _CELLS * _labels_counted(metric)
        return (weights * self._selected()).sum(axis=1) / weights.sum(axis=1)

    def gap(self, metric: str = "demographic_parity") -> float:
        """The population gap: group 1 minus group 0."""
        return float(np.diff(self.rates(metric))[0])

    def _selected(self) -> np.ndarray:
        """P(favourable decision | group, label)."""
        slopes, group = np.asarray(self.coef[:-1]), self.coef[-1]
        means = np.add.outer([0, slopes @ _SHIFT + group], [0, slopes @ _SIGNAL]) + self.intercept
        spread = np.linalg.norm(slopes)
        return ndtr(means / spread) if spread else (means > 0).astype(float)


def _log_odds_offsets() -> np.ndarray:
    return logit(_BASE_RATE) - _SIGNAL @ _SIGNAL / 2 - np.array([0, _SIGNAL @ _SHIFT])


def _labels_counted(metric: str) -> np.ndarray:
    counted = {
        "demographic_parity": (1, 1),
        "equal_opportunity": (0, 1),
        "predictive_equality": (1, 0),
    }
    if metric not in counted:
        raise ValueError(f"metric must be one of {', '.join(counted)}; got {metric!r}.")
    return np.array(counted[metric])


@dataclass(frozen=True)
class Optimum:
    """The most accurate classifier within δ: the paper's t, and the cuts for groups 0 and 1."""

    t: float
    thresholds: tuple[float, float]
    accuracy: float
    gap: float


def optimum(metric: str = "demographic_parity", delta: float = 0.0) -> Optimum:
    """The best that any classifier can do on this population with a gap of at most `delta`."""
    if not delta >= 0:
        raise ValueError(f"delta must be 0 or more; got {delta!r}.")
    counted = _labels_counted(metric)
    mass = _CELLS @ counted

    def thresholds(t: float) -> np.ndarray:
        # Selecting a row gains 2η − 1 and costs price·P(the metric counts it); solve for η.
        price = np.array([-t, t]) / mass
        return (1 + price * counted[0]) / (2 - price * (counted[1] - counted[0]))

    def excess(t: float) -> float:
        return LinearRule.at_thresholds(thresholds(t)).gap(metric) - delta

    # Group 1 is ahead on all three metrics, so t is never negative.
    furthest = min(mass[0] if counted[0] else 1.0, mass[1] if counted[1] else 1.0)
    t = brentq(excess, 0, furthest * (1 - 1e-9), xtol=1e-14) if excess(0) > 0 else 0.0
    low, high = thresholds(t)
    rule = LinearRule.at_thresholds([low, high])
    return Optimum(t, (float(low), float(high)), rule.accuracy, rule.gap(metric))
