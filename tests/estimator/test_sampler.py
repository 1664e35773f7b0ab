import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from imblearn.pipeline import Pipeline
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate

from fairrr_plugins import FairRR


def sampler(**options):
    return FairRR(LogisticRegression(), **{"delta": 0.05, "random_state": 0, **options})


@pytest.fixture(scope="module")
def rows(make_rows):
    return make_rows(2000)


@pytest.fixture(scope="module")
def expected(rows):
    X, y, groups = rows
    return sampler().fit(X, y, sensitive_features=groups).flipped_


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (np.array, np.array),
        (np.ndarray.tolist, np.ndarray.tolist),
        (sparse.csr_array, lambda v: v.reshape(-1, 1)),
        (sparse.coo_matrix, np.array),
        (pd.DataFrame, pd.Series),
        (pd.DataFrame, lambda v: pd.Series(v, dtype="category").to_frame("y")),
        (pd.DataFrame, lambda v: pd.Series(v, index=["same"] * len(v), dtype="Int8")),
        (pd.DataFrame, lambda v: pd.Series(v, index=np.arange(len(v))[::-1])),
        (pl.DataFrame, pl.Series),
    ],
)
def test_containers_come_back_as_given_and_go_by_position(rows, expected, table, column):
    X, y = table(rows[0]), column(rows[1])
    same, relabelled = sampler().fit_resample(X, y, sensitive_features=column(rows[2]))
    assert same is X
    assert type(relabelled) is type(y)
    assert str(getattr(relabelled, "dtypes", None)) == str(getattr(y, "dtypes", None))
    assert np.shape(relabelled) == np.shape(y)
    assert (np.ravel(y) == rows[1]).all()
    assert (np.ravel(relabelled) == rows[1] ^ expected).all()


@pytest.mark.parametrize("values", [("no", "yes"), (False, True), (-1, 1), (2.0, 1.0), ("z", "a")])
def test_any_two_label_values(rows, expected, values):
    X, y, groups = rows
    labels = np.array(values)
    fitted = sampler(pos_label=values[1])
    _, relabelled = fitted.fit_resample(X, labels[y], sensitive_features=groups)
    assert relabelled.dtype == labels.dtype
    assert (relabelled == labels[y ^ expected]).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_default_learner_takes_a_mixed_table(rows, frame):
    X, y, groups = rows
    table = frame(
        {
            "income": np.where(X[:, 2] > 2, np.nan, X[:, 0]),
            "band": ["low" if v < 0 else None if v > 2 else "high" for v in X[:, 1]],
            "since": np.datetime64("2020-01-01", "ms") + np.arange(len(y)).astype("m8[D]"),
            "sex": np.array(["f", "m"])[groups].tolist(),
        }
    )
    fitted = FairRR(delta=0.05, prot_attr="sex", random_state=0).fit(table, y)
    assert fitted.sees_group_
    assert fitted.converged_
    assert fitted.design_.features == ("income", "band", "since", "sex")


def test_the_learner_gets_the_users_own_table(rows):
    X, y, groups = rows
    table = pd.DataFrame(X).add_prefix("x").assign(text="a")

    class Watching(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            assert X is table
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return (X["x0"] > 0).astype(int)

    assert FairRR(Watching(), cv="in_sample").fit(table, y, sensitive_features=groups).n_fits_ > 1


def test_flip_rates_are_the_designed_ones_to_a_row(rows):
    X, y, groups = rows
    fitted = sampler().fit(X, y, sensitive_features=groups)
    table = fitted.flip_rates_
    actual = pd.Series(fitted.flipped_).groupby([groups, y]).mean()
    assert table["actual"].tolist() == pytest.approx(actual.tolist())
    assert (table["flipped"] == (table["rows"] * table["designed"]).round()).all()


def test_weights_cannot_pass_through_fit_resample(rows):
    X, y, groups = rows
    with pytest.raises(ValueError, match="sample_weight_"):
        sampler(strategy="weights").fit_resample(X, y, sensitive_features=groups)


def test_an_unseeded_fit_leaves_global_random_state_alone(rows):
    X, y, groups = (part[:300] for part in rows)
    before = np.random.get_state()  # noqa: NPY002
    FairRR(RandomForestClassifier(3), delta=0.1).fit(X, y, sensitive_features=groups)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.parametrize("routing", [False, True])
def test_a_pipeline_flips_training_labels_only(rows, routing):
    X, y, groups = rows
    step = sampler(prot_attr=None if routing else 3)
    pipeline = Pipeline([("fair", step), ("learn", LogisticRegression())])
    extra = {"sensitive_features": groups} if routing else {}
    with sklearn.config_context(enable_metadata_routing=routing):
        decisions = pipeline.fit(X, y, **extra).predict(X)
        assert pipeline.score(X, y) == np.mean(decisions == y)
        search = GridSearchCV(pipeline, {"fair__delta": [0, 0.5]}, cv=2, error_score="raise")
        assert search.fit(X, y, **extra).best_params_ == {"fair__delta": 0.5}
        assert cross_validate(pipeline, X, y, cv=2, params=extra)["test_score"].min() > 0.7
    assert (decisions == pipeline["fair"].estimator_.predict(X)).all()
    assert not hasattr(step, "transform")
