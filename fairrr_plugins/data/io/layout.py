"""From a grid of cells to a table: the header, the data, and the cells that are neither."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import infer_types
from fairrr_plugins.data.io.header import SAMPLE_ROWS, find_header
from fairrr_plugins.data.io.typed import BLANKS
from fairrr_plugins.data.names import counted, distinct_names, listed
from fairrr_plugins.data.table import Table
from fairrr_plugins.data.values import looks_numeric
from fairrr_plugins.options import ReadOptions, spell

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}
# A column beside the table that is filled in fewer of its rows holds remarks.
_NEARLY_EMPTY = 0.2
_NO_DATA = "It has column names but no rows of data."


@dataclass(frozen=True)
class Grid:
    """Columns of text, with each row's number in the file and the fields that it had there."""

    columns: list[pa.ChunkedArray]
    numbers: np.ndarray
    widths: np.ndarray

    def row(self, place: int) -> list[str]:
        return [column[place].as_py() for column in self.columns]


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its grid. Rows are numbered from 1 and columns from 0.

    `skipped` are the rows with a title, totals or a remark, and `aside` the columns of remarks.
    """

    header: int | None
    rows: np.ndarray
    columns: np.ndarray
    skipped: np.ndarray
    aside: np.ndarray

    def private_losses(self) -> list[str]:
        """What a private export leaves out."""
        parts = [("row", self.skipped), ("column", self.aside + 1)]
        where = ", and ".join(_numbered(noun, numbers) for noun, numbers in parts if len(numbers))
        said = f"Headings, totals and remarks may tell of true labels, and are left out: {where}."
        return [said] if where else []


def read_grid(grid: Grid, options: ReadOptions) -> tuple[Table, Layout]:
    """Find the table in a grid, whose columns are used up to save memory."""
    for place, column in enumerate(grid.columns):
        grid.columns[place] = _trimmed(column)
    filled = np.array([np.asarray(pc.not_equal(column, "")) for column in grid.columns]).T
    if not filled.any():
        raise ValueError("It is empty.")
    used = filled.any(axis=1)
    top = np.flatnonzero(used)[: rows_to_sample(options)]
    rows = zip(
        *(column[: top[-1] + 1].take(top).to_pylist() for column in grid.columns), strict=True
    )
    found, start = find_header(list(map(list, rows)), grid.numbers[top].tolist(), options.header)
    at = None if found is None else int(top[found])
    is_data = used & (np.arange(len(filled)) > (top[start - 1] if start else -1))
    columns, aside = _columns(grid, filled, at, is_data)
    is_data &= filled[:, columns].any(axis=1)
    _leave_out_headers_and_footers(grid, filled, columns, at, is_data)
    _check_rows(grid, filled, columns, at, is_data)
    titles = [""] * len(grid.columns) if at is None else grid.row(at)
    names, renamed = distinct_names(titles[place] for place in columns)
    header = None if at is None else int(grid.numbers[at])
    skipped = grid.numbers[used & ~is_data & (grid.numbers != header)]
    layout = Layout(header, grid.numbers[is_data], columns, skipped, aside)
    cells = (_take_column(grid, place, is_data) for place in columns)
    table = infer_types(
        zip(names, cells, strict=True), layout.rows, replace(options, header=header)
    )
    notes = _notes(layout, grid.numbers[~used], names)
    return replace(table, notes=(*notes, *renamed, *table.notes)), layout


def rows_to_sample(options: ReadOptions) -> int:
    """How many of the first rows decide where the header is."""
    return SAMPLE_ROWS + (options.header if isinstance(options.header, int) else 0)


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Most columns have no byte that could be a blank, which is quicker to see than to trim."""
    characters = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in column.chunks)
    blank = any(each.min(initial=127) <= ord(" ") for each in characters)
    return pc.utf8_trim(column, BLANKS) if blank else column


def _take_column(grid: Grid, place: int, is_data: np.ndarray) -> pa.ChunkedArray:
    column, grid.columns[place] = grid.columns[place], None
    first, end = is_data.argmax(), len(is_data) - is_data[::-1].argmax()
    return column[first:end] if is_data[first:end].all() else column.filter(is_data)


def _columns(
    grid: Grid, filled: np.ndarray, at: int | None, is_data: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The columns with a name or a value: those of the table, and those of remarks beside it."""
    if not is_data.any():
        raise ValueError(_NO_DATA)
    width = _usual_width(grid, at, is_data)
    counts = np.array([np.count_nonzero(column & is_data) for column in filled.T[:width]])
    named = np.zeros(width, bool) if at is None else filled[at, :width]
    in_use, sparse = named | (counts > 0), counts < _NEARLY_EMPTY * is_data.sum()
    # Remarks have no name, or stand past the table's last full column and an empty one.
    past = np.cumsum(~sparse[::-1])[::-1] == 0
    aside = in_use & sparse & ((np.cumsum(past & ~in_use) > 0) | (~named & (at is not None)))
    if (in_use & ~aside).sum() < 2:
        raise ValueError(
            f"It has only one column. If it is text, give its separator with {spell('sep')}."
        )
    return np.flatnonzero(in_use & ~aside), np.flatnonzero(aside)


def _usual_width(grid: Grid, at: int | None, is_data: np.ndarray) -> int:
    return int(np.bincount(grid.widths[is_data]).argmax() if at is None else grid.widths[at])


def _leave_out_headers_and_footers(
    grid: Grid, filled: np.ndarray, columns: np.ndarray, at: int | None, is_data: np.ndarray
) -> None:
    if at is not None:
        repeats = (pc.equal(grid.columns[place], grid.columns[place][at]) for place in columns)
        is_data &= ~np.logical_and.reduce([np.asarray(same) for same in repeats])
    if not is_data.any():
        raise ValueError(_NO_DATA)
    usual = np.median(filled[np.flatnonzero(is_data)[:SAMPLE_ROWS]].sum(axis=1))
    for last in np.flatnonzero(is_data)[:0:-1]:
        row = grid.row(last)
        places = [place for place in columns if row[place]]
        remark = len(places) == 1 and usual > 2 and not looks_numeric(row[places[0]])
        if not remark and not _is_total(grid, last, places, is_data, len(places) < len(columns)):
            break
        is_data[last] = False


def _is_total(grid: Grid, last: int, places: list[int], is_data: np.ndarray, gaps: bool) -> bool:
    """Whether a row is called a total, or sums a column and has at most one word of its own."""
    row = grid.row(last)
    words = [place for place in places if not looks_numeric(row[place])]
    if len(words) > 1 or not (words or gaps):
        return False
    # "Total" or "Average" may also be an ordinary value of its column.
    if words and pc.sum(pc.equal(grid.columns[words[0]], row[words[0]])).as_py() > 1:
        return False
    if words and row[words[0]].casefold().rstrip(":") in _TOTALS:
        return True
    for place in set(places) - set(words):
        with suppress(pa.ArrowInvalid):
            cells = grid.columns[place].filter(is_data)
            numbers = np.asarray(cells.filter(pc.not_equal(cells, "")).cast(pa.float64()))
            above, total = numbers[:-1], numbers[-1]
            if (
                np.count_nonzero(above) > 5
                and total > above.max()
                and np.isclose(above.sum(), total)
            ):
                return True
    return False


def _check_rows(
    grid: Grid, filled: np.ndarray, columns: np.ndarray, at: int | None, is_data: np.ndarray
) -> None:
    """Every row of data must reach across the columns, and no further than the header."""
    limits.check_shape(is_data.sum(), len(columns))
    width, widths = _usual_width(grid, at, is_data), grid.widths
    ragged = is_data & ((widths <= columns[-1]) | filled[:, width:].any(axis=1))
    if ragged.any():
        first = int(ragged.argmax())
        cause = (
            "The file looks truncated."
            if widths[first] < width and not filled[first + 1 :].any()
            else f"Check its quotes and separators, or set {spell('sep')} and {spell('header')}."
        )
        raise ValueError(
            f"Row {grid.numbers[first]} has {counted(widths[first], 'field')} where "
            f"{'most rows have' if at is None else 'the header has'} {width}. {cause}"
        )


def _notes(layout: Layout, empty: np.ndarray, names: list[str]) -> list[str]:
    """They quote no skipped cell: a total of the labels must not reach a private report."""
    notes = []
    if layout.header is None:
        notes.append(f"There is no header, so the columns are {names[0]} to {names[-1]}.")
    elif layout.header != 1:
        notes.append(
            f"The column names are from row {layout.header} ({spell('header')} changes that)."
        )
    if len(layout.skipped):
        rows = _numbered("row", layout.skipped)
        notes.append(f"Not read as data, being headings, totals or remarks: {rows}.")
    if len(layout.aside):
        columns = _numbered("column", layout.aside + 1)
        notes.append(f"Left out as nearly empty remarks beside the table: {columns}.")
    if gaps := int(((empty > layout.rows[0]) & (empty < layout.rows[-1])).sum()):
        notes.append(f"Skipped {counted(gaps, 'empty row')}.")
    return notes


def _numbered(noun: str, numbers: np.ndarray) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} " + listed(numbers.tolist()).replace("'", "")
