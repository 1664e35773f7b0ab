"""A folder's rows as FairRR takes them: 0/1 labels, named groups, keys and features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask
import numpy as np
import pandas as pd
import pyarrow as pa

from fairrr_plugins.dask.cells import ROWS, Columns, distinct_rows
from fairrr_plugins.dask.passes import gather
from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import plain_frame
from fairrr_plugins.data.names import counted, find_column, listed
from fairrr_plugins.data.options import Choice
from fairrr_plugins.data.prepare.coding import Coding, build_coding
from fairrr_plugins.data.prepare.joint import joint_column, joint_name, needs_joint
from fairrr_plugins.study.distributed.folder import Folder, Part
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.watch import Callback

LABEL, GROUP, KEY = "__fairrr_label__", "__fairrr_group__", "__fairrr_key__"
COLUMNS = Columns(LABEL, (GROUP,), KEY)
_MOST_COMBINATIONS = 500 * limits.MAX_GROUPS


def find_coding(
    folder: Folder, choice: Choice, settings: Settings, callback: Callback | None
) -> tuple[Coding, tuple[str, ...], list[str]]:
    """One pass over the label and group columns: how they are spelt, the groups, and notes."""
    schema = folder.fields([str(choice.label), *choice.sensitive])
    tasks = [task(_distinct, part, schema, choice) for part in folder.parts]
    found = pd.concat(gather(tasks, "reading labels and groups", callback), ignore_index=True)
    coding = build_coding(found, choice, found[ROWS])
    labelled, groups = coding.labels(found).notna(), coding.groups(found)
    ungrouped = found[ROWS][labelled & groups.isna()].sum()
    if ungrouped and settings.missing_group == "error":
        raise ValueError(
            f"The group is missing in {ungrouped:,} of {folder.rows:,} rows. Pass --missing-group "
            "ignore to train on them without flipping or measuring them, or --missing-group group."
        )
    if settings.private:
        coding = coding.alphabetical()
    names = tuple(sorted(groups[labelled].dropna().unique()))
    return coding, names, unlabelled_notes(found[ROWS][~labelled].sum())


def task(work: Any, *arguments: Any) -> Any:
    """A delayed call whose arguments Dask neither looks into nor logs."""
    return dask.delayed(_Call(work, arguments), name=work.__name__.strip("_"), pure=False)()


class _Call:
    def __init__(self, work: Any, arguments: tuple[Any, ...]) -> None:
        self._work, self._arguments = work, arguments

    def __call__(self) -> Any:
        return self._work(*self._arguments)


def unlabelled_notes(rows: int) -> list[str]:
    note = f"Left out {counted(rows, 'row')} with a missing label. A written table keeps every row."
    return [note] if rows else []


def _distinct(part: Part, schema: pa.Schema, choice: Choice) -> pd.DataFrame:
    values = coded_cells(part.read(schema))
    for name in {name for name, _ in choice.cuts if values[name].dtype.kind in "iuf"}:
        # One number stands for each band, or an amount would have as many values as rows.
        edges = np.array([*(edge for cut, edge in choice.cuts if cut == name), np.inf])
        bands = edges[edges[:-1].searchsorted(values[name])]
        values[name] = np.where(values[name].isna(), np.nan, bands)
    found = distinct_rows(values)
    if len(found) > _MOST_COMBINATIONS:
        raise ValueError(
            f"{listed(schema.names)} take {len(found):,} combinations of values in {part.name} "
            "alone. The label must be a decision or an outcome, and an amount needs --cut."
        )
    return found


def coded_cells(content: pa.Table) -> pd.DataFrame:
    """Label, group, key or score columns, with the values that one file's reader gives them."""
    frame = content.to_pandas(ignore_metadata=True, use_threads=False)
    # Numbers and text need nothing: a coding takes them in any spelling.
    others = [name for name in frame if frame[name].dtype.kind not in "biuf"]
    others = [name for name in others if not isinstance(frame[name].dtype, pd.StringDtype)]
    return frame.assign(**{name: plain_frame(frame[[name]])[0].iloc[:, 0] for name in others})


def coded_rows(cells: pd.DataFrame, coding: Coding, key: str | None, start: int) -> pd.DataFrame:
    """The label, group and key of the rows that have a label, indexed as in `cells`."""
    if key is None:
        keys: Any = np.arange(start, start + len(cells))
    elif cells[key].dtype.kind in "iu":
        keys = cells[key]
    else:
        keys = plain_frame(cells[[key]])[0].iloc[:, 0]
    labels = coding.labels(cells).to_numpy()
    columns = {LABEL: (labels == 1).view(np.int8), GROUP: _groups(cells, coding), KEY: keys}
    rows, unlabelled = pd.DataFrame(columns, copy=False), np.isnan(labels)
    return rows[~unlabelled] if unlabelled.any() else rows


def _groups(cells: pd.DataFrame, coding: Coding) -> pd.Categorical:
    """Each combination of values is named once: text for every row costs more than the flips."""
    codes = np.zeros(len(cells), dtype=np.intp)
    for place, name in enumerate(coding.sensitive):
        found, values = pd.factorize(cells[find_column(name, cells.columns)])
        codes = codes * (len(values) + 1) + found + 1
        codes = pd.factorize(codes)[0] if place else codes
    examples = np.zeros(codes.max(initial=-1) + 1, dtype=np.intp)
    examples[codes] = np.arange(len(cells))
    return pd.Categorical(coding.groups(cells.iloc[examples])).take(codes)


@dataclass(frozen=True)
class Reader:
    """Reads a part as a partition. Dask names the `columns` that a pass needs."""

    schema: pa.Schema
    coding: Coding
    key: str | None
    features: tuple[str, ...]
    groups: tuple[str, ...]

    def __call__(self, part: Part, columns: Sequence[str] | None = None) -> pd.DataFrame:
        wanted = [name for name in self.features if columns is None or name in columns]
        features = [name for name in wanted if name in self.schema.names]
        coded = [self.coding.label, *self.coding.sensitive, *filter(None, [self.key])]
        fields = [self.schema.field(name) for name in dict.fromkeys([*coded, *features])]
        content = part.read(pa.schema(fields))
        cells = coded_cells(content.select(list(dict.fromkeys(coded))))
        rows = coded_rows(cells, self.coding, self.key, part.start)
        X = {name: self._feature(content[name], name, cells) for name in features}
        if (joint := joint_name(self.coding.sensitive)) in wanted and joint not in features:
            X[joint] = joint_column(rows[GROUP], self.groups)
        table = rows.assign(**X) if len(rows) else rows.assign(**{k: v[:0] for k, v in X.items()})
        return table if columns is None else table[list(columns)]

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
