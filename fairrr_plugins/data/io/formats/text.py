"""What the text formats share: decoding, and changing one cell of a line and nothing else."""

import codecs
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import charset_normalizer

from fairrr_plugins.data.io.formats import SUFFIXES
from fairrr_plugins.data.table import Change, Edit
from fairrr_plugins.options import spell

Span = Callable[[str], tuple[int, int]]

# Left to weigh every code page, the library reads Western names as Central European or Mac text.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
# The library's measure of noise: its usual limit, and one that only control characters reach.
_NOISY, _BINARY = 0.2, 2.0
_BOM = "\ufeff"


def decode(data: bytes, encoding: str | None) -> tuple[str, str, tuple[str, ...]]:
    """The text, its encoding, and a note if that was a guess."""
    notes: tuple[str, ...] = ()
    if encoding is None:
        matches = charset_normalizer.from_bytes(
            data, threshold=_BINARY, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        # A table of symbols looks like noise to the library, but bytes are not Unicode by chance.
        likely = [m for m in matches if m.chaos < (_NOISY if m.encoding == "cp1252" else _BINARY)]
        match = min(likely, key=lambda each: each.encoding == "cp1252", default=None)
        if match is None:
            raise ValueError(
                f"It is not text, or not in UTF-8, UTF-16 or Windows-1252. If it is one of "
                f"{', '.join(SUFFIXES)}, rename it to end so; if not, export it as CSV. "
                f"For text in another encoding, such as cp1251, set {spell('encoding')}."
            )
        encoding = "utf_8" if match.encoding == "ascii" else match.encoding
        if encoding == "cp1252":
            notes = (f"Read as Windows-1252 text. If letters look wrong, set {spell('encoding')}.",)
    try:
        return data.decode(encoding).removeprefix(_BOM), encoding, notes
    except LookupError:
        raise ValueError(f"{spell('encoding', encoding)} is no known text encoding.") from None
    except UnicodeError as error:
        raise ValueError(f"It is not {encoding} text ({error}). Set {spell('encoding')}.") from None


def split_lines(text: str) -> list[str]:
    """The lines with their own line ends."""
    return io.StringIO(text, newline="").readlines()


def encode(text: str, original: bytes, encoding: str) -> bytes:
    """The text as bytes, with the byte order and the mark that the `original` had."""
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-be" if original.startswith(_BOM.encode(f"{codec}-be")) else "-le"
    mark = _BOM.encode(codec, "ignore")
    return mark * original.startswith(mark) + text.encode(codec)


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
