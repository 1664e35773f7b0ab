"""Warnings about features that should probably be dropped: identifiers and leaks of the label."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

_SAMPLE_ROWS = 10_000
_LEAK_ACCURACY = 0.93
_FEWEST_OF_A_CLASS = 10
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|no|nr|number)$|^id[\W_])|[a-z]I[dD]$")


def screen_features(X: pd.DataFrame, y: pd.Series) -> list[str]:
    """A warning for each column that identifies rows or all but gives the label."""
    rows = np.random.default_rng(0).permutation(len(X))[:_SAMPLE_ROWS]
    sample, favorable = X.iloc[rows], y.to_numpy(bool)[rows]
    notes = []
    for name in X:
        if _is_identifier(X[name], sample[name]):
            notes.append(
                f"{name!r} looks like an ID: nearly every row has its own value. "
                "Leave it out with --drop."
            )
        elif (accuracy := _accuracy_alone(sample[name], favorable)) >= _LEAK_ACCURACY:
            notes.append(
                f"{name!r} may leak the label: alone it predicts it with {accuracy:.0%} balanced "
                "accuracy. If it is not known before the decision, leave it out with --drop."
            )
    return notes


def _is_identifier(column: pd.Series, sample: pd.Series) -> bool:
    present = sample.dropna()
    if len(present) < 20 or present.nunique() < 0.9 * len(present):
        return False
    if not types.is_numeric_dtype(column.dtype) or _ID_NAME.search(str(column.name)):
        return True
    # Amounts can be unique too, but they do not count the rows.
    if not types.is_integer_dtype(column.dtype) or not column.is_unique:
        return False
    return column.is_monotonic_increasing or int(column.max()) - int(column.min()) < 2 * len(column)


def _accuracy_alone(column: pd.Series, favorable: np.ndarray) -> float:
    """Balanced accuracy of the best rule on one column, learnt on each half for the other."""
    if min(favorable.sum(), (~favorable).sum()) < _FEWEST_OF_A_CLASS:
        return 0.5
    bins = int(np.clip(len(column) // 20, 4, 50))
    if types.is_numeric_dtype(column.dtype) and column.nunique() > bins:
        column = np.ceil(column.rank() * bins / len(column))
    codes, values = pd.factorize(column, use_na_sentinel=False)
    shares = np.empty((2, 2, len(values)))
    for label in (0, 1):
        for half in (0, 1):
            part = codes[favorable == label][half::2]
            shares[label, half] = np.bincount(part, minlength=len(values)) / len(part)
    # Each half's rule follows the sign of its difference, and is scored on the other's.
    difference = shares[1] - shares[0]
    return float(0.5 + (np.sign(difference[::-1]) * difference).sum() / 8)
