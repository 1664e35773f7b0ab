"""Giving columns of text their type: numbers, booleans or text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairrr_plugins.data.io.typed import narrowed, tidied
from fairrr_plugins.data.names import counted, listed, shortened
from fairrr_plugins.data.table import Table
from fairrr_plugins.data.values import DASHES, MISSING_MARKS
from fairrr_plugins.options import ReadOptions, spell

# Leading zeros, or more digits than a float holds: 007 and card numbers are codes.
_CODE = r"^[+-]?(?:0[0-9]|[0-9]{16,}(?:[eE]|$))"
_NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"
_UNITS = "[$€£¥₹%]"
_MOSTLY = 0.9
_SAMPLE = 1_000


@dataclass(frozen=True)
class _Column:
    """Cells as codes into texts, and those texts as numbers under each decimal mark."""

    codes: np.ndarray | slice
    texts: pa.Array
    missing: np.ndarray
    readings: dict[str, np.ndarray]
    units: tuple[str, ...] = ()

    def strays(self, mark: str) -> np.ndarray:
        return np.isnan(self.readings[mark]) & ~self.missing

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number."""
        return [mark for mark in self.readings if not self.strays(mark).any()]

    def cells(self, texts: pa.Array) -> pa.Array:
        return texts if isinstance(self.codes, slice) else texts.take(self.codes)

    def example(self, rows: np.ndarray) -> str:
        return shortened(self.cells(self.texts)[rows.argmax()].as_py())


def infer_types(
    columns: Iterable[tuple[str, pa.ChunkedArray]], rows: np.ndarray, options: ReadOptions
) -> Table:
    """Type named columns of stripped text. `rows` are the row numbers that notes give.

    `1.234` is read as the options say, else as the file's other numbers show, else as decimals.
    """
    parsed = {name: _parse(cells) for name, cells in columns}
    shown = {column.marks[0] for column in parsed.values() if len(column.marks) == 1} - {"any"}
    decimal = options.decimal or (shown.pop() if len(shown) == 1 else None)
    typed, spellings, notes = {}, {}, []
    for name in list(parsed):
        column = parsed.pop(name)
        if column.marks and not column.units:
            numbers = narrowed(column.readings[_choose_mark(name, column, decimal, options.sep)])
            typed[name] = numbers[column.codes]
            if numbers.dtype == float and pc.any(pc.ends_with(column.texts, "0")).as_py():
                spellings[name] = column.cells(column.texts)
        elif (truths := _booleans(column.texts)) is not None:
            typed[name] = truths[column.codes]
        else:
            typed[name] = column.cells(tidied(column.texts.cast(pa.large_string()))).to_pandas()
        notes += _notes(name, column, rows)
    return Table(
        pd.DataFrame(typed, copy=False),
        notes=tuple(notes),
        options=replace(options, decimal=decimal or "."),
        spellings=spellings,
    )


def _parse(cells: pa.ChunkedArray) -> _Column:
    codes: np.ndarray | slice = slice(None)
    # Most columns repeat a few texts, and each is then parsed once.
    if 2 * len(cells[:_SAMPLE].unique()) <= _SAMPLE:
        coded = cells.dictionary_encode().combine_chunks()
        codes, texts = coded.indices.to_numpy(), coded.dictionary
    else:
        texts = cells.combine_chunks()
    readings = _plain_numbers(texts)
    if readings and not np.isnan(*readings.values()).any():
        return _Column(codes, texts, np.zeros(len(texts), bool), readings)
    missing = pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_MARKS))
    present = pc.if_else(missing, None, texts)
    column = _Column(codes, texts, np.asarray(missing), {})
    if not _any(_sample(present.drop_null()), "[0-9０-９]"):
        return column
    if readings := _plain_numbers(present):
        return replace(column, readings=readings)
    if isinstance(codes, slice) and not _mostly_numbers(_sample(present.drop_null())):
        return column
    readings, units = _decorated_numbers(texts.to_pandas())
    return replace(column, readings=readings, units=units if len(units) > 1 else ())


def _sample(texts: pa.Array) -> pa.Array:
    return texts[:: len(texts) // _SAMPLE or 1]


def _any(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _plain_numbers(texts: pa.Array) -> dict[str, np.ndarray]:
    """Arrow's reading, if every text is a number as programs write them."""
    try:
        texts[:_SAMPLE].cast(pa.float64())  # Failing is slow, so a few are tried first.
        numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return {}
    # No thousands mark follows a zero or four digits, or has other than three digits after it.
    decimals = _any(_sample(texts), r"(^|[+-])0?\.|[0-9]{4}\.|\.([0-9]{0,2}|[0-9]{4,})$")
    if not decimals and pc.any(pc.match_substring(texts, ".")).as_py():
        return {}
    # A pattern costs more than the parsing, so it sees only the texts that may be codes.
    unsigned = pc.ascii_ltrim(texts, "+-")
    zeros = pc.and_(pc.greater_equal(unsigned, "00"), pc.less(unsigned, "0:"))
    if _any(texts.filter(pc.or_(zeros, np.abs(numbers) >= 1e15)), _CODE):
        return {}
    return {"." if decimals else "any": numbers}


def _mostly_numbers(texts: pa.Array) -> bool:
    readings = _decorated_numbers(texts.to_pandas())[0]
    return any(np.isnan(numbers).mean() < 0.5 for numbers in readings.values())


def _decorated_numbers(texts: pd.Series) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
    """Numbers as people write them, under each decimal mark, and their currency or % signs."""
    scale, units = np.ones(len(texts)), tuple[str, ...]()
    if texts.str.contains(r"[^0-9.,eE+-]|[0-9]-$").any():
        texts = texts.str.normalize("NFKC")
        units = tuple(unit for unit in _UNITS[1:-1] if texts.str.contains(unit, regex=False).any())
        scale = np.where(texts.str.endswith("%"), 100, 1)
        texts = texts.str.replace(f"[{DASHES}]", "-", regex=True)
        texts = texts.str.replace(f" ?{_UNITS} ?", "", regex=True)
        texts = texts.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
        texts = texts.str.replace(r"^(.*[0-9])-$", r"-\1", regex=True)
    return {mark: _numbers(texts, mark) / scale for mark in ".,"}, units


def _numbers(texts: pd.Series, mark: str) -> np.ndarray:
    other = "," if mark == "." else "."
    gap = f"[{other} '’]"
    grouped = texts.str.fullmatch(
        rf"[+-]?[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}(?:[{mark}][0-9]*)?"
    )
    if grouped.any():
        texts = texts.mask(grouped, texts.str.replace(gap, "", regex=True))
    plain = texts.str.replace(mark, ".")
    valid = plain.str.fullmatch(_NUMBER) & ~plain.str.contains(_CODE)
    valid &= ~texts.str.contains(other, regex=False)
    return plain.where(valid).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _booleans(texts: pa.Array) -> np.ndarray | None:
    """The truth of distinct texts that a format with types would hold as booleans."""
    words = [text.lower() for text in texts[:3].to_pylist()]
    if sorted(words) in (["false", "true"], ["false"], ["true"]):
        return np.array(words) == "true"
    return None


def _choose_mark(name: str, column: _Column, decimal: str | None, sep: str | None) -> str:
    if len(column.marks) == 1:
        return column.marks[0]
    differ = (column.readings["."] != column.readings[","]) & ~column.missing
    if decimal or not differ.any():
        return decimal or "."
    differing = column.texts.filter(differ).to_pylist()
    # Among semicolons, 1.234 is as likely to be a thousand as not.
    if sep != ";" and all("." in text for text in differing):
        return "."
    raise ValueError(
        f"In column {name!r}, {differing[0]!r} could have decimals or thousands. Say which mark "
        f"starts the decimals, with {spell('decimal', '.')} or {spell('decimal', ',')}"
    )


def _notes(name: str, column: _Column, rows: np.ndarray) -> list[str]:
    """Say when marks were read as missing, or what kept a column from being numbers."""
    if column.marks and column.units:
        return [f"{name!r} is read as text, not numbers, as it mixes {listed(column.units)}."]
    if column.marks:
        marked = (column.missing & np.asarray(pc.not_equal(column.texts, "")))[column.codes]
        if not marked.any():
            return []
        cells = f"{counted(marked.sum(), 'cell')} like {column.example(marked)!r}"
        return [f"In {name!r}, {cells} read as missing."]
    if not column.readings:
        return []
    strays = min((column.strays(mark)[column.codes] for mark in column.readings), key=np.sum)
    if strays.sum() > (1 - _MOSTLY) * (~column.missing[column.codes]).sum():
        return []
    return [
        f"{name!r} is read as text, not numbers, because of {counted(strays.sum(), 'cell')} "
        f"like {column.example(strays)!r} in row {rows[strays.argmax()]}."
    ]
