"""Which labels were flipped."""

from __future__ import annotations

from textual.containers import VerticalScroll
from textual.widgets import Static

from fairrr_plugins.study import wording
from fairrr_tui.panes.base import Pane, table


class FlipsPane(Pane):
    TITLE = "Flips"

    async def fill(self) -> None:
        from fairrr_tui.widgets.rows import Rows

        result = await self.session.result()
        rates = table(wording.flips_grid(result))
        if not result.flipped:
            await self.show(rates, Static("No label was flipped, so there are no rows to browse."))
            return
        rows = Rows()
        rows.border_title = f"The {len(result.flipped):,} flipped training rows"
        await self.show(VerticalScroll(rates, id="flip-rates"), rows)
        rows.browse(result.flipped_rows)
        if self.has_focus:
            rows.focus()
