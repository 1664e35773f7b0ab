"""Dates, times of day and durations that a table spells as text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from fairrr_plugins.data.names import counted, shortened
from fairrr_plugins.data.values import MISSING_MARKS, is_text
from fairrr_plugins.options import spell as option

# The parser would also take "3rd", "May" and "1-2", so a date must show its month and its year.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CLOCK = r"(?:[ t,]+\d.*)?"
_DAY_AND_MONTH = rf"(\d\d?)([-/.])(\d\d?)[-/.](?:\d{{4}}|\d\d){_CLOCK}"
_MONTH_AND_SHORT_YEAR = r"[a-z]{3}-\d\d"
_DATE = "|".join(
    (
        rf"\d{{4}}[-/.]\d\d?(?:[-/.]\d\d?{_CLOCK})?",
        r"\d\d?[-/]\d{4}",
        _DAY_AND_MONTH,
        rf"[-\w,. ]{{0,16}}?{_MONTH}[-/,. ]*\d.*",
    )
)
_DURATION = r"(?:-?\d+ days?,? \+?)?\d+:\d\d(?::\d\d(?:\.\d+)?)?"
# Databases write 9999-12-31 for "never", and one such row would flatten the rest when scaled.
_YEARS = (1678, 2261)
_FAR_AHEAD = 5
_MOSTLY = 0.9
_GLANCE = 200


@dataclass(frozen=True)
class Dates:
    """A column as dates in UTC, or as seconds if it holds times of day or durations.

    `day_first` is how `01/02/2023` was read, and None if no date is written so.
    """

    values: pd.Series
    day_first: bool | None = None
    notes: tuple[str, ...] = ()


def read_dates(column: pd.Series, day_first: bool | None = None) -> Dates | None:
    """The column's dates, or None if it holds something else.

    `day_first` settles the order of day and month where the column's own dates do not.
    """
    if column.dtype.kind == "m":
        return Dates(column.dt.total_seconds())
    if column.dtype.kind == "M":
        return Dates(_in_range(pd.to_datetime(column, utc=True)))
    if not (is_text(column) and _may_hold_dates(column)):
        return None
    codes, distinct = pd.factorize(column)
    texts = pd.Series(distinct.astype(str), dtype=object)
    marks = texts.str.lower().isin(MISSING_MARKS)
    notes: list[str] = []
    if (texts.str.fullmatch(_DURATION) | marks).all():
        full = texts.mask(texts.str.count(":") == 1, texts + ":00").mask(marks)
        values, day_first = pd.to_timedelta(full, errors="coerce").dt.total_seconds(), None
    else:
        day_first, notes = _order(texts, column.name, day_first)
        values = _parse(texts, bool(day_first))
        notes += _century_notes(texts, values, column.name)
    unread = np.append(values.isna() & ~marks, False)[codes]
    placeholders = np.append(texts.str.match("0000|0001|9999"), False)[codes]
    if (unread & ~placeholders).sum() > (1 - _MOSTLY) * column.count() or values.isna().all():
        return None
    if unread.any():
        example = shortened(texts[codes[unread.argmax()]])
        notes.append(
            f"Among the dates in {column.name!r}, {counted(unread.sum(), 'cell')} like "
            f"{example!r} read as missing."
        )
    dates = pd.Series(values.array.take(codes, allow_fill=True), column.index, name=column.name)
    return Dates(dates, day_first, tuple(notes))


def _may_hold_dates(column: pd.Series) -> bool:
    present = column.dropna()
    texts = present.iloc[:: max(len(present) // _GLANCE, 1)].astype(str).str.lower()
    texts = texts[~texts.isin(MISSING_MARKS)]
    return bool(len(texts) and texts.str.fullmatch(f"{_DATE}|{_DURATION}").mean() > 0.5)


def _order(texts: pd.Series, name: object, known: bool | None) -> tuple[bool | None, list[str]]:
    """Whether the day comes before the month, and a note if that is a guess."""
    parts = texts.str.lower().str.extract(f"^{_DAY_AND_MONTH}$").dropna()
    if parts.empty:
        return None, []
    first, second = parts[0].astype(int), parts[2].astype(int)
    days, months = (first > 12).sum(), (second > 12).sum()
    if bool(days) != bool(months):
        return bool(days), []
    if known is not None and not days:
        return known, []
    day_first = bool(days > months if days else (parts[1] == ".").all())
    example = texts[((first != second) & (first <= 12) & (second <= 12)).idxmax()]
    doubt = "has the day first in some dates and" if days else "could have the day first or"
    return day_first, [
        f"{name!r} {doubt} the month first{' in others' if days else ''}. Dates such as "
        f"{example!r} are read with the {'day' if day_first else 'month'} first; "
        "write them as year-month-day to settle it."
    ]


def _parse(texts: pd.Series, day_first: bool) -> pd.Series:
    lower = texts.str.lower()
    ordered, short = lower.str.fullmatch(_DAY_AND_MONTH), lower.str.fullmatch(_MONTH_AND_SHORT_YEAR)
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us]")

    def fill(rows: pd.Series, spelling: str | None, day_first: bool = False) -> None:
        left = texts[rows & dates.isna()]
        found = pd.to_datetime(left, format=spelling, dayfirst=day_first, errors="coerce", utc=True)
        dates[left.index] = _in_range(found)

    shaped = lower.str.fullmatch(_DATE)
    fill(shaped, "ISO8601")
    fill(short, "%b-%y")
    # One format for the whole column is some thirty times quicker than a guess for each cell.
    fitting = r"\d+\D(?:0?\d|1[0-2])\D" if day_first else r"(?:0?\d|1[0-2])\D"
    plain = texts[ordered & lower.str.match(fitting)]
    if len(plain) and (usual := guess_datetime_format(plain.iloc[0], dayfirst=day_first)):
        fill(ordered, usual)
    fill(ordered, "mixed", day_first)
    fill(shaped & ~ordered, "mixed")
    return dates


def _century_notes(texts: pd.Series, dates: pd.Series, name: object) -> list[str]:
    """A year of two digits that lands far in the future is probably a year of birth."""
    late = texts[dates.dt.year > pd.Timestamp.now().year + _FAR_AHEAD]
    if (short := late[~late.str.contains(r"\d{4}")]).empty:
        return []
    return [
        f"In {name!r}, {short.iloc[0]!r} is read as in {dates[short.index[0]].year}. "
        "If that is the wrong century, write the years with four digits."
    ]


def _in_range(dates: pd.Series) -> pd.Series:
    """Dates in UTC as one plain type, and missing outside the years that can be meant."""
    return dates.where(dates.dt.year.between(*_YEARS)).dt.tz_localize(None).dt.as_unit("us")


def as_times(column: pd.Series) -> np.ndarray:
    """Numbers that put the rows in order of time, and NaN where a row has none."""
    if types.is_numeric_dtype(column.dtype) and not types.is_bool_dtype(column.dtype):
        return column.to_numpy(float, na_value=np.nan)
    dates = read_dates(column)
    if dates is None:
        found = repr(shortened(str(column.dropna().iloc[0]))) if column.count() else "nothing"
        raise ValueError(
            f"{option('time')} needs dates or numbers, but {column.name!r} holds {found}."
        )
    if dates.values.dtype.kind == "f":
        return dates.values.to_numpy()
    return (dates.values - pd.Timestamp(0)).dt.total_seconds().to_numpy()
