"""Horizontal bars with the number beside them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from fairrr_tui.text import lines, one_line, plain

LONGEST_BAR = 60


@dataclass(frozen=True)
class Bar:
    """One bar. A `faint` one is what the others are compared with."""

    name: str
    value: float
    text: str
    tag: str = ""
    faint: bool = False


class Bars(Widget):
    """Bars that start at zero and share a scale."""

    def __init__(self, title: str, bars: Sequence[Bar]) -> None:
        super().__init__()
        self._title = title
        self._bars = bars
        self._top = max(bar.value for bar in bars) or 1.0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._bars) + 1

    def render(self) -> Content:
        names = [Content(one_line(bar.name)) for bar in self._bars]
        name_width = min(max(name.cell_length for name in names), self.size.width * 2 // 5)
        tag_width = max(len(bar.tag) + 1 if bar.tag else 0 for bar in self._bars)
        text_width = max(len(bar.text) for bar in self._bars)
        room = min(self.size.width - name_width - tag_width - text_width - 4, LONGEST_BAR)
        rows = (
            Content.assemble(
                (bar.tag.ljust(tag_width), "bold"),
                name.truncate(name_width, ellipsis=True, pad=True),
                f"  {bar.text:>{text_width}} ",
                self._draw(bar, max(room, 1)),
            )
            for name, bar in zip(names, self._bars, strict=True)
        )
        return lines([plain(self._title, "bold ansi_cyan"), *rows])

    def _draw(self, bar: Bar, room: int) -> Content:
        cells = round(room * bar.value / self._top)
        if bar.faint:
            return Content.styled("░" * cells, "dim")
        return Content.styled("▇" * cells, "$text-primary")
