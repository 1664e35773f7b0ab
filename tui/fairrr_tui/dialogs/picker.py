"""The file picker."""

import os
from pathlib import Path

from textual import events, on
from textual.app import ComposeResult
from textual.widgets import Input
from textual_fspicker import FileOpen, Filters
from textual_fspicker.parts import CurrentDirectory, DirectoryNavigation

from fairrr_plugins.data.io.formats import SUFFIXES

OPENING = 200  # Bytes, within which the JSON that FairRR writes states its version.


class TablePicker(FileOpen):
    """Opens in the folder of the current table. Arrows browse it, and typing gives a path."""

    def __init__(self, current: str) -> None:
        folder = Path(current).parent
        super().__init__(
            folder if folder.is_dir() else ".",
            "Open a table",
            filters=Filters(("Tables", _is_table), ("All files", lambda _: True)),
        )

    def _header_area(self) -> ComposeResult:
        yield CurrentDirectory(markup=False)  # A folder's name is not markup.

    def on_mount(self) -> None:
        self.query_one(Input).placeholder = "or type a path"
        self.query_one(Input).select_on_focus = False

    def on_key(self, event: events.Key) -> None:
        if event.is_printable and event.character:
            event.stop()
            self._type(event.character)

    def on_paste(self, event: events.Paste) -> None:
        self._type(event.text.strip())

    def _type(self, typed: str) -> None:
        box = self.query_one(Input)
        self.set_focus(box)
        box.insert_text_at_cursor(typed)

    @on(Input.Submitted)
    def _complete(self, event: Input.Submitted) -> None:
        """Take the suggested ending, unless what was typed is a whole path already."""
        typed = self.query_one(DirectoryNavigation).location / os.path.expanduser(event.value)  # noqa: PTH111
        if not os.path.exists(typed):  # noqa: PTH110
            event.input.action_cursor_right()

    @on(DirectoryNavigation.Selected)
    def _open_at_once(self, event: DirectoryNavigation.Selected) -> None:
        self.dismiss(event.path)


def _is_table(path: Path) -> bool:
    """By its suffix; but designs and results are JSON too."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return path.suffix.lower() in SUFFIXES
    try:
        with path.open("rb") as file:
            return b'"format_version"' not in file.read(OPENING)
    except OSError:
        return True  # Opening it will say what is wrong.
