"""Correcting each group's shift, while learning how each shift moves every group."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.metrics import TOLERANCE, Rates, Target
from fairrr_plugins.core.search.curves import ThresholdCurve, scan
from fairrr_plugins.core.search.plan import Plan
from fairrr_plugins.core.strategies import Demand

#: Past this shift, in log-odds, the labels hardly change.
LARGEST_SHIFT = 10.0
# The least ridge on a step. It keeps a direction that the learner ignores from running away.
_DAMPING = 0.1
# The range of a group's answer to its own shift, and the usual one, both in log-odds.
_SLOPES = 0.2, 2.0
_USUAL_SLOPE = 0.6
# How far that answer may be off, and how far a group may be dragged along by all the others.
_OWN_DOUBT = 0.5
_DRAG_DOUBT = 0.7
# With each fit this share of that doubt returns, since the answer is not linear.
_FADING = 0.1
# The share of a rate's sampling variance by which two fits on the same rows differ.
_FIT_NOISE = 0.1


class ShiftCorrector:
    """Corrects each group toward a window of rates, so that k groups cost about as much as two.

    The window floats, because some learners undo a shift that all groups share. A step that makes
    things worse is taken back and tried shorter, as Levenberg's method does.
    """

    def __init__(
        self, plan: Plan, baseline: Rates, curves: list[ThresholdCurve], common: float
    ) -> None:
        """`common` is the part of the shifts that sets the overall rate."""
        self._target, self._curves, self._common = plan.target, curves, common
        self._response, self._planned = _Response(baseline, plan), plan.rates.selection
        self._best: tuple[float, Floats, Rates] | None = None
        self._damping = _DAMPING

    def restart(self) -> None:
        self._response.restart()
        self._best, self._damping = None, _DAMPING

    def correct(self, demand: Any, rates: Rates, inset: float) -> Demand:
        self._response.learn(demand.shifts, rates)
        loss = _squared_misses(rates, self._target)
        if self._best is None or loss <= self._best[0]:
            self._best, self._damping = (
                (loss, demand.shifts, rates),
                max(self._damping / 2, _DAMPING),
            )
        else:
            self._damping = min(2 * self._damping, 1.0)
        _, shifts, rates = self._best
        return replace(demand, shifts=self._step(shifts, rates, rates.selection, inset))

    def toward_plan(self, demand: Any, rates: Rates, inset: float) -> Demand:
        """A step toward the planned rates themselves, and not toward the nearest that will do."""
        self._response.learn(demand.shifts, rates)
        return replace(demand, shifts=self._step(demand.shifts, rates, self._planned, inset))

    def _step(self, shifts: Floats, rates: Rates, anchor: Floats, inset: float) -> Floats:
        """The shifts that should bring the groups into the window nearest to `anchor`."""
        release = self._common - shifts
        curves = [
            curve.through(rates.selection[group], rates.values[:, group])
            for group, curve in enumerate(self._curves)
        ]
        selection = curves[0].selection
        unshifted = expit(_odds(rates) + self._response.own * release)
        preferred = selection.searchsorted(unshifted).clip(0, len(selection) - 1)
        options = scan(curves, preferred, self._target, rates, inset)
        distance = rates.mass.sum(axis=1) @ (selection[options] - anchor[:, None]) ** 2
        cuts = options[:, distance.argmin()]
        wanted = logit(selection[cuts].clip(1e-4, 1 - 1e-4)) - _odds(rates)
        step = self._response.solve(wanted, cuts != preferred, release, self._damping)
        reach = np.maximum(np.abs(shifts), 1.0)
        return (shifts + step.clip(-reach, reach)).clip(-LARGEST_SHIFT, LARGEST_SHIFT)


class _Response:
    """How each group's selection rate, in log-odds, answers each group's shift.

    It starts from the plan, and a Kalman filter per group corrects it after each fit. That is a
    secant method in which a tiny group's noise cannot mislead the others.
    """

    def __init__(self, baseline: Rates, plan: Plan) -> None:
        shifts, mass = plan.demand.shifts, baseline.mass.sum(axis=1)
        moved = np.abs(shifts) > 0.2  # a shorter secant is mostly noise
        slopes = (_odds(baseline) - _odds(plan.rates))[moved] / shifts[moved]
        self._prior = np.full(len(moved), np.median(slopes) if moved.any() else _USUAL_SLOPE)
        self._prior[moved] = slopes
        self._prior = self._prior.clip(*_SLOPES)
        self._weights = np.sqrt(mass / mass.sum())
        doubt = _OWN_DOUBT * np.eye(len(mass)) + _DRAG_DOUBT * mass / mass.sum()
        self._doubt = (self._prior[:, None] * doubt)[:, :, None] ** 2 * np.eye(len(mass))
        self._covariance = self._doubt.copy()
        self._slopes = -np.diag(self._prior)
        self._last: tuple[Floats, Floats] | None = np.zeros(len(mass)), _odds(baseline)

    @property
    def own(self) -> Floats:
        return np.minimum(self._slopes.diagonal(), -_SLOPES[0] * self._prior)

    def learn(self, shifts: Floats, rates: Rates) -> None:
        odds = _odds(rates)
        if self._last is not None:
            step = shifts - self._last[0]
            surprise = odds - self._last[1] - self._slopes @ step
            noise = _FIT_NOISE * (rates.errors.min(axis=0) / (expit(odds) * expit(-odds))) ** 2
            direction = self._covariance @ step
            gain = direction / (direction @ step + noise)[:, None]
            self._slopes = self._slopes + gain * surprise[:, None]
            self._covariance -= gain[:, :, None] * direction[:, None, :]
        self._covariance += _FADING * self._doubt
        self._last = shifts, odds

    def restart(self) -> None:
        if self._last is not None and self._last[0].any():
            self._last = None

    def solve(self, wanted: Floats, pushed: Mask, release: Floats, damping: float) -> Floats:
        """Steps that give the `pushed` groups the change `wanted`; the others take `release`."""
        step = np.where(pushed, 0.0, release)
        weights = self._weights[pushed]
        slopes = self._slopes[np.ix_(pushed, pushed)] * weights[:, None]
        rest = (wanted - self._slopes @ step)[pushed] * weights
        ridge = np.diag((damping * self._prior[pushed] * weights) ** 2)
        step[pushed] = np.linalg.solve(slopes.T @ slopes + ridge, slopes.T @ rest)
        return step


def _odds(rates: Rates) -> Floats:
    edge = 0.5 / (rates.sizes.max(axis=0) + 2)
    return logit(rates.selection.clip(edge, 1 - edge))


def _squared_misses(rates: Rates, target: Target) -> float:
    """All misses together, in standard errors."""
    misses = target.excess(rates) / target.errors(rates) - TOLERANCE
    return float((np.maximum(misses, 0) ** 2).sum() + max(target.volume_miss(rates) - 1, 0) ** 2)
