"""The command and the Python that reproduce a result."""

from __future__ import annotations

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Button, Static, Tab, Tabs

from fairrr_plugins.study import reproduce
from fairrr_plugins.study.results import Result
from fairrr_tui import text
from fairrr_tui.screens.base import Popup, buttons


class CodeDialog(Popup[None]):
    """One tab for the command, and one for each toolkit."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy", "Copy"),
        Binding("left", "turn(-1)", show=False, priority=True),
        Binding("right", "turn(1)", show=False, priority=True),
    ]

    def __init__(self, result: Result) -> None:
        super().__init__()
        self._result = result
        self._code = ""

    def compose(self) -> ComposeResult:
        toolkits = (Tab(f"Python, {title}", id=name) for name, title in reproduce.TOOLKITS.items())
        with self.box("Reproduce", "← → switch · c copies · Export saves the Python · Esc closes"):
            tabs = Tabs(Tab("Command", id="command"), *toolkits)
            tabs.can_focus = False
            yield tabs
            yield VerticalScroll(Static(id="code"), id="listing")
            yield buttons("Copy", "Close")

    @on(Tabs.TabActivated)
    def _show(self, event: Tabs.TabActivated) -> None:
        if event.tab.id == "command":
            self._code = reproduce.command(self._result)
        else:
            self._code = reproduce.python(self._result, str(event.tab.id))
        self.query_one("#code", Static).update(text.plain(self._code))
        self.query_one("#listing").scroll_home()

    def action_turn(self, step: int) -> None:
        tabs = self.query_one(Tabs)
        (tabs.action_next_tab if step > 0 else tabs.action_previous_tab)()

    @on(Button.Pressed, "#accept")
    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._code)
        self.notify("Copied, if your terminal lets programs use the clipboard.")
