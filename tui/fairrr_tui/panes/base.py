"""What the tabs have in common."""

from __future__ import annotations

from typing import ClassVar

from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from fairrr_plugins.report.wording import Grid
from fairrr_tui import text
from fairrr_tui.jobs import JobFailed
from fairrr_tui.session import Session, Stopped

FLAGS = "In the app, each --option is a field among the settings or the columns."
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
        self._empty = True
        self._notice: Widget | None = None

    @property
    def entry(self) -> Widget:
        """The widget that takes the keys when the tab is opened."""
        return self

    async def fill(self) -> None:
        """Ask the session, and draw each answer as it comes."""
        raise NotImplementedError

    def reset(self) -> None:
        """Take down what belongs to the earlier settings."""
        self._complete = False
        self._clear()

    def reload(self) -> None:
        """Have `fill` called again, without taking down what is shown."""
        self._complete = False
        self.post_message(self.Wanted())

    async def load(self) -> None:
        """Fill the pane unless it is full, or say why that could not be done."""
        if self._complete:
            return
        if not self._empty:
            self._announce(None)
        elif self._notice is None or not self._notice.has_class("waiting"):
            self._announce(Static(self.WAITING, classes="waiting"))
        try:
            await self.fill()
        except Stopped:
            self._explain("Cancelled", "Your settings are kept.", "-stopped")
        except JobFailed as error:
            self._explain("That did not work", str(error), "-failed")
        else:
            self._complete = True

    async def show(self, *widgets: Widget) -> None:
        """Replace the content."""
        self._clear()
        self._empty = False
        await self.mount_all(widgets)

    def _clear(self) -> None:
        take_down(*self.children)
        self._empty, self._notice = True, None

    def _announce(self, notice: Widget | None) -> None:
        if self._notice is not None:
            take_down(self._notice)
        if notice is not None:
            self.mount(notice, before=0 if self.children else None)
            self.scroll_home()
        self._notice = notice

    def _explain(self, title: str, message: str, kind: str) -> None:
        ways = [*[Content.styled(FLAGS, "dim")] * ("--" in message), text.keys(*WAYS_ON)]
        content = text.lines([text.plain(message), Content(), *ways])
        problem = Static(content, classes=f"problem {kind}")
        problem.border_title = title
        self._announce(problem)


def take_down(*widgets: Widget) -> None:
    """Hide widgets at once. Until their removal follows, a query can still find them."""
    for widget in widgets:
        widget.display = False
        widget.remove()


def table(grid: Grid) -> Static:
    return Static(text.table(grid), classes="block")


def side_by_side(left: list[Widget], right: list[Widget]) -> Widget:
    """Two columns on a wide screen, and one above the other on a narrow one."""
    return Vertical(Vertical(*left), Vertical(*right), classes="columns")
