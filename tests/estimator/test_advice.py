import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from fairrr_plugins.core.notices import FairRRWarning
from fairrr_plugins.data import synthetic


def test_a_sound_result_has_no_warning(fit, make_rows):
    assert fit(make_rows(12_000), delta=0.05).warnings_ == []


def test_a_target_out_of_reach_gives_the_closest_result(fit, make_rows):
    X, y, groups = make_rows(12_000)
    # With one binary feature every useful classifier is the same one.
    with pytest.warns(FairRRWarning, match=r"delta=0.01 is out of reach.*gap of 0\.\d+.*Try"):
        model = fit((X[:, :1] > 0, y, groups), delta=0.01)
    assert not model.converged_
    assert model.disparity_after_ > 0.01 + model.tolerance_
    assert model.score(X[:, :1] > 0, y) > 0.65


def test_a_target_below_the_noise(fit, make_rows):
    with pytest.warns(FairRRWarning, match="below this sample's noise"):
        fit(make_rows(2000), delta=0.005)


def test_a_result_close_to_a_constant_decision(fit, make_rows):
    with pytest.warns(FairRRWarning, match="close to a constant decision"):
        fit(make_rows(12_000, level=7), delta=0.002)


def test_an_empty_cell_that_the_metric_can_do_without(fit, make_rows):
    X, y, groups = make_rows(2000)
    with pytest.warns(FairRRWarning, match="Group '0' has no rows with the favourable label"):
        fit((X, y * groups, groups), delta=0.3)


def test_certificates_are_mostly_given_and_true(fit):
    results = []
    for seed in range(25):
        table = synthetic.generate(40_000, seed)
        rows = table.drop(columns="label"), table["label"], table["group"]
        model = fit(rows, delta=0.05, confidence=0.95, random_state=seed)
        true_gap = abs(synthetic.LinearRule.of(model).gap())
        results.append((model.certified_, true_gap <= model.certificate_.bound))
    certified, bounded = np.mean(results, axis=0)
    assert certified >= 0.8
    assert bounded >= 0.95


def test_the_certified_model_never_saw_the_rows_that_test_it(fit, make_rows):
    X, y, _ = rows = make_rows(20_000)
    model = fit(rows, min_ratio=0.8, confidence=0.9)
    used = model.sample_weight_ > 0
    alone = LogisticRegression().fit(X[used], (y ^ model.flipped_)[used])
    assert (~used).sum() == model.certificate_.rows == 6000
    assert model.estimator_.coef_ == pytest.approx(alone.coef_)
    assert model.certified_
    assert model.certificate_.bound >= 0.8


def test_too_few_rows_fail_and_say_how_many_would_do(fit, make_rows):
    with pytest.warns(FairRRWarning, match=r"Not certified.*About [\d,]+ rows are needed"):
        model = fit(make_rows(1500), delta=0.05, confidence=0.95)
    assert not model.certified_
    assert fit(make_rows(model.certificate_.rows_needed), delta=0.05, confidence=0.95).certified_
