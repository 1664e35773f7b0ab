"""The planners and the refining loop, against a fake learner whose answer is known."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit, logit

from fairrr_plugins.core.comparisons import Comparisons
from fairrr_plugins.core.metrics import Rates, Sample, Target
from fairrr_plugins.core.search.prices import PricePlanner
from fairrr_plugins.core.search.refine import best, inset, refine
from fairrr_plugins.core.search.scale import Scale
from fairrr_plugins.core.search.thresholds import ThresholdPlanner

PARITY = "demographic_parity"


@dataclass
class World:
    """Rows whose chance of a favourable label, and of each group, is known exactly."""

    sample: Sample
    outcome: np.ndarray
    likely: np.ndarray

    @classmethod
    def of(cls, n, n_groups, reference=None):
        rng = np.random.default_rng(0)
        x, proxy = rng.normal(size=(2, n))
        odds = np.exp(np.outer(1.5 * proxy, np.linspace(-1, 1, n_groups)))
        membership = odds / odds.sum(axis=1, keepdims=True)
        groups = (membership.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1)
        outcome = expit(1.5 * x + proxy)
        compared = Comparisons.among(n_groups, reference)
        sample = Sample(groups, rng.random(n) < outcome, n_groups, compared=compared)
        return cls(sample, outcome, membership)

    def membership(self, given):
        return self.likely

    def answer(self, decisions, metric=PARITY):
        return SimpleNamespace(rates=Rates.measure(self.sample, decisions, metric))

    def thresholds(self):
        start = self.answer(self.outcome > 0.5).rates
        return ThresholdPlanner(self.sample, self.outcome, Scale(0.5, 0.5, 1.0, True), start)

    def prices(self, metric=PARITY):
        return PricePlanner(self.sample, self, 0.5, metric)


def trials(planner, target, learner, budget=12):
    plan = planner.plan(target, inset(0.5))
    corrector = planner.corrector(plan, planner.unconstrained)
    return list(refine(learner, corrector, plan.demand, plan, 0.5, budget))


def shifted(world, answer):
    def learner(demand):
        return world.answer(logit(world.outcome) > answer(demand.shifts)[world.sample.groups])

    return learner


@pytest.mark.parametrize("n_groups", [2, 5])
def test_a_learner_that_does_as_planned_takes_one_fit(n_groups):
    world, target = World.of(20_000, n_groups), Target(PARITY, 0.03)
    (only,) = trials(world.thresholds(), target, shifted(world, lambda shifts: shifts))
    assert target.met(only.result.rates)


@pytest.mark.parametrize("n_groups", [2, 5])
@pytest.mark.parametrize(
    "answer",
    [lambda s: 0.4 * s, lambda s: 2.5 * s, lambda s: s - s.mean() + 0.3, lambda s: np.sinh(s)],
    ids=["weak", "strong", "undoes a shared shift", "not linear"],
)
def test_thresholds_are_corrected_for_any_answer(n_groups, answer):
    world, target = World.of(20_000, n_groups), Target(PARITY, 0.03)
    done = trials(world.thresholds(), target, shifted(world, answer))
    assert len(done) <= 6
    assert target.met(done[-1].result.rates)
    assert done[-1].result.rates.gap > 0.01


def test_a_deaf_learner_gets_no_more_than_the_budget():
    world, target = World.of(4000, 2), Target(PARITY, 0.03)
    done = trials(world.thresholds(), target, shifted(world, lambda shifts: 0 * shifts), budget=5)
    assert len(done) <= 5
    assert not target.met(best(done, target).result.rates)


@pytest.mark.parametrize("planner", [World.thresholds, World.prices])
def test_only_groups_below_the_reference_are_raised(planner):
    world = World.of(20_000, 3, reference=1)
    low, middle, high = planner(world).plan(Target(PARITY, 0.02)).rates.values[0]
    assert middle - low == pytest.approx(0.02, abs=0.004)
    assert high > middle + 0.02


@pytest.mark.parametrize(
    "target", [Target(PARITY, 0.05), Target(PARITY, ratio=0.8, selection_rate=0.3)], ids=str
)
def test_prices_solve_the_linear_programme(target):
    world = World.of(3000, 3)
    rates = world.likely / world.likely.sum(axis=0)
    high, low = world.sample.comparisons.pairs
    volume = {}
    if target.selection_rate:
        volume = {"A_eq": np.ones((1, 3000)), "b_eq": [3000 * target.selection_rate]}
    bounds = (target.ratio * rates[:, high] - rates[:, low]).T, np.full(6, target.delta)
    optimum = -linprog(0.5 - world.outcome, *bounds, **volume, bounds=(0, 1)).fun
    plan = world.prices().plan(target)
    assert target.met(plan.rates)
    assert (world.outcome - 0.5) @ plan.demand.decisions == pytest.approx(optimum, rel=0.04)


@pytest.mark.parametrize("gain", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("volume", [None, 0.7])
def test_prices_are_corrected_for_any_answer(gain, volume):
    world, target = World.of(20_000, 3), Target(PARITY, ratio=0.8, selection_rate=volume)

    def learner(prices):
        paid = replace(prices, per_rate=gain * prices.per_rate, surcharge=prices.surcharge + 0.05)
        return world.answer(paid.decisions)

    done = trials(world.prices(), target, learner)
    assert len(done) <= 6
    assert target.met(done[-1].result.rates)
    assert done[-1].result.rates.ratio < 0.84
