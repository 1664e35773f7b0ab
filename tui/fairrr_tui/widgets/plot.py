"""The trade-off curve. Importing this loads NumPy, so it waits until there is a curve."""

from __future__ import annotations

from collections.abc import Sequence

from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

Points = Sequence[tuple[float, float]]


class CurvePlot(PlotWidget, can_focus=False, inherit_bindings=False):
    """An estimated line, a cursor on it, and measured points."""

    def __init__(self) -> None:
        super().__init__(allow_pan_and_zoom=False)

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 1, 1, 7

    def draw(self, line: Points, cursor: Points, measured: Points) -> None:
        xs, ys = zip(*line, *cursor, *measured, strict=True)
        margin = max((max(ys) - min(ys)) / 10, 0.001)
        self.clear()
        end = max(*xs, 0.01) * 1.02
        self.set_xlimits(0, end)
        # The default number of ticks runs their labels together on 80 columns.
        self.set_xticks(NumericAxisFormatter().get_ticks(0, end, max_ticks=4))
        self.set_ylimits(min(ys) - margin, max(ys) + margin)
        self.plot(xs[: len(line)], ys[: len(line)], line_style="cyan", hires_mode=HiResMode.BRAILLE)
        for points, marker, style in ((cursor, "◆", "bold yellow"), (measured, "●", "green")):
            for x, y in points:
                self.scatter([x], [y], marker=marker, marker_style=style)
