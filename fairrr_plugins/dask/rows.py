"""A folder's rows as FairRR takes them: 0/1 labels, named groups, keys and features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from fairrr_plugins.core.notices import Callback
from fairrr_plugins.dask.cells import ROWS, distinct_rows
from fairrr_plugins.dask.folder import Folder, Part
from fairrr_plugins.dask.passes import gather, task
from fairrr_plugins.data import limits
from fairrr_plugins.data.io.typed import plain_table
from fairrr_plugins.data.names import counted, find_column, listed
from fairrr_plugins.data.prepare.coding import Coding, build_coding
from fairrr_plugins.data.prepare.dates import read_dates
from fairrr_plugins.data.prepare.joint import joint_column, joint_name, needs_joint
from fairrr_plugins.options import Choice, spell
from fairrr_plugins.study.applying import GROUP, KEY, LABEL
from fairrr_plugins.study.settings import Settings

#: The column of a row's group before any pooling.
UNPOOLED = "__fairrr_unpooled__"
_MOST_COMBINATIONS = 500 * limits.MAX_GROUPS


def find_coding(
    folder: Folder, choice: Choice, settings: Settings, callback: Callback
) -> tuple[Coding, pd.DataFrame]:
    """One pass over the label and group columns: their coding, and their distinct rows."""
    schema = folder.fields([str(choice.label), *choice.sensitive])
    tasks = [task(_distinct, part, schema, choice, spell("cuts")) for part in folder.parts]
    found = pd.concat(gather(tasks, "reading labels and groups", callback), ignore_index=True)
    coding = build_coding(found, choice, found[ROWS], real_values=settings.read.real_values)
    return coding.alphabetical() if settings.private else coding, found


def _distinct(part: Part, schema: pa.Schema, choice: Choice, cut_option: str) -> pd.DataFrame:
    values = plain_cells(part.read(schema))
    for name in {name for name, _ in choice.cuts if values[name].dtype.kind in "iuf"}:
        # One number stands for each band, or an amount would have as many values as rows.
        edges = np.array([*(edge for cut, edge in choice.cuts if cut == name), np.inf])
        bands = edges[edges[:-1].searchsorted(values[name])]
        values[name] = np.where(values[name].isna(), np.nan, bands)
    found = distinct_rows(values)
    if len(found) > _MOST_COMBINATIONS:
        raise ValueError(
            f"{listed(schema.names)} take {len(found):,} combinations of values in {part.name} "
            f"alone. The label must be a decision or an outcome, and an amount needs {cut_option}."
        )
    return found


def unlabelled_notes(rows: int) -> Iterator[str]:
    if rows:
        yield (
            f"No learner is trained on {counted(rows, 'row')} with a missing label. "
            "A written table keeps every row."
        )


def plain_cells(content: pa.Table) -> pd.DataFrame:
    """Label, group, key or score columns, with the values that one file's reader gives them."""
    return plain_table(content)[0].set_axis(content.column_names, axis=1)


def coded_rows(cells: pd.DataFrame, coding: Coding, key: str | None, start: int) -> pd.DataFrame:
    """Each row's label, which is -1 if it has none, its group, and its key or else position."""
    labels = np.nan_to_num(coding.labels(cells), nan=-1).astype(np.int8)
    keys = cells[find_column(key, cells.columns)] if key else np.arange(len(cells)) + start
    return pd.DataFrame({LABEL: labels, GROUP: _groups(cells, coding), KEY: keys}, copy=False)


def _groups(cells: pd.DataFrame, coding: Coding, pooled: bool = True) -> pd.Categorical:
    """Each combination of values is named once: text for every row costs more than the flips."""
    codes = np.zeros(len(cells), dtype=np.intp)
    for place, name in enumerate(coding.sensitive):
        found, values = pd.factorize(cells[find_column(name, cells.columns)])
        codes = codes * (len(values) + 1) + found + 1
        codes = pd.factorize(codes)[0] if place else codes
    examples = np.zeros(codes.max(initial=-1) + 1, dtype=np.intp)
    examples[codes] = np.arange(len(cells))
    return pd.Categorical(coding.groups(cells.iloc[examples], pooled=pooled)).take(codes)


@dataclass(frozen=True)
class Reader:
    """Reads a part as coded rows with their features. `groups` are those that have labels."""

    folder_schema: pa.Schema
    coding: Coding
    key: str | None
    features: tuple[str, ...]
    groups: tuple[str, ...]

    def __call__(self, part: Part, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The rows that have a label, as a partition. Dask names the columns that a pass needs."""
        columns = [LABEL, GROUP, KEY, *self.features] if columns is None else list(columns)
        rows = self.read(part, columns)
        return rows.loc[rows[LABEL] >= 0, columns]

    def read(self, part: Part, columns: Sequence[str]) -> pd.DataFrame:
        """Every row's label, group and key, and the others of `columns`."""
        coding, schema = self.coding, self.folder_schema
        own = [name for name in columns if name in schema.names]
        coded = list(dict.fromkeys(filter(None, [coding.label, *coding.sensitive, self.key])))
        content = part.read(pa.schema(map(schema.field, dict.fromkeys([*coded, *own]))))
        cells = plain_cells(content.select(coded))
        rows = coded_rows(cells, coding, self.key, part.start)
        X = {name: self._feature(content[name], name, cells) for name in own}
        if (joint := joint_name(coding.sensitive)) in columns and joint not in own:
            X[joint] = joint_column(rows[GROUP], self.groups)
        if UNPOOLED in columns:
            X[UNPOOLED] = _groups(cells, coding, pooled=False)
        return rows.assign(**X)

    def _feature(self, column: pa.ChunkedArray, name: str, cells: pd.DataFrame) -> pd.Series:
        """In a type that the folder's schema decides, so that it is the same in every part."""
        coding = self.coding
        if name in coding.sensitive and name not in dict(coding.cuts):
            # As one number, codes would keep a linear learner from moving each group alone.
            several = len(coding.spellings[coding.sensitive.index(name)]) > 2
            if several or not _is_number(column.type):
                return coding.respell(cells[name], name)
        if _is_number(column.type):
            numbers = column.cast(pa.float64(), safe=False).to_pandas()
            return numbers.mask(np.isinf(numbers))
        return column.to_pandas(date_as_object=False)


class DateColumns:
    """Reads as dates, in any rows, the features that hold dates in the sample, and in its way."""

    def __init__(self, groups: Sequence[str]) -> None:
        self.groups, self.notes = groups, list[str]()
        self._found: dict[str, tuple[bool | None, np.dtype]] = {}

    def fit_transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for name in X.columns.difference(self.groups, sort=False):
            if dates := read_dates(X[name]):
                X[name], self._found[name] = dates.values, (dates.day_first, dates.values.dtype)
                self.notes += dates.notes
        return X

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for name, (day_first, dtype) in self._found.items():
            dates = read_dates(X[name], day_first)
            X[name] = dates.values if dates else pd.Series(index=X.index, dtype=dtype)
        return X


def _is_number(kind: pa.DataType) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(test(kind) for test in tests)


def choose_features(
    folder: Folder, choice: Choice, key: str | None
) -> tuple[tuple[str, ...], list[str]]:
    """The columns that the learner sees, and notes."""
    names = [name for name in folder.schema.names if name not in (choice.label, key, *choice.drop)]
    index = [n for n in folder.index_columns if n in names and n not in choice.sensitive]
    unusable = [name for name in names if not _usable(folder.schema.field(name).type)]
    features = tuple(name for name in names if name not in (*index, *unusable))
    if not features:
        raise ValueError("No column is left to learn from. Drop fewer, or add features.")
    named = [name for name in index if not name.startswith("__")]
    notes = [f"The saved index {listed(named)} is no feature."] * bool(named)
    if unusable:
        notes.append(f"Left out of the features, as neither numbers nor text: {listed(unusable)}.")
    if partial := [name for name in features if folder.lacking(name)]:
        notes.append(f"Some files lack {listed(partial)}, which counts as missing in their rows.")
    if needs_joint(choice, features) and joint_name(choice.sensitive) not in folder.schema.names:
        features += (joint_name(choice.sensitive),)
    return features, notes


def _usable(kind: pa.DataType) -> bool:
    text = pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view
    dates = pa.types.is_timestamp, pa.types.is_date, pa.types.is_duration
    return _is_number(kind) or any(test(kind) for test in (*text, *dates))
