"""What a user says about a table: how to read it, and what its columns mean."""

import math
from dataclasses import dataclass
from typing import Literal

Header = int | Literal["auto"] | None


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left unset is worked out from the file.

    `header` is the number of the row with the column names, counted from 1 as an editor or a
    spreadsheet shows it; `None` means that there is no such row.
    """

    sep: str | None = None
    header: Header = "auto"
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        counted = type(self.header) is int and self.header >= 1
        if not counted and self.header not in ("auto", None):
            raise ValueError(
                f"header must be a row number counted from 1, or none; got {self.header!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ','; got {self.decimal!r}.")


@dataclass(frozen=True)
class Choice:
    """The label, its favourable values, the group columns and the columns to leave out.

    Each of `cuts` splits a numeric group column into `<= value` and `> value`.
    `privileged` names one group, and all other rows form the second.
    """

    label: str | None = None
    favorable: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    cuts: tuple[tuple[str, float], ...] = ()
    privileged: str | None = None


def parse_header(text: str) -> Header:
    """Read the value of `--header`: a row number, `none` or `auto`."""
    word = text.strip().casefold()
    if word in ("", "auto"):
        return "auto"
    if word == "none":
        return None
    if word.isdecimal() and int(word) >= 1:
        return int(word)
    raise ValueError(f"--header must be a row number counted from 1, or none; got {text!r}.")


def parse_cut(text: str) -> tuple[str, float]:
    """Read the value of `--cut`, such as `age=25`."""
    column, _, number = text.rpartition("=")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not column.strip() or not math.isfinite(value):
        raise ValueError(f"--cut must be COLUMN=NUMBER, such as age=25; got {text!r}.")
    return column.strip(), value
