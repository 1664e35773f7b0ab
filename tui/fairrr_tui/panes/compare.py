"""FairRR beside the other methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Static

from fairrr_tui import text
from fairrr_tui.panes.base import Pane, side_by_side, table
from fairrr_tui.session import Contest
from fairrr_tui.widgets.bars import Bar, Bars

if TYPE_CHECKING:
    from fairrr_plugins.study.comparison_results import Comparison


class ComparePane(Pane):
    TITLE = "Compare"
    WAITING = "Training the learner with each method, on the same splits. m picks the methods."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "methods", "Methods", tooltip="Choose the methods to compare"),
    ]

    async def fill(self) -> None:
        if self.session.contest.seeds > 1:
            await self._draw(await self.session.first_split())
        await self._draw(await self.session.comparison())

    async def _draw(self, comparison: Comparison) -> None:
        warnings = Static(text.warnings(comparison.warnings), classes="block")
        await self.show(side_by_side([table(comparison.grid())], _gaps(comparison)), warnings)

    def action_methods(self) -> None:
        from fairrr_tui.screens.methods import MethodsDialog

        self.app.push_screen(MethodsDialog(self.session.contest), self._chosen)

    def _chosen(self, contest: Contest | None) -> None:
        if contest is not None:
            self.session.change_contest(contest)
            self.reset()
            self.reload()


def _gaps(comparison: Comparison) -> list[Widget]:
    bars = [
        Bar(row.title, gap.mean, f"{gap.mean:.3f}", faint=row.method == "none")
        for row in comparison.rows
        if (gap := row.disparity)
    ]
    return [Bars("Gap", bars)] if bars else []
