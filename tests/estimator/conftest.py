import pytest
from sklearn.linear_model import LogisticRegression

from fairrr_plugins.fairlearn import FairRRClassifier


@pytest.fixture(scope="session")
def fit():
    """Fits a seeded classifier on (X, y, groups), with logistic regression unless told."""

    def fitted(rows, estimator=None, *, sample_weight=None, key=None, groups=None, **options):
        X, y, protected = rows
        learner = LogisticRegression() if estimator is None else estimator
        model = FairRRClassifier(learner, **{"random_state": 0, **options})
        return model.fit(
            X, y, sensitive_features=protected, sample_weight=sample_weight, key=key, groups=groups
        )

    return fitted
