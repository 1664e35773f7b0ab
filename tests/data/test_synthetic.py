import numpy as np
import pytest
from fairlearn.metrics import false_positive_rate, selection_rate, true_positive_rate
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairrr_plugins.data import load_dataset
from fairrr_plugins.data.synthetic import LinearRule, generate, optimum

RATES = {
    "demographic_parity": selection_rate,
    "equal_opportunity": true_positive_rate,
    "predictive_equality": false_positive_rate,
}


@pytest.fixture(scope="module")
def data():
    return load_dataset("synthetic", n_rows=100_000, seed=3)


def test_the_seed_fixes_the_rows():
    first, again, other = (load_dataset("synthetic", n_rows=50, seed=seed) for seed in (1, 1, 2))
    assert first.X.equals(again.X) and len(first.X) == 50
    assert first.sha256 == again.sha256 != other.sha256
    with pytest.raises(ValueError, match="n_rows"):
        generate(0)


def test_the_closed_form_matches_a_large_sample(data):
    rule = LinearRule(np.array([0.5, 1.0, 0.3, -0.4, 0.7]), -0.6)
    decisions = (data.X @ rule.coef + rule.intercept > 0).astype(int)
    members = [data.X["group"] == group for group in (0, 1)]
    for metric, rate in RATES.items():
        measured = [rate(data.y[rows], decisions[rows]) for rows in members]
        assert rule.rates(metric) == pytest.approx(measured, abs=0.012)
    assert rule.accuracy == pytest.approx((decisions == data.y).mean(), abs=0.005)


def test_logistic_regression_finds_the_bayes_rule(data):
    fitted = LinearRule.of(
        make_pipeline(StandardScaler(), LogisticRegression()).fit(data.X, data.y)
    )
    assert fitted.coef == pytest.approx(LinearRule.at_thresholds([0.5, 0.5]).coef, abs=0.05)
    assert fitted.thresholds == pytest.approx([0.5, 0.5], abs=0.01)
    assert optimum(delta=1).thresholds == (0.5, 0.5)


@pytest.mark.parametrize("delta", [0, 0.05])
@pytest.mark.parametrize("metric", RATES)
def test_a_general_optimiser_over_all_linear_rules_agrees_with_the_optimum(metric, delta):
    def rule(values):
        return LinearRule(np.append(1.0, values[:-1]), values[-1])

    found = minimize(
        lambda values: -rule(values).accuracy,
        np.zeros(5),
        constraints={"type": "ineq", "fun": lambda values: delta - rule(values).gap(metric)},
        tol=1e-12,
    )
    best = optimum(metric, delta)
    assert best.gap == pytest.approx(delta, abs=1e-9)
    assert best.accuracy == pytest.approx(-found.fun, abs=1e-6)
    assert best.thresholds == pytest.approx(rule(found.x).thresholds, abs=1e-3)
