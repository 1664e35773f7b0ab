"""Small dialogs that ask one thing: an entry of a list, some values, or a number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeVar

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from fairrr_plugins.options import parse
from fairrr_plugins.study.steps import Step
from fairrr_tui import text
from fairrr_tui.dialogs.base import Form, Popup
from fairrr_tui.question import Decisions, Question
from fairrr_tui.views import Column
from fairrr_tui.widgets.fields import Row, Tick, Ticks

T = TypeVar("T")


class PickDialog(Popup[T]):
    """Each of `entries` has a title, a sentence, and what the dialog answers if it is picked."""

    def __init__(self, title: str, entries: Sequence[tuple[str, str, T]], first: int = 0) -> None:
        super().__init__()
        self._heading, self._entries, self._first = title, entries, first

    def compose(self) -> ComposeResult:
        prompts = (
            Content.assemble(text.plain(title, "bold"), "\n", text.plain(reason, "not bold"))
            for title, reason, _ in self._entries
        )
        menu = OptionList(*prompts, compact=True)
        menu.highlighted = self._first
        with self.box(self._heading, "↑ ↓ move · Enter picks"):
            yield menu
            yield self.buttons()

    @on(OptionList.OptionSelected)
    def _picked(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._entries[event.option_index][2])


class StepsDialog(PickDialog[Question]):
    """Answers with the question after one of the steps."""

    def __init__(self, question: Question, steps: Sequence[Step]) -> None:
        super().__init__("Next step", [(s.title, s.reason, question.after(s)) for s in steps])


class ValuesDialog(Form[tuple[str, ...]]):
    """Asks which of a column's values are favourable. They are never guessed."""

    def __init__(self, column: Column, ticked: Sequence[str]) -> None:
        super().__init__()
        self._column, self._ticked = column, ticked

    def compose(self) -> ComposeResult:
        entries = (
            (text.short(value, 40, pad=True) + f"{rows:>12,} rows", value, value in self._ticked)
            for value, rows in self._column.values.items()
        )
        with self.box(self._column.name, "Enter picks one · Space ticks several"):
            yield Static("Which values are good for the person?", classes="asked")
            yield Ticks(entries)
            yield from self.foot("Done")

    def answer(self) -> tuple[str, ...]:
        values = self.query_one(Ticks)
        if values.ticked:
            return values.ticked
        if not values.has_focus:
            raise ValueError("Tick at least one value.")
        return (list(self._column.values)[values.highlighted or 0],)


class CutsDialog(Form[tuple[tuple[str, float], ...]]):
    """Asks where to split a column of numbers into groups."""

    def __init__(self, column: Column, cuts: Sequence[float]) -> None:
        super().__init__()
        self._column, self._cuts = column, cuts

    def compose(self) -> ComposeResult:
        column = self._column
        box = Input(" ".join(f"{at:.15g}" for at in self._cuts), column.span, compact=True)
        about = (
            "25 gives two groups, up to 25 and above it; 25 60 gives three. "
            f"Left empty, each of its {column.distinct:,} numbers is a group of its own."
        )
        with self.box(column.name, "Enter applies"):
            yield Row("Split at", box, about)
            yield from self.foot("Done")

    def answer(self) -> tuple[tuple[str, float], ...]:
        typed = self.query_one(Input).value.split()
        return parse("cuts", [f"{self._column.name}={at}" for at in typed])


class ScoresDialog(Form[Decisions]):
    """Asks how a column of scores becomes decisions."""

    def __init__(self, column: Column, earlier: Decisions) -> None:
        super().__init__()
        self._column, self._earlier = column, earlier

    def compose(self) -> ComposeResult:
        threshold = self._earlier.threshold
        box = Input(
            "" if threshold is None else f"{threshold:.15g}", self._column.span, compact=True
        )
        with self.box(self._column.name, "↑ ↓ move · Space ticks · Ctrl+S applies"):
            yield Row("Cut-off", box, "Scores from here up are favourable. For probabilities: 0.5.")
            lower = Tick("", self._earlier.lower_is_favorable)
            yield Row(
                "Lower is better", lower, "For risk scores: those below the cut-off are good."
            )
            yield from self.foot("Done")

    def answer(self) -> Decisions:
        typed = self.query_one(Input).value.strip()
        try:
            threshold = float(typed) if typed else None
        except ValueError:
            threshold = math.nan
        if not math.isfinite(threshold or 0):
            raise ValueError(f"The cut-off must be a number; got {typed!r}.")
        return Decisions(self._column.name, (), threshold, self.query_one(Tick).value)
