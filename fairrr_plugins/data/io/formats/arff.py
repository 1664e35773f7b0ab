"""Weka's ARFF."""

from dataclasses import dataclass, replace
from typing import Any

import arff
import pandas as pd

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import plain_frame
from fairrr_plugins.data.io.formats import text as plain
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import Edit, Table

_FIELD = r"""\s*+(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")?[^,\r\n]*"""


def read(data: bytes, options: ReadOptions, limit: int | None) -> Table:
    """Read ARFF, keeping the text to be written again."""
    limits.check_shape(data.count(b"\n"), 1)
    text, encoding, notes = plain.decode(data, options.encoding)
    lines = plain.split_lines(text)
    start, places = _data_lines(lines)
    content = _load(
        lines if limit is None else lines[: start + 1] + [lines[p] for p in places[:limit]]
    )
    names = [name for name, _ in content["attributes"]]
    limits.check_shape(len(places), len(names))
    numeric = [
        name for name, kind in content["attributes"] if kind in ("NUMERIC", "REAL", "INTEGER")
    ]
    typed = pd.DataFrame(content["data"], columns=names).astype(dict.fromkeys(numeric, float))
    frame, renamed = plain_frame(typed)
    return Table(
        frame,
        notes=(*notes, *renamed),
        options=replace(options, encoding=encoding),
        origin=_Arff(text, encoding),
    )


def _data_lines(lines: list[str]) -> tuple[int, list[int]]:
    """The position of the `@data` line, and of each row after it."""
    starts = (at for at, line in enumerate(lines) if line.strip().lower().startswith("@data"))
    start = next(starts, None)
    if start is None:
        raise ValueError("It has no @data line, so it is truncated or not ARFF.")
    rest = range(start + 1, len(lines))
    return start, [at for at in rest if lines[at].strip()[:1] not in ("", "%")]


def _load(lines: list[str]) -> dict[str, Any]:
    try:
        return arff.load(line.replace("\t", " ") if line[0] == "@" else line for line in lines)
    except arff.ArffException as error:
        # The library formats its message late, and a % in the offending line breaks that.
        cause = error.message.replace("%d", str(error.line), 1)
        raise ValueError(f"It is truncated or not valid ARFF: {cause[:200]}") from None
    except ValueError as error:
        raise ValueError(f"It is not valid ARFF ({error}).") from None


def _quote(value: Any) -> str:
    return "?" if pd.isna(value) else arff.encode_string(str(value))


def _declare_labels(lines: list[str], start: int, edit: Edit) -> None:
    """A batch with one class may not declare the value that its flipped rows get."""
    attributes = [at for at in range(start) if lines[at].lstrip().lower().startswith("@attribute")]
    at, declared = attributes[edit.position], _load(lines[: start + 1])["attributes"]
    values = declared[edit.position][1]
    for change in edit.changes:
        if change.model is None and isinstance(values, list) and change.value not in values:
            lines[at] = plain.insert(lines[at], lines[at].rindex("}"), "," + _quote(change.value))


@dataclass(frozen=True)
class _Arff:
    text: str
    encoding: str

    def suffixes(self) -> tuple[str, ...]:
        return (".arff",)

    def losses(self, suffix: str, private: bool) -> list[str]:
        return []

    def render(self, edit: Edit, suffix: str) -> bytes:
        lines = plain.split_lines(self.text)
        start, places = _data_lines(lines)
        if any(lines[place].lstrip().startswith("{") for place in places):
            # A sparse row may leave its label out, so it is written in full.
            for place, row in zip(places, _load(lines)["data"], strict=True):
                lines[place] = ",".join(map(_quote, row)) + "\n"
        label = plain.field_span(_FIELD, ",", edit.position, edit.private)
        plain.change_labels(lines, places, edit, label, _quote)
        _declare_labels(lines, start, edit)
        line_end = lines[start][len(lines[start].rstrip("\r\n")) :]
        declarations = "".join(f"@attribute {name} numeric{line_end}" for name in edit.added)
        lines[start] = declarations + lines[start]
        for values in edit.added.values():
            for place, value in zip(places, values, strict=True):
                end = len(lines[place].rstrip())
                lines[place] = plain.insert(lines[place], end, "," + _quote(value))
        return plain.encode(lines, self.text, self.encoding)
