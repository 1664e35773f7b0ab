"""The verdict and the headline figures."""

from __future__ import annotations

from textual.content import Content
from textual.widgets import Static

from fairrr_plugins.study.results import Verdict
from fairrr_tui.text import plain

# Each status has a sign of its own, for screens without colour.
BADGES = {
    "holds": ("✔", "$text-success"),
    "within noise": ("≈", "$text-warning"),
    "too few rows": ("?", "$text-warning"),
    "misses": ("✘", "$text-error"),
    "no target": ("•", "$text-primary"),
}


def badge(status: str) -> Content:
    sign, colour = BADGES[status]
    return Content.styled(f" {sign} {status.upper()} ", f"bold reverse {colour}")


def verdict(found: Verdict) -> Static:
    return Static(Content.assemble(badge(found.status), " ", plain(found.text)), classes="verdict")


class Tile(Static):
    """A figure in a box. With `tab`, a click opens the tab that has the details."""

    def __init__(self, title: str, value: str, detail: str, tab: int | None = None) -> None:
        super().__init__()
        self._tab = tab
        self.border_title = title
        self.border_subtitle = f"see tab {tab}" if tab else None
        self.show(value, detail)

    def show(self, value: str, detail: str) -> None:
        self.update(Content.assemble((value, "bold"), "\n", (detail, "dim")))

    async def on_click(self) -> None:
        if self._tab:
            await self.run_action(f"screen.tab({self._tab})")
