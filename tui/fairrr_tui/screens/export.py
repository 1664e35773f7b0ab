"""Choosing what to write, and where."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Button, Input, Static

from fairrr_plugins.study.results import Result
from fairrr_tui import text, writing
from fairrr_tui.jobs import JobFailed, Report
from fairrr_tui.screens.base import Popup, buttons
from fairrr_tui.widgets.controls import Tick
from fairrr_tui.widgets.status import StatusLine

FILES = {
    "table": "Relabelled table",
    "report": "Report",
    "design": "Design",
    "fairlearn": "Python, Fairlearn",
    "aif360": "Python, AIF360",
}
USUAL = ("table", "report")
ABOUT = (
    "The table has every row, from these settings fitted on all of them; only labels differ. "
    "The report is one HTML page for a reviewer. The design relabels later batches, with "
    "fairrr apply."
)


class ExportDialog(Popup[None]):
    """Stays open afterwards, with what was written or what went wrong."""

    AUTO_FOCUS = "#accept"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "write", "Write")]

    def __init__(self, result: Result) -> None:
        super().__init__()
        self._result = result
        self._may_replace: list[Path] = []

    def compose(self) -> ComposeResult:
        paths = writing.suggestions(self._result)
        with self.box("Export", "↑ ↓ move · Space ticks · Ctrl+S writes · Esc closes"):
            yield Static(ABOUT, classes="note block")
            for kind, title in FILES.items():
                with HorizontalGroup(classes="field"):
                    yield Tick(title, kind in USUAL, id=f"want-{kind}", compact=True)
                    yield Input(paths[kind], id=kind, compact=True, select_on_focus=False)
            yield Tick("Add a column that marks the flipped rows", id="mark", compact=True)
            yield Static(text.plain(f"Paths start from {Path.cwd()}"), id="folder", classes="note")
            yield buttons("Write", "Close")
            yield StatusLine(self.fairrr.session.jobs)
            yield Static(id="outcome")

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if event.input.has_focus:
            self.query_one(f"#want-{event.input.id}", Tick).value = bool(event.value.strip())

    @on(Input.Submitted)
    @on(Button.Pressed, "#accept")
    def action_write(self) -> None:
        paths = {
            kind: self.query_one(f"#{kind}", Input).value.strip()
            for kind in FILES
            if self.query_one(f"#want-{kind}", Tick).value
        }
        if not paths or not all(paths.values()):
            self._say(text.error("Tick at least one file, and give each ticked one a path."))
        elif not any(worker.node is self and worker.is_running for worker in self.workers):
            self._write(paths, self.query_one("#mark", Tick).value)

    @work
    async def _write(self, paths: dict[str, str], mark: bool) -> None:
        session, told = self.fairrr.session, list[str]()
        result = session.known("proxies") or session.known("audit") or self._result
        extras = {name: session.known(name) for name in ("curve", "spread", "comparison")}

        def write(report: Report) -> None:
            # One by one, so that a failure still names the files written before it.
            for message in writing.write(result, paths, mark, extras, session.cache, report):
                told.append(message)

        self._say()
        session.cancel()
        try:
            existing = await session.jobs.run("Checking", lambda _: writing.check(result, paths))
            if self._confirmed(existing):
                await session.jobs.run("Exporting", write)
                self._say(*_lines(told))
                self.query_one("#close").focus(scroll_visible=False)
        except JobFailed as error:
            self._say(text.error(str(error)), *_lines(told))

    def _confirmed(self, existing: list[Path]) -> bool:
        allowed, self._may_replace = self._may_replace, existing
        if set(existing) <= set(allowed):
            self._may_replace = []
            return True
        names = ", ".join(path.name for path in existing)
        self._say(text.warnings([f"Already there: {names}. Write again to replace."]))
        return False

    def _say(self, *parts: Content) -> None:
        outcome = self.query_one("#outcome", Static)
        outcome.update(text.lines(parts))
        self.call_after_refresh(outcome.scroll_visible, top=True)


def _lines(told: list[str]) -> Iterator[Content]:
    """The files come first, since the warnings can fill the screen."""
    for message in told:
        if message.startswith("Wrote"):
            yield Content.styled("✔ ", "$text-success") + text.plain(message)
    for message in told:
        if not message.startswith("Wrote"):
            yield text.warnings([message.removeprefix("Warning: ")])
