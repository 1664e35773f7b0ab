"""A mixed table as numbers, one per cell, so that every figure leads back to a user's column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_numeric_dtype
from scipy import sparse

from fairrr_plugins.core.arrays import Floats, Ints, Mask
from fairrr_plugins.data.prepare.joint import CROSSING, joint_name
from fairrr_plugins.estimator.columns import as_frame

MAX_DENSE_CELLS = 100_000_000
_FEWEST_OF_A_CATEGORY, _ALWAYS_APART = 3, 63


def as_table(X: Any) -> pd.DataFrame:
    """Return any table as a pandas frame, unless it is sparse and too large for that."""
    if sparse.issparse(X) and X.shape[0] * X.shape[1] > MAX_DENSE_CELLS:
        raise ValueError(
            f"A sparse X is made dense here, so it may have at most {MAX_DENSE_CELLS:,} "
            f"cells; got shape {X.shape}. Select columns or rows first."
        )
    return as_frame(X, "X").infer_objects()


def group_column_names(sensitive_features: Any, prot_attr: Any) -> tuple[Any, ...]:
    """Return the names under which a table would hold the groups themselves."""
    if prot_attr is not None:
        names = tuple(prot_attr) if is_list_like(prot_attr) else (prot_attr,)
    else:
        # An array's columns are numbered, and those numbers say nothing about the table's.
        given = as_frame(sensitive_features, "sensitive_features").columns
        names = tuple(name for name in given if isinstance(name, str))
    joint = joint_name(map(str, names))
    # `load_dataset` names crossed groups after their columns, as in "sex & race".
    if prot_attr is None and len(names) == 1 and CROSSING in names[0]:
        names += tuple(names[0].split(CROSSING))
    return (*names, joint) if names else ()


def is_ordered(column: pd.Series) -> bool:
    """Tell numbers and times, which have distances, from categories."""
    return column.dtype.kind in "mM" or (is_numeric_dtype(column) and column.dtype.kind != "b")


def ordered_values(column: pd.Series) -> Floats:
    """Return an ordered column as floats, with NaN where it is missing or infinite."""
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class Coded:
    """Numbers as they are, NaN if missing; categories as 0, 1, … from the commonest down."""

    values: Floats
    categorical: Mask

    def select(self, columns: list[int]) -> "Coded":
        return Coded(self.values[:, columns], self.categorical[columns])


def code_columns(frame: pd.DataFrame) -> Coded:
    """Code each column. Missing is a category, and those too rare to learn share the last code."""
    values = np.empty(frame.shape, order="F")
    categorical = np.zeros(frame.shape[1], dtype=bool)
    for position, (_, column) in enumerate(frame.items()):
        if is_ordered(column):
            values[:, position] = ordered_values(column)
            continue
        codes, _ = pd.factorize(column, use_na_sentinel=False)
        counts = np.bincount(codes)
        by_count = np.argsort(np.argsort(-counts, kind="stable"))
        # A postcode gives the group away through hundreds of values, so no fixed number will do.
        apart = max((counts >= _FEWEST_OF_A_CATEGORY).sum(), _ALWAYS_APART)
        values[:, position] = np.minimum(by_count[codes], apart)
        categorical[position] = True
    return Coded(values, categorical)


def bin_column(coded: Coded, position: int, bins: int) -> Ints:
    """Return one column as codes from 0: its categories, or about `bins` quantile bins."""
    values = coded.values[:, position]
    if not coded.categorical[position]:
        values = binned(values, bin_edges(values, bins))
    return np.unique(values, return_inverse=True)[1]


def bin_edges(values: Floats, bins: int) -> Floats | None:
    """Return the inner edges of `bins` quantile bins, or None if the values are no more."""
    if len(np.unique(values)) <= bins:
        return None
    return np.nanquantile(values, np.arange(1, bins) / bins)


def binned(values: Floats, edges: Floats | None) -> Floats:
    """Return each value's bin, and NaN where it is missing."""
    if edges is None:
        return values
    return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))
