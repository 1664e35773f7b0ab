"""FairRR beside the other methods."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from rich.text import Text
from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import DataTable, Static

from fairrr_tui import text
from fairrr_tui.panes.base import Pane
from fairrr_tui.views import Comparison, Contest


class ComparePane(Pane):
    TITLE = "Compare"
    HINT = "Enter adopts one of FairRR's strategies · m picks the methods"
    WAITING = "Training the learner with each method, on the same splits. m picks the methods."
    NEEDS_FIT = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "m", "screen.methods", "Methods", show=False, tooltip="Choose the methods to compare"
        ),
    ]

    _table: DataTable[Text] | None = None
    _changes: tuple[Mapping[str, Any], ...] = ()

    @property
    def entry(self) -> Widget:
        return self._table if self._table and self.is_fresh else self

    async def fill(self) -> None:
        await self.session.prepared()
        contest = self.session.contest
        if contest.seeds > 1:  # Something to look at while the other splits are run.
            self._draw(await self.session.comparison(replace(contest, seeds=1)))
        self._draw(await self.session.comparison(contest))

    def rerun(self, contest: Contest | None) -> None:
        """Compare other methods, if some were chosen."""
        if contest is not None:
            self.session.contest = contest
            self.outdate()
            self.reload()

    def _draw(self, comparison: Comparison) -> None:
        grid, row = comparison.grid, self._table.cursor_row if self._table else 0
        self._changes = comparison.changes
        table = self._table = DataTable[Text](cursor_type="row", classes="section", fixed_columns=1)
        table.border_title = text.plain(grid.title)
        table.add_columns(*map(text.cell, grid.columns))
        table.add_rows(map(text.cell, cells) for cells in grid.rows)
        table.call_later(table.move_cursor, row=row)
        pick = text.clickable(text.plain("Pick other methods…"), "screen.methods")
        self.show(
            Static(text.plain(comparison.recommendation), classes="asked"),
            table,
            Static(text.plain(f"{grid.note} ") + pick, classes="note"),
            Static(text.warnings(comparison.warnings)),
        )

    @on(DataTable.RowSelected)
    def _adopt(self, event: DataTable.RowSelected) -> None:
        if changes := self._changes[event.cursor_row]:
            self.post_message(self.Chosen(self.session.question.but(**changes)))
        else:
            self.notify("That method is for comparison. Only FairRR's strategies can be adopted.")
