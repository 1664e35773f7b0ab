"""Asking what a column is, and then what its role needs to know."""

import math
from collections.abc import Callable
from typing import Any

from textual.app import App, ComposeResult
from textual.widgets import Input, Static

from fairrr_plugins.options import parse
from fairrr_tui import roles, text
from fairrr_tui.dialogs.base import QuestionForm
from fairrr_tui.dialogs.choosing import PickDialog
from fairrr_tui.question import Decisions, Question
from fairrr_tui.views import Column
from fairrr_tui.widgets.fields import Row, Tick, Ticks

NO_VALUES = "That column has too many different values for this role, or none."


def ask_role(
    app: App[Any], question: Question, column: Column, done: Callable[[Question | None], None]
) -> None:
    """Call `done` with the changed question, or with None if the user backs out."""

    def picked(role: roles.Role | None) -> None:
        if role is None:
            done(None)
        elif role in (roles.GROUP, roles.HIDDEN) and column.span:
            app.push_screen(CutsDialog(question, column, role), done)
        elif role not in (roles.OUTCOME, roles.DECISIONS):
            done(roles.assign(question, column.name, role))
        elif role == roles.DECISIONS and column.span:
            app.push_screen(ScoresDialog(question, column, role), done)
        elif column.values:
            app.push_screen(ValuesDialog(question, column, role), done)
        else:
            app.notify(NO_VALUES, severity="warning")

    now = roles.role_of(question, column.name)
    likeliest = now if now != roles.FEATURE else roles.wanted(question) or roles.LEFT_OUT
    entries = [(*role, role) for role in roles.ROLES]
    app.push_screen(PickDialog(column.name, entries, roles.ROLES.index(likeliest)), picked)


class RoleForm(QuestionForm):
    """Asks for the details of a column's role. `reading` is how the column is read so far."""

    def __init__(self, question: Question, column: Column, role: roles.Role) -> None:
        super().__init__(question)
        self.column, self.role = column, role
        self.reading = roles.reading_of(question, column.name)

    def assign(self, **details: Any) -> Question:
        return roles.assign(self.question, self.column.name, self.role, **details)


class ValuesDialog(RoleForm):
    """Asks which of a column's values are favourable. They are never guessed."""

    def compose(self) -> ComposeResult:
        ticked = self.reading.selected
        entries = (
            (text.short(value, 40, pad=True) + f"{rows:>12,} rows", value, value in ticked)
            for value, rows in self.column.values.items()
        )
        with self.box(self.column.name, "Enter picks one · Space ticks several"):
            yield Static("Which values are good for the person?", classes="asked")
            yield Ticks(entries)
            yield from self.foot("Done")

    def answer(self) -> Question:
        values = self.query_one(Ticks)
        if not (values.ticked or values.has_focus):
            raise ValueError("Tick at least one value.")
        good = values.ticked or (list(self.column.values)[values.highlighted or 0],)
        if self.role == roles.OUTCOME:
            return self.assign(favorable=good)
        return self.assign(decisions=Decisions(self.column.name, good))


class CutsDialog(RoleForm):
    """Asks where to split a column of numbers into groups."""

    def compose(self) -> ComposeResult:
        column = self.column
        cuts = " ".join(f"{at:.15g}" for at in roles.cuts_of(self.question, column.name))
        about = (
            "25 gives two groups, up to 25 and above it; 25 60 gives three. "
            f"Left empty, each of its {column.distinct:,} numbers is a group of its own."
        )
        with self.box(column.name, "Enter applies"):
            yield Row("Split at", Input(cuts, column.span, compact=True), about)
            yield from self.foot("Done")

    def answer(self) -> Question:
        typed = self.query_one(Input).value.split()
        return self.assign(cuts=parse("cuts", [f"{self.column.name}={at}" for at in typed]))


class ScoresDialog(RoleForm):
    """Asks how a column of scores becomes decisions."""

    def compose(self) -> ComposeResult:
        threshold = self.reading.threshold
        box = Input(
            "" if threshold is None else f"{threshold:.15g}", self.column.span, compact=True
        )
        lower = Tick("", self.reading.lower_is_favorable)
        with self.box(self.column.name, "↑ ↓ move · Space ticks · Ctrl+S applies"):
            yield Row("Cut-off", box, "Scores from here up are favourable. For probabilities: 0.5.")
            yield Row(
                "Lower is better", lower, "For risk scores: those below the cut-off are good."
            )
            yield from self.foot("Done")

    def answer(self) -> Question:
        typed = self.query_one(Input).value.strip()
        try:
            threshold = float(typed) if typed else None
        except ValueError:
            threshold = math.nan
        if not math.isfinite(threshold or 0):
            raise ValueError(f"The cut-off must be a number; got {typed!r}.")
        lower = self.query_one(Tick).value
        return self.assign(decisions=Decisions(self.column.name, (), threshold, lower))
