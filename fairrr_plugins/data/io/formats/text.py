"""What the text formats share: decoding, and changing one cell of a line and nothing else."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import charset_normalizer

from fairrr_plugins.data.table import Change, Edit

Span = Callable[[str], tuple[int, int]]

# With ascii in the list, the library settles on UTF-8 before it weighs any other encoding.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_BOM = "\ufeff"


def decode(data: bytes, encoding: str | None) -> tuple[str, str, tuple[str, ...]]:
    """The text, its encoding, and a note if that was a guess."""
    notes: tuple[str, ...] = ()
    if encoding is None:
        match = charset_normalizer.from_bytes(
            data, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if match is None:
            raise ValueError(
                "It is binary, or text in an encoding other than UTF-8, UTF-16 or Windows-1252. "
                "Name the encoding with --encoding, such as cp1251 or shift_jis."
            )
        encoding = "utf_8" if match.encoding == "ascii" else match.encoding
        if encoding == "cp1252":
            notes = ("Read as Windows-1252 text. If letters look wrong, set --encoding.",)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"--encoding: {encoding!r} is not a known text encoding.") from None
    except UnicodeError as error:
        raise ValueError(f"It is not {encoding} text ({error}). Set --encoding.") from None
    if len(re.findall("[\0-\x08\x0e-\x19]", text[:4096])) > len(text[:4096]) / 25:
        raise ValueError("It is binary, not text. If it is UTF-16 text, set --encoding utf-16-le.")
    return text, encoding, notes


def split_lines(text: str) -> list[str]:
    """The lines with their own line ends, and without a byte-order mark."""
    return io.StringIO(text.removeprefix(_BOM), newline="").readlines()


def encode(lines: Sequence[str], original: str, encoding: str) -> bytes:
    """The lines as bytes, with a byte-order mark if the `original` text had one."""
    return (_BOM * original.startswith(_BOM) + "".join(lines)).encode(encoding)


def field_span(field: str, separator: str, position: int, padding: bool = False) -> Span:
    """A function that finds field number `position` of a line, with or without its padding."""
    pattern = re.compile(f"(?:(?>{field}){re.escape(separator)}){{{position}}}({field})")

    def span(line: str) -> tuple[int, int]:
        match = pattern.match(line)
        if match is None:
            raise ValueError(f"Cannot find field {position + 1} in {line[:60]!r}.")
        if padding:
            return match.span(1)
        start = match.end(1) - len(match[1].lstrip())
        return start, start + len(match[1].strip())

    return span


def change_labels(
    lines: list[str], places: Sequence[int], edit: Edit, span: Span, quote: Callable[[Any], str]
) -> None:
    """Replace label cells in `lines`, where row `i` of the table is line `places[i]`."""

    def spelling(change: Change) -> str:
        if change.model is None:
            return quote(change.value)
        model = lines[places[change.model]]
        cell = model[slice(*span(model))].strip()
        # Quotes can hold padding of their own, which would point to the model row.
        hides_padding = edit.private and cell[0] in "'\"" and cell[1:-1] != cell[1:-1].strip()
        return quote(change.value) if hides_padding else cell

    spelled = [spelling(change) for change in edit.changes]
    for change, cell in zip(edit.changes, spelled, strict=True):
        for place in (places[row] for row in change.rows):
            start, end = span(lines[place])
            lines[place] = lines[place][:start] + cell + lines[place][end:]


def insert(line: str, at: int, text: str) -> str:
    """`line` with `text` put in at position `at`."""
    return line[:at] + text + line[at:]
