"""Choosing what to write, and where."""

from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from fairrr_tui import text
from fairrr_tui.dialogs.base import Form
from fairrr_tui.views import Evidence, Order, Receipt
from fairrr_tui.widgets.fields import Row, Tick
from fairrr_tui.widgets.status import StatusLine
from fairrr_tui.worker.serving import TaskFailed

FILES = {
    "table": "Relabelled table",
    "report": "Report",
    "design": "Design",
    "fairlearn": "Python, Fairlearn",
    "aif360": "Python, AIF360",
}
USUAL = ("table", "report")
ABOUT = {
    "table": "The table has every row, from these settings fitted on all of them.",
    "report": "The report is a web page for a reviewer.",
    "design": "The design relabels later batches.",
}


class ExportDialog(Form[None]):
    """Stays open afterwards, with what was written or what went wrong."""

    AUTO_FOCUS = "#accept"

    def __init__(self, evidence: Evidence) -> None:
        super().__init__()
        self._evidence = evidence
        self._accepted: tuple[str, ...] = ()
        self._writing = False

    def compose(self) -> ComposeResult:
        paths = self._evidence.paths
        about = " ".join(sentence for kind, sentence in ABOUT.items() if kind in paths)
        with self.box("Export", "↑ ↓ move · Space ticks · Ctrl+S writes"):
            with VerticalScroll(can_focus=False):
                yield Static(text.plain(f"{about} Paths start from {Path.cwd()}"), classes="note")
                for kind, path in paths.items():
                    with HorizontalGroup(classes="file"):
                        yield Tick(FILES[kind], kind in USUAL, id=f"want-{kind}")
                        yield Input(text.one_line(path), id=kind, compact=True)
                if "table" in paths:
                    yield Tick("Add a column that marks the flipped rows", id="mark")
                for name in ("title", "author"):
                    box = Input(placeholder="optional", id=name, compact=True)
                    yield Row(f"Report's {name}", box)
                yield Static(id="outcome")
            yield StatusLine(self.app.session.worker)
            yield self.buttons("Write", "Close")

    @on(Input.Changed, ".file Input")
    def _typed(self, event: Input.Changed) -> None:
        if event.input.has_focus:
            self.query_one(f"#want-{event.input.id}", Tick).value = bool(event.value.strip())

    def action_accept(self) -> None:
        order = self._order()
        if not order.paths or not all(order.paths.values()):
            self._say(text.error("Tick at least one file, and give each ticked one a path."))
        elif not self._writing:
            self._writing = True
            self._write(order)

    def action_cancel(self) -> None:
        if self._writing:
            self.workers.cancel_node(self)
            self.app.session.cancel()
            self.notify("The export was cancelled. Files that were complete are kept.")
        self.dismiss(None)

    def _order(self) -> Order:
        session = self.app.session
        typed = {box.id: box.value.strip() for box in self.query(Input)}
        ticked = {tick.id for tick in self.query(Tick) if tick.value}
        return Order(
            {kind: typed[kind] for kind in self._evidence.paths if f"want-{kind}" in ticked},
            mark="mark" in ticked,
            title=typed["title"],
            author=typed["author"],
            spread=session.has_seen("spread"),
            contest=session.contest if session.has_seen("comparison") else None,
        )

    @work
    async def _write(self, order: Order) -> None:
        session, shown = self.app.session, self._evidence.shown
        self._say()
        session.make_way()
        try:
            if self._confirmed(await session.worker.ask("Checking", "objections", shown, order)):
                self._report(await session.worker.ask("Exporting", "export", shown, order))
        except TaskFailed as error:
            self._say(text.error(str(error)))
        self._writing = False

    def _confirmed(self, objections: tuple[str, ...]) -> bool:
        """Whether the user has seen each objection, and asked again."""
        confirmed = set(objections) <= set(self._accepted)
        self._accepted = () if confirmed else objections
        if not confirmed:
            self._say(text.plain("Write again to go ahead.", "bold"), text.warnings(objections))
        return confirmed

    def _report(self, receipt: Receipt) -> None:
        written = (Content.styled("✔ ", "$text-success") + text.plain(s) for s in receipt.written)
        failure = [text.error(receipt.error)] if receipt.error else []
        self._say(*failure, *written, text.warnings(receipt.warnings))
        if not failure:
            self.query_one("#close").focus()

    def _say(self, *parts: Content) -> None:
        outcome = self.query_one("#outcome", Static)
        outcome.update(text.lines(parts))
        self.call_after_refresh(outcome.scroll_visible, top=True)
