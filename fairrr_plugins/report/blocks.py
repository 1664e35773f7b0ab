"""The pieces that a result is laid out in. The terminal, the page and the app each draw them.

All hold plain text, which may include users' names: draw it without markup.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grid:
    """A table. Its first `text_columns` columns are names, and the rest are figures."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
    text_columns: int = 1


@dataclass(frozen=True)
class Terms:
    """Names, each with a text."""

    title: str
    pairs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Code:
    """A command or a script, to be copied as it is."""

    title: str
    code: str


@dataclass(frozen=True)
class Answer:
    """A verdict: a few words in the colour of `tone`, its sentences, and what it assumes."""

    headline: str
    tone: str
    lines: tuple[str, ...]
    fine_print: str = ""


Block = Grid | Terms | Code | Answer | str
