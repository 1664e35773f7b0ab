"""A table and a choice, made into what a learner takes."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pandas.api import types

from fairrr_plugins.data.names import counted, find_column, listed
from fairrr_plugins.data.options import Choice
from fairrr_plugins.data.prepare.choosing import resolve_choice
from fairrr_plugins.data.prepare.coding import Coding, build_coding
from fairrr_plugins.data.prepare.joint import joint_column, joint_name, needs_joint
from fairrr_plugins.data.prepare.screening import screen_features
from fairrr_plugins.data.table import Table
from fairrr_plugins.data.values import spellings, usual_words

_MANY_NUMERIC_GROUPS = 12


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
    sensitive_features : pandas.Series
        The name of each row's group; missing where the table does not say.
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
    """

    X: pd.DataFrame = field(repr=False)
    y: pd.Series = field(repr=False)
    sensitive_features: pd.Series = field(repr=False)
    rows: np.ndarray = field(repr=False)
    choice: Choice = field(repr=False)
    coding: Coding = field(repr=False)
    description: str
    notes: tuple[str, ...]
    name: str
    sha256: str = field(repr=False)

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
        """The names under which `X` may hold the groups: the chosen columns, then the joint one."""
        return *self.choice.sensitive, joint_name(self.choice.sensitive)

    @property
    def privileged(self) -> str | None:
        """The name of the privileged group, if one was chosen."""
        return self.coding.privileged


def prepare(table: Table, choice: Choice | None = None) -> Dataset:
    """Apply a choice to a table. Both classes and at least two groups must occur."""
    choice = resolve_choice(choice or Choice(), table.frame.columns, table.choice)
    coding = build_coding(table.frame, choice)
    choice = replace(choice, favorable=coding.favorable, privileged=coding.privileged)
    dataset = _assemble(table, choice, coding)
    X, cleaning = _usable_features(dataset.X)
    if X.columns.empty:
        raise ValueError("No column is left to learn from. Drop fewer, or add features.")
    advice = (*_group_advice(table, coding), *cleaning, *screen_features(X, dataset.y))
    if needs_joint(choice, X.columns):
        X = _with_joint(X, dataset, dataset)
    dataset = replace(dataset, X=X, notes=(*dataset.notes, *advice))
    return replace(dataset, description=_describe(dataset))


def prepare_batch(table: Table, coding: Coding) -> Dataset:
    """Apply an earlier table's coding to a later one, in which a class or a group may be absent."""
    columns = table.frame.columns
    choice = Choice(
        find_column(coding.label, columns, "The label"),
        coding.favorable,
        tuple(find_column(name, columns, "The groups") for name in coding.sensitive),
        cuts=coding.cuts,
        privileged=coding.privileged,
    )
    dataset = _assemble(table, choice, coding)
    return replace(dataset, description=_describe(dataset))


def prepare_extra(table: Table, first: Dataset) -> Dataset:
    """More rows for the learner of `first`, with the same labels, groups and added column."""
    dataset = prepare_batch(table, first.coding)
    X = _finite(dataset.X)[0]
    if first.group_columns[-1] in first.X:
        X = _with_joint(X, dataset, first)
    return replace(dataset, X=X)


def _assemble(table: Table, choice: Choice, coding: Coding) -> Dataset:
    labels = coding.labels(table.frame)
    rows = np.flatnonzero(labels.notna())
    frame = table.frame.iloc[rows].reset_index(drop=True)
    X = frame.drop(columns=[choice.label, *choice.drop])
    for name, coded, values in zip(
        choice.sensitive, coding.sensitive, coding.spellings, strict=True
    ):
        if name not in X or name in dict(choice.cuts):
            continue
        if not types.is_numeric_dtype(X[name].dtype):
            X[name] = coding.respell(X[name], coded)
        elif len(values) > 2:
            # As one number, the codes would keep a linear learner from moving each group alone.
            X[name] = X[name].astype("category")
    y = pd.Series(labels.to_numpy()[rows].astype(np.int64), name=choice.label)
    notes = (*table.notes, *_label_notes(labels, coding), *_spelling_notes(frame, choice))
    return Dataset(
        X, y, coding.groups(frame), rows, choice, coding, "", notes, table.name, table.sha256
    )


def _with_joint(X: pd.DataFrame, rows: Dataset, first: Dataset) -> pd.DataFrame:
    """Add the groups of `rows` as a column, numbered as those of `first` are."""
    names = sorted(first.sensitive_features.dropna().unique())
    column = joint_column(rows.sensitive_features, names)
    return X.assign(**{joint_name(first.choice.sensitive): column})


def _label_notes(labels: pd.Series, coding: Coding) -> list[str]:
    notes = []
    if labels.hasnans:
        notes.append(
            f"Left out {counted(labels.isna().sum(), 'row')} with a missing label; the first is "
            f"data row {labels.isna().argmax() + 1}. A written table keeps every row."
        )
    for values, side in ((coding.favorable, "favourable"), (coding.unfavorable, "unfavourable")):
        if len(values) > 1:
            notes.append(
                f"{listed(values)} all count as {side}; a label flipped to that side is written "
                f"as {values[0]!r}."
            )
    return notes


def _spelling_notes(frame: pd.DataFrame, choice: Choice) -> list[str]:
    notes = []
    for name in (choice.label, *choice.sensitive):
        if not types.is_numeric_dtype(frame[name].dtype):
            merged = [sorted(forms) for forms in spellings(frame[name]).values() if len(forms) > 1]
            notes += [f"In {name!r}, {listed(forms)} count as one value." for forms in merged[:5]]
    return notes


def _group_advice(table: Table, coding: Coding) -> list[str]:
    return [
        f"Each of the {len(values)} numbers in {name!r} is a group of its own. "
        "If it is a quantity, split it with --cut COLUMN=VALUE."
        for name, values in zip(coding.sensitive, coding.spellings, strict=True)
        if len(values) > _MANY_NUMERIC_GROUPS
        and types.is_numeric_dtype(table.frame[name].dtype)
        and coding.others is None
    ]


def _usable_features(X: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """With one spelling for each word, and without infinities or empty columns."""
    notes = []
    for name in X.select_dtypes("str"):
        if usual := usual_words(X[name]):
            X = X.assign(**{name: X[name].replace(usual)})
            rare, common = next(iter(usual.items()))
            notes.append(f"In {name!r}, spellings such as {rare!r} and {common!r} count as one.")
    X, infinite = _finite(X)
    if infinite:
        notes.append(f"Infinite values in {listed(infinite)} count as missing.")
    if empty := [name for name in X if X[name].isna().all()]:
        notes.append(f"Left out of the features for having no values: {listed(empty)}.")
    return X.drop(columns=empty), notes


def _finite(X: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """With infinities as missing, and the columns that had any."""
    infinite = [name for name in X.select_dtypes("float") if np.isinf(X[name]).any()]
    return X.assign(**{name: X[name].mask(np.isinf(X[name])) for name in infinite}), infinite


def _describe(dataset: Dataset) -> str:
    choice, coding, groups = dataset.choice, dataset.coding, dataset.sensitive_features
    sizes = sorted(groups.value_counts().items(), key=lambda item: (-item[1], item[0]))
    shown = [f"{name} ({rows:,})" for name, rows in sizes[:6]]
    shown += [f"{len(sizes) - 6} more"] * (len(sizes) > 6)
    shown += [f"{counted(groups.isna().sum(), 'row')} with no group"] * groups.hasnans
    hidden = [name for name in choice.sensitive if name not in dataset.X]
    sight = f"but not {listed(hidden, joiner='or')}" if hidden else "the group among them"
    if (joint := dataset.group_columns[-1]) in dataset.X:
        sight += f" as {joint!r}"
    sentences = [
        f"Predict {choice.label!r} on {counted(len(dataset.y), 'row')}: "
        f"{listed(coding.favorable, joiner='or')} is favourable ({dataset.y.mean():.0%}), "
        f"{listed(coding.unfavorable, joiner='or')} is not.",
        f"Groups by {listed(choice.sensitive)}: {', '.join(shown)}.",
        f"Privileged: {coding.privileged}." if coding.privileged else "",
        f"The learner sees {counted(dataset.X.shape[1], 'column')}, {sight}.",
        f"Left out: {listed(choice.drop)}." if choice.drop else "",
    ]
    return " ".join(filter(None, sentences))
