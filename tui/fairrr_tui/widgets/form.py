"""A form drawn as text, with one input box that moves to the field in hand.

A widget for each of twenty fields is too slow to open while a fit is running.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input

from fairrr_plugins.options import Option as Field
from fairrr_tui.text import lines, one_line, plain

LABEL, VALUE, COLUMN = 17, 20, 38  # Widths: two columns fill a dialog on 80 cells.
Sections = Mapping[str, Sequence[Field]]


class Form(Widget, can_focus=True):
    """Columns of titled sections. `texts` holds what each field says now."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,tab", "move(1)", "Move", key_display="↑↓"),
        Binding("up,shift+tab", "move(-1)", show=False),
        Binding("right,space", "cycle(1)", "Change", key_display="←→"),
        Binding("left", "cycle(-1)", show=False),
    ]

    @dataclass
    class Touched(Message):
        """The cursor came to this field, or its text changed."""

        field: Field

    def __init__(self, columns: Sequence[Sections], texts: Mapping[str, str], first: str) -> None:
        super().__init__()
        self.texts = dict(texts)
        self._columns = [_stack(sections) for sections in columns]
        self._places = {
            entry.name: (entry, x, y)
            for x, column in enumerate(self._columns)
            for y, entry in enumerate(column)
            if isinstance(entry, Field)
        }
        self._field = self._places[first][0]
        self._box = Input(compact=True)
        self.styles.height = max(map(len, self._columns))

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self._box.styles.width = VALUE
        self.go_to(self._field.name)

    def go_to(self, name: str) -> None:
        """Put the cursor on a field."""
        field, x, y = self._places[name]
        self._field, box = field, self._box
        box.display = not field.rule.choices
        box.styles.offset = (x * COLUMN + LABEL, y)
        with box.prevent(Input.Changed):
            box.password, box.placeholder, box.value = field.secret, field.blank, self.texts[name]
        box.select_all()
        self.screen.set_focus(self if field.rule.choices else box)
        self._touch()

    def action_move(self, step: int) -> None:
        names = list(self._places)
        self.go_to(names[(names.index(self._field.name) + step) % len(names)])

    def action_cycle(self, step: int) -> None:
        if values := list(self._field.rule.choices):
            place = values.index(self.texts[self._field.name])
            self._set(values[(place + step) % len(values)])

    @on(Input.Changed)
    def _typed(self) -> None:
        if not self._field.rule.choices and self._box.value != self.texts[self._field.name]:
            self._set(self._box.value)

    def on_click(self, event: events.Click) -> None:
        x, within = divmod(event.screen_x - self.region.x, COLUMN)
        for field, *place in self._places.values():
            if place == [x, event.screen_y - self.region.y]:
                if field is not self._field:
                    self.go_to(field.name)
                if within >= LABEL:
                    self.action_cycle(-1 if within == LABEL else 1)

    def render(self) -> Content:
        return lines(
            Content().join(
                self._draw(column[y] if y < len(column) else "").truncate(COLUMN, pad=True)
                for column in self._columns
            )
            for y in range(max(map(len, self._columns)))
        )

    def _set(self, text: str) -> None:
        self.texts[self._field.name] = text
        self.texts.update(dict.fromkeys(self._field.excludes if text else (), ""))
        self._touch()

    def _touch(self) -> None:
        self.refresh()
        self.post_message(self.Touched(self._field))

    def _draw(self, entry: Field | str) -> Content:
        if isinstance(entry, str):
            return Content.styled(entry, "bold $text-primary")
        text = one_line(self.texts[entry.name])
        if entry.rule.choices:
            name = text.replace("_", " ").center(VALUE - 2)
            value = Content.assemble(("‹", "$text-accent"), name, ("›", "$text-accent"))
        elif text:
            value = Content("•" * len(text) if entry.secret else text)
        else:
            value = Content.styled(entry.blank, "dim")
        title = plain(entry.title, "bold reverse" if entry is self._field else "")
        value = value.truncate(VALUE, ellipsis=True, pad=True).stylize_before("on $panel")
        return title + " " * (LABEL - len(entry.title)) + value


def _stack(sections: Sections) -> list[Field | str]:
    entries: list[Field | str] = []
    for title, fields in sections.items():
        entries += ["", title, *fields]
    return entries[1:]
