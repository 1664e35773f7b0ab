"""A crossed or cut group as one more feature column.

From the separate columns a linear learner could not give each group a threshold of its own.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from fairrr_plugins.data.options import Choice

CROSSING = " & "


def joint_name(sensitive: Iterable[str]) -> str:
    """The name of the column for the groups that these columns make."""
    return f"group ({CROSSING.join(sensitive)})"


def needs_joint(choice: Choice, features: Iterable[str]) -> bool:
    """Whether to add the column. Not if the user hid one that it is made from."""
    derived, seen = len(choice.sensitive) > 1 or bool(choice.cuts), set(features)
    return derived and seen >= set(choice.sensitive) and joint_name(choice.sensitive) not in seen


def joint_column(groups: pd.Series, names: Sequence[str]) -> pd.Series:
    """Each row's place among `names`, as a category: a learner of numbers could not take text."""
    codes = pd.Index(names).get_indexer(groups)
    return pd.Series(pd.Categorical.from_codes(codes, range(len(names))), index=groups.index)
