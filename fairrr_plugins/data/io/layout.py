"""From a grid of cells to a table: the header, the data, and the rows that are neither."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import BLANKS, infer_types
from fairrr_plugins.data.io.header import SAMPLE_ROWS, find_header, looks_numeric
from fairrr_plugins.data.names import counted, distinct_names, shortened
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import Table

_CHUNK_CELLS = 50_000
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its grid. Rows are numbered from 1 and columns from 0."""

    header: int | None
    rows: np.ndarray
    columns: np.ndarray


def read_grid(
    records: Iterable[tuple[int, Sequence[str]]], options: ReadOptions, limit: int | None
) -> tuple[Table, Layout]:
    """Make a table of numbered rows of text. `limit` stops after about that many."""
    top = SAMPLE_ROWS + (options.header if isinstance(options.header, int) else 0)
    grid, widths = _collect(islice(records, None if limit is None else limit + top))
    filled = (grid != "").to_numpy(bool)
    used = filled.any(axis=1)
    empty = grid.index[~used]
    grid, widths, filled = grid[used], widths[used], filled[used]
    if grid.empty:
        raise ValueError("It is empty.")
    at, start = find_header(
        grid.iloc[:top].to_numpy().tolist(), grid.index[:top].tolist(), options.header
    )
    is_data = _data_rows(grid, filled, at, start)
    if not is_data.any():
        raise ValueError("It has column names but no rows of data.")
    columns = _columns(grid.index, widths, filled, at, is_data)
    header = None if at is None else int(grid.index[at])
    names, renamed = distinct_names([""] * len(columns) if at is None else grid.iloc[at, columns])
    cells = grid.iloc[is_data, columns].set_axis(names, axis=1)
    # With semicolons, 1.234 is as likely to be a thousand as not.
    frame, decimal, typing = infer_types(
        cells, options.decimal, None if options.sep == ";" else "."
    )
    notes = (*_notes(grid, at, is_data, empty, names), *renamed, *typing)
    table = Table(frame, notes=notes, options=replace(options, header=header, decimal=decimal))
    return table, Layout(header, cells.index.to_numpy(), columns)


def _collect(records: Iterable[tuple[int, Sequence[str]]]) -> tuple[pd.DataFrame, np.ndarray]:
    """The stripped cells, padded to one width, and the width that each row had."""
    numbers, lengths, widest = list[int](), list[int](), 0
    chunks, pending = [], list[str]()
    for number, row in records:
        numbers.append(number)
        lengths.append(len(row))
        pending += row
        # Cells move to Arrow as they come: as Python strings they take ten times the memory.
        if len(pending) > _CHUNK_CELLS or len(row) > widest:
            widest = max(widest, len(row))
            limits.check_shape(len(numbers), widest)
            chunks.append(pa.array(pending, pa.large_string()))
            pending = []
    limits.check_shape(len(numbers), widest)
    cells = pa.concat_arrays([*chunks, pa.array([*pending, ""], pa.large_string())])
    widths = np.array(lengths, dtype=np.int64)
    starts, padding = np.cumsum(widths) - widths, len(cells) - 1
    columns = {
        place: pc.utf8_trim(cells.take(np.where(place < widths, starts + place, padding)), BLANKS)
        for place in range(widest)
    }
    arrays = {place: pd.array(column, dtype="str") for place, column in columns.items()}
    return pd.DataFrame(arrays, index=np.array(numbers)), widths


def _data_rows(grid: pd.DataFrame, filled: np.ndarray, at: int | None, start: int) -> np.ndarray:
    """Every row from `start`, but for repeats of the header and a footer."""
    is_data = np.arange(len(grid)) >= start
    if at is not None:
        is_data &= ~grid.eq(grid.iloc[at]).all(axis=1).to_numpy()
    usual = np.median(filled.sum(axis=1))
    for last in range(len(grid) - 1, start, -1):
        cells = [cell for cell in grid.iloc[last] if cell]
        remark = len(cells) == 1 and usual > 2 and not looks_numeric(cells[0])
        total = cells[0].casefold().rstrip(":") in _TOTALS and all(map(looks_numeric, cells[1:]))
        # "Total" or "Average" may also be an ordinary value of its column.
        if not (remark or (total and (grid[filled[last].argmax()] == cells[0]).sum() == 1)):
            break
        is_data[last] = False
    return is_data


def _columns(
    numbers: pd.Index, widths: np.ndarray, filled: np.ndarray, at: int | None, is_data: np.ndarray
) -> np.ndarray:
    """The columns with a name or a value. Every row of data must reach across them."""
    width = np.bincount(widths[is_data]).argmax() if at is None else widths[at]
    in_use = filled[is_data].any(axis=0) | (False if at is None else filled[at])
    columns = np.flatnonzero(in_use[:width])
    if len(columns) < 2:
        raise ValueError(
            "It has only one column. If it is delimited text, give its separator with --sep."
        )
    ragged = is_data & ((widths <= columns[-1]) | filled[:, width:].any(axis=1))
    if ragged.any():
        first = int(ragged.argmax())
        cut_off = first == len(widths) - 1 and widths[first] < width
        cause = (
            "The file looks truncated."
            if cut_off
            else "Check that row's quotes and separators, or set --sep and --header."
        )
        raise ValueError(
            f"Row {numbers[first]} has {counted(widths[first], 'field')} where "
            f"{'most rows have' if at is None else 'the header has'} {width}. {cause}"
        )
    return columns


def _notes(
    grid: pd.DataFrame, at: int | None, is_data: np.ndarray, empty: pd.Index, names: list[str]
) -> list[str]:
    notes = []
    if at is None:
        notes.append(f"There is no header, so the columns are {names[0]} to {names[-1]}.")
    elif grid.index[at] != 1:
        notes.append(f"The column names are from row {grid.index[at]} (--header changes that).")
    skipped = [place for place in np.flatnonzero(~is_data) if place != at]
    for place in skipped[:5]:
        content = shortened(", ".join(filter(None, grid.iloc[place])), 40)
        notes.append(f"Row {grid.index[place]} is not read as data: {content!r}.")
    if skipped[5:]:
        notes.append(f"{counted(len(skipped) - 5, 'more row')} of headings or remarks, likewise.")
    first, last = grid.index[is_data][[0, -1]]
    if gaps := int(((empty > first) & (empty < last)).sum()):
        notes.append(f"Skipped {counted(gaps, 'empty row')}.")
    return notes
