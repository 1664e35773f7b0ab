"""JSON Lines: one object per line."""

import json
import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pandas as pd

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import BLANKS, cell_text, infer_types
from fairrr_plugins.data.io.formats import text as plain
from fairrr_plugins.data.names import distinct_names
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import Edit, Table

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"\s*[{:,]\s*")


def read(data: bytes, options: ReadOptions, limit: int | None) -> Table:
    """Read JSON Lines, keeping the text to be written again."""
    limits.check_shape(data.count(b"\n"), 1)
    text, encoding, notes = plain.decode(data, options.encoding)
    lines = plain.split_lines(text)
    places = list(islice((place for place, line in enumerate(lines) if line.strip()), limit))
    records = [_record(lines[place], place + 1) for place in places]
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_shape(len(records), len(keys))
    names, renamed = distinct_names(keys)
    columns = {
        name: [cell_text(record.get(key)).strip(BLANKS) for record in records]
        for name, key in zip(names, keys, strict=True)
    }
    cells = pd.DataFrame(columns, index=[place + 1 for place in places], dtype="str")
    frame, decimal, typing = infer_types(cells, options.decimal)
    return Table(
        frame,
        notes=(*notes, *renamed, *typing),
        options=replace(options, encoding=encoding, decimal=decimal),
        origin=_Lines(text, encoding, places, keys),
    )


def _record(line: str, number: int) -> dict[str, Any]:
    rule = "JSON Lines needs one whole object on each line"
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {number} is truncated or not JSON ({error.msg}). {rule}.") from None
    if not isinstance(record, dict):
        raise ValueError(f"Line {number} holds a {type(record).__name__}. {rule}.")
    return record


def _value_span(line: str, key: str) -> tuple[int, int]:
    """Where the object on this line has its own value for `key`."""
    tokens, end = [], 0
    while gap := _PUNCTUATION.match(line, end):
        value, end = _DECODER.raw_decode(line, gap.end())
        tokens.append((value, (gap.end(), end)))
    pairs = zip(tokens[::2], tokens[1::2], strict=True)
    return {name: span for (name, _), (_, span) in pairs}[key]


def _dump(value: Any) -> str:
    return "null" if pd.isna(value) else json.dumps(getattr(value, "item", lambda: value)())


@dataclass(frozen=True)
class _Lines:
    text: str
    encoding: str
    places: list[int]
    keys: list[str]

    def suffixes(self) -> tuple[str, ...]:
        return (".jsonl", ".ndjson", ".json")

    def losses(self, suffix: str, private: bool) -> list[str]:
        return []

    def render(self, edit: Edit, suffix: str) -> bytes:
        lines, key = plain.split_lines(self.text), self.keys[edit.position]
        plain.change_labels(lines, self.places, edit, lambda line: _value_span(line, key), _dump)
        for name, values in edit.added.items():
            for place, value in zip(self.places, values, strict=True):
                end = lines[place].rindex("}")
                comma = "" if lines[place][:end].strip() == "{" else ", "
                member = f"{comma}{_dump(name)}: {_dump(value)}"
                lines[place] = plain.insert(lines[place], end, member)
        return plain.encode(lines, self.text, self.encoding)
