"""The file picker."""

from __future__ import annotations

from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.widgets import Input
from textual_fspicker import FileOpen, Filters
from textual_fspicker.parts import CurrentDirectory, DirectoryNavigation

from fairrr_plugins.data.io.formats import SUFFIXES


class TablePicker(FileOpen):
    """Opens in the folder of the current table, and lists the files that can be read."""

    def __init__(self, current: str) -> None:
        folder = Path(current).parent
        super().__init__(
            folder if folder.is_dir() else ".",
            "Open a table",
            filters=Filters(
                ("Tables", lambda path: path.suffix.lower() in SUFFIXES),
                ("All files", lambda _: True),
            ),
        )

    def _header_area(self) -> ComposeResult:
        yield CurrentDirectory(markup=False)  # A folder's name is not markup.

    def on_mount(self) -> None:
        self.query_one(Input).placeholder = "or Tab here and type a path"

    @on(DirectoryNavigation.Selected)
    def _open_at_once(self, event: DirectoryNavigation.Selected) -> None:
        self.dismiss(event.path)
