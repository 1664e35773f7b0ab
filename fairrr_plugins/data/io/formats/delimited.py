"""Delimited text."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from statistics import mode
from typing import Any

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.formats import DELIMITED, SEPARATORS, Content
from fairrr_plugins.data.io.formats import text as plain
from fairrr_plugins.data.io.layout import Grid, Layout, read_grid, rows_to_sample
from fairrr_plugins.data.table import Edit, Table
from fairrr_plugins.options import ReadOptions, spell

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_SAMPLE_CHARACTERS = 2**16

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


def read(content: Content, options: ReadOptions, limit: int | None) -> Table:
    """Read delimited text, keeping it to be written again."""
    text, encoding, notes = plain.decode(content.data, options.encoding)
    sep, fields = _dialect(text, options.sep)
    options, quoted = replace(options, sep=sep, encoding=encoding), '"' in text
    # Arrow takes only an ASCII separator, and a quote only straight after it.
    spaced = sep == " " or (quoted and re.search(rf' "(?<![^\s{re.escape(sep)}] ")', text))
    if limit or spaced or not sep.isascii():
        wanted = limit and limit + rows_to_sample(options)
        source = _resaved(islice(_reader(plain.split_lines(text), sep), wanted), ",").encode(), ","
    else:
        source = content.data if encoding == "utf_8" else text.encode(), sep
    lines = _closed_lines(text) if quoted and limit is None else None
    del text
    columns, widths = _parse(*source, fields)
    numbers = np.arange(1, len(widths) + 1)
    if lines not in (None, len(widths)):
        numbers = _starts(plain.decode(content.data, encoding)[0], sep)
    table, layout = read_grid(Grid(columns, numbers, widths), options)
    return replace(table, notes=notes + table.notes, origin=_Text(content, table.options, layout))


def width(head: bytes, options: ReadOptions) -> int:
    """The fields in a usual row of a file that starts so."""
    return _dialect(plain.decode(head, options.encoding)[0], options.sep)[1]


def _dialect(text: str, named: str | None) -> tuple[str, int]:
    """The separator, and the fields in a usual row."""
    lines = plain.split_lines(text[:_SAMPLE_CHARACTERS].replace("\0", ""))[:100]
    if named is None:
        # Prose has more spaces than its row has cells, so they must not compete with these.
        marked = 2 * sum(bool(re.search("[\t;|]", line)) for line in lines) > len(lines)
        found = clevercsv.Sniffer().sniff("".join(lines), list("\t;|," if marked else "\t;|, "))
        sep = (found and found.delimiter) or ","
    elif len(sep := _SEPARATOR_NAMES.get(named.casefold(), named)) != 1 or sep in '"\r\n':
        raise ValueError(f"{spell('sep')} must be one character, tab or space; got {named!r}.")
    fields = mode([len(row) for row in _reader(lines, sep) if row] or [1])
    limits.check_shape(0, fields)
    return sep, fields


def _reader(lines: Iterable[str], sep: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict)


def _resaved(rows: Iterable[list[str]], sep: str, line_end: str = "\r\n") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=sep, lineterminator=line_end).writerows(rows)
    return buffer.getvalue()


def _parse(data: bytes, sep: str, fields: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Arrow's columns of text, and each row's fields. Rows of another width are parsed apart."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: Any) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def parse(source: bytes, count: int) -> pa.Table:
        names = list(map(str, range(count)))
        dialect = pyarrow.csv.ParseOptions(
            delimiter=sep,
            newlines_in_values=b'"' in source,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        # Small blocks are faster, but a row must fit in one.
        for size in (2**20, limits.MAX_LINE_BYTES):
            blocks = pyarrow.csv.ReadOptions(use_threads=False, block_size=size, column_names=names)
            with suppress(pa.ArrowInvalid):
                return pyarrow.csv.read_csv(pa.py_buffer(source), blocks, dialect, as_text)
        raise ValueError(
            "It has a quote that does not close its field, or a row past the limit of "
            f"{limits.MAX_LINE_BYTES / 2**20:g} MiB."
        )

    table = parse(data, fields)
    widths = np.full(len(table) + sum(map(len, others.values())), fields)
    if not others:
        return table.columns, widths
    limits.check_shape(len(table), max(others))
    for count, rows in others.items():
        widths[list(rows)] = count
    parts = [parse("\n".join(rows.values()).encode(), count) for count, rows in others.items()]
    order = np.argsort(np.concatenate([np.flatnonzero(widths == n) for n in (fields, *others)]))
    merged = pa.concat_tables([table, *parts], promote_options="default")
    return [column.take(order).fill_null("") for column in merged.columns], widths


def _closed_lines(text: str) -> int:
    """The lines, which are as many as the rows unless a quote runs over a line end or the last."""
    ends = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    left_open = text[text.rfind("\n", 0, -1) + 1 :].count('"') % 2
    return ends + (text[-1] not in "\r\n") + left_open


def _starts(text: str, sep: str) -> np.ndarray:
    """The number of each row's first line, where a cell may span several."""
    lines = plain.split_lines(text)
    reader, starts = _reader(chain(lines, [""]), sep), [1]
    try:
        for _ in reader:
            # Spaces after a closing quote are harmless, but an open quote swallows later rows.
            if reader.line_num > starts[-1]:
                list(_reader(lines[starts[-1] - 1 : reader.line_num], sep, strict=True))
            starts.append(reader.line_num + 1)
    except csv.Error:
        raise ValueError(
            f"Row {starts[-1]} has a quote that does not close its field. "
            f"The file may be truncated, or need another {spell('sep')}."
        ) from None
    return np.array(starts[:-2])


@dataclass(frozen=True)
class _Text:
    content: Content
    options: ReadOptions
    layout: Layout

    @property
    def sep(self) -> str:
        return str(self.options.sep)

    def suffixes(self) -> tuple[str, ...]:
        return DELIMITED

    def losses(self, suffix: str, private: bool) -> list[str]:
        said = self.layout.private_losses() if private else []
        if (sep := self._separator(suffix)) != self.sep:
            said.append(
                f"As a {suffix} file, it will have {sep!r} between cells, not {self.sep!r}."
            )
        return said

    def _separator(self, suffix: str) -> str:
        """A new suffix promises its own separator, but .csv also stands for semicolons."""
        kept = suffix == self.content.suffix or (suffix, self.sep) == (".csv", ";")
        return self.sep if kept else SEPARATORS.get(suffix, self.sep)

    def render(self, edit: Edit, suffix: str) -> bytes:
        text, encoding, _ = plain.decode(self.content.data, self.options.encoding)
        lines, layout = plain.split_lines(text), self.layout
        if '"' in text:
            # A row that spans several lines is gathered into its first.
            for start, end in pairwise([*_starts(text, self.sep) - 1, len(lines)]):
                if end - start > 1:
                    lines[start:end] = ["".join(lines[start:end])] + [""] * (end - start - 1)
        places = (layout.rows - 1).tolist()
        label = self._span(layout.columns[edit.position], edit.private)
        plain.change_labels(lines, places, edit, label, self._quote)
        rows = dict(zip(places, zip(*edit.added.values(), strict=True), strict=False))
        if layout.header is not None and edit.added:
            rows[layout.header - 1] = tuple(edit.added)
        last = self._span(layout.columns[-1])
        if edit.private:
            self._keep_only_the_table(lines)
        for place, cells in rows.items():
            added = "".join(self.sep + self._quote(cell) for cell in cells)
            lines[place] = plain.insert(lines[place], last(lines[place])[1], added)
        if (sep := self._separator(suffix)) != self.sep:
            line_end = "\r\n" if "\r" in text else "\n"
            lines = [_resaved(_reader(filter(None, lines), self.sep), sep, line_end)]
        return plain.encode("".join(lines), self.content.data, encoding)

    def _keep_only_the_table(self, lines: list[str]) -> None:
        for number in self.layout.skipped:
            lines[number - 1] = ""
        for span in map(self._span, self.layout.aside):
            for place, line in enumerate(lines):
                with suppress(ValueError):  # The row ends before this column.
                    start, end = span(line)
                    lines[place] = line[:start] + line[end:]

    def _span(self, column: int, padding: bool = False) -> plain.Span:
        field = rf' *+(?:"(?:[^"]|"")*+")?[^{re.escape(self.sep)}\r\n]*'
        return plain.field_span(field, self.sep, column, padding)

    def _quote(self, value: Any) -> str:
        cell = str(value)
        if isinstance(value, float):
            cell = "" if cell == "nan" else cell.replace(".", str(self.options.decimal))
        needs_quotes = set(cell) & {self.sep, '"', "\r", "\n"} or (self.sep == " " and not cell)
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell
