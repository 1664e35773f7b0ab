"""The runs since the app opened, to compare and to return to."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import DataTable, Static

from fairrr_plugins.options import OPTIONS
from fairrr_tui import text
from fairrr_tui.panes.base import Pane
from fairrr_tui.question import Question
from fairrr_tui.views import Evidence

FIGURES = ("Gap", "Ratio", "Accuracy", "Flipped")


class HistoryPane(Pane):
    TITLE = "History"
    HINT = "Enter returns to a run · ▸ marks the current one"
    WAITING = ""

    _runs: Sequence[Evidence] = ()

    def compose(self) -> ComposeResult:
        yield self._notice
        yield DataTable[Text](cursor_type="row", zebra_stripes=True)
        yield Static(classes="section", id="chosen")

    @property
    def entry(self) -> Widget:
        return self.query_one(DataTable)

    def outdate(self) -> None:
        self._complete = False

    async def fill(self) -> None:
        self._draw()
        await self.session.prepared()
        await self.session.evidence()
        self._draw()

    def _draw(self) -> None:
        self._runs = runs = self.session.history[::-1]
        table = self.query_one(DataTable).clear(columns=True)
        table.add_columns("", "Target", *FIGURES, "What differs")
        for run, differing in zip(runs, _differences(runs), strict=True):
            figures = (run.figures[name] for name in FIGURES)
            cells = (f"{text.sign(run.verdict)} {run.shown.question.bound}", *figures, differing)
            table.add_row("▸" * (run is self.session.current), *map(text.cell, cells))

    @on(DataTable.RowHighlighted)
    def _describe(self, event: DataTable.RowHighlighted) -> None:
        run, panel = self._runs[event.cursor_row], self.query_one("#chosen", Static)
        panel.border_title = text.short(_differences(self._runs)[event.cursor_row], 200)
        said = Content.assemble(text.badge(run.verdict), " ", text.plain(run.verdict.text))
        panel.update(text.lines([text.plain(run.asked, "bold"), said]))

    @on(DataTable.RowSelected)
    def _return(self, event: DataTable.RowSelected) -> None:
        self.post_message(self.Chosen(self._runs[event.cursor_row].shown.question))


def _differences(runs: Sequence[Evidence]) -> list[str]:
    """For each run, those of its settings that not all of the runs share."""
    said = [_settings(run.shown.question) for run in runs]
    return [
        "; ".join(part for part in parts if not all(part in other for other in said))
        for parts in said
    ]


def _settings(question: Question) -> list[str]:
    options = (
        f"{OPTIONS[name].title}: {', '.join(typed)}"
        for name, typed in question.settings.texts().items()
        if name != question.target
    )
    checked = [f"Check of {question.decisions.prediction}"] if question.decisions else []
    return [Path(question.settings.data).name, *checked, *options]
