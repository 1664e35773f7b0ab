"""The guided search: from the pilot a plan, then a close, then a check of the final fit."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.bracket import Bracket
from fairrr_plugins.core.measuring import Reading
from fairrr_plugins.core.metrics import Rates, Target
from fairrr_plugins.core.pilot import Pilot
from fairrr_plugins.core.plan import Plan
from fairrr_plugins.core.steps import Steps
from fairrr_plugins.core.strategies import BY_SCORE, Mechanism, Treatment
from fairrr_plugins.core.trials import M, Measure, Trial, best

# The most trials in a close, and in the corrections of the final fit.
_TRIALS = 12
_CORRECTIONS = 6
# A rough close stops this many standard errors from the target.
_ROUGH = 5
# How many standard errors inside its target a gap may stay. Flexible learners vary more from one
# fit to the next, and each fit costs more.
_SLACK = 0.5
_NOISY_SLACK = 1.0


@dataclass(frozen=True)
class Outcome:
    """A search's result: the final fit, and the rates before it."""

    target: Target
    before: Rates
    after: Reading
    cut: float


def guided_search(pilot: Pilot, target: Target, strategy: str) -> Outcome:
    """The treatment that meets `target` at the least cost found, or comes closest."""
    if target.met(pilot.rates) and target.met(pilot.checked.rates):
        return Outcome(target, pilot.checked.rates, pilot.checked, pilot.planner.scale.cut)
    mechanism = pilot.mechanism(strategy)
    plan = pilot.planner.plan(target, mechanism)
    attempt = _Attempt(pilot, plan, mechanism)
    trial, near = attempt.tune()
    stuck = np.abs(trial.shifts).max() > mechanism.limit / 2
    stuck |= trial.reading.rates.gap > (pilot.rates.gap + target.delta) / 2
    if stuck and not near and not mechanism.blind and strategy not in BY_SCORE:
        # The learner has the group among its features, yet does not give each its own threshold.
        other = _Attempt(pilot, plan, replace(mechanism, blind=True))
        rival, rival_near = other.tune()
        if best([trial, rival], plan.target, mechanism.cut) is rival:
            attempt, trial, near = other, rival, rival_near
    final = attempt.finish(trial, near)
    if final.reading.rates.constant or not plan.target.met(final.reading.rates):
        untouched = Trial(0 * final.shifts, pilot.checked)
        if best([untouched, final], plan.target, mechanism.cut) is untouched:
            return Outcome(target, pilot.checked.rates, pilot.checked, mechanism.cut)
    return Outcome(target, pilot.rates, final.reading, mechanism.cut)


def estimate(pilot: Pilot, target: Target, strategy: str) -> tuple[Rates, float]:
    """The rates and the share of flips to expect of `guided_search`, with no further fit."""
    if target.met(pilot.rates):
        return pilot.rates, 0.0
    mechanism = pilot.mechanism(strategy)
    plan = pilot.planner.plan(target, mechanism)
    return plan.rates, mechanism.flip_share(_Attempt(pilot, plan, mechanism).first_shifts())


class _Attempt:
    """Closing one plan through one mechanism."""

    def __init__(self, pilot: Pilot, plan: Plan, mechanism: Mechanism) -> None:
        self._pilot, self._meter, self._plan, self._mechanism = pilot, pilot.meter, plan, mechanism
        self._flipper = pilot.flipper(mechanism.strategy, plan.centres)
        bounds = mechanism.limit, _SLACK if pilot.honest else _NOISY_SLACK
        self._steps = Steps(plan, pilot.rates, pilot.planner.ladders, *bounds)
        # How many rows to flip by score is a rough guess, so each group's part needs aiming too.
        self._unaimed = mechanism.strategy in BY_SCORE and not mechanism.blind
        one_gap = pilot.rates.values.size == 2 and plan.target.selection_rate is None
        self._bracket = Bracket(plan.target, pilot.rates, *bounds) if one_gap else None

    def tune(self) -> tuple[Trial[Reading], bool]:
        """The best trial, and whether it came near the target."""
        pilot, target = self._pilot, self._plan.target
        self._meter.stage = "tuning"
        read = self._meter.crossed if pilot.crossed else self._meter.whole
        # Where a correction will move the gap anyway, exactness now would waste fits.
        rough = not pilot.honest and not pilot.crossed
        first = self.first_shifts()
        if self._unaimed and pilot.rehearsal is None:
            first = self._steps.aimed(self._measure(read), first, steps=1)
        miss = self._bracket.signed_miss if self._bracket else target.miss
        trials: list[Trial[Reading]] = []
        for trial in self._trials(read, first, _TRIALS):
            rates = trial.reading.rates
            if rough and abs(miss(rates)) < _ROUGH and not rates.constant:
                return trial, True
            trials = [self._best([*trials, trial])]
        return trials[0], target.miss(trials[0].reading.rates) < 1

    def finish(self, tuned: Trial[Reading], near: bool) -> Trial[Reading]:
        """The fit on all rows, corrected until it too meets the target on unseen ones."""
        meter, reading = self._meter, tuned.reading
        if self._pilot.honest:
            return tuned
        meter.stage = "checking the final fit"
        optimism = meter.optimism(reading if reading.crossed else meter.crossed(reading.treatment))
        fitted = [] if reading.crossed else [reading]

        def read(treatment: Treatment) -> Reading:
            return meter.corrected(fitted.pop() if fitted else meter.whole(treatment), optimism)

        # The optimism holds only near the tuned shifts, so a close that failed is not resumed.
        return self._best(self._trials(read, tuned.shifts, 1 + near * _CORRECTIONS))

    def first_shifts(self) -> Floats:
        """The best shifts that can be had without a fit."""
        pilot, plan, mechanism = self._pilot, self._plan, self._mechanism
        if mechanism.blind:
            # Less their mean, which to a blind learner only moves everybody.
            mean = np.average(plan.shifts, weights=mechanism.mass @ mechanism.given)
            return plan.shifts - mean + plan.common
        if pilot.rehearsal is None or mechanism.strategy == "weights":
            return plan.shifts
        read = pilot.rehearsal.read
        shifts = self._steps.aimed(self._measure(read), plan.shifts, steps=3 * self._unaimed)
        return self._best(self._trials(read, shifts, _TRIALS)).shifts

    def _trials(
        self, read: Callable[[Treatment], M], first: Floats, budget: int
    ) -> Iterator[Trial[M]]:
        return (self._bracket or self._steps).trials(self._measure(read), first, budget)

    def _best(self, trials: Iterable[Trial[M]]) -> Trial[M]:
        return best(trials, self._plan.target, self._mechanism.cut)

    def _measure(self, read: Callable[[Treatment], M]) -> Measure[M]:
        return lambda shifts: read(Treatment.of(self._flipper, *self._mechanism.tables(shifts)))
