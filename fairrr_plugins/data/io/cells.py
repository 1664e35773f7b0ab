"""Giving columns their type: numbers, booleans or text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrr_plugins.data.io.typed import BLANKS as BLANKS
from fairrr_plugins.data.io.typed import cell_text as cell_text
from fairrr_plugins.data.io.typed import plain_frame as plain_frame
from fairrr_plugins.data.names import counted, shortened
from fairrr_plugins.data.values import DASHES, MISSING_MARKS

# No leading zeros, and no more digits than a float holds: 007 and card numbers are codes.
_NUMBER = (
    r"[+-]?(?:(?:0|[1-9][0-9]{0,14}|(?:0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
    r"|(?i:inf|infinity))"
)
_NOT_THOUSANDS = r"\.(?:[0-9]{1,2}|[0-9]{4,})$"
_MOSTLY = 0.9


@dataclass(frozen=True)
class _Column:
    """Cells as codes into distinct texts, and those texts as numbers under each decimal mark."""

    codes: np.ndarray
    texts: pd.Series
    missing: np.ndarray
    readings: dict[str, np.ndarray]

    def strays(self, mark: str) -> np.ndarray:
        return np.isnan(self.readings[mark]) & ~self.missing

    @property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number."""
        return [mark for mark in self.readings if not self.strays(mark).any()]


def infer_types(
    cells: pd.DataFrame, decimal: str | None, usual: str | None = "."
) -> tuple[pd.DataFrame, str, list[str]]:
    """Type a frame of stripped text whose index holds row numbers.

    `1.234` is read as `decimal` says, else as the file's other numbers show, else with the mark
    that is `usual` for such a file. Returns the frame, the file's decimal mark and notes.
    """
    columns = {name: _parse(cells[name]) for name in cells}
    shown = {column.marks[0] for column in columns.values() if len(column.marks) == 1}
    shown -= {"any"}
    decimal = decimal or (shown.pop() if len(shown) == 1 else None)
    typed, notes = {}, []
    for name, column in columns.items():
        if column.marks:
            mark = _choose_mark(name, column, decimal, usual)
            typed[name] = _narrow(column.readings[mark])[column.codes]
        elif _is_boolean(column.texts):
            typed[name] = (column.texts.str.lower() == "true").to_numpy(bool)[column.codes]
        else:
            typed[name] = _tidy(column.texts).array.take(column.codes)
        notes += _notes(name, column, cells.index)
    return pd.DataFrame(typed), decimal or ".", notes


def _parse(cells: pd.Series) -> _Column:
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype="str")
    missing = texts.str.lower().isin(MISSING_MARKS).to_numpy()
    present = texts[~missing]
    if present.empty or not present.str.contains("[0-9０-９]").any():
        readings = {}
    elif present.str.fullmatch("0|-?[1-9][0-9]{0,14}").all():
        readings = {"any": texts.mask(missing).astype(float).to_numpy()}
    elif present.str.fullmatch(_NUMBER).all() and present.str.contains(_NOT_THOUSANDS).any():
        readings = {".": texts.mask(missing).astype(float).to_numpy()}
    else:
        bare, scale = _undecorated(texts)
        readings = {mark: _numbers(bare, mark) / scale for mark in ".,"}
    return _Column(codes, texts, missing, readings)


def _is_boolean(texts: pd.Series) -> bool:
    """Whether these distinct texts are what a format with types would hold as booleans."""
    return len(texts) <= 2 and sorted(texts.str.lower()) in (["false", "true"], ["false"], ["true"])


def _undecorated(texts: pd.Series) -> tuple[pd.Series, np.ndarray | int]:
    """Without currency and per cent signs, and with each way to write a minus as `-`."""
    if not texts.str.contains(r"[^0-9.,eE+-]|[0-9]-$").any():
        return texts, 1
    bare = (
        texts.str.normalize("NFKC")
        .str.replace(f"[{DASHES}]", "-", regex=True)
        .str.replace(" ?[$€£¥₹%] ?", "", regex=True)
    )
    bare = bare.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    bare = bare.str.replace(r"^(.*[0-9])-$", r"-\1", regex=True)
    return bare, np.where(texts.str.endswith("%"), 100, 1)


def _numbers(texts: pd.Series, mark: str) -> np.ndarray:
    other = "," if mark == "." else "."
    gap = f"[{other} '’]"
    grouped = texts.str.fullmatch(
        rf"[+-]?[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}(?:[{mark}][0-9]*)?"
    )
    if grouped.any():
        texts = texts.mask(grouped, texts.str.replace(gap, "", regex=True))
    plain = texts.str.replace(mark, ".")
    valid = plain.str.fullmatch(_NUMBER) & ~texts.str.contains(other, regex=False)
    return plain.where(valid).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _choose_mark(name: str, column: _Column, decimal: str | None, usual: str | None) -> str:
    if len(column.marks) == 1:
        return column.marks[0]
    differing = column.texts[(column.readings["."] != column.readings[","]) & ~column.missing]
    if decimal or differing.empty:
        return decimal or "."
    if usual and differing.str.contains(usual, regex=False).all():
        return usual
    raise ValueError(
        f"In column {name!r}, {differing.iloc[0]!r} could have decimals or thousands. "
        "Say which mark starts the decimals, with --decimal . or --decimal ,"
    )


def _narrow(numbers: np.ndarray) -> np.ndarray:
    whole = (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all()
    return numbers.astype(np.int64) if whole else numbers


def _tidy(texts: pd.Series) -> pd.Series:
    return texts.mask(texts == "").str.normalize("NFC")


def _notes(name: str, column: _Column, rows: pd.Index) -> list[str]:
    """Say when marks were read as missing, or a few words kept a column from being numbers."""
    if column.marks:
        marked = (column.missing & (column.texts != "").to_numpy())[column.codes]
        if not marked.any():
            return []
        example = column.texts[column.codes[marked.argmax()]]
        return [f"In {name!r}, {counted(marked.sum(), 'cell')} like {example!r} read as missing."]
    if not column.readings:
        return []
    strays = min((column.strays(mark)[column.codes] for mark in column.readings), key=np.sum)
    if strays.sum() > (1 - _MOSTLY) * (~column.missing[column.codes]).sum():
        return []
    example = shortened(column.texts[column.codes[strays.argmax()]])
    return [
        f"{name!r} is read as text, not numbers, because of {counted(strays.sum(), 'cell')} "
        f"like {example!r} in row {rows[strays.argmax()]}."
    ]
