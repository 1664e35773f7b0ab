"""Asking what a column is, and then what its role needs to know."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from textual.app import App
from textual.screen import Screen

from fairrr_tui import roles
from fairrr_tui.dialogs.choosing import CutsDialog, PickDialog, ScoresDialog, ValuesDialog
from fairrr_tui.question import Decisions, Question
from fairrr_tui.views import Column

NO_VALUES = "That column has too many different values for this role, or none."


def ask_role(
    app: App[Any], question: Question, column: Column, done: Callable[[Question], None]
) -> None:
    """Call `done` with the changed question, unless the user backs out."""

    def picked(role: roles.Role | None) -> None:
        if role is None:
            return
        try:
            dialog, detail = _follow_up(question, column, role)
        except ValueError as error:
            app.notify(str(error), severity="warning")
            return

        def answered(answer: Any) -> None:
            if answer is not None:
                done(roles.assign(question, column.name, role, **detail(answer)))

        if dialog is None:
            done(roles.assign(question, column.name, role))
        else:
            app.push_screen(dialog, answered)

    now = roles.role_of(question, column.name)
    likeliest = now if now != roles.FEATURE else roles.wanted(question) or roles.LEFT_OUT
    entries = [(*role, role) for role in roles.ROLES]
    app.push_screen(PickDialog(column.name, entries, roles.ROLES.index(likeliest)), picked)


def _follow_up(
    question: Question, column: Column, role: roles.Role
) -> tuple[Screen[Any] | None, Callable[[Any], dict[str, Any]]]:
    """The dialog that a role needs, and how its answer becomes arguments of `roles.assign`."""
    name, again = column.name, roles.role_of(question, column.name) == role
    if role in (roles.GROUP, roles.HIDDEN) and column.span:
        return CutsDialog(column, roles.cuts_of(question, name)), lambda cuts: {"cuts": cuts}
    if role not in (roles.OUTCOME, roles.DECISIONS):
        return None, lambda _: {}
    earlier = question.decisions if again and question.decisions else Decisions(name)
    if role == roles.DECISIONS and column.span:
        return ScoresDialog(column, earlier), lambda decisions: {"decisions": decisions}
    if not column.values:
        raise ValueError(NO_VALUES)
    if role == roles.DECISIONS:
        return ValuesDialog(column, earlier.selected), lambda ticked: {
            "decisions": Decisions(name, ticked)
        }
    favorable = question.settings.choice.favorable if again else ()
    return ValuesDialog(column, favorable), lambda ticked: {"favorable": ticked}
