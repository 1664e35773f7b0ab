"""The main screen: the settings in a line, and a tab for each kind of evidence."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from fairrr_plugins.report import wording
from fairrr_plugins.study.results import Result
from fairrr_plugins.study.settings import METRICS, MODELS, STRATEGIES, Settings
from fairrr_tui.panes.audit import AuditPane
from fairrr_tui.panes.base import Pane
from fairrr_tui.panes.compare import ComparePane
from fairrr_tui.panes.flips import FlipsPane
from fairrr_tui.panes.result import ResultPane
from fairrr_tui.panes.tradeoff import TradeoffPane
from fairrr_tui.screens.base import Page
from fairrr_tui.text import one_line, title
from fairrr_tui.widgets.lines import KeyBar, TabBar
from fairrr_tui.widgets.status import StatusLine

PANES = (ResultPane, TradeoffPane, FlipsPane, AuditPane, ComparePane)
DELTA_STEP = 0.005


class Workbench(Page[None]):
    """Runs the session's settings, and runs again whenever they change."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "settings", "Settings", tooltip="Change the metric, δ, learner and the rest"),
        Binding("c", "columns", "Columns", tooltip="Choose the outcome and the groups"),
        Binding("e", "export", "Export", tooltip="Write the relabelled table, report or design"),
        Binding("p", "code", "Reproduce", show=False, tooltip="Show the command and the Python"),
        Binding("o", "app.home", "Open", tooltip="Turn to another file or data set"),
        Binding("r", "run_again", "Run again", show=False, tooltip="Start over from the file"),
        Binding("escape", "cancel", "Cancel", show=False, tooltip="Stop after the current fit"),
        *(
            Binding(str(n), f"tab({n})", pane.TITLE, show=False, tooltip="Go to this tab")
            for n, pane in enumerate(PANES, 1)
        ),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._panes = [pane(self.fairrr.session) for pane in PANES]
        self._current = self._panes[0]

    @property
    def settings(self) -> Settings:
        return self.fairrr.session.settings

    def compose(self) -> ComposeResult:
        yield Static(_title(self.settings), classes="title")
        yield TabBar([pane.TITLE for pane in PANES])
        yield from self._panes
        yield StatusLine(self.fairrr.session.jobs, self._hint)
        yield KeyBar()

    def on_mount(self) -> None:
        self.action_tab(1)

    def commands(self) -> Iterable[SystemCommand]:
        yield from super().commands()
        choices = {"metric": METRICS, "strategy": STRATEGIES, "model": MODELS}
        for option, meanings in choices.items():
            for value, meaning in meanings.items():
                if value != getattr(self.settings, option):
                    name = f"{option.capitalize()}: {value.replace('_', ' ')}"
                    changed = replace(self.settings, **{option: value})  # type: ignore[arg-type]
                    yield SystemCommand(name, meaning, partial(self.adopt, changed), False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cancel" or bool(self.fairrr.session.jobs.pending)

    def adopt(self, settings: Settings | None) -> None:
        """Take down the result of the old settings, and run the new ones."""
        if settings is None:
            return
        self.fairrr.session.change(settings)
        self.query_one(".title", Static).update(_title(settings), layout=False)
        for pane in self._panes:
            pane.reset()
        self.set_focus(self._current.entry)
        self._load()

    @on(Pane.Wanted)
    def _wanted(self) -> None:
        self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        await self._current.load()

    def _hint(self) -> str:
        if self.fairrr.session.known("result") is None:
            return ""
        return self._current.HINT

    def action_tab(self, number: int) -> None:
        self.query_one(TabBar).active = number
        current = self._current = self._panes[number - 1]
        for pane in self._panes:
            pane.display = pane is current
        self.set_focus(current.entry)
        self._load()

    def action_move_delta(self, steps: int) -> None:
        position = round((self.settings.delta or 0.0) / DELTA_STEP, 6)
        start = math.floor(position) if steps > 0 else math.ceil(position)
        delta = min(max(round((start + steps) * DELTA_STEP, 6), 0.0), 1.0)
        self.adopt(replace(self.settings, delta=delta, min_ratio=None, t=None))

    def action_cancel(self) -> None:
        self.fairrr.session.cancel()

    def action_run_again(self) -> None:
        self.fairrr.session.forget()
        self.adopt(self.settings)

    def action_columns(self) -> None:
        self.fairrr.choose_columns(self.settings)

    def action_settings(self) -> None:
        from fairrr_tui.screens.settings import settings_dialog

        self.app.push_screen(settings_dialog(self.settings), self.adopt)

    def action_export(self) -> None:
        from fairrr_tui.screens.export import ExportDialog

        if result := self._result():
            self.app.push_screen(ExportDialog(result), lambda _: self._wanted())

    def action_code(self) -> None:
        from fairrr_tui.screens.code import CodeDialog

        if result := self._result():
            self.app.push_screen(CodeDialog(result))

    def _result(self) -> Result | None:
        result: Result | None = self.fairrr.session.known("result")
        if result is None:
            self.notify("There is no result for these settings yet.", severity="warning")
        return result


def _title(settings: Settings) -> Content:
    parts = [wording.target(settings), settings.model, settings.strategy]
    if settings.private:
        parts.insert(1, f"private, ε = {settings.label_epsilon:g}")
    line = Content(one_line(" · ".join(parts))).stylize("@click=screen.settings")
    return title(Path(settings.data).name, line)
