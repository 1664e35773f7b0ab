"""Choosing the methods to compare."""

from __future__ import annotations

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.widgets import Button, Input, Label, OptionList, Static

from fairrr_plugins.methods.registry import METHODS
from fairrr_tui import text
from fairrr_tui.screens.base import Popup, buttons
from fairrr_tui.session import Contest
from fairrr_tui.widgets.controls import Checklist

# The unmitigated learner is always compared, and a second table brings its own method.
OFFERED = {m.title: m for m in METHODS.values() if m.name not in ("none", "real_rows")}


class MethodsDialog(Popup[Contest]):
    """The methods, the number of splits, and a second table to draw real rows from."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "submit", "Compare")]

    def __init__(self, contest: Contest) -> None:
        super().__init__()
        self._contest = contest

    def compose(self) -> ComposeResult:
        with self.box("Compare", "Space ticks · Tab moves on · Ctrl+R compares"):
            yield Checklist("Methods", id="methods")
            with HorizontalGroup(classes="field"):
                yield Label("Splits")
                yield Input(str(self._contest.seeds), id="seeds", compact=True)
            with HorizontalGroup(classes="field"):
                yield Label("Second table")
                hint = "optional: a file like this one, to add real rows from"
                yield Input(self._contest.extra, hint, id="extra", compact=True)
            yield Static(id="explanation")
            yield buttons("Compare")

    def on_mount(self) -> None:
        self.query_one(Checklist).offer(
            {title: "" if method.quick else "slow" for title, method in OFFERED.items()},
            [METHODS[name].title for name in self._contest.methods],
        )

    @on(OptionList.OptionHighlighted)
    def _explain(self, event: OptionList.OptionHighlighted) -> None:
        method = list(OFFERED.values())[event.option_index]
        self.query_one("#explanation", Static).update(text.plain(method.description))

    @on(Input.Submitted)
    @on(Button.Pressed, "#accept")
    def action_submit(self) -> None:
        ticked = self.query_one(Checklist).ticked
        seeds, extra = (box.value.strip() for box in self.query(Input))
        if not seeds.isdecimal() or int(seeds) < 1:
            problem = f"Splits must be a whole number from 1 up; got {seeds!r}."
            self.query_one("#explanation", Static).update(text.error(problem))
            return
        names = (method.name for title, method in OFFERED.items() if title in ticked)
        self.dismiss(Contest(("none", *names), int(seeds), extra or None))
