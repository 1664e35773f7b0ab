"""The built-in learners, and the encoding that lets them take a mixed table."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted, validate_data

from fairrr_plugins.estimator.columns import as_frame

#: Rarer values of a text column share one indicator, so that an ID column cannot fill memory.
MAX_CATEGORIES = 64
# Newton's method holds a square matrix of the columns.
_WIDE = 1000


class TableEncoder(TransformerMixin, BaseEstimator):
    """Impute and scale numbers and dates; one-hot encode everything else. Sparse stays sparse."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        _check_table(X)
        validate_data(self, X, skip_check_array=True)
        numbers = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(with_mean=not sparse.issparse(X), copy=False),
        )
        self.words_ = {} if sparse.issparse(X) else _vocabularies(as_frame(X, "X"))
        one_hot = OneHotEncoder(
            max_categories=MAX_CATEGORIES, handle_unknown="infrequent_if_exist", sparse_output=False
        )
        mixed = ColumnTransformer([("text", one_hot, list(self.words_))], remainder=numbers)
        self.encoder_ = mixed if self.words_ else numbers
        return self.encoder_.fit_transform(self._typed(X))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        _check_table(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        return self.encoder_.transform(self._typed(X))

    def _typed(self, X: Any) -> Any:
        if sparse.issparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind == "f"):
            return X
        columns = (column for _, column in as_frame(X, "X").items())
        return pd.DataFrame(
            {
                i: _codes(column, self.words_[i]) if i in self.words_ else _numbers(column)
                for i, column in enumerate(columns)
            }
        )


def _check_table(X: Any) -> None:
    if getattr(X, "ndim", 2) != 2:
        raise ValueError(f"X must have rows and columns; got shape {X.shape}. Reshape your data.")


def _vocabularies(frame: pd.DataFrame) -> dict[int, pd.Index]:
    """The sorted words of each column that holds no numbers or dates, by its position."""
    return {
        i: pd.Index(_words(frame.iloc[:, i])[1]).unique().sort_values()
        for i, dtype in enumerate(frame.infer_objects().dtypes)
        if dtype.kind not in "biufmM"
    }


def _codes(column: pd.Series, vocabulary: pd.Index) -> np.ndarray:
    """Each row's place in `vocabulary`, or -1: OneHotEncoder is far slower on text."""
    codes, words = _words(column)
    return vocabulary.get_indexer(words)[codes]


def _words(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = column.factorize()
    # 3 and 3.0 are one category: a gap in a later batch turns integers into floats.
    texts = [f"{v:.15g}" if isinstance(v, float) else str(v) for v in values]
    return codes, [*texts, ""]


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return column.to_numpy(dtype=float, na_value=np.nan)


def table_encoder() -> TableEncoder:
    return TableEncoder()


def _behind_encoder(classifier: type, **params: Any) -> Callable[[], Pipeline]:
    return lambda: Pipeline([("encode", table_encoder()), ("classify", classifier(**params))])


LEARNERS: dict[str, Callable[[], Pipeline]] = {
    # L-BFGS stops before a tiny group's coefficient has settled; Newton's method does not.
    "logistic": _behind_encoder(LogisticRegression, solver="newton-cholesky", tol=1e-6),
    "boosted": _behind_encoder(HistGradientBoostingClassifier),
    "forest": _behind_encoder(RandomForestClassifier),
    "neighbors": _behind_encoder(KNeighborsClassifier, n_neighbors=25),
    "svm": _behind_encoder(LinearSVC),
    "mlp": _behind_encoder(MLPClassifier, hidden_layer_sizes=(32,), early_stopping=True),
}


def default_learner(X: Any = None) -> Pipeline:
    """Logistic regression, with a solver that suits the width of X."""
    if np.prod(getattr(X, "shape", ())[1:]) > _WIDE:
        return _behind_encoder(LogisticRegression, max_iter=1000)()
    return LEARNERS["logistic"]()
