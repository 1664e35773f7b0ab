"""Whether the group can be told from the other columns, and from which."""

from collections.abc import Iterator

from textual.widget import Widget
from textual.widgets import Static

from fairrr_tui import text
from fairrr_tui.panes.base import Pane
from fairrr_tui.views import Audit
from fairrr_tui.widgets.grids import GridView, section


class AuditPane(Pane):
    TITLE = "Audit"
    HINT = "↓ for the details · c leaves a column out"
    WAITING = "Training auditors to guess the group from the other columns…"

    async def fill(self) -> None:
        await self.session.prepared()
        audit = await self.session.audit()
        self.show(*_parts(audit))
        if audit.chart:
            self.show(*_parts(await self.session.audit(proxies=True)))


def _parts(audit: Audit) -> Iterator[Widget]:
    meaning, *details = audit.lines or (audit.finding,)
    yield Static(text.plain(meaning), classes="lead")
    yield from (GridView(each) for each in (audit.chart, audit.proxies) if each)
    if details:
        yield section("What it rests on", text.lines(map(text.plain, details)))
    yield from map(GridView, audit.grids)
