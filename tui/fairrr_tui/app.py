"""The app: its theme, its global keys and the way from one screen to the next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.filter import LineFilter
from textual.screen import Screen
from textual.theme import Theme

from fairrr_plugins.data.catalogue.listing import CATALOGUE
from fairrr_plugins.data.options import Choice, ReadOptions
from fairrr_plugins.study.settings import Settings
from fairrr_tui.panes.base import Pane
from fairrr_tui.screens.base import Page
from fairrr_tui.session import Session

# Textual's own amber and green are too pale to read on its light background.
LIGHT_TEXT = {"text-warning": "#7a4300", "text-accent": "#8a3f00", "text-success": "#1c5e31"}


class EveryStyled(LineFilter):
    """Styles the bare segments that textual-plot makes, on which NO_COLOR would crash."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style or Style.null(), control) for text, style, control in segments]


class FairRRApp(App[None]):
    """From a table of past decisions to relabelled rows and a report."""

    TITLE = "FairRR"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark,f1", "help", "Help", key_display="?", tooltip="In plain words"),
        Binding("ctrl+p", "command_palette", "Palette", priority=True),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__()
        self.session = Session(settings or Settings())
        self.animation_level = "none"
        self._every_styled = EveryStyled()

    def register_theme(self, theme: Theme) -> None:
        if theme.name == "textual-light":
            theme = replace(theme, variables=theme.variables | LIGHT_TEXT)
        super().register_theme(theme)

    def on_mount(self) -> None:
        if self.session.settings.data:
            self._open(self.session.settings)
        else:
            self.action_home()

    def on_unmount(self) -> None:
        self.session.close()

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [self._every_styled, *filters] if self.no_color else filters

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, Page):
            yield from screen.commands()
        yield SystemCommand("Help", "The metrics, δ and the keys in plain words", self.action_help)
        yield SystemCommand("Light or dark", "Switch between the two", self.action_toggle_dark)
        yield from super().get_system_commands(screen)

    def open_data(self, data: str) -> None:
        """Turn to another table, keeping the settings that do not name its columns."""
        settings = self.session.settings
        if data != settings.data:
            settings = replace(settings, data=data, read=ReadOptions(), choice=Choice(), key=None)
        self._open(settings)

    def choose_columns(self, settings: Settings) -> None:
        """Show the table, and run once its columns have been given their roles."""
        from fairrr_tui.screens.columns import ColumnsScreen

        self.push_screen(ColumnsScreen(settings), self._columns_chosen)

    def action_home(self) -> None:
        from fairrr_tui.screens.home import HomeScreen

        self.push_screen(HomeScreen())

    def action_help(self) -> None:
        from fairrr_tui.screens.help import HelpDialog

        if not isinstance(self.screen, HelpDialog):
            self.push_screen(HelpDialog())

    def _open(self, settings: Settings) -> None:
        choice = settings.choice
        if settings.data in CATALOGUE or (choice.label and choice.favorable and choice.sensitive):
            self._begin(settings)
        else:
            self.choose_columns(settings)

    def _columns_chosen(self, settings: Settings | None) -> None:
        if settings is not None:
            self._begin(settings)
        elif len(self.screen_stack) == 1:
            self.action_home()
        else:
            self.screen.post_message(Pane.Wanted())  # Resume what the column screen stopped.

    def _begin(self, settings: Settings) -> None:
        from fairrr_tui.screens.workbench import Workbench

        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.session.forget()  # The file may have been edited since it was last opened.
        self.session.change(settings)
        self.push_screen(Workbench())
