"""Closing the gap: refit, measure and correct the planned shifts until the target is met."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.ladder import Ladder, scan
from fairrr_plugins.core.measuring import Reading
from fairrr_plugins.core.metrics import TOLERANCE, Rates
from fairrr_plugins.core.plan import Plan

# A gap this many standard errors inside its target wastes too little to pay for another fit.
_SLACK = 0.5
_PULL = 0.0
_STEPS2 = False


@dataclass(frozen=True)
class Trial:
    shifts: Floats
    reading: Reading


@dataclass(frozen=True)
class Closer:
    """Searches shifts for one plan. `measure` fits the learner under given shifts."""

    plan: Plan
    pilot: Rates
    ladders: list[Ladder]
    cut: float
    limit: float

    def close(self, measure: Callable[[Floats], Reading], first: Floats, budget: int) -> Trial:
        """The best of at most `budget` trials, beginning with the shifts `first`."""
        one_knob = (
            self.pilot.values.size == 2 and self.plan.target.selection_rate is None and not _STEPS2
        )
        search = self._bracket if one_knob else self._step
        return self.best(search(measure, first, budget))

    def best(self, trials: Iterable[Trial]) -> Trial:
        """The most useful trial that meets the target, else the closest."""

        def rank(trial: Trial) -> tuple[bool, float]:
            target, rates = self.plan.target, trial.reading.rates
            if target.met(rates):
                return False, -rates.lead(self.cut)
            return True, max(target.miss(rates), target.volume_miss(rates))

        return min(trials, key=rank)

    def _settled(self, rates: Rates, slack: float) -> bool:
        target = self.plan.target
        return target.met(rates) and target.miss(rates) >= -slack and not _constant(rates)

    def _bracket(
        self, measure: Callable[[Floats], Reading], first: Floats, budget: int
    ) -> Iterable[Trial]:
        """Two groups: scale all shifts by one factor, and bracket that factor on the gap."""
        high = int(self.pilot.values.argmax())
        if first[high] <= first[1 - high]:
            first = np.where(np.arange(2) == high, 0.1, -0.1)
        most = self.limit / np.abs(first).max()
        points = [(0.0, self._signed_miss(self.pilot, high))]
        factor: float | None = min(1.0, most)
        while factor is not None and len(points) <= budget:
            reading = measure(factor * first)
            yield Trial(factor * first, reading)
            if self._settled(reading.rates, _SLACK):
                return
            # A constant decision has no gap either, but a smaller shift may do without it.
            overshot = _constant(reading.rates)
            miss = -points[0][1] if overshot else self._signed_miss(reading.rates, high)
            points.append((factor, miss))
            factor = _next_factor(points, most)

    def _signed_miss(self, rates: Rates, high: int) -> float:
        """The excess over the middle of the range of gaps that end the search."""
        target, pair = self.plan.target, (0, high, 1 - high)
        room = target.delta + (1 - target.ratio) * rates.values.max()
        inset = min((_SLACK - TOLERANCE) / 2 * target.errors(rates)[pair], room)
        return float(target.excess(rates.values, rates.values)[pair] + inset)

    def _step(
        self, measure: Callable[[Floats], Reading], first: Floats, budget: int
    ) -> Iterable[Trial]:
        """Several targets: move every group at once, learning how each moves the others."""
        response = _Response(self.pilot, self.plan)
        shifts = first.clip(-self.limit, self.limit)
        for step in range(budget):
            reading = measure(shifts)
            yield Trial(shifts, reading)
            if self._settled(reading.rates, _SLACK * 2**step):
                return
            response.learn(shifts, reading.rates)
            shifts = self._corrected(shifts, reading.rates, response, step).clip(
                -self.limit, self.limit
            )

    def _corrected(self, shifts: Floats, rates: Rates, response: "_Response", step: int) -> Floats:
        """The shifts that should bring the groups into the window nearest to where they are.

        The window floats because some learners undo a shift that all groups share.
        """
        target, now = self.plan.target, rates.selection
        ladders = [
            ladder.through(now[group], rates.values[:, group])
            for group, ladder in enumerate(self.ladders)
        ]
        position = ladders[0].position
        unshifted = expit(_odds(rates) + response.own * (self.plan.common - shifts))
        preferred = position.searchsorted(unshifted).clip(0, len(position) - 1)
        windows = scan(ladders, preferred.tolist(), target, rates)
        viable = windows.viable(ladders, target, rates)
        anchor = now + (_PULL if step == 0 else 0) * (self.plan.rates.selection - now)
        distance = (
            rates.mass.sum(axis=1) @ (position[windows.rungs[:, viable]] - anchor[:, None]) ** 2
        )
        rungs = windows.rungs[:, viable[distance.argmin()]]
        wanted = logit(position[rungs].clip(1e-4, 1 - 1e-4)) - _odds(rates)
        return shifts + response.solve(wanted, rungs != preferred, self.plan.common - shifts)


class _Response:
    """How each group's selection rate, in log-odds, answers each group's shift.

    It starts from the pilot's scores, and a Kalman filter per group corrects it after each fit.
    That is a secant method in which a tiny group's noise cannot mislead the others.
    """

    def __init__(self, pilot: Rates, plan: Plan) -> None:
        moved = np.abs(plan.shifts) > 0.2
        slopes = (_odds(pilot) - _odds(plan.rates))[moved] / plan.shifts[moved]
        self._prior = np.full(len(moved), np.median(slopes) if moved.any() else 0.6)
        self._prior[moved] = slopes
        self._prior = self._prior.clip(0.2, 2)
        mass = pilot.mass.sum(axis=1)
        # A group's own answer is uncertain, and it is dragged along by others as they are large.
        spread = self._prior[:, None] * (0.5 * np.eye(len(mass)) + 0.7 * mass / mass.sum())
        self._drift = spread[:, :, None] ** 2 * np.eye(len(mass))
        self._covariance = self._drift.copy()
        self._slopes = -np.diag(self._prior)
        self._shifts, self._odds = np.zeros(len(mass)), _odds(pilot)

    @property
    def own(self) -> Floats:
        return np.minimum(self._slopes.diagonal(), -0.2 * self._prior)

    def learn(self, shifts: Floats, rates: Rates) -> None:
        step, odds = shifts - self._shifts, _odds(rates)
        surprise = odds - self._odds - self._slopes @ step
        noise = 0.1 * rates.errors.min(axis=0) ** 2 / (expit(odds) * expit(-odds)) ** 2
        direction = self._covariance @ step
        gain = direction / (direction @ step + noise)[:, None]
        self._slopes = self._slopes + gain * surprise[:, None]
        # The answer is not linear, so old secants fade.
        self._covariance += 0.1 * self._drift - gain[:, :, None] * direction[:, None, :]
        self._shifts, self._odds = shifts, odds

    def solve(self, wanted: Floats, pushed: np.ndarray, release: Floats) -> Floats:
        """Steps that give the `pushed` groups the change `wanted`; the others take `release`."""
        step = np.where(pushed, 0.0, release)
        slopes = self._slopes[np.ix_(pushed, pushed)]
        rest = (wanted - self._slopes @ step)[pushed]
        # The ridge keeps a direction that the learner ignores from running away.
        ridge = np.diag((0.1 * self._prior[pushed]) ** 2)
        step[pushed] = np.linalg.solve(slopes.T @ slopes + ridge, slopes.T @ rest)
        reach = np.maximum(np.abs(self._shifts), 1.0)
        return step.clip(-reach, reach)


def _odds(rates: Rates) -> Floats:
    edge = 0.5 / (rates.sizes.max(axis=0) + 2)
    return logit(rates.selection.clip(edge, 1 - edge))


def _constant(rates: Rates) -> bool:
    return not 0 < rates.overall < 1


def _next_factor(points: list[tuple[float, float]], most: float) -> float | None:
    """A secant step on (factor, miss), kept inside the bracket; None when there is no room."""
    (x0, y0), (x1, y1) = points[-2:]
    secant = x1 - y1 * (x1 - x0) / (y1 - y0) if y1 != y0 else np.inf
    over = [point for point in points[1:] if point[1] < 0]
    if not over:
        grown = secant if secant > x1 else 2 * x1
        return None if x1 >= most else min(grown, 4 * x1, most)
    high, below = min(over)
    low, above = max(point for point in points if point[0] < high)
    if high - low < 1e-4 * high:
        return None
    if low < secant < high and (len(points) < 5 or abs(y1) < 0.7 * abs(y0)):
        return secant
    # Where the gap moves in steps, secants crawl: stay near the middle.
    return low + (high - low) * float(np.clip(above / (above - below), 0.3, 0.7))
