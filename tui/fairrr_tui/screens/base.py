"""What full screens, and dialogs, have in common."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual import on
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import Button

if TYPE_CHECKING:
    from fairrr_tui.app import FairRRApp

T = TypeVar("T")


class Page(Screen[T]):
    """A full screen. Those of its keys that have a tooltip are also in the command palette."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (136, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012

    @property
    def fairrr(self) -> FairRRApp:
        return cast("FairRRApp", self.app)

    def commands(self) -> Iterable[SystemCommand]:
        """Yield the commands that apply now."""
        for node, binding, enabled, _ in self.active_bindings.values():
            if enabled and binding.tooltip and node is not self.app:
                yield SystemCommand(
                    binding.description,
                    f"{binding.tooltip} ({self.app.get_key_display(binding)})",
                    partial(self.app.run_action, binding.action, node),
                )


class Popup(ModalScreen[T | None]):
    """A box over the screen, which Escape closes with no answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", "Close"),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]

    @property
    def fairrr(self) -> FairRRApp:
        return cast("FairRRApp", self.app)

    def box(self, title: str, hint: str = "") -> VerticalScroll:
        box = VerticalScroll(classes="dialog", can_focus=False)
        box.border_title, box.border_subtitle = title, hint
        return box

    @on(Button.Pressed, "#close")
    def _close(self) -> None:
        self.dismiss(None)


def buttons(accept: str, close: str = "Cancel") -> HorizontalGroup:
    return HorizontalGroup(
        Button(accept, "primary", id="accept", compact=True),
        Button(close, id="close", compact=True),
        classes="buttons",
    )
