"""Closing the gap between two groups: scale both shifts by one factor, and bracket that factor."""

from collections.abc import Iterator

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.metrics import TOLERANCE, Rates, Target
from fairrr_plugins.core.trials import M, Measure, Trial, settled

Point = tuple[float, float]  # a factor, and the miss there


class Bracket:
    """Needs only that the gap falls as the factor grows, so it is safe for any learner."""

    def __init__(self, target: Target, pilot: Rates, limit: float, slack: float) -> None:
        self._target, self._limit, self._slack = target, limit, slack
        self._high = int(pilot.values.argmax())
        self._pair = 0, int(target.excess(pilot).argmax())
        self._start = self._miss(pilot)
        # The miss's change per relative change of the factor, where the last close ended.
        self._response: float | None = None

    def trials(self, measure: Measure[M], first: Floats, budget: int) -> Iterator[Trial[M]]:
        if first[self._high] <= first[1 - self._high]:
            first = np.where(np.arange(2) == self._high, 0.1, -0.1)
        most = self._limit / np.abs(first).max()
        points = [(0.0, self._start)]
        factor: float | None = min(1.0, most)
        while factor is not None and len(points) <= budget:
            reading = measure(factor * first)
            # A constant decision has no gap either, but a smaller shift may do without it.
            miss = -self._start if reading.rates.constant else self._miss(reading.rates)
            points.append((factor, miss))
            secant = self._secant(points)
            yield Trial(factor * first, reading)
            reversed_ = self.signed_miss(reading.rates) < -self._slack
            if settled(reading.rates, self._target, self._slack) and not reversed_:
                return
            factor = _next_factor(points, secant, most)

    def signed_miss(self, rates: Rates) -> float:
        """`Target.miss` in the pilot's direction: a reversed gap has overshot, however wide."""
        excess = self._target.excess(rates)
        return float((excess / self._target.errors(rates))[self._pair])

    def _secant(self, points: list[Point]) -> float:
        (x0, y0), (x1, y1) = points[-2:]
        response = x1 * (y1 - y0) / (x1 - x0)
        if len(points) == 2 and self._response and abs(y1) < self._start / 4:
            # Noise can spoil a short secant, so the one through the pilot bounds it.
            response = float(np.clip(self._response, 2 * response, response / 5))
        self._response = response if response < 0 else None
        return x1 * (1 - y1 / response) if response else np.inf

    def _miss(self, rates: Rates) -> float:
        """The signed excess over the middle of the range of gaps that end the search."""
        target, pair = self._target, self._pair
        room = target.delta + (1 - target.ratio) * rates.values.max()
        inset = min((self._slack - TOLERANCE) / 2 * target.errors(rates)[pair], room)
        return float(target.excess(rates)[pair] + inset)


def _next_factor(points: list[Point], secant: float, most: float) -> float | None:
    """The secant's factor, kept inside the bracket; None when there is no room left."""
    (_, before), (last, miss) = points[-2:]
    over = [point for point in points[1:] if point[1] < 0]
    if not over:
        return None if last >= most else min(secant if secant > last else 2 * last, 4 * last, most)
    high, below = min(over)
    low, above = max(point for point in points if point[0] < high)
    if high - low < 1e-4 * high:
        return None
    if low < secant < high and (len(points) < 5 or abs(miss) < 0.7 * abs(before)):
        return secant
    # Where the gap moves in steps, secants crawl: stay near the middle.
    return low + (high - low) * float(np.clip(above / (above - below), 0.3, 0.7))
