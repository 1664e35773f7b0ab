"""A stock control for each option of the table, so that a new option needs no code here."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Label, Select, SelectionList

from fairrr_plugins.options import OPTIONS, parse
from fairrr_plugins.study.settings import Settings
from fairrr_tui import text


class Menu(Select[str], inherit_bindings=False):
    """A menu of (title, value) pairs, which leaves the arrow keys to its form until it is open."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "show_overlay", show=False)]

    def __init__(self, entries: Iterable[tuple[str, str]], value: str, **more: Any) -> None:
        options = [(text.cell(title), each) for title, each in entries]
        super().__init__(options, value=value, allow_blank=False, compact=True, **more)

    @classmethod
    def of(cls, name: str, value: str, **more: Any) -> Menu:
        """The menu of an option."""
        return cls(choices(name, value), value, **more)

    def show(self, entries: Iterable[tuple[str, str]], value: str) -> None:
        """Offer other entries, without a word to the form."""
        with self.prevent(Select.Changed):
            self.set_options((text.cell(title), each) for title, each in entries)
            self.value = value


def choices(name: str, value: str) -> list[tuple[str, str]]:
    """An option's choices, and `value` if it is none of them, as a model of the user's own is."""
    known = OPTIONS[name].rule.choices
    return [(text.words(each), each) for each in known] + [(value, value)] * (value not in known)


class Tick(Checkbox):
    """A checkbox on one line."""

    def __init__(self, label: str, value: bool = False, **more: Any) -> None:
        super().__init__(Content(label), value, compact=True, **more)


class Ticks(SelectionList[str]):
    """A list to tick with Space. Enter is left to the dialog."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "screen.accept", show=False)]

    def __init__(self, entries: Iterable[tuple[Content, str, bool]], **more: Any) -> None:
        super().__init__(*entries, compact=True, **more)
        self.highlighted = 0 if self.option_count else None

    @property
    def ticked(self) -> tuple[str, ...]:
        """The ticked values, in the list's order."""
        values = (self.get_option_at_index(place).value for place in range(self.option_count))
        return tuple(value for value in values if value in self.selected)


class Row(HorizontalGroup):
    """A control beside its title. `help` is shown while the control has the focus."""

    def __init__(self, title: str, control: Widget, help: str = "") -> None:
        super().__init__(Label(text.plain(text.one_line(title))), control)
        self._help = help

    def explanation(self) -> str:
        return self._help


class Field(Row):
    """One option: a menu if it has choices, and else a box to type in."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.option = option = OPTIONS[name]
        self.control: Menu | Input
        if option.rule.choices:
            self._initial = settings.values()[name]
            self.control = Menu.of(name, self._initial, id=name)
        else:
            typed = settings.texts().get(name, [])
            self._initial = shlex.join(typed) if option.rule.gather else "".join(typed)
            if option.secret:
                self._initial = str(getattr(settings, name) or "")
            self._initial = text.one_line(self._initial)
            blank = option.blank or ("" if option.default in (None, ()) else str(option.default))
            self.control = Input(
                self._initial, blank, password=option.secret, id=name, compact=True
            )
        super().__init__(option.title, self.control)

    def explanation(self) -> str:
        meaning = self.option.rule.choices.get(str(self.control.value), "")
        return f"{self.option.help} {meaning}".strip()

    def changes(self) -> dict[str, Any]:
        """Return the option's new value, if it was edited. A bad one raises ValueError."""
        option, typed = self.option, str(self.control.value)
        if typed == self._initial:
            return {}
        if not typed.strip():
            return {option.name: getattr(Settings(), option.name, option.default)}
        return {
            option.name: parse(option.name, shlex.split(typed) if option.rule.gather else typed)
        }
