"""One-line bars of tabs and of keys.

Textual's Tabs and Footer hold a widget per entry, and Footer rebuilds them whenever the focus
moves. Beside a busy fit that is most of the time a key takes, and Tabs costs a second row.
"""

from __future__ import annotations

from collections.abc import Sequence

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from fairrr_tui.text import clickable


class TabBar(Widget):
    """Numbered titles. A click runs the screen's action `tab` with the number."""

    ALLOW_SELECT = False
    active = reactive(1)

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self.auto_links = False
        self._titles = titles

    def render(self) -> Content:
        return Content(" ").join(self._tab(*each) for each in enumerate(self._titles, 1))

    def _tab(self, number: int, title: str) -> Content:
        tab = Content.assemble((f" {number} ", "$text-accent"), f"{title} ")
        if number == self.active:
            tab = Content.styled(tab.plain, "bold reverse $text-primary")
        return clickable(tab, f"screen.tab({number})")


class KeyBar(Widget):
    """The keys that work now. A click presses one."""

    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        shown: dict[str, Content] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled:
                key = (self.app.get_key_display(binding), "bold $text-accent")
                entry = Content.assemble(key, f" {binding.description}")
                press = f"app.simulate_key({binding.key!r})"
                shown.setdefault(binding.action, clickable(entry, press))
        return Content("  ").join(shown.values())
