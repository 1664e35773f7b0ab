"""The trade-off curve. Importing this loads NumPy, so it waits until there is a curve."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

Points = Sequence[tuple[float, float]]
MARKERS = {"start": "■", "cursor": "◆", "measured": "●"}


class CurvePlot(PlotWidget, can_focus=False, inherit_bindings=False):
    """An estimated line over δ in points, with its start, a cursor and measured points."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"curve--{part}" for part in ("line", *MARKERS)}

    def __init__(self) -> None:
        super().__init__(allow_pan_and_zoom=False)
        self._end = 0.0
        self._series: tuple[Points, Points, Points] | None = None

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 1, 1, 6
        self.call_later(self._paint)

    async def on_click(self, event: events.Click) -> None:
        canvas = self.query_one("#plot").region
        if canvas.contains_point(event.screen_offset):
            x, _ = self.get_coordinate_from_pixel(*(event.screen_offset - canvas.offset))
            await self.run_action(f"screen.set_delta({min(max(float(x), 0), self._end) / 100})")

    def draw(self, line: Points, cursor: Points, measured: Points) -> None:
        self._series = line, cursor, measured
        if self.is_mounted:
            self._paint()

    def _paint(self) -> None:
        if self._series is None:
            return
        line, cursor, measured = self._series
        xs, ys = zip(*line, *cursor, *measured, strict=True)
        margin = max((max(ys) - min(ys)) / 10, 0.1)
        self._end = max(*xs, 1) * 1.03
        self.clear()
        self.set_xlimits(0, self._end)
        # The default number of ticks runs their labels together on 80 columns.
        self.set_xticks(NumericAxisFormatter().get_ticks(0, self._end, max_ticks=5))
        self.set_ylimits(min(ys) - margin, max(ys) + margin)
        count, style = len(line), self._colour("line")
        self.plot(xs[:count], ys[:count], line_style=style, hires_mode=HiResMode.BRAILLE)
        for (part, marker), points in zip(
            MARKERS.items(), (line[-1:], cursor, measured), strict=True
        ):
            for x, y in points:
                self.scatter([x], [y], marker=marker, marker_style=self._colour(part))

    def _colour(self, part: str) -> str:
        return str(self.get_component_rich_style(f"curve--{part}").color.name)  # type: ignore[union-attr]
