"""Controls whose state shows in their characters, so that they also work without colour."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Checkbox, OptionList

from fairrr_tui.text import one_line


class Tick(Checkbox):
    """A checkbox that is empty when off."""

    @property
    def _button(self) -> Content:
        return Content("[x]" if self.value else "[ ]")


class Checklist(OptionList):
    """A titled list in which Space, Enter or a click ticks one entry, or several."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "select", "Tick"),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]

    @dataclass
    class Changed(Message):
        checklist: Checklist

        @property
        def control(self) -> Checklist:
            return self.checklist

    def __init__(self, title: str, *, id: str, single: bool = False) -> None:
        super().__init__(id=id)
        self.border_title = title
        self.ticked: tuple[str, ...] = ()
        self.entries: list[str] = []
        self._remarks: Mapping[str, str] = {}
        self._single = single

    def offer(self, remarks: Mapping[str, str], ticked: Collection[str] = ()) -> None:
        """List the keys of `remarks`, each followed by its remark."""
        self._remarks = remarks
        self.entries = list(remarks)
        self.ticked = tuple(entry for entry in ticked if entry in remarks)
        self.set_options(map(self._prompt, self.entries))
        if self.entries:
            self.highlighted = self.entries.index(self.ticked[0]) if self.ticked else 0

    @on(OptionList.OptionSelected)
    def _toggle(self, event: OptionList.OptionSelected) -> None:
        entry, before = self.entries[event.option_index], self.ticked
        if self._single:
            self.ticked = (entry,)
        elif entry in before:
            self.ticked = tuple(other for other in before if other != entry)
        else:
            self.ticked = (*before, entry)
        for changed in {*before} ^ {*self.ticked}:
            self.replace_option_prompt_at_index(self.entries.index(changed), self._prompt(changed))
        self.post_message(self.Changed(self))

    def _prompt(self, entry: str) -> Content:
        off, on = ("○", "●") if self._single else ("□", "■")
        is_ticked = entry in self.ticked
        remark = self._remarks[entry]
        return Content.assemble(
            (f"{on if is_ticked else off} {one_line(entry)}", "bold" if is_ticked else "not bold"),
            (f" ({remark})" if remark else "", "dim not bold"),
        )
