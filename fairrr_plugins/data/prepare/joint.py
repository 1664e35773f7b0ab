"""A crossed or cut group as one more feature column.

From the separate columns a linear learner could not give each group a threshold of its own.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from fairrr_plugins.options import Choice

CROSSING = " & "


def crossed(parts: Sequence[pd.Series]) -> pd.Series:
    """The names that several columns of names make together; missing where any of them is."""
    first, *rest = parts
    return first.str.cat(rest, sep=CROSSING) if rest else first


def joint_name(sensitive: Iterable[str]) -> str:
    """The name of the column for the groups that these columns make."""
    return f"group ({CROSSING.join(sensitive)})"


def needs_joint(choice: Choice, features: Iterable[str], columns: Sequence[str] = ()) -> bool:
    """Whether to add the column for `columns`, or for all the group columns.

    Not if the user hid one that it is made from.
    """
    columns, seen = columns or choice.sensitive, set(features)
    derived = len(columns) > 1 or columns[0] in dict(choice.cuts)
    return derived and seen >= set(columns) and joint_name(columns) not in seen


def joint_column(groups: pd.Series, names: Sequence[str]) -> pd.Series:
    """Each row's place among `names`, as a category: a learner of numbers could not take text."""
    codes = pd.Index(names).get_indexer(groups)
    return pd.Series(pd.Categorical.from_codes(codes, range(len(names))), index=groups.index)
