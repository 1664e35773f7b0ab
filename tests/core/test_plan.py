import itertools

import numpy as np
import pytest
from scipy.special import expit

from fairrr_plugins.core.metrics import Rates, Sample, Target
from fairrr_plugins.core.search.scale import read_scale
from fairrr_plugins.core.search.thresholds import ThresholdPlanner


def scored(n, groups, levels=None):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, groups, n)
    margins = rng.normal(codes - 1.0, 1.5)
    scores = expit(margins if levels is None else np.round(margins * levels) / levels + 0.01)
    return Sample(codes, rng.random(n) < scores, groups), scores


def planned(sample, scores, target, overfitted=False):
    def rates(decisions):
        return Rates.measure(sample, decisions, target.metric)

    scale = read_scale(sample, scores, scores > 0.5, 0.5)
    planner = ThresholdPlanner(sample, scores, scale, rates(scores > 0.5), overfitted)
    plan = planner.plan(target)
    return plan, rates


@pytest.mark.parametrize("metric", ["demographic_parity", "equal_opportunity", "equalized_odds"])
def test_the_plan_is_as_good_as_trying_every_pair_of_thresholds(metric):
    sample, scores = scored(6000, 2)
    target = Target(metric, delta=0.05)
    plan, rates = planned(sample, scores, target)
    grid = itertools.product(np.linspace(0.1, 0.9, 33), repeat=2)
    tried = [rates(scores > np.array(pair)[sample.groups]) for pair in grid]
    assert target.met(plan.rates)
    assert plan.rates.accuracy > max(r.accuracy for r in tried if r.gap <= 0.05) - 0.004


@pytest.mark.parametrize(
    "target",
    [
        Target("demographic_parity", delta=0.1),
        Target("demographic_parity", ratio=0.8),
        Target("predictive_equality", delta=0.1, selection_rate=0.3),
    ],
)
@pytest.mark.parametrize("levels", [None, 3])
def test_planned_shifts_give_the_planned_rates_and_never_split_ties(target, levels):
    sample, scores = scored(6000, 3, levels)
    plan, rates = planned(sample, scores, target)
    reached = rates(scores > expit(plan.demand.shifts)[sample.groups])
    assert reached.values == pytest.approx(plan.rates.values)
    assert target.miss(reached) <= 0.25


def test_labels_that_agree_too_well_with_the_scores_do_not_bend_the_plan():
    # With groups of one size, the best thresholds for demographic parity average one half.
    sample, scores = scored(60_000, 2)
    agreeing = Sample(sample.groups, sample.labels & (scores > 0.35) | (scores > 0.9), 2)
    target = Target("demographic_parity", delta=0.02)
    bent, straight = (
        expit(planned(agreeing, scores, target, overfitted)[0].demand.shifts).mean()
        for overfitted in (False, True)
    )
    assert straight == pytest.approx(0.5, abs=0.02)
    assert bent != pytest.approx(0.5, abs=0.02)


def test_a_class_weighted_learners_cut_is_found():
    sample, scores = scored(20_000, 2)
    weighted = 4 * scores / (4 * scores + 1 - scores)
    assert read_scale(sample, weighted, weighted > 0.5, 0.5).cut == pytest.approx(0.2, abs=0.02)
