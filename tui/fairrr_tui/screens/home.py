"""The first screen: a file of the user's own, or a data set from the catalogue."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from fairrr_plugins.data.catalogue.listing import CATALOGUE, Entry
from fairrr_tui.screens.base import Page
from fairrr_tui.widgets.lines import KeyBar

WELCOME = (
    "[b $text-accent]FairRR[/] flips a few training labels, so that your classifier treats groups "
    "alike to within a gap δ that you choose. Start from a table of past decisions, or try an "
    "example."
)
OWN_FILE = "One row a person, with a column for the outcome and one for the group."
NAME_WIDTH = max(map(len, CATALOGUE)) + 1


class HomeScreen(Page[None]):
    """Pick the data."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "pick_file", "Open a file", tooltip="Choose a table of your own"),
        Binding("escape", "back", "Back"),
    ]

    def compose(self) -> ComposeResult:
        own = Content.assemble(
            ("Open a file…".ljust(NAME_WIDTH), "bold"),
            "  CSV, Excel, Parquet, Stata, ARFF, JSON Lines",
        )
        with Vertical(id="home"):
            yield Static(WELCOME, id="welcome")
            yield OptionList(Option(own), None, *map(_option, CATALOGUE.values()))
            yield Static(id="about")
        yield KeyBar()

    @on(OptionList.OptionHighlighted)
    def _describe(self, event: OptionList.OptionHighlighted) -> None:
        about = OWN_FILE
        if event.option_id:
            entry = CATALOGUE[event.option_id]
            about = f"{entry.source}. {'Works offline' if entry.offline else '↓ Downloaded once'}."
        self.query_one("#about", Static).update(Content(about))

    @on(OptionList.OptionSelected)
    def _choose(self, event: OptionList.OptionSelected) -> None:
        if event.option_id:
            self.fairrr.open_data(event.option_id)
        else:
            self.action_pick_file()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back" or len(self.app.screen_stack) > 2

    def action_back(self) -> None:
        self.dismiss()

    def action_pick_file(self) -> None:
        from fairrr_tui.screens.picker import TablePicker

        self.app.push_screen(TablePicker(self.fairrr.session.settings.data), self._picked)

    def _picked(self, path: Path | None) -> None:
        if path is None:
            return
        # A short path keeps the exported command usable on another machine.
        if path.is_relative_to(Path.cwd()) and path.name not in CATALOGUE:
            path = path.relative_to(Path.cwd())
        self.fairrr.open_data(str(path))


def _option(entry: Entry) -> Option:
    name = (entry.name.ljust(NAME_WIDTH), "bold")
    return Option(Content.assemble(name, "  " if entry.offline else "↓ ", entry.title), entry.name)
