"""The form that gives columns their roles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Input, Label, Select

from fairrr_plugins.data.options import Choice, parse_cut
from fairrr_tui.text import one_line, plain
from fairrr_tui.widgets.controls import Checklist

if TYPE_CHECKING:
    from fairrr_tui.outline import Outline

MANY_GROUPS = 12  # A number with more values than this is likelier a quantity than a code.
EVERY_GROUP = (Content("all groups"), "")


class CutBox(Input):
    """Leaves `r` to the screen, which says that it runs. No number has one."""

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key != "r" and super().check_consume_key(key, character)


class Roles(Vertical):
    """Four lists, in the order in which a newcomer fills them, and the cuts below."""

    class Changed(Message):
        """The choice is another."""

    def __init__(self, outline: Outline) -> None:
        super().__init__()
        self._columns = outline.columns
        self._privileged = outline.choice.privileged
        self._cuts = {
            name: " ".join(f"{at:.15g}" for column, at in outline.choice.cuts if column == name)
            for name in outline.columns
        }
        self.label = Checklist("1 Outcome", id="label", single=True)
        self.favorable = Checklist("2 Favourable", id="favorable")
        self.sensitive = Checklist("3 Groups", id="sensitive")
        self.drop = Checklist("4 Leave out", id="drop")
        self.label.border_subtitle = self.sensitive.border_subtitle = "(values)"
        self.favorable.border_subtitle = "(rows)"
        self.drop.border_subtitle = "--drop"  # As the notes on IDs and leaks call it.
        self._initial = outline.choice

    def compose(self) -> ComposeResult:
        yield Horizontal(self.label, self.favorable, self.sensitive, self.drop, id="lists")
        with Horizontal(id="refinements"):
            yield Horizontal(id="cuts")
            yield Label("Compare")
            yield Select([EVERY_GROUP], allow_blank=False, compact=True)
            yield Button("Run", "primary", id="run", compact=True)

    async def on_mount(self) -> None:
        choice = self._initial
        sizes = {name: f"{column.distinct:,}" for name, column in self._columns.items()}
        self.label.offer(sizes, [choice.label] if choice.label else [])
        self.sensitive.offer(sizes, choice.sensitive)
        self.drop.offer(sizes, choice.drop)
        self._offer_values(choice.favorable)
        await self._offer_cuts()
        self.post_message(self.Changed())

    def choice(self) -> Choice:
        """Return what is ticked and typed. A cut that is no number raises ValueError."""
        cuts = tuple(
            parse_cut(f"{name}={at}")
            for name in self.sensitive.ticked
            for at in self._cuts[name].split()
        )
        return Choice(
            next(iter(self.label.ticked), None),
            self.favorable.ticked,
            self.sensitive.ticked,
            self.drop.ticked,
            cuts,
            self._privileged,
        )

    def next_step(self) -> str | None:
        """Say what has still to be chosen, if anything."""
        if not self.label.ticked:
            return "1. Which column holds the outcome or past decision? ↑ ↓ move, Enter picks."
        if not self.favorable.entries:
            return "That column has too many different values, or none. Pick another outcome."
        if not self.favorable.ticked:
            return "2. Which values are good for the person? Enter ticks one, Tab moves on."
        if not self.sensitive.ticked:
            return "3. Which columns hold the groups, such as sex or age? Tab there and tick them."
        return None

    def offer_groups(self, groups: Sequence[str]) -> None:
        """Let one of these groups be compared with all the other rows."""
        names = dict.fromkeys([*groups, *filter(None, [self._privileged])])
        singled = [(Content(f"{one_line(name)} vs rest"), name) for name in names]
        menu = self.query_one(Select)
        with menu.prevent(Select.Changed):
            menu.set_options([EVERY_GROUP, *singled])
            menu.value = self._privileged or ""

    @on(Checklist.Changed)
    async def _ticked(self, event: Checklist.Changed) -> None:
        if event.control is self.label:
            self._offer_values()
            if self.favorable.entries:
                self.favorable.focus()
        elif event.control is self.sensitive:
            self._regroup()
            await self._offer_cuts()
            self._ask_for_cut()
        self.post_message(self.Changed())

    @on(Input.Changed)
    def _cut_typed(self, event: Input.Changed) -> None:
        if event.input.name is not None and self._cuts[event.input.name] != event.value:
            self._cuts[event.input.name] = event.value
            self._regroup()
            self.post_message(self.Changed())

    @on(Select.Changed)
    def _singled_out(self, event: Select.Changed) -> None:
        if event.select.has_focus_within and (event.value or None) != self._privileged:
            self._privileged = str(event.value) or None
            self.post_message(self.Changed())

    def _ask_for_cut(self) -> None:
        for box in self.query(Input):
            name = str(box.name)
            if self._columns[name].distinct > MANY_GROUPS and not box.value:
                box.focus()

    def _regroup(self) -> None:
        self._privileged = None
        self.offer_groups(())

    def _offer_values(self, ticked: Sequence[str] = ()) -> None:
        values = self._columns[self.label.ticked[0]].values if self.label.ticked else {}
        self.favorable.offer({value: f"{rows:,}" for value, rows in values.items()}, ticked)

    async def _offer_cuts(self) -> None:
        box = self.query_one("#cuts")
        await box.remove_children()
        for name in self.sensitive.ticked:
            if span := self._columns[name].span:
                await box.mount(
                    Label(plain(f"Split {one_line(name)} at")),
                    CutBox(self._cuts[name], span, name=name, compact=True),
                )
