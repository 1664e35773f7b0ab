"""Delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.formats import text as plain
from fairrr_plugins.data.io.layout import Layout, read_grid
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import Edit, Table

# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = "\t;|, "
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read(data: bytes, options: ReadOptions, limit: int | None) -> Table:
    """Read delimited text, keeping it to be written again."""
    limits.check_shape(data.count(b"\n") - 1, 1)
    text, encoding, notes = plain.decode(data, options.encoding)
    lines = plain.split_lines(text)
    sep = _find_separator(lines) if options.sep is None else _named_separator(options.sep)
    records = _records(lines, sep, whole=limit is None)
    table, layout = read_grid(records, replace(options, sep=sep, encoding=encoding), limit)
    origin = _Text(text, encoding, sep, table.options.decimal or ".", layout)
    return replace(table, notes=notes + table.notes, origin=origin)


def _named_separator(sep: str) -> str:
    character = _SEPARATOR_NAMES.get(sep.casefold(), sep)
    if len(character) != 1 or character in '"\r\n':
        raise ValueError(f"--sep must be one character, tab or space; got {sep!r}.")
    return character


def _find_separator(lines: list[str]) -> str:
    """The separator that splits most rows into one number of fields, and then into most."""
    # csv.Sniffer is misled by apostrophes in cells, and by a title above a short table.
    fits = {sep: _fit(lines, sep) for sep in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else ","


def _fit(lines: list[str], sep: str) -> tuple[float, int]:
    rows = [row for _, row in islice(_records(lines, sep, whole=False), 200) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    # Any text has spaces, so they must fit clearly better than the rest.
    return count / max(len(rows), 1) * (0.6 if sep == " " else 1), width


def _records(lines: list[str], sep: str, *, whole: bool) -> Iterator[tuple[int, list[str]]]:
    """Each record with the number of its first line. Bad quoting is an error only if `whole`."""
    parse = partial(csv.reader, delimiter=sep, skipinitialspace=True)
    reader = parse(chain(lines, [""]))
    number = 1
    try:
        for record in reader:
            # Spaces after a closing quote are harmless, but an open quote swallows later rows.
            if whole and reader.line_num > number:
                list(parse(lines[number - 1 : reader.line_num], strict=True))
            yield number, record
            number = reader.line_num + 1
    except csv.Error as error:
        if whole:
            raise ValueError(
                f"Row {number} has a quote that does not close its field ({error}). "
                "The file may be truncated, or need another --sep."
            ) from None


@dataclass(frozen=True)
class _Text:
    text: str
    encoding: str
    sep: str
    decimal: str
    layout: Layout

    def suffixes(self) -> tuple[str, ...]:
        return (".csv", ".tsv", ".tab", ".psv", ".txt", ".data", ".dat")

    def losses(self, suffix: str, private: bool) -> list[str]:
        return []

    def render(self, edit: Edit, suffix: str) -> bytes:
        lines = self._joined_records()
        places = (self.layout.rows - 1).tolist()
        label = self._span(self.layout.columns[edit.position], edit.private)
        plain.change_labels(lines, places, edit, label, self._quote)
        if edit.added:
            end = self._span(self.layout.columns[-1])
            rows = dict(zip(places, zip(*edit.added.values(), strict=True), strict=True))
            if self.layout.header is not None:
                rows[self.layout.header - 1] = tuple(edit.added)
            for place, cells in rows.items():
                added = "".join(self.sep + self._quote(cell) for cell in cells)
                lines[place] = plain.insert(lines[place], end(lines[place])[1], added)
        return plain.encode(lines, self.text, self.encoding)

    def _joined_records(self) -> list[str]:
        """The lines, with a record that spans several gathered into its first."""
        lines = plain.split_lines(self.text)
        starts = [number - 1 for number, _ in _records(lines, self.sep, whole=True)]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            if end - start > 1:
                lines[start:end] = ["".join(lines[start:end])] + [""] * (end - start - 1)
        return lines

    def _span(self, column: int, padding: bool = False) -> plain.Span:
        field = rf' *+(?:"(?:[^"]|"")*+")?[^{re.escape(self.sep)}\r\n]*'
        return plain.field_span(field, self.sep, column, padding)

    def _quote(self, value: Any) -> str:
        cell = str(value)
        if isinstance(value, float):
            cell = "" if cell == "nan" else cell.replace(".", self.decimal)
        needs_quotes = set(cell) & {self.sep, '"', "\r", "\n"} or (self.sep == " " and not cell)
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell
