"""The command and the Python that reproduce a result."""

from collections.abc import Mapping
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.highlight import highlight
from textual.widgets import Static, Tab, Tabs

from fairrr_tui import text
from fairrr_tui.dialogs.base import Popup


class CodeDialog(Popup[None]):
    """One tab for the command, and one for each toolkit. `code` has each tab's title and text."""

    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "accept", "Copy"),
        Binding("left", "turn(False)", show=False, priority=True),
        Binding("right", "turn(True)", show=False, priority=True),
    ]

    def __init__(self, code: Mapping[str, str]) -> None:
        super().__init__()
        self._code, self._listing = code, ""

    def compose(self) -> ComposeResult:
        with self.box("Reproduce", "← → switch · c copies · Export saves the Python"):
            yield Tabs(*map(Tab, self._code))
            yield VerticalScroll(Static(id="code"))
            yield self.buttons("Copy", "Close")

    @on(Tabs.TabActivated)
    def _show(self, event: Tabs.TabActivated) -> None:
        title = event.tab.label_text
        self._listing = self._code[title]
        language = "python" if "Python" in title else "bash"
        self.query_one("#code", Static).update(
            highlight(text.printable(self._listing), language=language)
        )
        self.query_one(VerticalScroll).scroll_home()

    def action_turn(self, forward: bool) -> None:
        tabs = self.query_one(Tabs)
        (tabs.action_next_tab if forward else tabs.action_previous_tab)()

    def action_accept(self) -> None:
        self.app.copy_to_clipboard(self._listing)
        self.notify("Copied, if your terminal lets programs use the clipboard.")
