"""What the column screen shows of a table. These run as jobs, since they load pandas."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from pandas.api.types import is_numeric_dtype

from fairrr_plugins.data.limits import MAX_LABEL_VALUES
from fairrr_plugins.data.names import find_column
from fairrr_plugins.data.options import Choice
from fairrr_plugins.data.prepare.choosing import resolve_choice
from fairrr_plugins.data.prepare.coding import build_coding
from fairrr_plugins.data.prepare.dataset import prepare
from fairrr_plugins.data.table import Table
from fairrr_plugins.data.values import spell, value_counts, value_key
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.tables import load_table


@dataclass(frozen=True)
class Column:
    """`values` is empty when there are too many for a label; `span` is for numbers to cut."""

    distinct: int
    values: dict[str, int]
    span: str


@dataclass(frozen=True)
class Outline:
    """A table, its columns, and as much of the user's earlier choice as fits them."""

    table: Table
    columns: dict[str, Column]
    choice: Choice


@dataclass(frozen=True)
class Echo:
    """A choice said back, and the groups from which one can be singled out."""

    description: str
    notes: tuple[str, ...]
    groups: tuple[str, ...]


def outline(settings: Settings, cache: Cache) -> Outline:
    table = load_table(settings, cache)
    columns = {name: _column(table, name) for name in table.frame.columns}
    choice = settings.choice
    with suppress(ValueError):  # An unfinished or mistaken choice is what the screen is for.
        choice = resolve_choice(choice, columns, table.choice)
    return Outline(table, columns, _respell(choice, columns))


def echo(table: Table, choice: Choice) -> Echo:
    dataset = prepare(table, choice)
    groups = dataset.sensitive_features
    if dataset.coding.others is not None:
        with suppress(ValueError):  # Too many groups to list, which is why one was singled out.
            groups = build_coding(table.frame, replace(choice, privileged=None)).groups(table.frame)
    return Echo(dataset.description, dataset.notes, tuple(groups.value_counts().index))


def _column(table: Table, name: str) -> Column:
    cells = table.frame[name]
    distinct = cells.nunique()
    values = value_counts(cells) if distinct <= MAX_LABEL_VALUES else {}
    can_cut = is_numeric_dtype(cells) and distinct > 2
    span = f"{spell(cells.min())} to {spell(cells.max())}" if can_cut else ""
    return Column(len(values) or distinct, values, span)


def _respell(choice: Choice, columns: dict[str, Column]) -> Choice:
    label = next(iter(_found([choice.label] if choice.label else [], columns)), None)
    wanted = set(map(value_key, choice.favorable))
    values = columns[label].values if label else {}
    return Choice(
        label,
        tuple(value for value in values if value_key(value) in wanted),
        _found(choice.sensitive, columns),
        _found(choice.drop, columns),
        tuple((name, at) for given, at in choice.cuts for name in _found([given], columns)),
        choice.privileged,
    )


def _found(names: Iterable[str], columns: Iterable[str]) -> tuple[str, ...]:
    found = []
    for name in names:
        with suppress(ValueError):
            found.append(find_column(name, columns))
    return tuple(found)
