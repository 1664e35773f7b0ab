"""The verdict and the evidence for it."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.widget import Widget
from textual.widgets import Static

from fairrr_tui import text
from fairrr_tui.panes.base import Pane
from fairrr_tui.views import Evidence
from fairrr_tui.widgets.grids import GridView, definitions, section
from fairrr_tui.widgets.summary import Finding, TileView, VerdictView

TO_FIT = "To train toward the target, press c, pick an outcome and “Fit a fairer model”."


class ResultPane(Pane):
    TITLE = "Result"
    WAITING = "Reading the table…"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "spread", "Seeds", show=False, tooltip="Repeat the run over five seeds"),
    ]

    _evidence: Evidence | None = None
    _wants_spread = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "spread" or self.session.question.decisions is None

    def outdate(self) -> None:
        super().outdate()
        self._wants_spread = False
        if not self.has_class("-old"):
            self._evidence = None
        for verdict in self.query(VerdictView):
            verdict.outdate()

    async def fill(self) -> None:
        overview = await self.session.prepared()
        if self._evidence is None and not self.is_fresh:
            notes = Static(text.warnings(overview.notes))
            self.show(*map(GridView, overview.charts), notes)
        evidence = await self.session.evidence()
        if evidence is not self._evidence or not self.is_fresh:
            self._draw(evidence)
        if self._wants_spread:
            spread = GridView(await self.session.spread())
            self._wants_spread = False
            self._spread.remove_children()
            await self._spread.mount(spread)
            await self.wait_for_refresh()
            self.scroll_to_widget(spread, top=True)
        self._audit.show((await self.session.audit()).finding)

    def action_spread(self) -> None:
        self._wants_spread = True
        self.reload()

    def _draw(self, evidence: Evidence) -> None:
        self._evidence, self._spread = evidence, VerticalGroup()
        self._audit = Finding("Audit", "…", tab="audit")
        first = _first_view(evidence, self._audit, self.screen.has_class("-tall"))
        self.show(*first, self._spread, *_details(evidence))


def _first_view(evidence: Evidence, audit: Finding, tall: bool) -> Iterator[Widget]:
    verdict = evidence.verdict
    # The tiles and the bars show the change too, so its sentence can give way to a caveat.
    later = verdict.change if verdict.caveats and not tall else ""
    yield Static(text.plain(evidence.asked), classes="asked")
    yield VerdictView(verdict, "" if later else verdict.change, verdict.certainty)
    yield HorizontalGroup(*(TileView(*tile) for tile in evidence.tiles), classes="tiles")
    if evidence.flips_line:
        yield Finding("Flips", evidence.flips_line, tab="flips")
    yield audit
    if verdict.caveats:
        yield Finding("Caveat", " ".join(verdict.caveats)).add_class("-caveat")
    yield from (GridView(chart).add_class("-first") for chart in evidence.charts)
    if later:
        yield Finding("Change", later)
    yield Finding("Setup", evidence.scope)
    if evidence.shown.question.decisions:
        yield Finding("Model", TO_FIT)
    if evidence.cautions:
        yield section("Notes and warnings", text.warnings(evidence.cautions))


def _details(evidence: Evidence) -> Iterator[Widget]:
    yield from map(GridView, evidence.grids)
    yield section("What this holds for", definitions(evidence.facts))
