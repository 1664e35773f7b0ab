"""Which labels were flipped."""

from __future__ import annotations

from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from fairrr_plugins.report import wording
from fairrr_tui.panes.base import Pane, table
from fairrr_tui.widgets.rows import Rows


class FlipsPane(Pane):
    TITLE = "Flips"
    HINT = "Arrows browse the rows · Tab moves to the rates · e exports the table"

    _rows: Rows | None = None

    @property
    def entry(self) -> Widget:
        return self._rows or self

    def reset(self) -> None:
        super().reset()
        self._rows = None

    async def fill(self) -> None:
        result = await self.session.result()
        rates = table(wording.flips_grid(result))
        if not result.flipped:
            await self.show(rates, Static("No label was flipped, so there are no rows to browse."))
            return
        await self.show(VerticalScroll(rates, classes="flip-rates"))
        await self.wait_for_refresh()  # The rows take several times as long to draw.
        rows = self._rows = Rows(result.flipped_rows)
        rows.border_title = f"The {len(result.flipped):,} flipped training rows"
        await self.mount(rows)
        if self.display:
            self.screen.set_focus(rows)
