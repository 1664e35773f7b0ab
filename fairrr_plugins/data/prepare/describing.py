"""A choice said back in words, and notes on what was made of the labels and groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from fairrr_plugins.data.names import counted, find_column, listed
from fairrr_plugins.data.prepare.coding import MERGED, Coding
from fairrr_plugins.data.prepare.joint import joint_name
from fairrr_plugins.data.values import is_text, spellings, value_counts
from fairrr_plugins.options import Choice
from fairrr_plugins.options import spell as option

_SHOWN_GROUPS = 6


def describe(
    choice: Choice, coding: Coding, X: pd.DataFrame, y: pd.Series, groups: pd.DataFrame
) -> str:
    """The label, the groups and the features, from `y` and `groups` of every row of the table."""
    hidden = [name for name in choice.sensitive if name not in X]
    sight = f"but not {listed(hidden, joiner='or')}" if hidden else "the group among them"
    if joint := [name for name in map(joint_name, coding.attributes.values()) if name in X]:
        sight += f" as {listed(joint)}"
    sentences = [
        f"Predict {choice.label!r} on {counted(y.count(), 'row')}: "
        f"{listed(coding.favorable, joiner='or')} is favourable ({y.mean():.0%}), "
        f"{listed(coding.unfavorable, joiner='or')} is not."
        if choice.label
        else f"The table has {counted(len(y), 'row')}, and no label was named.",
        *(
            f"Groups by {listed(columns)}: {_sizes(groups[name], y, coding)}."
            for name, columns in coding.attributes.items()
        ),
        f"Privileged: {coding.privileged}." if coding.privileged else "",
        f"The learner sees {counted(X.shape[1], 'column')}, {sight}.",
        f"Left out: {listed(choice.drop)}." if choice.drop else "",
    ]
    return " ".join(filter(None, sentences))


def _sizes(groups: pd.Series, y: pd.Series, coding: Coding) -> str:
    sizes = sorted(groups.value_counts().items(), key=lambda item: (-item[1], item[0]))
    unlabelled = groups[y.isna()].value_counts() if coding.label else {}
    shown = [
        f"{name} ({rows:,}, of which {unlabelled[name]:,} with no label)"
        if name in unlabelled
        else f"{name} ({rows:,})"
        for name, rows in sizes[:_SHOWN_GROUPS]
    ]
    shown += [f"{len(sizes) - _SHOWN_GROUPS} more"] * (len(sizes) > _SHOWN_GROUPS)
    outside = "not measured" if any(coding.only) else "with no group"
    shown += [f"{counted(groups.isna().sum(), 'row')} {outside}"] * groups.hasnans
    return ", ".join(shown)


def label_notes(labels: pd.Series, coding: Coding, keep_unlabelled: bool) -> Iterator[str]:
    """Yield how many rows have no label, and which values count as one class."""
    if labels.hasnans and coding.label:
        rows = f"{counted(labels.isna().sum(), 'row')} with a missing label"
        first = f"the first is data row {labels.isna().argmax() + 1}"
        yield (
            f"Left out of accuracy and error rates, but not of selection rates: {rows}; {first}."
            if keep_unlabelled
            else f"No learner is trained on {rows}; {first}. A written table keeps every row."
        )
    for values, side in ((coding.favorable, "favourable"), (coding.unfavorable, "unfavourable")):
        if len(values) > 1:
            yield (
                f"{listed(values)} all count as {side}; a label flipped to that side is written "
                f"as {values[0]!r}."
            )


def spelling_notes(frame: pd.DataFrame, choice: Choice) -> Iterator[str]:
    """Yield the spellings of a label or a group that count as one value."""
    for name in filter(None, (choice.label, *choice.sensitive)):
        if is_text(frame[name]):
            merged = [sorted(forms) for forms in spellings(frame[name]).values() if len(forms) > 1]
            yield from (f"In {name!r}, {listed(forms)} count as one value." for forms in merged[:5])


def missing_group_notes(frame: pd.DataFrame, coding: Coding, counts: Any = None) -> Iterator[str]:
    """Yield the marks such as `NA` that count as a missing group. A row stands for `counts`."""
    for name in (name for name in coding.sensitive if name not in dict(coding.cuts)):
        column = frame[find_column(name, frame.columns)]
        marked = column.where(coding.respell(column, name).isna())
        if marks := value_counts(marked, counts):
            mark = next(iter(marks))
            yield (
                f"In {name!r}, {counted(sum(marks.values()), 'cell')} like {mark!r} read as "
                f"missing. If that is a real value, say so with {option('real_values', (mark,))}."
            )


def regrouping_notes(frame: pd.DataFrame, coding: Coding, counts: Any = None) -> Iterator[str]:
    """Yield which of the table's groups are left unmeasured, and which are pooled as small."""
    if not any(coding.only) and not any(coding.unmerged):
        return
    own = coding.attribute_groups(frame, pooled=False)
    for attribute, names in replace(coding, others=None).attribute_groups(frame).items():
        if left := value_counts(own[attribute].where(names.isna()), counts):
            yield (
                f"Not measured or relabelled, so no verdict covers them: {listed(list(left))} "
                f"({counted(sum(left.values()), 'row')})."
            )
        if pooled := value_counts(own[attribute].where(names == MERGED), counts):
            yield f"{listed(list(pooled))} are measured together, as {MERGED!r}."
