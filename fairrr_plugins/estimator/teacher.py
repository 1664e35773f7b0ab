"""The teacher: what the learner's own features tell of each row's label and group.

It only plans. No fitted model holds it or needs it.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from fairrr_plugins.core.arrays import Floats, Ints
from fairrr_plugins.core.learner import Fold
from fairrr_plugins.core.sample import Sample

# More rows than these teach the models little, and would make the teacher outlast the learner.
_MOST_ROWS = 100_000
# Boosting grows a tree per class and scans every column, so past these only the linear model runs.
_MOST_CLASSES = 12
_MOST_COLUMNS = 500
# Small and quick: the teacher should cost about as much as a fit or two of the learner.
_TREES = HistGradientBoostingClassifier(
    learning_rate=0.25,
    max_iter=40,
    max_leaf_nodes=12,
    l2_regularization=3.0,
    early_stopping=False,
    random_state=0,
)
_LINEAR = LogisticRegression(max_iter=60, tol=1e-3)


@dataclass(frozen=True)
class BlendedTeacher:
    """A blend of logistic regression and small boosted trees, predicted out of fold.

    For a `linear` learner it has no trees: that learner could not follow them.
    """

    features: Any
    sample: Sample
    folds: list[Fold]
    linear: bool

    @cached_property
    def outcome(self) -> Floats:
        return self._predict(self.sample.labels.astype(int), 2)[:, 1]

    def membership(self, given: tuple[int, ...]) -> Floats:
        comparisons, parts = self.sample.comparisons, []
        codes = np.where(np.isin(self.sample.labels, given), self.sample.groups, -1)
        for attribute in range(len(comparisons.references)):
            members = comparisons.members[comparisons.attributes == attribute]
            values = np.append(np.where(members.any(axis=0), members.argmax(axis=0), -1), -1)
            parts.append(self._predict(values[codes], len(members)))
        return np.hstack(parts)

    @cached_property
    def _scaled(self) -> Any:
        return StandardScaler(with_mean=not sparse.issparse(self.features)).fit_transform(
            self.features
        )

    def _predict(self, classes: Ints, n_classes: int) -> Floats:
        """Each class's probability. Rows of class -1 are predicted, but teach nothing."""
        smooth = self._out_of_fold(_LINEAR, classes, n_classes)
        wide = sparse.issparse(self.features) or self.features.shape[1] > _MOST_COLUMNS
        if self.linear or wide or n_classes > _MOST_CLASSES:
            return smooth
        trees = self._out_of_fold(_TREES, classes, n_classes)
        known, parts = np.flatnonzero(classes >= 0), np.linspace(0, 1, 11)
        first, second = (each[known, classes[known]] for each in (smooth, trees))
        part = max(parts, key=lambda p: np.log((1 - p) * first + p * second + 1e-9).sum())
        return (1 - part) * smooth + part * trees

    def _out_of_fold(self, model: Any, classes: Ints, n_classes: int) -> Floats:
        X, weights = self._scaled, self.sample.weights
        probabilities = np.zeros((len(classes), n_classes))
        for train, test in self.folds:
            train = train[classes[train] >= 0]
            train = np.sort(np.random.default_rng(0).permutation(train)[:_MOST_ROWS])
            if len(seen := np.unique(classes[train])) < 2:
                probabilities[np.ix_(test, seen)] = 1
                continue
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                given = None if weights is None else weights[train]
                fitted = clone(model).fit(X[train], classes[train], sample_weight=given)
            probabilities[np.ix_(test, seen)] = fitted.predict_proba(X[test])
        return probabilities
