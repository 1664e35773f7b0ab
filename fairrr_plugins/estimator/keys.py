"""Users' row keys to the 64-bit numbers that a row's draw is made from."""

from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.core.arrays import Ints
from fairrr_plugins.estimator.columns import as_column

_WHOLE_NUMBER = r"0|-?[1-9][0-9]{0,17}"


def encode_keys(key: Any, length: int, *, check_unique: bool = True) -> Ints:
    """Each row's number; by default its position. Saved designs depend on these exact values.

    7, 7.0 and "7" are one key, since the same column is read as each in different batches.
    """
    if key is None:
        return np.arange(length)
    column = as_column(key, "key", length)
    if column.hasnans:
        raise ValueError(
            f"key must have a value in every row; {column.isna().sum():,} are missing."
        )
    if check_unique and not column.is_unique:
        repeated = column[column.duplicated()].tolist()[0]
        raise ValueError(f"key must be unique; {repeated!r} occurs more than once.")
    if column.dtype.kind in "iu":
        return column.to_numpy().astype(np.int64, copy=False)
    text = column.astype(str)
    if column.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    whole = text.str.fullmatch(_WHOLE_NUMBER).to_numpy(dtype=bool)
    keys = np.empty(length, dtype=np.int64)
    keys[whole] = text[whole].astype("int64")
    keys[~whole] = pd.util.hash_array(text[~whole].to_numpy(object), categorize=False).view(
        np.int64
    )
    return keys
