"""A look at the table, and the choice of its outcome and groups."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Input, OptionList, Static

from fairrr_plugins.data.names import counted
from fairrr_plugins.study.settings import Settings
from fairrr_tui import text
from fairrr_tui.jobs import JobFailed
from fairrr_tui.panes.base import take_down
from fairrr_tui.screens.base import Page
from fairrr_tui.widgets.controls import Checklist
from fairrr_tui.widgets.lines import KeyBar
from fairrr_tui.widgets.roles import Roles
from fairrr_tui.widgets.rows import MOST_COLUMNS, Rows
from fairrr_tui.widgets.status import StatusLine

if TYPE_CHECKING:
    from fairrr_tui.outline import Outline

WAYS_ON = (("f", "say how the file is laid out"), ("o", "open another"))


class ColumnsScreen(Page[Settings | None]):
    """Answers with settings whose choice of columns is known to work."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run", "Run", tooltip="Use these columns", priority=True),
        Binding("f", "layout", "File layout", tooltip="Set the separator, header row or sheet"),
        Binding("o", "app.home", "Open", show=False, tooltip="Turn to another file or data set"),
        Binding("escape", "dismiss(None)", "Back"),
    ]

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._outline: Outline | None = None
        self._roles: Roles | None = None

    def compose(self) -> ComposeResult:
        yield Static(text.title(Path(self._settings.data).name), classes="title")
        yield Vertical(id="table")
        yield VerticalScroll(Static(id="said"), id="echo")
        yield StatusLine(self.fairrr.session.jobs)
        yield KeyBar()

    def on_mount(self) -> None:
        self.call_after_refresh(self._read)

    def action_run(self) -> None:
        self._check(then_run=True)

    def action_layout(self) -> None:
        from fairrr_tui.screens.settings import layout_dialog

        self.app.push_screen(layout_dialog(self._settings), self._read_again)

    def _read_again(self, settings: Settings | None) -> None:
        if settings is not None:
            self._settings = settings
            self._read()

    @work(exclusive=True)
    async def _read(self) -> None:
        session, settings = self.fairrr.session, self._settings
        self._outline = self._roles = None
        take_down(*self.query_one("#table").children)
        self._say(Content("Reading the table…"))
        session.cancel()
        try:
            outline = await session.jobs.run(
                "Reading",
                lambda _: import_module("fairrr_tui.outline").outline(settings, session.cache),
            )
        except JobFailed as error:
            self._say(text.error(str(error)), Content(), text.keys(*WAYS_ON))
        else:
            await self._show(outline)

    async def _show(self, outline: Outline) -> None:
        frame = outline.table.frame
        size = f"{len(frame):,} rows, {frame.shape[1]:,} columns"
        if frame.shape[1] > MOST_COLUMNS:
            size += f" ({MOST_COLUMNS} shown)"
        self.query_one(".title", Static).update(text.title(outline.table.name, Content(size)))
        rows, roles = Rows(frame.head), Roles(outline)
        self._outline, self._roles = outline, roles
        rows.cursor_type = "column"
        await self.query_one("#table").mount(rows, roles)
        roles.label.focus()

    @on(OptionList.OptionHighlighted)
    @on(events.DescendantFocus)
    def _follow(self) -> None:
        """Keep the preview on the column that the cursor is at."""
        roles, entries = self._roles, self.focused
        if roles and isinstance(entries, Checklist) and entries is not roles.favorable:
            rows, place = self.query(Rows).last(), entries.highlighted or 0
            rows.show_cursor = place < MOST_COLUMNS
            rows.move_cursor(column=place)

    @on(Roles.Changed)
    def _changed(self) -> None:
        self._check()

    @on(Button.Pressed, "#run")
    @on(Input.Submitted)
    def _submitted(self) -> None:
        self.action_run()

    def _check(self, then_run: bool = False) -> None:
        if self._outline and self._roles:
            self._echo(self._outline, self._roles, then_run)

    @work(exclusive=True)
    async def _echo(self, outline: Outline, roles: Roles, then_run: bool) -> None:
        from fairrr_tui.outline import echo

        try:
            choice = roles.choice()
            self._settings = replace(self._settings, choice=choice)
            if step := roles.next_step():
                self._say(text.plain(step, "bold"), text.warnings(outline.table.notes))
                return
            self._say()
            jobs = self.fairrr.session.jobs
            said = await jobs.run("Checking", lambda _: echo(outline.table, choice))
        except (ValueError, JobFailed) as error:
            self._say(text.error(str(error)))
            return
        roles.offer_groups(said.groups)
        title = "Ready: r runs"
        if said.notes:
            title += f" · {counted(len(said.notes), 'note')}"
        # With many groups the description fills a small screen, and would hide a leak.
        notes = [text.warnings(said.notes)] if said.notes else []
        self._say(*notes, text.plain(said.description), title=title)
        if then_run and self.is_active:
            self.dismiss(self._settings)

    def _say(self, *parts: Content, title: str = "") -> None:
        self.query_one("#echo").border_title = title
        self.query_one("#said", Static).update(text.lines(parts).rstrip())
