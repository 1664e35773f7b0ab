"""The trade-off between δ, accuracy and flips, estimated from one pilot."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import clone

from fairrr_plugins.core.search import estimate
from fairrr_plugins.estimator.base import TableEstimator
from fairrr_plugins.estimator.options import check_number


@dataclass(frozen=True)
class Estimate:
    delta: float
    disparity: float
    accuracy: float
    flip_share: float


def estimate_curve(
    mitigator: TableEstimator,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    deltas: Iterable[float],
    sample_weight: Any = None,
    key: Any = None,
) -> list[Estimate]:
    """What the plan expects at each δ, on the training rows, with no fit beyond the pilot.

    It assumes a threshold per group, so it flatters a learner that cannot see the group.
    """
    mitigator = clone(mitigator).set_params(delta=None, min_ratio=None, t=None)
    problem = mitigator._pose(X, y, sensitive_features, sample_weight, key)
    pilot, _ = problem.pilot()
    estimates = []
    for delta in deltas:
        check_number("delta", delta, "from 0 to 1", lambda x: 0 <= x <= 1)
        target = replace(problem.target(pilot.rates), delta=delta)
        rates, flips = estimate(pilot, target, mitigator.strategy)
        # Under label privacy the rates are against noisy labels: right and wrong rows swap alike.
        accuracy = problem.sample.denoise(np.array([1 - rates.accuracy, rates.accuracy]))[1]
        estimates.append(Estimate(delta, rates.gap, float(min(accuracy, 1)), flips))
    return estimates
