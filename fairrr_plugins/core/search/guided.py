"""The guided search: from the baseline a plan, then its refining, then a check of the final fit."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.flips import Flipper
from fairrr_plugins.core.metrics import Rates, Target, conditions
from fairrr_plugins.core.search.baseline import Baseline
from fairrr_plugins.core.search.evaluation import Evaluation
from fairrr_plugins.core.search.plan import NEAR, Plan, Planner, useful_plan
from fairrr_plugins.core.search.prices import PricePlanner
from fairrr_plugins.core.search.refine import M, Measured, Trial, best, inset, rank, refine
from fairrr_plugins.core.search.response import ShiftCorrector
from fairrr_plugins.core.search.scale import Scale
from fairrr_plugins.core.search.surrogate import LinearSurrogate
from fairrr_plugins.core.search.thresholds import ThresholdPlanner
from fairrr_plugins.core.strategies import MECHANISMS, Demand, Treatment

# The most trials in tuning, and again in correcting the final fit.
_TRIALS = 12
# Steps toward the planned rates on a linear learner's surrogate, where they cost no fit.
_FREE_AIMS = 3
# How many standard errors inside its target a gap may stay. Flexible learners vary more from one
# fit to the next, and each fit costs more.
_SLACK = 0.5
_FLEXIBLE_SLACK = 1.0
# On this many rows, one fold shows well enough how a learner strays from the teacher's labels.
_ENOUGH_HELD_OUT = 10_000
# Within this many standard errors of the target, it is taken to stray as it did in the folds.
_COPIED_NEAR = 1.5
# A teacher looks fairer on the rows whose groups it has seen. Through the other rows' weights, a
# learner that does not memorise inherits about this share of that; through their labels, far more.
_LEAK = 0.05


@dataclass(frozen=True)
class _Copied:
    rates: Rates
    stray: Floats  # per cell: the learner's share selected on unseen rows, less the teacher's


@dataclass(frozen=True)
class Outcome:
    """A search's result: the final fit, the rates before it, and what the plan expected."""

    target: Target
    strategy: str
    before: Rates
    after: Evaluation
    cut: float
    reachable: bool = True  # False only where the plans themselves miss the target
    planned_cost: float = np.inf  # the lead that the plan gives up


def choose_strategy(baseline: Baseline, allowed: Collection[str], fixed_volume: bool) -> str:
    """The rule behind "auto": the first of the `allowed` strategies that suits the learner."""
    if baseline.model.simple and baseline.model.sees_group:
        order = ["weights", "ranked"]
    elif baseline.model.simple:
        # At a fixed volume, a cost per group turns negative for whole cells, and flips them.
        order = ["proxy_weights" if fixed_volume else "weights", "distilled"]
    elif baseline.memorises and baseline.needs_teacher:
        order = ["distilled"]
    else:
        order = ["proxy_weights", "distilled"]
    return next(name for name in order if name in allowed)


class Search:
    """One strategy's searches from one baseline."""

    def __init__(self, baseline: Baseline, strategy: str) -> None:
        self.baseline, self.strategy, self.mechanism = baseline, strategy, MECHANISMS[strategy]
        self.evaluator = evaluator = baseline.evaluator
        self.slack = _SLACK if baseline.in_sample else _FLEXIBLE_SLACK
        self.by_thresholds = baseline.model.sees_group and not evaluator.sample.comparisons.separate
        self.measure = self._measure()
        self.start = baseline.evaluation(quick=self.measure in ("own rows", "copied"))

    def run(self, target: Target) -> Outcome:
        """The treatment that meets `target` at the least cost found, or comes closest."""
        baseline, before = self.baseline, self.start.rates
        if self._needless(target):
            cut = self.scored[1].cut
            return Outcome(target, self.strategy, baseline.checked.rates, baseline.checked, cut)
        attempt = self._attempt(target)
        tuned = attempt.tune()
        # A near miss is left to the final corrections, where there are any.
        near = attempt.near(tuned) and not baseline.in_sample
        stuck = not (near or attempt.plan.target.met(tuned.result.rates))
        if stuck and self.by_thresholds and not self.mechanism.by_score:
            # The learner gives no group its own threshold, or needs more flips than one asks for.
            other = _Attempt(self, self.prices, target)
            if (rival := other.tune()) is best([tuned, rival], attempt.plan.target):
                attempt, tuned = other, rival
        after, plan, cut = attempt.finish(tuned).result, attempt.plan, tuned.demand.cut
        if after.rates.constant or not plan.target.met(after.rates):
            after = min(baseline.checked, after, key=lambda e: rank(e.rates, plan.target, cut))
            before = after.rates if after is baseline.checked else before
        reachable = target.met(after.rates) or self._reachable(target, plan)
        cost = attempt.planner.unconstrained.lead(cut) - plan.rates.lead(cut)
        return Outcome(target, self.strategy, before, after, cut, reachable, cost)

    def _reachable(self, target: Target, plan: Plan) -> bool:
        """A learner's own scores may be too coarse to cut, so the teacher's plan is asked too."""

        def meets(plan: Plan) -> bool:
            miss = max(target.miss(plan.rates), target.volume_miss(plan.rates))
            return miss <= NEAR and not plan.rates.constant and plan.target == target

        return meets(plan) or meets(useful_plan(self.prices, target))

    def estimate(self, target: Target, deltas: Sequence[float]) -> list[tuple[Rates, float]]:
        """The rates and the share of flips to expect of `run` at each δ, from the plans alone.

        Flips move a linear learner in ways that no plan shows, but it is quick to fit. So its
        flips are interpolated between two whole runs and the δ that needs none.
        """
        estimates = [self._planned(replace(target, delta=delta)) for delta in deltas]
        if not self.baseline.model.simple or not any(flips for _, flips in estimates):
            return estimates
        # The gap at which no bound presses; a fixed volume has its own.
        free = self._planned(replace(target, delta=1.0))[0].gap
        anchors = np.linspace(min(deltas), max(free, min(deltas)), 3)
        runs = [self.run(replace(target, delta=delta)) for delta in anchors]
        flips = np.interp(deltas, anchors, [run.after.treatment.flipped.mean() for run in runs])
        return [(rates, float(share)) for (rates, _), share in zip(estimates, flips, strict=True)]

    def _planned(self, target: Target) -> tuple[Rates, float]:
        if target.met(self.start.rates):
            return self.start.rates, 0.0
        attempt = self._attempt(target)
        return attempt.plan.rates, float(attempt.treat(attempt.plan.demand).flipped.mean())

    def _measure(self) -> Literal["own rows", "corrected", "out of fold", "copied"]:
        """How a trial's gap is measured, so that it is the gap to expect on unseen rows."""
        baseline, mechanism = self.baseline, self.mechanism
        if baseline.in_sample:
            return "own rows"
        if mechanism.noiseless:
            return "copied" if baseline.memorises else "own rows"
        if baseline.memorises:
            return "out of fold"
        # Fitting its labels too well misleads only through weights that go by a row's own group,
        # or through rates that are conditional on those labels.
        unconditional = conditions(self.evaluator.metric).all()
        return "own rows" if mechanism.by_features and unconditional else "corrected"

    def _needless(self, target: Target) -> bool:
        return target.met(self.start.rates) and target.met(self.baseline.checked.rates)

    def _attempt(self, target: Target) -> "_Attempt":
        return _Attempt(self, self.thresholds if self.by_thresholds else self.prices, target)

    @cached_property
    def scored(self) -> tuple[np.ndarray, Scale]:
        return self.baseline.scores(self.start)

    @cached_property
    def thresholds(self) -> ThresholdPlanner:
        baseline, sample, (scores, scale) = self.baseline, self.evaluator.sample, self.scored
        if self.mechanism.noiseless:
            scores, scale = baseline.model.teacher.outcome, Scale(scale.cut, scale.cut, 1.0, True)
            rates = Rates.measure(sample, scores > scale.cut, self.evaluator.metric)
            return ThresholdPlanner(sample, scores, scale, rates)
        overfitted = scale.probabilities and not baseline.in_sample and not self.start.out_of_fold
        sample = baseline.measured(self.start)
        return ThresholdPlanner(sample, scores, scale, self.start.rates, overfitted)

    @cached_property
    def prices(self) -> PricePlanner:
        evaluator, teacher = self.evaluator, self.baseline.model.teacher
        return PricePlanner(evaluator.sample, teacher, self.scored[1].cut, evaluator.metric)


class _Attempt:
    """Refining one planner's plan."""

    def __init__(self, search: Search, planner: Planner, target: Target) -> None:
        self._search, self._evaluator, self.planner = search, search.evaluator, planner
        self.plan: Plan = useful_plan(planner, target, inset(search.slack))
        start = planner.unconstrained if search.mechanism.noiseless else search.start.rates
        self._corrector = planner.corrector(self.plan, start)
        scores = centres = None
        if search.mechanism.by_score:
            scores, scale = search.scored
            if search.mechanism.centred:
                centres = (scale.score(self.plan.demand.shifts) + scale.switch) / 2
        self._flipper = Flipper(self._evaluator.sample, search.baseline.draws, scores, centres)

    def treat(self, demand: Demand) -> Treatment:
        mechanism = self._search.mechanism
        treatment = mechanism.treat(demand, self._flipper)
        if not (mechanism.by_features and demand.blind):
            return treatment
        return replace(treatment, of_fold=lambda fold: self.treat(demand.of_fold(fold)))

    def near(self, trial: Trial[M], errors: float = NEAR) -> bool:
        target, rates = self.plan.target, trial.result.rates
        miss = max(target.miss(rates), self.plan.spare(rates), target.volume_miss(rates))
        return miss < errors and not rates.constant

    def _first_demand(self, evaluate: Callable[[Treatment], Measured]) -> Demand:
        """The plan's demand, mended for what the strategy does to it."""
        search, planner, corrector = self._search, self.planner, self._corrector
        demand, mechanism = self.plan.demand, search.mechanism
        if not (isinstance(planner, ThresholdPlanner) and isinstance(corrector, ShiftCorrector)):
            return demand
        flips = self.treat(demand).flipped.any() and not mechanism.by_features
        if surrogate := flips and (search.baseline.model.simple or self._evaluator.learner.linear):
            evaluate = LinearSurrogate(planner).evaluate
        # How many rows to flip by score is a rough guess, so each group's part needs aiming too.
        for _ in range(mechanism.by_score * (_FREE_AIMS if surrogate else 1)):
            rates = evaluate(self.treat(demand)).rates
            demand = corrector.toward_plan(demand, rates, inset(search.slack))
        return self._best(evaluate, demand, _TRIALS).demand if surrogate else demand

    def tune(self) -> Trial[Evaluation]:
        search, evaluator, first = self._search, self._evaluator, self.plan.demand
        measure, evaluator.stage = search.measure, "tuning"
        # The teacher has seen the groups of the rows that would measure the learner.
        leaks = measure == "own rows" and search.mechanism.by_features and first.blind
        leaks &= not search.baseline.in_sample
        if measure == "copied" or (leaks and search.mechanism.noiseless):
            return self._copy()
        if leaks:
            return best(self._trials(self._without_leak, first, _TRIALS), self.plan.target)
        evaluate = evaluator.out_of_fold if measure == "out of fold" else evaluator.whole
        first = self._first_demand(evaluate)
        if measure != "corrected":
            return self._best(evaluate, first, _TRIALS)
        # A correction will move the gap anyway, so exactness now would waste fits.
        return self._first(self._refine(evaluate, first, _TRIALS), self.near)

    def finish(self, tuned: Trial[Evaluation]) -> Trial[Evaluation]:
        """The fit on all rows, corrected until it too meets the target on unseen ones."""
        evaluator, result = self._evaluator, tuned.result
        if self._search.measure in ("own rows", "copied"):
            return tuned
        evaluator.stage = "checking the final fit"
        folded = result if result.out_of_fold else evaluator.out_of_fold(result.treatment)
        optimism, fitted = evaluator.optimism(folded), [] if result.out_of_fold else [result]

        def evaluate(treatment: Treatment) -> Evaluation:
            whole = fitted.pop() if fitted else evaluator.whole(treatment)
            return evaluator.corrected(whole, optimism)

        # A learner that memorises only repeats its labels here, and shows little of what a
        # correction does on unseen rows. So it is never loosened, nor passed where folds missed.
        target, repeats = self.plan.target, self._search.baseline.repeats_labels
        close = target.met(result.rates) or (self.near(tuned) and not result.out_of_fold)
        trials = self._refine(evaluate, tuned.demand, _TRIALS if close else 1)
        return self._first(trials, lambda trial: repeats and target.met(trial.result.rates))

    def _without_leak(self, demand: Demand) -> Evaluation:
        """A fit on all rows, less what it has picked up of their own groups from the teacher."""
        evaluator, sample = self._evaluator, self._evaluator.sample
        whole, rows = evaluator.whole(self.treat(demand)), evaluator.folds[0][0]
        part = sample.take(rows)
        seen, unseen = (part.selected(d.decisions[rows]) for d in (demand.of_fold(0), demand))
        rates = whole.rates.moved(whole.rates.selected - _LEAK * (seen - unseen))
        return evaluator.restated(whole, rates)

    def _copy(self) -> Trial[Evaluation]:
        """Tuning for a learner that repeats the teacher's labels on its own rows.

        Folds show how far it strays from them on other rows, and the labels make up for that. Near
        the target it is taken to stray no further, so the last steps cost no fit.
        """
        evaluator, sample = self._evaluator, self._evaluator.held_out()
        many = len(evaluator.folds[0][1]) >= _ENOUGH_HELD_OUT
        n_folds = 1 if many and self._search.baseline.rows == "auto" else None
        held_out = evaluator.held_out(n_folds)

        def guess(stray: Floats, treatment: Treatment) -> _Copied:
            rates = Rates.measure(sample, sample.labels ^ treatment.flipped, evaluator.metric)
            return _Copied(rates.moved(rates.selected + stray), stray)

        def measure(treatment: Treatment) -> _Copied:
            folded = evaluator.out_of_fold(treatment, n_folds=n_folds)
            taught = held_out.selected(sample.labels ^ treatment.flipped)
            copied = guess(folded.rates.selected - taught, treatment)
            evaluator.restated(folded, copied.rates)
            return copied

        def near(trial: Trial[_Copied]) -> bool:
            return self.near(trial, _COPIED_NEAR)

        trial = self._first(self._refine(measure, self.plan.demand, _TRIALS), near)
        if near(trial):
            self._corrector.restart()
            trial = self._best(partial(guess, trial.result.stray), trial.demand, _TRIALS)
        evaluator.stage = "final fit"
        whole = evaluator.whole(self.treat(trial.demand))
        return Trial(trial.demand, evaluator.restated(whole, trial.result.rates))

    def _first(self, trials: Iterator[Trial[M]], will_do: Callable[[Trial[M]], bool]) -> Trial[M]:
        """The first trial that will do, or else the best."""
        kept: list[Trial[M]] = []
        for trial in trials:
            if will_do(trial):
                return trial
            kept = [best([*kept, trial], self.plan.target)]
        return kept[0]

    def _best(self, evaluate: Callable[[Treatment], M], first: Demand, budget: int) -> Trial[M]:
        return best(self._refine(evaluate, first, budget), self.plan.target)

    def _refine(
        self, evaluate: Callable[[Treatment], M], first: Demand, budget: int
    ) -> Iterator[Trial[M]]:
        return self._trials(lambda demand: evaluate(self.treat(demand)), first, budget)

    def _trials(
        self, measure: Callable[[Demand], M], first: Demand, budget: int
    ) -> Iterator[Trial[M]]:
        yield from refine(measure, self._corrector, first, self.plan, self._search.slack, budget)
        self._corrector.restart()
