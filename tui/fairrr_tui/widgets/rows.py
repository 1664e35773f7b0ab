"""Rows of a table, to browse."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.text import Text
from textual.widgets import DataTable

from fairrr_tui.text import one_line

if TYPE_CHECKING:
    import pandas as pd

PAGE = 40
MOST_COLUMNS = 60  # The widget draws every column of a line, in view or not.
WIDEST = 28


class Rows(DataTable[Text]):
    """Takes in a page at a time as the view nears the end, so that any number opens at once.

    `head` returns the first so many rows of the table.
    """

    def __init__(self, head: Callable[[int], pd.DataFrame]) -> None:
        super().__init__(zebra_stripes=True, cursor_type="row")
        self._head = head

    def on_mount(self) -> None:
        names = self._head(1).columns
        self.add_columns(*(_cell(str(name)) for name in names[:MOST_COLUMNS]))
        if len(names) > MOST_COLUMNS:
            self.border_subtitle = f"the first {MOST_COLUMNS} of {len(names):,} columns"
        self._add_page()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value + self.size.height + 5 > self.row_count:
            self._add_page()

    def _add_page(self) -> None:
        page = self._head(self.row_count + PAGE).iloc[self.row_count :, :MOST_COLUMNS]
        cells = page.astype(object).where(page.notna(), "").itertuples(index=False, name=None)
        self.add_rows([_cell(_spell(value)) for value in row] for row in cells)


def _spell(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _cell(value: str) -> Text:
    cell = Text(one_line(value), no_wrap=True, end="")
    cell.truncate(WIDEST, overflow="ellipsis")
    return cell
