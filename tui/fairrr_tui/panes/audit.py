"""Whether the group can be told from the other columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content
from textual.widgets import Static

from fairrr_plugins.report import wording
from fairrr_tui import text
from fairrr_tui.panes.base import Pane, side_by_side, table
from fairrr_tui.widgets.bars import Bar, Bars

if TYPE_CHECKING:
    from fairrr_plugins.audit import Audit, AuditChange

CHANCE = 0.5
SEARCHING = "Finding the columns that give the group away…"


class AuditPane(Pane):
    TITLE = "Audit"
    WAITING = "Training auditors to guess the group from the other columns…"

    async def fill(self) -> None:
        result = await self.session.audited()
        if result.audit is None:
            await self.show(Static(text.warnings(result.notes[-1:])))
            return
        proxies = Static(text.note(SEARCHING), classes="block")
        await self._draw(result.audit, proxies)
        audit = (await self.session.with_proxies()).audit or result.audit
        proxies.update(text.table(wording.proxies_grid(audit)))

    async def _draw(self, audit: AuditChange, proxies: Static) -> None:
        findings = Content("\n\n").join(map(text.plain, wording.audit_lines(audit)))
        meaning = Static(text.plain(audit.after.meaning), classes="block")
        details = [table(wording.audit_grid(audit)), table(wording.auditors_grid(audit))]
        await self.show(
            side_by_side(
                [_bars(audit.after), meaning, proxies],
                [*details, Static(findings, classes="block")],
            )
        )


def _bars(audit: Audit) -> Bars:
    bars = [Bar("Best auditor's error (BER)", audit.ber, wording.number(audit.ber))]
    if audit.epsilon is not None:
        bars.append(Bar("Predictable below ε", audit.epsilon, f"{audit.epsilon:.3f}", faint=True))
    bars.append(Bar("Guessing at random", CHANCE, wording.number(CHANCE), faint=True))
    return Bars(f"The group, from the other columns: {audit.verdict or 'no verdict'}", bars)
