"""What each δ costs, with δ on the arrow keys."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Label, Static

from fairrr_plugins.report.wording import number
from fairrr_plugins.study.results import Curve, Result
from fairrr_tui import text
from fairrr_tui.panes.base import Pane
from fairrr_tui.widgets.summary import badge

if TYPE_CHECKING:
    from fairrr_tui.widgets.plot import CurvePlot

PAUSE = 0.3  # Seconds without a key before a δ is worth a real run.
TITLES = ("Accuracy against δ", "% of labels flipped against δ")
NOTE = "Estimates are from one fit, on training rows. Measured: on held-out rows."


class TradeoffPane(Pane):
    TITLE = "Trade-off"
    HINT = "← → move δ, and five times as far with Shift. The other tabs follow it."
    WAITING = "Estimating the whole curve from one fit…"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,minus", "screen.move_delta(-1)", "Smaller δ", show=False),
        Binding("right,plus,equals_sign", "screen.move_delta(1)", "Larger δ", show=False),
        Binding("shift+left", "screen.move_delta(-5)", show=False),
        Binding("shift+right", "screen.move_delta(5)", show=False),
    ]

    _plots: tuple[CurvePlot, ...] = ()

    def reset(self) -> None:
        if self._plots and self.session.known("curve"):
            self._complete = False
            self._draw()
        else:
            self._plots = ()
            super().reset()

    async def fill(self) -> None:
        curve = await self.session.curve()
        if not self._plots:
            await self._build(curve)
        self._draw()
        if self.session.known("result") is None:
            await asyncio.sleep(PAUSE)
            await self.session.result()
            self._draw()

    async def _build(self, curve: Curve) -> None:
        from fairrr_tui.widgets.plot import CurvePlot

        plots = CurvePlot(), CurvePlot()
        self._reading = Static(classes="reading")
        titled = [Vertical(plot, Label(title)) for title, plot in zip(TITLES, plots, strict=True)]
        titled[1].display = any(point.flip_share for point in curve.estimated)
        await self.show(
            self._reading,
            Horizontal(*titled, classes="plots"),
            Static(NOTE, classes="note"),
            *([Static(text.warnings(curve.warnings))] if curve.warnings else []),
        )
        self._plots = plots

    def _draw(self) -> None:
        curve: Curve = self.session.known("curve")
        delta = self.session.settings.target_delta
        cursor = [] if delta is None else [curve.at(delta)]
        runs = [(run.settings.target_delta, run) for run in self.session.measured()]
        accuracy, flips = self._plots
        accuracy.draw(
            [(point.delta, point.accuracy) for point in curve.estimated],
            [(point.delta, point.accuracy) for point in cursor],
            [(at, run.after.accuracy.value) for at, run in runs if at is not None],
        )
        flips.draw(
            [(point.delta, 100 * point.flip_share) for point in curve.estimated],
            [(point.delta, 100 * point.flip_share) for point in cursor],
            [(at, 100 * run.flip_share) for at, run in runs if at is not None],
        )
        reading = _reading(curve, delta, self.session.known("result"))
        self._reading.update(reading, layout=False)


def _reading(curve: Curve, delta: float | None, result: Result | None) -> Content:
    shown = "unset" if delta is None else f"{delta:.3f}"
    dial = Content.assemble(
        text.clickable(Content(" ◀ "), "screen.move_delta(-1)"),
        (f" δ = {shown} ", "bold"),
        text.clickable(Content(" ▶ "), "screen.move_delta(1)"),
    )
    estimate = Content("the target is not a gap; an arrow key makes it one")
    if delta is not None:
        point = curve.at(delta)
        estimate = _figures(number(point.disparity), point.accuracy, point.flip_share)
    measured = Content("…")
    if result is not None:
        gap = number(result.after.disparity, False)
        measured = _figures(gap, result.after.accuracy.value, result.flip_share)
        measured += Content("  ") + badge(result.verdict.status)
    return text.lines(
        [
            dial,
            Content.styled("◆ Estimate  ", "$text-warning") + estimate,
            Content.styled("● Measured  ", "$text-success") + measured,
        ]
    )


def _figures(gap: str, accuracy: float, flip_share: float) -> Content:
    return Content(f"gap {gap}   accuracy {number(accuracy)}   flipped {flip_share:5.1%}")
