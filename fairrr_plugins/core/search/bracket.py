"""Correcting the gap between two groups: scale both shifts by one factor, and bracket it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.search.curves import ThresholdCurve
from fairrr_plugins.core.search.plan import Plan
from fairrr_plugins.core.search.response import LARGEST_SHIFT, ShiftCorrector
from fairrr_plugins.core.strategies import Demand

Point = tuple[float, float]  # a factor, and the miss there

# A short secant, which noise can spoil, stays within these multiples of the one from the baseline.
_TRUSTED_SLOPES = 2.0, 0.2
# A step that leaves more than this share of the miss is crawling, and the bracket is split instead.
_CRAWLING = 0.7


class Bracket(ShiftCorrector):
    """Needs only that the gap falls as the factor grows, so it is safe for any learner."""

    def __init__(
        self, plan: Plan, baseline: Rates, curves: list[ThresholdCurve], common: float
    ) -> None:
        super().__init__(plan, baseline, curves, common)
        self._baseline, self._bound = baseline, int(plan.target.excess(baseline).argmax())
        self._direction: Floats | None = None
        self._trials: list[tuple[float, Rates]] = []
        self._factor = 1.0
        self._slope: float | None = None  # of the miss, per relative change of the factor

    def restart(self) -> None:
        self._direction = None

    def correct(self, demand: Any, rates: Rates, inset: float) -> Demand:
        if self._direction is None:
            self._direction, self._factor, self._trials = demand.shifts, 1.0, [(0, self._baseline)]
            high, low = (side[self._bound] for side in rates.comparisons.pairs)
            if demand.shifts[high] <= demand.shifts[low]:  # No factor on these narrows the gap.
                self._direction = np.where(np.arange(2) == high, 0.1, -0.1)
                return replace(demand, shifts=self._direction)
        self._trials.append((self._factor, rates))
        points = [(factor, self._miss(each, inset)) for factor, each in self._trials]
        most = LARGEST_SHIFT / np.abs(self._direction).max()
        self._factor = min(_next_factor(points, self._secant(points)), most)
        return replace(demand, shifts=self._factor * self._direction)

    def _miss(self, rates: Rates, inset: float) -> float:
        """The excess over the aim, signed so that a reversed gap has overshot."""
        target = self._target
        if rates.constant:  # It has no gap either, but a smaller shift may do without it.
            return -abs(target.excess(self._baseline)[0, self._bound])
        room = target.delta + (1 - target.ratio) * rates.values.max()
        margin = min(inset * target.errors(rates)[0, self._bound], room)
        return float(target.excess(rates)[0, self._bound] + margin)

    def _secant(self, points: list[Point]) -> float:
        (x0, y0), (x1, y1) = points[-2:]
        slope = x1 * (y1 - y0) / (x1 - x0) if x1 != x0 else 0.0
        if len(points) == 2 and self._slope and abs(y1) < y0 / 4:
            slope = float(np.clip(self._slope, *np.multiply(_TRUSTED_SLOPES, slope)))
        self._slope = slope if slope < 0 else None
        return x1 * (1 - y1 / slope) if slope else np.inf


def _next_factor(points: list[Point], secant: float) -> float:
    """The secant's factor, kept inside the bracket or, with none, within four times the last."""
    (_, before), (last, miss) = points[-2:]
    over = [point for point in points[1:] if point[1] < 0]
    if not over:
        return min(secant if secant > last else 2 * last, 4 * last)
    high, below = min(over)
    low, above = max(point for point in points if point[0] < high)
    if low < secant < high and (len(points) < 5 or abs(miss) < _CRAWLING * abs(before)):
        return secant
    part = above / (above - below) if above > below else 0.5
    return low + (high - low) * float(np.clip(part, 1 - _CRAWLING, _CRAWLING))
