"""What the tabs have in common."""

from __future__ import annotations

from typing import ClassVar

from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from fairrr_plugins.study.wording import Grid
from fairrr_tui import text
from fairrr_tui.jobs import JobFailed
from fairrr_tui.session import Session, Stopped

WAYS_ON = (("s", "settings"), ("c", "columns"), ("o", "other data"), ("r", "run again"))


class Pane(VerticalScroll):
    """A tab. It asks the session for what it shows, and only while it is the one in view."""

    TITLE: ClassVar[str]
    HINT: ClassVar[str] = "e exports the table and a report · p shows the code"
    WAITING: ClassVar[str] = "Fitting the learner with and without FairRR…"

    class Wanted(Message):
        """The pane has more to load."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._complete = False

    async def fill(self) -> None:
        """Ask the session, and draw each answer as it comes."""
        raise NotImplementedError

    def reset(self) -> None:
        """Take down what belongs to the earlier settings."""
        self._complete = False
        self.remove_children()

    def reload(self) -> None:
        """Have `fill` called again, without taking down what is shown."""
        self._complete = False
        self.post_message(self.Wanted())

    async def load(self) -> None:
        """Fill the pane unless it is full, or say why that could not be done."""
        if self._complete:
            return
        await self.query(".problem").remove()
        if not self.children:
            await self.mount(Static(self.WAITING, classes="waiting"))
        try:
            await self.fill()
        except Stopped:
            await self._explain("Cancelled", "Your settings are kept.", "-stopped")
        except JobFailed as error:
            await self._explain("That did not work", str(error), "-failed")
        else:
            self._complete = True

    async def show(self, *widgets: Widget) -> None:
        """Replace the content."""
        self.remove_children()
        await self.mount_all(widgets)

    async def _explain(self, title: str, message: str, kind: str) -> None:
        self.query(".waiting").remove()
        content = text.lines([text.plain(message), Content(), text.keys(*WAYS_ON)])
        problem = Static(content, classes=f"problem {kind}")
        problem.border_title = title
        await self.mount(problem, before=0 if self.children else None)
        self.scroll_home()


def table(grid: Grid) -> Static:
    return Static(text.table(grid), classes="block")


def side_by_side(left: list[Widget], right: list[Widget]) -> Widget:
    """Two columns on a wide screen, and one above the other on a narrow one."""
    return Vertical(Vertical(*left), Vertical(*right), classes="columns")
