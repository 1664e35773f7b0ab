"""The searchable table of a file's columns."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import DataTable, Input

from fairrr_tui import roles, text
from fairrr_tui.question import Question
from fairrr_tui.views import Column, Outline

MOST = 300  # Rows of the table. The search finds the other columns.
TITLES = ("Column", "Role".ljust(12), "Values", "Such as")


class OneClickTable(DataTable[Text]):
    """A table whose rows are chosen by the first click, and not the second."""

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (row := event.style.meta.get("row", -1)) >= 0:
            self.move_cursor(row=row, column=event.style.meta.get("column"), scroll=False)


class ColumnTable(Vertical):
    """Typing narrows the columns, the arrows move among them, and Enter picks one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, f"move({rows})", show=False)
        for key, rows in (("up", -1), ("down", 1), ("pageup", -8), ("pagedown", 8))
    ]

    @dataclass
    class Picked(Message):
        """The user wants to give this column a role."""

        column: Column

    def __init__(self) -> None:
        super().__init__()
        self.search = Input(placeholder="Type to search the columns", compact=True)
        self._table = OneClickTable(cursor_type="row", zebra_stripes=True)
        self._all: list[tuple[Column, str]] = []
        self._listed: list[Column] = []

    def compose(self) -> ComposeResult:
        yield self.search
        yield self._table

    def show(self, outline: Outline, question: Question, at: Column | None = None) -> None:
        """List every column with its role, and put the cursor on `at`."""
        self._all = [
            (each, roles.describe(question, name)) for name, each in outline.columns.items()
        ]
        self.border_title = text.short(roles.summary(question), 200)
        # Widths that the table works out itself come late, and shift with every search.
        self._table.clear(columns=True)
        cells = zip(*(_cells(*each) for each in self._all), strict=True)
        for title, below in zip(TITLES, cells, strict=False):
            self._table.add_column(title, width=max(len(title), *(c.cell_len for c in below)))
        with self.prevent(Input.Changed):
            self.search.clear()
        self._list()
        if at in self._listed:
            self._table.move_cursor(row=self._listed.index(at))

    def on_resize(self) -> None:
        self._table.move_cursor(row=self._table.cursor_row)  # Back into view.

    def action_move(self, rows: int) -> None:
        self._table.move_cursor(row=max(self._table.cursor_row + rows, 0))

    @on(Input.Changed)
    def _list(self) -> None:
        typed = self.search.value.strip().casefold()
        found = [each for each in self._all if typed in f"{each[0].name}\n{each[1]}".casefold()]
        # A column called just what was typed comes before those that merely contain it.
        found.sort(key=lambda each: each[0].name.casefold() != typed)
        self._listed = [column for column, _ in found[:MOST]]
        self._table.clear().add_rows(_cells(column, role) for column, role in found[:MOST])
        count = f"{len(self._listed):,} of " * (len(self._listed) < len(self._all))
        self.border_subtitle = f"{count}{len(self._all):,} columns"

    @on(Input.Submitted)
    @on(DataTable.RowSelected)
    def _pick(self) -> None:
        if self._listed:
            self.post_message(self.Picked(self._listed[self._table.cursor_row]))


def _cells(column: Column, role: str) -> tuple[Text, ...]:
    return (
        text.cell(column.name, 28, "bold" if role else ""),
        text.cell(f"● {role}" if role else "", 26, "bold"),
        text.cell(f"{column.distinct:>6,}"),
        text.cell(column.examples, 60),
    )
