"""Closing several gaps at once: move every group, learning how each moves the others."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.ladder import Ladder, scan
from fairrr_plugins.core.metrics import TOLERANCE, Rates, Target
from fairrr_plugins.core.plan import Plan
from fairrr_plugins.core.trials import M, Measure, Trial, settled

_DAMPING = 0.1


class Steps:
    """Corrects each group toward a window of rates, so that k groups cost about as much as two."""

    def __init__(
        self, plan: Plan, pilot: Rates, ladders: list[Ladder], limit: float, slack: float
    ) -> None:
        self._plan, self._ladders, self._limit, self._slack = plan, ladders, limit, slack
        self._response = _Response(pilot, plan)

    def aimed(self, measure: Measure[M], shifts: Floats, steps: int) -> Floats:
        """`shifts` after some corrections toward the planned rates themselves."""
        for _ in range(steps):
            rates = measure(shifts).rates
            self._response.learn(shifts, rates)
            shifts = self._corrected(shifts, rates, self._plan.rates.selection)
        return shifts

    def trials(self, measure: Measure[M], first: Floats, budget: int) -> Iterator[Trial[M]]:
        """The window floats, because some learners undo a shift that all groups share.

        A step that makes things worse is taken back and tried shorter, as Levenberg's method does:
        a learner may be unable to move each group on its own.
        """
        self._response.restart()
        target, shifts = self._plan.target, first.clip(-self._limit, self._limit)
        lowest, damping = np.inf, _DAMPING
        for step in range(budget):
            reading = measure(shifts)
            self._response.learn(shifts, reading.rates)
            yield Trial(shifts, reading)
            # Some targets leave room, so a close that stays inside them ends before long.
            if settled(reading.rates, target, self._slack * 1.5**step):
                return
            if (strain := _strain(reading.rates, target)) <= lowest:
                base, rates, lowest = shifts, reading.rates, strain
                damping = max(damping / 2, _DAMPING)
            else:
                damping = min(2 * damping, 1.0)
            shifts = self._corrected(base, rates, rates.selection, damping)

    def _corrected(
        self, shifts: Floats, rates: Rates, anchor: Floats, damping: float = _DAMPING
    ) -> Floats:
        """The shifts that should bring the groups into the window nearest to `anchor`."""
        target, release = self._plan.target, self._plan.common - shifts
        ladders = [
            ladder.through(rates.selection[group], rates.values[:, group])
            for group, ladder in enumerate(self._ladders)
        ]
        position = ladders[0].position
        unshifted = expit(_odds(rates) + self._response.own * release)
        preferred = position.searchsorted(unshifted).clip(0, len(position) - 1)
        windows = scan(ladders, preferred.tolist(), target, rates)
        options = windows.rungs[:, windows.viable(ladders, target, rates)]
        distance = rates.mass.sum(axis=1) @ (position[options] - anchor[:, None]) ** 2
        rungs = options[:, distance.argmin()]
        wanted = logit(position[rungs].clip(1e-4, 1 - 1e-4)) - _odds(rates)
        step = self._response.solve(wanted, rungs != preferred, release, damping)
        reach = np.maximum(np.abs(shifts), 1.0)
        return (shifts + step.clip(-reach, reach)).clip(-self._limit, self._limit)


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
        self._weights = np.sqrt(mass / mass.sum())
        # A group's own answer is uncertain, and it is dragged along by others as they are large.
        spread = self._prior[:, None] * (0.5 * np.eye(len(mass)) + 0.7 * mass / mass.sum())
        self._drift = spread[:, :, None] ** 2 * np.eye(len(mass))
        self._covariance = self._drift.copy()
        self._slopes = -np.diag(self._prior)
        self._shifts: Floats = np.zeros(len(mass))
        self._odds = _odds(pilot)
        self._continues = True

    @property
    def own(self) -> Floats:
        return np.minimum(self._slopes.diagonal(), -0.2 * self._prior)

    def learn(self, shifts: Floats, rates: Rates) -> None:
        step, odds = shifts - self._shifts, _odds(rates)
        step *= self._continues
        surprise = odds - self._odds - self._slopes @ step
        noise = 0.1 * rates.errors.min(axis=0) ** 2 / (expit(odds) * expit(-odds)) ** 2
        direction = self._covariance @ step
        gain = direction / (direction @ step + noise)[:, None]
        self._slopes = self._slopes + gain * surprise[:, None]
        # The answer is not linear, so old secants fade.
        self._covariance += 0.1 * self._drift - gain[:, :, None] * direction[:, None, :]
        self._shifts, self._odds, self._continues = shifts, odds, True

    def restart(self) -> None:
        """Keep the slopes for a new way of measuring, but draw no secant from the old one."""
        self._covariance = self._covariance + 0.1 * self._drift
        self._continues = not self._shifts.any()

    def solve(self, wanted: Floats, pushed: Mask, release: Floats, damping: float) -> Floats:
        """Steps that give the `pushed` groups the change `wanted`; the others take `release`."""
        step = np.where(pushed, 0.0, release)
        weights = self._weights[pushed]
        slopes = self._slopes[np.ix_(pushed, pushed)] * weights[:, None]
        rest = (wanted - self._slopes @ step)[pushed] * weights
        # The ridge keeps a direction that the learner ignores from running away.
        ridge = np.diag((damping * self._prior[pushed] * weights) ** 2)
        step[pushed] = np.linalg.solve(slopes.T @ slopes + ridge, slopes.T @ rest)
        return step


def _odds(rates: Rates) -> Floats:
    edge = 0.5 / (rates.sizes.max(axis=0) + 2)
    return logit(rates.selection.clip(edge, 1 - edge))


def _strain(rates: Rates, target: Target) -> float:
    """All misses together, in standard errors."""
    misses = target.excess(rates) / target.errors(rates) - TOLERANCE
    return float((np.maximum(misses, 0) ** 2).sum() + max(target.volume_miss(rates) - 1, 0) ** 2)
