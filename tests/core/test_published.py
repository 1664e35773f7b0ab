import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from fairrr_plugins import FairRR
from fairrr_plugins.core.published import published_table, t_range
from fairrr_plugins.data import synthetic

PAPER_METRICS = ["demographic_parity", "equal_opportunity", "predictive_equality"]
cells = st.lists(st.floats(0.02, 1), min_size=4, max_size=4).map(
    lambda values: np.reshape(values, (2, 2)) / sum(values)
)


def paper_terms(metric, p, t):
    """T_1, T_0 and the range of t."""
    (p00, p01), (p10, p11) = p
    if metric == "demographic_parity":
        least = min(p00 + p01, p10 + p11)
        return t / (p10 + p11), t / (p00 + p01), (-least, least)
    if metric == "equal_opportunity":
        return t / (2 * p11 - t), t / (2 * p01 + t), (-p01, p11)
    return t / (2 * p10 + t), t / (2 * p00 - t), (-p10, p00)


@given(cells, st.sampled_from(PAPER_METRICS), st.floats(0.001, 0.999))
def test_theorem_3_1(p, metric, where):
    low, high = t_range(p, metric)
    t = low + where * (high - low)
    T1, T0, limits = paper_terms(metric, p, t)
    theta = 1 - published_table(t, p, metric)
    assert (low, high) == pytest.approx(limits)
    assert (T1 + 1) * theta[1, 1] + (T1 - 1) * theta[1, 0] == pytest.approx(T1, abs=1e-9)
    assert (T0 - 1) * theta[0, 1] + (T0 + 1) * theta[0, 0] == pytest.approx(T0, abs=1e-9)
    assert (theta >= 0.5).all()
    assert (theta.max(axis=1) == 1).all()


@pytest.mark.parametrize("metric", PAPER_METRICS)
@pytest.mark.parametrize("search", ["bisection", "guided"])
def test_fitted_thresholds_approach_the_known_optimum(metric, search):
    table = synthetic.generate(60_000, seed=1)
    fitted = FairRR(LogisticRegression(), metric, delta=0.05, search=search, random_state=0)
    fitted.fit(table.drop(columns="label"), table["label"], sensitive_features=table["group"])
    rule, optimum = synthetic.LinearRule.of(fitted.estimator_), synthetic.optimum(metric, 0.05)
    assert rule.thresholds == pytest.approx(optimum.thresholds, abs=0.05)
    assert rule.gap(metric) == pytest.approx(0.05, abs=0.012)
    assert rule.accuracy == pytest.approx(optimum.accuracy, abs=0.004)


@pytest.mark.parametrize("sign", [1, -1])
def test_bisection_takes_either_sign_of_t(make_rows, sign):
    X, y, groups = make_rows()
    fitted = FairRR(LogisticRegression(), delta=0.05, search="bisection", random_state=0)
    theta = fitted.fit(X, y, sensitive_features=sign * groups).design_.theta[::sign]
    assert fitted.disparity_after_ == pytest.approx(0.05, abs=0.003)
    assert (theta < 1).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("t", [0.1, -0.1])
def test_a_given_t_is_not_searched(make_rows, t):
    X, y, groups = make_rows()
    fitted = FairRR(LogisticRegression(), t=t, random_state=0).fit(X, y, sensitive_features=groups)
    assert fitted.n_fits_ == 2
    assert fitted.design_.theta[1].min() == pytest.approx(1 / (1 + abs(t) / groups.mean()))
    assert (fitted.disparity_after_ < fitted.disparity_before_) == (t > 0)


def test_t_outside_its_range_names_the_range(make_rows):
    X, y, groups = make_rows()
    with pytest.raises(ValueError, match=r"t must lie between -0\.\d+ and 0\.\d+"):
        FairRR(t=0.9).fit(X, y, sensitive_features=groups)
