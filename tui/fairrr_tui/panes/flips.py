"""Which labels were flipped."""

from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from fairrr_tui import text
from fairrr_tui.panes.base import Pane
from fairrr_tui.widgets.grids import GridView
from fairrr_tui.widgets.rows import Rows


class FlipsPane(Pane):
    TITLE = "Flips"
    HINT = "Enter, or a click on a heading, sorts by that column · / filters"
    NEEDS_FIT = True

    _rows: Rows | None = None

    @property
    def entry(self) -> Widget:
        return self._rows.table if self._rows and self.is_fresh else self

    async def fill(self) -> None:
        await self.session.prepared()
        evidence = await self.session.evidence()
        assert evidence.flips is not None
        rates = GridView(evidence.flips)
        if evidence.flip_count:
            self._rows = Rows(self.session, evidence.shown)
            self.show(VerticalScroll(rates, classes="rates"), self._rows)
        else:
            self._rows = None
            self.show(Static(text.plain(evidence.flips_line), classes="asked"), rates)
