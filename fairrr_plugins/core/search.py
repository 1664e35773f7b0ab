"""The guided search: one pilot, a plan, a close, and a check of the final fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.closing import Closer, Trial
from fairrr_plugins.core.flips import Flipper
from fairrr_plugins.core.measuring import Meter, Reading
from fairrr_plugins.core.metrics import Rates, Target
from fairrr_plugins.core.plan import Plan, Planner
from fairrr_plugins.core.scale import Scale, read_scale, stand_in_scores
from fairrr_plugins.core.strategies import BY_SCORE, Mechanism, Treatment

#: Which rows measure the gap: those the learner fitted, those it did not, or as it needs.
Rows = Literal["own", "unseen", "auto"]

# The most trials in a close, and in the corrections of the final fit.
_TRIALS = 12
_CORRECTIONS = 5


@dataclass(frozen=True)
class Outcome:
    """A search's result: the final fit, and the rates before it."""

    target: Target
    before: Rates
    after: Reading
    cut: float


class Pilot:
    """The learner fitted on the labels as they are, and what that shows."""

    def __init__(self, meter: Meter, draws: Floats, rows: Rows) -> None:
        self.meter, self.draws = meter, draws
        untouched = Treatment.of(Flipper(meter.sample, draws), np.zeros_like(meter.sample.mass))
        self.whole = meter.whole(untouched)
        self.model = self.whole.models[0]
        self.honest = rows == "own" or (rows == "auto" and self.model.simple)
        self.crossed: Reading | None = None
        self._probed = []
        if self.honest:
            return
        meter.stage = "pilot on unseen rows"
        if rows == "auto":
            model, memorises = meter.probe(self.whole)
            self._probed = [model]
            if not memorises:
                return
        self._cross()

    def _cross(self) -> Reading:
        if self.crossed is None:
            self.crossed = self.meter.crossed(self.whole.treatment, self._probed)
        return self.crossed

    @property
    def rates(self) -> Rates:
        return (self.crossed or self.whole).rates

    def checked(self) -> Reading:
        """The fit on all rows, with the rates to expect of it on unseen ones."""
        if self.honest:
            return self.whole
        return self.meter.corrected(self.whole, self.meter.optimism(self._cross()))

    @cached_property
    def scores(self) -> Floats | None:
        return self.meter.scores(self.whole, self.crossed)

    @cached_property
    def planner(self) -> Planner:
        sample = self.meter.held_out if self.crossed else self.meter.sample
        decisions, scores = (self.crossed or self.whole).decisions, self.scores
        if scores is None:
            scores = stand_in_scores(sample, decisions, self.draws)
            scale = Scale(cut=0.5, switch=0.0, slope=1.0, probabilities=False)
        else:
            scale = read_scale(sample, scores, decisions, self.model.cut)
        return Planner(sample, scores, scale, self.rates, self.meter.metric)

    def mechanism(self, strategy: str) -> Mechanism:
        meter, blind = self.meter, not self.model.sees_group
        return Mechanism(strategy, meter.metric, self.planner.scale.cut, meter.sample.mass, blind)

    def flipper(self, strategy: str, centres: Floats) -> Flipper:
        if strategy not in BY_SCORE:
            return Flipper(self.meter.sample, self.draws)
        scores = self.scores
        if scores is None:  # its decisions are all the ranking that such a learner gives
            scores = (self.crossed or self.whole).decisions.astype(float)
            centres = np.where(centres > 0, 1.0, 0.0)
        return Flipper(
            self.meter.sample, self.draws, scores, centres if strategy == "boundary" else None
        )


def guided_search(pilot: Pilot, target: Target, strategy: str) -> Outcome:
    """The treatment that meets `target` at the least cost found, or comes closest."""
    if target.met(pilot.rates):
        untouched = pilot.checked()
        if target.met(untouched.rates):
            return Outcome(target, untouched.rates, untouched, pilot.planner.scale.cut)
    mechanism = pilot.mechanism(strategy)
    plan = pilot.planner.plan(target, mechanism)
    attempt = _Attempt(pilot, plan, mechanism)
    trial = attempt.tune()
    if (
        plan.target.miss(trial.reading.rates) > 1
        and not mechanism.blind
        and strategy not in BY_SCORE
    ):
        # The learner has the group among its features, yet does not give each its own threshold.
        other = _Attempt(pilot, plan, replace(mechanism, blind=True))
        rival = other.tune()
        if attempt.closer.best([trial, rival]) is rival:
            attempt, trial = other, rival
    if (
        attempt.closer.best([Trial(0 * trial.shifts, pilot.crossed or pilot.whole), trial])
        is not trial
    ):
        untouched = pilot.checked()
        if plan.target.met(untouched.rates) or not plan.target.met(pilot.rates):
            return Outcome(target, untouched.rates, untouched, mechanism.cut)
    return Outcome(target, pilot.rates, attempt.finish(trial), mechanism.cut)


class _Attempt:
    """Closing one plan through one mechanism."""

    def __init__(self, pilot: Pilot, plan: Plan, mechanism: Mechanism) -> None:
        self._pilot, self._meter, self._mechanism = pilot, pilot.meter, mechanism
        self._flipper = pilot.flipper(mechanism.strategy, plan.centres)
        self._first = _balanced(plan, mechanism) if mechanism.blind else plan.shifts
        self.closer = Closer(
            plan, pilot.rates, pilot.planner.ladders, mechanism.cut, mechanism.limit
        )

    def tune(self) -> Trial:
        self._meter.stage = "tuning"
        read = self._meter.crossed if self._pilot.crossed else self._meter.whole
        return self.closer.close(self._measure(read), self._first, _TRIALS)

    def finish(self, tuned: Trial) -> Reading:
        """The fit on all rows, corrected until it too meets the target on unseen ones."""
        meter, reading = self._meter, tuned.reading
        if self._pilot.honest:
            return reading
        meter.stage = "checking the final fit"
        optimism = meter.optimism(reading if reading.crossed else meter.crossed(reading.treatment))
        fitted = [] if reading.crossed else [reading]

        def read(treatment: Treatment) -> Reading:
            return meter.corrected(fitted.pop() if fitted else meter.whole(treatment), optimism)

        # The optimism holds only near the tuned shifts, so a close that failed is not resumed.
        budget = _CORRECTIONS if self.closer.plan.target.miss(reading.rates) < 1 else 0
        return self.closer.close(self._measure(read), tuned.shifts, 1 + budget).reading

    def _measure(self, read: Callable[[Treatment], Reading]) -> Callable[[Floats], Reading]:
        return lambda shifts: read(Treatment.of(self._flipper, *self._mechanism.tables(shifts)))


def _balanced(plan: Plan, mechanism: Mechanism) -> Floats:
    """The planned shifts less their mean, which to a blind learner only moves everybody."""
    mean = np.average(plan.shifts, weights=mechanism.mass @ mechanism.given)
    return plan.shifts - mean + plan.common
