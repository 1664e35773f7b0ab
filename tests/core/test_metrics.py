import numpy as np
import pytest
from fairlearn import metrics as toolkit
from scipy import stats

from fairrr_plugins.core.intervals import gap_interval, rate_interval, ratio_interval
from fairrr_plugins.core.metrics import Rates, Sample, Target

ORACLES = {
    "demographic_parity": (toolkit.demographic_parity_difference, toolkit.demographic_parity_ratio),
    "equal_opportunity": (toolkit.equal_opportunity_difference, toolkit.equal_opportunity_ratio),
    "predictive_equality": (
        toolkit.false_positive_rate_difference,
        toolkit.false_positive_rate_ratio,
    ),
    "equalized_odds": (toolkit.equalized_odds_difference, toolkit.equalized_odds_ratio),
}


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize("weighted", [False, True])
def test_gap_and_ratio_are_fairlearns(make_rows, metric, weighted):
    X, y, groups = make_rows(600, shares=(0.2, 0.3, 0.5))
    weights = np.abs(X[:, 1]) if weighted else None
    sample, decisions = Sample(groups, y == 1, 3, weights), X[:, 0] > 0
    rates = Rates.measure(sample, decisions, metric)
    expected = [
        oracle(y, decisions.astype(int), sensitive_features=groups, sample_weight=weights)
        for oracle in ORACLES[metric]
    ]
    assert [rates.gap, rates.ratio] == pytest.approx(expected)
    assert rates.accuracy == pytest.approx(np.average(decisions == y, weights=weights))


def test_known_noise_is_taken_out_of_rates_that_condition_on_the_label(make_rows):
    X, y, groups = make_rows(200_000)
    noisy = (y == 1) ^ (np.random.default_rng(1).random(len(y)) < 0.25)
    true, private = (
        Rates.measure(sample, X[:, 0] > 0, "equalized_odds")
        for sample in (Sample(groups, y == 1, 2), Sample(groups, noisy, 2, noise=0.25))
    )
    assert private.values == pytest.approx(true.values, abs=0.015)
    assert (private.errors > true.errors).all()


def test_a_tiny_groups_noise_does_not_excuse_the_large_ones():
    counts = np.array([[70_000, 30_000], [67_000, 33_000], [7, 3]])[:, None].repeat(2, axis=1)
    rates = Rates.from_counts(counts, "demographic_parity")
    target = Target("demographic_parity", delta=0.02)
    assert not target.met(rates)
    assert target.tolerance(rates) < 0.001


def test_rate_intervals_are_clopper_pearson():
    for hits in (0, 7, 40):
        expected = stats.binomtest(hits, 40).proportion_ci(0.9)
        assert rate_interval(hits, 40, 0.9) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("truth", [(0.2, 0.4), (0.3, 0.3, 0.3), (0.05, 0.5, 0.2)])
def test_gap_and_ratio_intervals_cover_the_truth(truth):
    trials = np.array([60, 400, 200])[: len(truth)]
    samples = np.random.default_rng(0).binomial(trials, truth, size=(400, len(truth)))
    for interval, value in (
        (gap_interval, np.ptp(truth)),
        (ratio_interval, min(truth) / max(truth)),
    ):
        low, high = np.transpose([interval(hits, trials) for hits in samples])
        assert np.mean((low <= value) & (value <= high)) >= 0.94


def test_with_many_rows_the_intervals_are_the_normal_ones():
    rates, n = np.array([0.2, 0.4]), 100_000
    margin = 1.96 * np.sqrt((rates * (1 - rates) / n).sum())
    factor = np.exp(1.96 * np.sqrt(((1 - rates) / (rates * n)).sum()))
    assert gap_interval(rates * n, [n, n]) == pytest.approx((0.2 - margin, 0.2 + margin), abs=1e-4)
    assert ratio_interval(rates * n, [n, n]) == pytest.approx(
        (0.5 / factor, 0.5 * factor), abs=1e-4
    )
