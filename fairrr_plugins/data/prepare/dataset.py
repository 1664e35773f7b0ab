"""A table and a choice, made into what a learner takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from fairrr_plugins.data.names import find_column, listed
from fairrr_plugins.data.prepare.choosing import resolve_choice
from fairrr_plugins.data.prepare.coding import Coding, build_coding
from fairrr_plugins.data.prepare.describing import (
    describe,
    label_notes,
    missing_group_notes,
    regrouping_notes,
    spelling_notes,
)
from fairrr_plugins.data.prepare.features import clean_features, features_like
from fairrr_plugins.data.prepare.joint import crossed, joint_column, joint_name, needs_joint
from fairrr_plugins.data.prepare.screening import Suspect, find_suspects, uncut_quantity
from fairrr_plugins.data.table import Table
from fairrr_plugins.options import Choice
from fairrr_plugins.options import spell as option


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels and groups for the rows of a table that have a label.

    Attributes
    ----------
    X : pandas.DataFrame
        Every column but the label and the dropped ones. A crossed or cut group is one more, a
        category that numbers the groups from 0 in order of name.
    y : pandas.Series
        1 where the label is favourable, else 0.
    sensitive_features : pandas.Series or pandas.DataFrame
        The name of each row's group; missing where the table does not say. With
        ``combine="separate"`` and several columns, a frame with one for each.
    rows : numpy.ndarray
        The position of each row in the table.
    choice : Choice
        The choice, completed and in the table's own spelling.
    coding : Coding
        Gives a later batch the same labels and groups.
    description : str
        The choice in words.
    notes : tuple of str
        What was skipped or assumed, and columns that look like IDs or leaks.
    name, sha256 : str
        The source and its hash.
    suspects : tuple of Suspect
        The columns that those notes doubt, each with its ``column``, ``kind`` and ``text``.
    unlabelled : Dataset or None
        The rows that have no label, such as applicants who were declined.
    unpooled : pandas.Series, pandas.DataFrame or None
        The groups as they were before `privileged`, `merge_below` or `only`.
    """

    X: pd.DataFrame = field(repr=False)
    y: pd.Series = field(repr=False)
    sensitive_features: Any = field(repr=False)
    rows: np.ndarray = field(repr=False)
    choice: Choice = field(repr=False)
    coding: Coding = field(repr=False)
    description: str
    notes: tuple[str, ...]
    name: str
    sha256: str = field(repr=False)
    suspects: tuple[Suspect, ...] = field(default=(), repr=False)
    unlabelled: "Dataset | None" = field(default=None, repr=False)
    unpooled: Any = field(default=None, repr=False)
    _group_cells: pd.DataFrame | None = field(default=None, repr=False)
    _day_first: Mapping[str, bool] = field(default_factory=dict, repr=False)

    @property
    def favorable_label(self) -> str:
        """The table's commonest favourable value."""
        return self.coding.favorable[0]

    @property
    def unfavorable_label(self) -> str:
        """The table's commonest unfavourable value."""
        return self.coding.unfavorable[0]

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The names under which `X` may hold the groups: the chosen columns, then joint ones."""
        return *self.choice.sensitive, *map(joint_name, self.coding.attributes.values())

    @property
    def privileged(self) -> str | None:
        """The name of the privileged group, if one was chosen."""
        return self.coding.privileged

    @property
    def attributes(self) -> pd.DataFrame:
        """`sensitive_features` as a frame, with one column unless the attributes are separate."""
        return pd.DataFrame(self.sensitive_features)

    @property
    def crossed(self) -> pd.Series:
        """One name for each row's groups together, missing if any of them is."""
        return crossed([names for _, names in self.attributes.items()])

    def find_reference(self, wanted: Any) -> Any:
        """FairRR's `reference` for a value, texts such as ``race=white``, or a mapping."""
        return self.coding.find_reference(wanted, self._group_cells)


def prepare(
    table: Table,
    choice: Choice | None = None,
    *,
    combine: str = "crossed",
    keep_unlabelled: bool = False,
) -> Dataset:
    """Apply a choice to a table. Both classes and at least two groups must occur.

    With `keep_unlabelled` every row stays, with NaN for a missing label, and the table needs
    neither a label column nor a feature.
    """
    frame = table.frame
    choice = resolve_choice(
        choice or Choice(), frame.columns, table.choice, need_label=not keep_unlabelled
    )
    coding = build_coding(
        frame,
        choice,
        combine=combine,
        keep_unlabelled=keep_unlabelled,
        real_values=table.options.real_values,
    )
    choice = replace(choice, favorable=coding.favorable, privileged=coding.privileged)
    whole = _every_row(table, choice, coding, keep_unlabelled)
    features = clean_features(whole.X, choice.sensitive)
    learnt = whole.y.notna() | keep_unlabelled
    empty = [name for name in features.X if not (features.X[name].notna() & learnt).any()]
    X = features.X.drop(columns=empty)
    if X.columns.empty and not keep_unlabelled:
        raise ValueError("No column is left to learn from. Drop fewer, or add features.")
    suspects = (*_uncut(frame, coding), *find_suspects(X, whole.y))
    notes = (
        *whole.notes,
        *features.notes,
        *[f"Left out of the features for having no values: {listed(empty)}."] * bool(empty),
        *(suspect.text for suspect in suspects),
    )
    for attribute, columns in coding.attributes.items():
        if needs_joint(choice, X.columns, columns):
            groups = whole.attributes[attribute]
            X[joint_name(columns)] = joint_column(groups, _names(groups[learnt]))
    whole = replace(whole, X=X, notes=notes, suspects=suspects, _day_first=features.day_first)
    return _finished(whole, keep_unlabelled)


def prepare_batch(table: Table, coding: Coding) -> Dataset:
    """Apply an earlier table's coding to a later one, in which a class or a group may be absent."""
    return _finished(_later_rows(table, coding))


def prepare_test(table: Table, first: Dataset, *, new_groups: bool = False) -> Dataset:
    """Another table for the learner of `first`, with the same labels and columns.

    It may have a group that `first` lacks only with `new_groups`.
    """
    try:
        whole = _later_rows(table, first.coding)
        if not new_groups:
            _refuse_unseen(whole, first)
        joints = {joint_name(columns): name for name, columns in first.coding.attributes.items()}
        joints = {joint: name for joint, name in joints.items() if joint in first.X}
        own = whole.X.drop(columns=[*first.choice.drop, *table.choice.drop], errors="ignore")
        features = features_like(own, first.X.drop(columns=list(joints)), first._day_first)
        if not whole.y.count():
            raise ValueError(f"No row has a value of {first.coding.label!r}.")
    except ValueError as error:
        raise ValueError(f"{table.name} does not go with {first.name}. {error}") from error
    X = features.X
    for joint, name in joints.items():
        X[joint] = joint_column(whole.attributes[name], _names(first.attributes[name]))
    notes = tuple(f"{table.name}: {note}" for note in (*whole.notes, *features.notes))
    return _finished(replace(whole, X=X[first.X.columns], notes=notes))


def _refuse_unseen(later: Dataset, first: Dataset) -> None:
    for attribute, groups in later.attributes.items():
        known = _names(first.attributes[attribute])
        if unseen := [name for name in _names(groups[later.y.notna()]) if name not in known]:
            raise ValueError(
                f"It has the group {listed(unseen)}, which the training rows do not. They have "
                f"{listed(known)}; to measure just those, name them with {option('only')}."
            )


def _names(groups: pd.Series) -> list[str]:
    return sorted(groups.dropna().unique())


def _later_rows(table: Table, coding: Coding) -> Dataset:
    columns = table.frame.columns
    choice = Choice(
        find_column(coding.label, columns, "The label"),
        coding.favorable,
        tuple(find_column(name, columns, "The groups") for name in coding.sensitive),
        cuts=coding.cuts,
        privileged=coding.privileged,
    )
    return _every_row(table, choice, coding)


def _every_row(
    table: Table, choice: Choice, coding: Coding, keep_unlabelled: bool = False
) -> Dataset:
    """All the table's rows, with NaN for a missing label and the features as they were read."""
    frame = table.frame.reset_index(drop=True)
    X = frame.drop(columns=[*filter(None, [choice.label]), *choice.drop])
    for name, coded, values in zip(
        choice.sensitive, coding.sensitive, coding.spellings, strict=True
    ):
        if name not in X or coded in dict(coding.cuts):
            continue
        if not types.is_numeric_dtype(X[name].dtype):
            X[name] = coding.respell(X[name], coded)
        elif len(values) > 2:
            # As one number, the codes would keep a linear learner from moving each group alone.
            X[name] = X[name].astype("category")
    y = coding.labels(frame).rename(choice.label)
    notes = (
        *table.notes,
        *label_notes(y, coding, keep_unlabelled),
        *spelling_notes(frame, choice),
        *missing_group_notes(frame, coding),
        *regrouping_notes(frame, coding),
    )
    return Dataset(
        *(X, y, coding.groups(frame), np.arange(len(frame)), choice, coding),
        *("", notes, table.name, table.sha256),
        unpooled=coding.groups(frame, pooled=False) if coding.pools else None,
        _group_cells=frame[list(choice.sensitive)],
    )


def _finished(whole: Dataset, keep_unlabelled: bool = False) -> Dataset:
    """Described, and with the rows that have no label set aside."""
    description = describe(whole.choice, whole.coding, whole.X, whole.y, whole.attributes)
    whole, missing = replace(whole, description=description), whole.y.isna().to_numpy()
    if keep_unlabelled:
        return whole
    if missing.any():
        whole = replace(_take(whole, ~missing), unlabelled=_take(whole, missing))
    return replace(whole, y=whole.y.astype(np.int64))


def _take(whole: Dataset, rows: np.ndarray) -> Dataset:
    per_row = {name: getattr(whole, name) for name in ("X", "y", "sensitive_features", "unpooled")}
    taken = {k: v[rows].reset_index(drop=True) for k, v in per_row.items() if v is not None}
    return replace(whole, rows=whole.rows[rows], **taken)


def _uncut(frame: pd.DataFrame, coding: Coding) -> list[Suspect]:
    if coding.others is not None or any(coding.only):
        return []
    columns = (frame[name] for name in coding.sensitive if name not in dict(coding.cuts))
    return [suspect for suspect in map(uncut_quantity, columns) if suspect]
