"""Columns that should probably be dropped or cut: identifiers, leaks of the label and the like."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

from fairrr_plugins.data.values import is_text
from fairrr_plugins.options import spell as option

_SAMPLE_ROWS = 10_000
_LEAK_ACCURACY = 0.93
_FEWEST_OF_A_CLASS = 10
# A one-sided leak marks a tenth of one class, and is this many times rarer in the other.
_ONE_SIDED_SHARE, _ONE_SIDED_ODDS = 0.1, 40
_MANY_NUMERIC_GROUPS = 12
# The built-in learners keep so many values of a text column, or else only the commonest few.
_KEPT_WHOLE, _KEPT_OF_MORE = 201, 63
_LOST_SHARE = 0.2
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|no|nr|number)$|^id[\W_])|[a-z]I[dD]$")


@dataclass(frozen=True)
class Suspect:
    """A column that probably does not do what the user wants of it, and why in words."""

    column: str
    kind: Literal["identifier", "leak", "quantity", "categories"]
    text: str


def find_suspects(X: pd.DataFrame, y: pd.Series) -> list[Suspect]:
    """The features that identify rows, give the label away, or are too varied to learn from."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(y.notna()))[:_SAMPLE_ROWS]
    sample, favorable = X.iloc[rows], y.to_numpy()[rows] == 1
    found = (_screen(X[name], sample[name], favorable) for name in X)
    return [suspect for suspect in found if suspect]


def uncut_quantity(column: pd.Series) -> Suspect | None:
    """A group column of so many numbers that it is probably an age or an amount."""
    if not types.is_numeric_dtype(column.dtype) or column.nunique() <= _MANY_NUMERIC_GROUPS:
        return None
    return Suspect(
        column.name,
        "quantity",
        f"Each of the {column.nunique():,} numbers in {column.name!r} is a group of its own. If it "
        f"is a quantity, split it with {option('cuts')}, "
        f"for example at its median, {column.median():g}.",
    )


def _screen(column: pd.Series, sample: pd.Series, favorable: np.ndarray) -> Suspect | None:
    name = column.name
    if is_text(column) and sample.dropna().astype(str).str.fullmatch(r"\[.*\]|\{.*\}").mean() > 0.9:
        return Suspect(
            name,
            "categories",
            f"{name!r} holds lists or records, and each whole one counts as a category. "
            f"Spread them over columns of their own, or leave it out with {option('drop')}.",
        )
    if _is_identifier(column, sample):
        return Suspect(
            name,
            "identifier",
            f"{name!r} looks like an ID: nearly every row has its own value. "
            f"Leave it out with {option('drop')}.",
        )
    if evidence := _leak(sample, favorable):
        return Suspect(
            name,
            "leak",
            f"{name!r} may leak the label: {evidence}. "
            f"If it is not known before the decision, leave it out with {option('drop')}.",
        )
    many = is_text(column) and column.nunique() > _KEPT_WHOLE
    if many and sample.value_counts(normalize=True).iloc[_KEPT_OF_MORE:].sum() > _LOST_SHARE:
        return Suspect(
            name,
            "categories",
            f"{name!r} is text with {column.nunique():,} values, and the built-in learners tell "
            f"only the {_KEPT_OF_MORE} commonest apart. Make it numbers or broader categories, "
            f"or leave it out with {option('drop')}.",
        )
    return None


def _leak(column: pd.Series, favorable: np.ndarray) -> str:
    """What shows that a column gives the label away; empty if nothing does."""
    if min(favorable.sum(), (~favorable).sum()) < _FEWEST_OF_A_CLASS:
        return ""
    if (accuracy := _accuracy_alone(column, favorable)) >= _LEAK_ACCURACY:
        return f"alone it predicts it with {accuracy:.0%} balanced accuracy"
    codes, values = pd.factorize(column, use_na_sentinel=False)
    usual = np.bincount(codes).argmax()
    marks = {"is filled in": column.notna().to_numpy(), "is empty": column.isna().to_numpy()}
    marks[f"differs from {str(values[usual])!r}"] = codes != usual
    for mark, marked in marks.items():
        for side, rows in (("favourable", favorable), ("unfavourable", ~favorable)):
            share, stray = marked[rows].mean(), (marked[~rows].sum() + 0.5) / (~rows).sum()
            enough = marked[rows].sum() >= _FEWEST_OF_A_CLASS
            if enough and share >= max(_ONE_SIDED_SHARE, _ONE_SIDED_ODDS * stray):
                return f"it {mark} for {share:.0%} of the {side} rows, and for hardly any other"
    return ""


def _is_identifier(column: pd.Series, sample: pd.Series) -> bool:
    present = sample.dropna()
    if column.dtype.kind == "M" or len(present) < 20 or present.nunique() < 0.9 * len(present):
        return False
    if not types.is_numeric_dtype(column.dtype) or _ID_NAME.search(str(column.name)):
        return True
    # Amounts can be unique too, but they do not count the rows.
    if not types.is_integer_dtype(column.dtype) or not column.is_unique:
        return False
    return column.is_monotonic_increasing or int(column.max()) - int(column.min()) < 2 * len(column)


def _accuracy_alone(column: pd.Series, favorable: np.ndarray) -> float:
    """Balanced accuracy of the best rule on one column, learnt on each half for the other."""
    bins = int(np.clip(len(column) // 20, 4, 50))
    if column.dtype.kind in "iufM" and column.nunique() > bins:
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
