"""The groups of new rows, in the codes of the rows that a method was fitted on."""

from typing import Any

import numpy as np

from fairrr_plugins.core.arrays import Ints
from fairrr_plugins.estimator.columns import check_length, n_rows
from fairrr_plugins.estimator.groups import factorize_groups, group_columns


def known_codes(
    X: Any, sensitive_features: Any, prot_attr: Any, missing_group: str, names: tuple[Any, ...]
) -> tuple[Ints, list[str]]:
    """Return each row's position in `names`, or -1, and the groups that are not among them."""
    columns = group_columns(X, sensitive_features, prot_attr)
    check_length("sensitive_features", len(columns), n_rows(X))
    groups = factorize_groups(columns, missing_group)
    positions = [names.index(name) if name in names else -1 for name in groups.names]
    unseen = [text for text, position in zip(groups.texts, positions, strict=True) if position < 0]
    return np.array([*positions, -1])[groups.codes], unseen
