"""The verdict and the evidence for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from fairrr_plugins.report import wording
from fairrr_plugins.study.results import Figure, Result
from fairrr_tui import text
from fairrr_tui.panes.base import Pane, side_by_side, table
from fairrr_tui.widgets.bars import Bar, Bars
from fairrr_tui.widgets.summary import Tile, verdict

RATES = {
    "selection_rate": "Share of each group that is selected",
    "false_negative_rate": "Share missed, of those with a favourable label",
    "false_positive_rate": "Share selected, of those with an unfavourable label",
}
RATES_OF = {
    "demographic_parity": ["selection_rate"],
    "equal_opportunity": ["false_negative_rate"],
    "predictive_equality": ["false_positive_rate"],
    "equalized_odds": ["false_negative_rate", "false_positive_rate"],
}


class ResultPane(Pane):
    TITLE = "Result"
    HINT = "↓ for more · 2 weighs δ against accuracy · e exports · p shows the code"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "spread", "Seeds", tooltip="Show the spread of the figures over seeds"),
    ]

    _audit: Tile | None = None
    _spread: Static
    _wants_spread = False

    def reset(self) -> None:
        super().reset()
        self._audit, self._wants_spread = None, False

    async def fill(self) -> None:
        result = await self.session.result()
        if self._audit is None:
            self._audit, self._spread = Tile("Audit", "…", "", tab=4), Static(classes="block")
            self._spread.display = False
            await self.show(*_summary(result, self._audit), self._spread, *_evidence(result))
        if self._wants_spread:
            self._spread.update(text.table(wording.spread_grid(await self.session.spread())))
            self._spread.display = True
            self.call_after_refresh(self._spread.scroll_visible)
            self._wants_spread = False
        audit = (await self.session.audited()).audit
        if audit is None:
            self._audit.show("not possible", "")
        else:
            found = (audit.after.verdict or "no verdict").replace("found predictable", "found")
            self._audit.show(found, f"BER {audit.after.ber:.3f}")

    def action_spread(self) -> None:
        self._wants_spread = True
        self.reload()


def _summary(result: Result, audit: Tile) -> Iterator[Widget]:
    before, after = result.before, result.after
    yield verdict(result.verdict)
    if result.settings.min_ratio is None:
        first = _change("Gap", before.disparity, after.disparity)
    else:
        first = _change("Ratio", before.ratio, after.ratio)
    flips = f"{result.flip_share:.1%} of labels", f"{len(result.flipped):,} rows"
    if result.settings.strategy == "weights" and not result.flipped:
        flips = "none", "rows are weighted"
    yield Horizontal(
        first,
        _change("Accuracy", before.accuracy, after.accuracy),
        Tile("Flips", *flips, tab=3),
        audit,
        classes="tiles",
    )
    yield _scope(result)
    # Notes name columns that leak the label, which voids every figure: they cannot wait below.
    notes = [text.plain(f"Note: {note}") for note in result.notes]
    if cautions := [*notes, *[text.warnings(result.warnings)] * bool(result.warnings)]:
        yield Static(text.lines(cautions), classes="block")


def _scope(result: Result) -> Static:
    facts = dict(wording.facts(result))
    shown = [text.plain(f"Learner: {facts['Learner']}.", "dim")]
    if result.certificate:
        colour = "$text-success" if result.certificate.certified else "$text-error"
        shown.append(text.plain(f"Certificate {facts['Certificate']}.", f"bold {colour}"))
    return Static(text.lines(shown), classes="scope")


def _change(title: str, before: Figure | None, after: Figure | None) -> Tile:
    value = f"{wording.number(before, False)} → {wording.number(after, False)}"
    return Tile(title, value, f"95%: {after.low:.3f}–{after.high:.3f}" if after else "")


def _evidence(result: Result) -> Iterator[Widget]:
    yield side_by_side(
        [_rate_bars(result, rate) for rate in RATES_OF[result.settings.metric]],
        [table(wording.figures_grid(result))],
    )
    # In half of a wide screen, a group's name and two intervals would wrap.
    for grid in (wording.groups_grid, wording.errors_grid, wording.labels_grid):
        yield table(grid(result))
    yield Static(text.definitions("What this holds for", wording.facts(result)), classes="block")


def _rate_bars(result: Result, rate: str) -> Bars:
    bars = []
    for stage, figures in (("Before", result.before), ("After", result.after)):
        for place, group in enumerate(figures.groups):
            figure: Figure | None = getattr(group, rate)
            value, shown = (figure.value, f"{figure.value:.1%}") if figure else (0.0, "–")
            tag = "" if place else stage
            bars.append(Bar(group.name, value, shown, tag, faint=stage == "Before"))
    return Bars(RATES[rate], bars)
