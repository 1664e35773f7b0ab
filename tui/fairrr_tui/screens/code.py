"""The command and the Python that reproduce a result."""

from __future__ import annotations

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Button, Static

from fairrr_plugins.report import reproduce
from fairrr_plugins.study.results import Result
from fairrr_tui import text
from fairrr_tui.screens.base import Popup, buttons
from fairrr_tui.widgets.lines import TabBar

TITLES = ("Command", *(f"Python, {title}" for title in reproduce.TOOLKITS.values()))


class CodeDialog(Popup[None]):
    """One tab for the command, and one for each toolkit."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy", "Copy"),
        Binding("left", "turn(-1)", show=False, priority=True),
        Binding("right", "turn(1)", show=False, priority=True),
        *(Binding(str(n), f"tab({n})", show=False) for n in range(1, len(TITLES) + 1)),
    ]

    def __init__(self, result: Result) -> None:
        super().__init__()
        self._result = result
        self._code = ""

    def compose(self) -> ComposeResult:
        with self.box("Reproduce", "← → switch · c copies · Export saves the Python · Esc closes"):
            yield TabBar(TITLES)
            yield VerticalScroll(Static(id="code"), id="listing")
            yield buttons("Copy", "Close")

    def on_mount(self) -> None:
        self.action_tab(1)

    def action_tab(self, number: int) -> None:
        self.query_one(TabBar).active = number
        if number == 1:
            self._code = reproduce.command(self._result)
        else:
            self._code = reproduce.python(self._result, list(reproduce.TOOLKITS)[number - 2])
        self.query_one("#code", Static).update(text.plain(self._code))
        self.query_one("#listing").scroll_home()

    def action_turn(self, step: int) -> None:
        self.action_tab((self.query_one(TabBar).active - 1 + step) % len(TITLES) + 1)

    @on(Button.Pressed, "#accept")
    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._code)
        self.notify("Copied, if your terminal lets programs use the clipboard.")
