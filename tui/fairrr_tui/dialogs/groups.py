"""Who is compared with whom, whether the learner sees the group, and the strategy."""

from collections.abc import Iterator, Mapping
from typing import Any

from textual import work
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widget import Widget

from fairrr_plugins.options import OPTIONS
from fairrr_tui import text
from fairrr_tui.dialogs.base import QuestionForm
from fairrr_tui.keyboard import FILLING
from fairrr_tui.question import Question
from fairrr_tui.session import Stopped
from fairrr_tui.views import Groups
from fairrr_tui.widgets.fields import Field, Menu, Row, Tick, Ticks
from fairrr_tui.worker.serving import TaskFailed

HIDE = "Lending and hiring often forbid giving the learner the group. Hiding it costs accuracy."
ONLY = "Space ticks the groups to measure. With none of a column's ticked, all are measured."
NAME_WIDTH = 23


class GroupsDialog(QuestionForm):
    """Changes only those options whose controls were touched."""

    AUTO_FOCUS = ""
    DEFAULT_CLASSES = FILLING

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._columns: list[str] = []
        self._initial: dict[str, Any] = {}

    def compose(self) -> ComposeResult:
        with self.box("Groups", self.HINT):
            yield HorizontalGroup(classes="halves")
            yield from self.foot()

    @work
    async def on_mount(self) -> None:
        try:
            groups = await self.app.session.groups(self.question)
        except (TaskFailed, Stopped) as error:
            self.explain(text.error(str(error)))
        else:
            self._columns = list(groups.sizes)
            await self.query_one(".halves").mount(
                VerticalScroll(*self._rows(groups), can_focus=False),
                self._list(groups),
            )
            self._initial = self._chosen()
            self.set_focus(self.query(Menu).first())
        self.remove_class(FILLING)

    def answer(self) -> Question:
        if not self._initial:
            return self.question
        chosen = {name: new for name, new in self._chosen().items() if new != self._initial[name]}
        question, hide = self.question, chosen.pop("hide", None)
        if hide is not None:
            question = question.hiding_group(hide)
        return question.but(**chosen, **self.changes())

    def _rows(self, groups: Groups) -> Iterator[Widget]:
        settings, several = self.question.settings, len(groups.sizes) > 1
        reference, privileged = OPTIONS["reference"], OPTIONS["privileged"]
        for column, sizes in groups.sizes.items():
            title = f"Reference, {column}" if several else reference.title
            menu = _menu("none", sizes, groups.reference.get(column), classes="reference")
            yield Row(title, menu, "The group that no other may fall too far below.")
        if several:
            yield Field("combine", settings)
        if self.question.decisions is None:
            yield Row("Hide the group", Tick("", self.question.hides_group), HIDE)
            yield Field("strategy", settings)
        yield from (Field(name, settings) for name in ("missing_group", "merge_below"))
        menu = _menu("no", groups.crossed, settings.choice.privileged, id="privileged")
        yield Row(privileged.title, menu, privileged.help)

    def _list(self, groups: Groups) -> Row:
        entries = []
        for column, sizes in groups.sizes.items():
            for name, rows in sizes.items():
                title = text.short(self._spell(column, name), NAME_WIDTH, pad=True)
                ticked = name in groups.only.get(column, ())
                entries.append((title + Content(f"{rows:>8,}"), self._spell(column, name), ticked))
        return Row("Measure only (rows in the table)", Ticks(entries), ONLY).add_class("list")

    def _spell(self, column: str, name: str) -> str:
        return f"{column}={name}" if len(self._columns) > 1 else name

    def _chosen(self) -> dict[str, Any]:
        menus = zip(self._columns, self.query(".reference").results(Menu), strict=True)
        pairs = tuple((column, menu.value) for column, menu in menus if menu.value)
        return {
            "reference": pairs[0][1] if pairs and len(self._columns) == 1 else pairs or None,
            "privileged": self.query_one("#privileged", Menu).value or None,
            "only": self.query_one(Ticks).ticked,
            "hide": any(tick.value for tick in self.query(Tick)),
        }


def _menu(
    blank: str, names: Mapping[str, int] | tuple[str, ...], chosen: str | None, **more: Any
) -> Menu:
    known = dict.fromkeys([*names, *filter(None, [chosen])])
    return Menu([(blank, ""), *((name, name) for name in known)], chosen or "", **more)
