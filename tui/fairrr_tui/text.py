"""Turning a study's wording into things to draw. Nothing here is read as markup."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual.content import Content
from textual.style import Style

if TYPE_CHECKING:
    from fairrr_plugins.report.wording import Grid

LONGEST_NAME = 22
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_RULED = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def printable(text: str) -> str:
    """Replace the control characters, which a terminal would obey."""
    return _CONTROLS.sub("\ufffd", text.replace("\t", " "))


def one_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))


def plain(text: str, style: str = "") -> Content:
    return Content.styled(printable(text), style) if style else Content(printable(text))


def lines(parts: Iterable[Content]) -> Content:
    return Content("\n").join(parts)


def warnings(messages: Iterable[str]) -> Content:
    return lines(plain(f"! {message}", "$text-warning") for message in messages)


def error(message: str) -> Content:
    return plain(f"✘ {message}", "$text-error")


def title(name: str, rest: Content | None = None) -> Content:
    """The top line of a screen: the app, the table's name, and whatever follows."""
    shown = Content(one_line(name)).truncate(LONGEST_NAME, ellipsis=True).stylize("bold")
    return Content.assemble(("FairRR  ", "bold $text-accent"), shown, "  ", rest or "")


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": action}))


def keys(*hints: tuple[str, str]) -> Content:
    """Name some keys and what they do."""
    parts = (Content.assemble((key, "bold $text-accent"), " ", does) for key, does in hints)
    return Content("   ").join(parts)


def table(grid: Grid) -> RenderableType:
    """Draw a grid under its title, with its note below."""
    drawn = Table(box=_RULED, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    drawn.border_style = "dim"
    for index, column in enumerate(grid.columns):
        is_text = index < grid.text_columns
        drawn.add_column(_cell(column), justify="left" if is_text else "right", overflow="fold")
    for row in grid.rows:
        drawn.add_row(*(_cell(cell, index >= grid.text_columns) for index, cell in enumerate(row)))
    return Group(heading(grid.title), drawn, *([note(grid.note)] if grid.note else []))


def definitions(title: str, pairs: Iterable[tuple[str, str]]) -> RenderableType:
    """Draw terms beside their meanings."""
    drawn = Table.grid(padding=(0, 2))
    drawn.add_column(style="bold", no_wrap=True)
    drawn.add_column(overflow="fold")
    for term, meaning in pairs:
        drawn.add_row(_cell(term), _cell(meaning))
    return Group(heading(title), drawn)


def heading(title: str) -> Text:
    return Text(printable(title), "bold cyan")


def note(text: str) -> Text:
    return Text(printable(text), "dim")


def _cell(text: str, is_figure: bool = False) -> Text:
    cell = Text(printable(text))
    if is_figure:
        cell.highlight_regex(r"\(.*\)|± .*", "dim")
    return cell
