"""Users' group columns to integer codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairrr_plugins.core.arrays import Ints
from fairrr_plugins.estimator.columns import as_frame, check_length, listing, n_rows

MISSING_GROUP = ("error", "ignore", "group")
MAX_GROUPS = 200


@dataclass(frozen=True)
class Groups:
    """Each row's group, as a position in `names`; -1 for a row that is ignored.

    A name is a value, a tuple of values for several columns, or None for the missing group.
    """

    codes: Ints
    names: tuple[Any, ...]
    columns: tuple[str, ...]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(group_text, self.names))


def group_text(name: Any) -> str:
    if name is None:
        return "(missing)"
    return " & ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def encode_groups(
    X: Any, sensitive_features: Any = None, *, prot_attr: Any = None, missing_group: str = "error"
) -> Groups:
    """The groups of X's rows, by position; there must be two at least."""
    frame = group_columns(X, sensitive_features, prot_attr)
    check_length("sensitive_features", len(frame), n_rows(X))
    groups = factorize_groups(frame, missing_group)
    if len(groups.names) < 2:
        raise ValueError(
            "sensitive_features must hold at least two groups to compare; "
            f"got {listing(groups.texts) or 'none'}."
        )
    return groups


def factorize_groups(frame: pd.DataFrame, missing_group: str) -> Groups:
    """One group per combination of values that occurs in `frame`, in sorted order."""
    if missing_group not in MISSING_GROUP:
        raise ValueError(
            f"missing_group must be one of {listing(MISSING_GROUP)}; got {missing_group!r}."
        )
    missing = frame.isna().to_numpy().any(axis=1)
    if missing_group == "error" and missing.any():
        raise ValueError(
            f"The group is missing in {missing.sum():,} of {len(frame):,} rows, first at position "
            f"{missing.argmax()}. Set missing_group='ignore' to train on them without flipping "
            "or measuring them, or missing_group='group' to make them a group of their own."
        )
    known, names = _combinations(frame[~missing] if missing.any() else frame)
    codes = np.full(len(frame), -1, dtype=np.int16)
    codes[~missing] = known
    if missing_group == "group" and missing.any():
        codes[missing] = len(names)
        names.append(None)
    return Groups(codes, tuple(names), tuple(map(str, frame.columns)))


def _combinations(frame: pd.DataFrame) -> tuple[Ints, list[Any]]:
    several = frame.shape[1] > 1
    column = pd.MultiIndex.from_frame(frame) if several else frame.iloc[:, 0]
    codes, values = column.factorize(sort=True)
    if len(values) > MAX_GROUPS:
        raise ValueError(
            f"sensitive_features may hold at most {MAX_GROUPS} groups; got {len(values):,}. "
            "Cut a numeric column into bands, or merge rare groups."
        )
    return codes, [tuple(map(_plain, v)) if several else _plain(v) for v in values]


def _plain(value: Any) -> Any:
    """A value that JSON can hold, so that a saved design finds its groups again."""
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    return value if isinstance(value, bool | int | float | str) else str(value)


def group_columns(X: Any, sensitive_features: Any, prot_attr: Any) -> pd.DataFrame:
    if sensitive_features is not None and prot_attr is not None:
        raise ValueError("Give the groups through sensitive_features or prot_attr, not both.")
    if sensitive_features is not None:
        return as_frame(sensitive_features, "sensitive_features")
    if prot_attr is None:
        raise ValueError(
            "No groups were given: pass sensitive_features, or name their columns with prot_attr. "
            "A Pipeline passes sensitive_features to a sampler only with metadata routing on."
        )
    names = list(prot_attr) if pd.api.types.is_list_like(prot_attr) else [prot_attr]
    if not names:
        raise ValueError("prot_attr must name at least one column; got an empty list.")
    if sparse.issparse(X):
        return pd.DataFrame({name: _sparse_column(X, name) for name in names})
    table = as_frame(X, "X")
    return pd.DataFrame({name: _named_column(table, name) for name in names})


def _sparse_column(X: Any, position: Any) -> Any:
    if position not in range(X.shape[1]):
        raise ValueError(f"prot_attr must be a column position for sparse X; got {position!r}.")
    return X.tocsr()[:, [position]].toarray().ravel()


def _named_column(table: pd.DataFrame, name: Any) -> Any:
    levels = [level for level in table.index.names if level is not None]
    # The index first: aif360.sklearn keeps the groups there while the column gets encoded.
    if name in levels:
        return table.index.get_level_values(name).array
    if name in table.columns:
        return table[name].array
    raise ValueError(
        f"prot_attr must name a column or an index level of X; got {name!r}, "
        f"and X has {listing([*levels, *table.columns], 12)}."
    )
