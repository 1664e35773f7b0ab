"""The trade-off between δ, accuracy and flips, estimated from one pilot."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sklearn import clone

from fairrr_plugins.core.search import estimate
from fairrr_plugins.estimator.base import TableEstimator
from fairrr_plugins.options import check_value


@dataclass(frozen=True)
class Point:
    """What one δ gives."""

    delta: float
    disparity: float
    accuracy: float
    flip_share: float
    ratio: float | None = None


def estimate_curve(
    mitigator: TableEstimator,
    X: Any,
    y: Any,
    *,
    deltas: Iterable[float],
    sensitive_features: Any = None,
    sample_weight: Any = None,
    key: Any = None,
    groups: Any = None,
    **fit_params: Any,
) -> list[Point]:
    """What the plan expects at each δ, on the training rows, with no fit beyond the pilot.

    It assumes a threshold per group, so it flatters a learner that cannot see the group.
    """
    mitigator = clone(mitigator).set_params(delta=None, min_ratio=None, t=None)
    problem = mitigator._pose(X, y, sensitive_features, sample_weight, key, groups, fit_params)
    pilot, _ = problem.pilot()
    estimates = []
    for delta in deltas:
        check_value("delta", delta)
        target = replace(problem.target(pilot.rates), delta=delta)
        rates, flips = estimate(pilot, target, mitigator.strategy)
        estimates.append(Point(delta, rates.gap, rates.accuracy, flips, rates.ratio))
    return estimates
