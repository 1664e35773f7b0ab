"""Every option that has no place of its own on a screen."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.widget import Widget
from textual.widgets import Input, Label

from fairrr_plugins.options import MODELS, OPTIONS, SECTIONS, parse, table
from fairrr_tui.dialogs.base import QuestionForm
from fairrr_tui.question import Question
from fairrr_tui.widgets.fields import Field, Row

ELSEWHERE = (
    *("metric", *table.TARGETS),  # On the workbench.
    *("label", "favorable", "sensitive", "drop", "cuts"),  # In the table of columns.
    *("only", "merge_below", "privileged", "reference", "combine"),  # In the dialog of groups.
)
OWN_MODEL = "package.module:factory, a function that returns a scikit-learn classifier."


class SettingsDialog(QuestionForm):
    """The options of a run, in two columns."""

    def compose(self) -> ComposeResult:
        sections = [section for section in SECTIONS if section != table.READING]
        cut = sections.index(table.ROWS)
        with self.box("Settings", self.HINT):
            with VerticalScroll(can_focus=False), HorizontalGroup(classes="halves"):
                yield VerticalGroup(*self._rows(sections[:cut]))
                yield VerticalGroup(*self._rows(sections[cut:]))
            yield from self.foot()

    def answer(self) -> Question:
        changes = self.changes()
        if own := self.query_one("#factory", Input).value.strip():
            changes["model"] = parse("model", own)
        question = self.question.but(**changes)
        if question.decisions is None and question.target:
            question.settings.refuse_clashes()
        return question

    def _rows(self, sections: Sequence[str]) -> Iterator[Widget]:
        for section in sections:
            names = [name for name in _names(section) if name not in ELSEWHERE]
            if names:
                yield Label(section, classes="heading")
            for name in names:
                yield Field(name, self.question.settings)
                if OPTIONS[name].rule.choices is MODELS:
                    box = Input(placeholder="module:factory", id="factory", compact=True)
                    yield Row("Your own model", box, OWN_MODEL)


class LayoutDialog(QuestionForm):
    """How to read a file whose layout could not be worked out."""

    def compose(self) -> ComposeResult:
        with self.box("File layout", self.HINT):
            yield from (Field(name, self.question.settings) for name in _names(table.READING))
            yield from self.foot()


def _names(section: str) -> list[str]:
    return [name for name, option in OPTIONS.items() if option.section == section]
