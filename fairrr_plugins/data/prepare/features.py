"""A table's other columns, made fit for a learner: the first table's, and a later one's alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api import types

from fairrr_plugins.data.names import find_column, listed, shortened
from fairrr_plugins.data.prepare.dates import read_dates
from fairrr_plugins.data.values import is_text, is_word, map_values, spell, usual_words, value_key


@dataclass(frozen=True, eq=False)
class Features:
    """Columns for a learner. `day_first` has how each column of `01/02/2023` dates was read."""

    X: pd.DataFrame
    notes: tuple[str, ...] = ()
    day_first: Mapping[str, bool] = field(default_factory=dict)


def clean_features(X: pd.DataFrame, groups: tuple[str, ...]) -> Features:
    """With dates as dates, one spelling for each word, and no infinities. `groups` stay text."""
    columns, notes, day_first = {}, list[str](), {}
    for name, column in X.items():
        if name not in groups and (dates := read_dates(column)):
            column = dates.values
            notes += dates.notes
            if dates.day_first is not None:
                day_first[name] = dates.day_first
        elif is_text(column) and (usual := usual_words(column)):
            column = column.replace(usual)
            rare, common = next(iter(usual.items()))
            notes.append(f"In {name!r}, spellings such as {rare!r} and {common!r} count as one.")
        columns[name] = column
    X, infinite = _finite(pd.DataFrame(columns, index=X.index, copy=False))
    return Features(X, (*notes, *infinite), day_first)


def features_like(X: pd.DataFrame, first: pd.DataFrame, day_first: Mapping[str, bool]) -> Features:
    """The columns of `first`, in their order, types and spellings, from a later table's `X`."""
    found = {name: own for name in first if (own := _own_name(name, X))}
    others = [name for name in X if name not in found.values()]
    if lacking := [name for name in first if name not in found]:
        instead = f" It has {listed(others)}, which the first table does not." if others else ""
        raise ValueError(f"It lacks {listed(lacking)}, which the learner needs.{instead}")
    columns, notes = {}, list[str]()
    for name, own in found.items():
        columns[name], more = _column_like(X[own], first[name], day_first.get(name))
        notes += more
    if others:
        notes.append(f"Not used, as the learner was not trained on them: {listed(others)}.")
    X, infinite = _finite(pd.DataFrame(columns, index=X.index, copy=False))
    return Features(X, (*notes, *infinite))


def _own_name(name: str, X: pd.DataFrame) -> str | None:
    try:
        return find_column(name, X.columns)
    except ValueError:
        return None


def _column_like(
    column: pd.Series, first: pd.Series, day_first: bool | None
) -> tuple[pd.Series, tuple[str, ...]]:
    if is_text(first):
        return _words_like(column, first)
    if not column.count():
        return first.iloc[:0].reindex(column.index), (f"{column.name!r} has no values.",)
    if isinstance(first.dtype, pd.CategoricalDtype):
        codes = first.cat.categories.get_indexer(column.to_numpy())
        return pd.Series(pd.Categorical.from_codes(codes, dtype=first.dtype), column.index), ()
    dates = read_dates(column, day_first)
    if dates and {dates.day_first, day_first} == {True, False}:
        raise ValueError(
            f"The dates in {column.name!r} have day and month in another order than the first "
            "table's were read in. Write them as year-month-day in both."
        )
    if dates and (dates.values.dtype.kind == "M") == (first.dtype.kind == "M"):
        return dates.values, dates.notes
    if types.is_bool_dtype(first.dtype) and is_text(column):
        truth = {"true": 1.0, "false": 0.0}
        if all(value_key(value) in truth for value in column.dropna().unique()):
            return map_values(column, lambda value: truth[value_key(value)], float), ()
    if first.dtype.kind != "M" and types.is_numeric_dtype(column.dtype):
        return column, ()
    values = column.dropna()
    example = values.iloc[pd.to_numeric(values, errors="coerce").isna().argmax()]
    raise ValueError(
        f"{column.name!r} holds {'dates' if first.dtype.kind == 'M' else 'numbers'} in the first "
        f"table, and values such as {shortened(spell(example))!r} in this one."
    )


def _words_like(column: pd.Series, first: pd.Series) -> tuple[pd.Series, tuple[str, ...]]:
    known = set(first.dropna().unique())
    # A code such as 12 is a number in a table that has no 007 beside it.
    keys = {value_key(text): text for text in sorted(known) if is_word(text)}

    def respelt(value: object) -> str:
        return spell(value) if spell(value) in known else keys.get(value_key(value), spell(value))

    words = map_values(column, respelt)
    if (new := (words.notna() & ~words.isin(known)).mean()) > 0.5:
        return words, (f"In {column.name!r}, {new:.0%} of the values are new to the learner.",)
    return words, ()


def _finite(X: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """With infinities as missing, and a note if there were any."""
    infinite = [name for name in X.select_dtypes("float") if np.isinf(X[name]).any()]
    notes = [f"Infinite values in {listed(infinite)} count as missing."] * bool(infinite)
    return X.assign(**{name: X[name].mask(np.isinf(X[name])) for name in infinite}), notes
