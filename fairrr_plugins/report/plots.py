"""The report's plots, drawn without pyplot so that no backend or global state is involved."""

import base64
import io
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from fairrr_plugins.study.results import Curve, Figure, Figures, Result

_COLOURS = {"Before": "#8a919c", "After": "#1463b8", "Decisions": "#1463b8"}
_MARKERS = {"Before": "s", "After": "o", "Decisions": "o"}
_RATES = {
    "selection_rate": "Selected",
    "false_negative_rate": "Missed (false negative rate)",
    "false_positive_rate": "Wrongly selected (false positive rate)",
}


def data_uri(canvas: Canvas) -> str:
    """The plot as an image that a page can hold. As an image, its text cannot become markup."""
    image = io.BytesIO()
    # The salt makes the same result give the same bytes. The warnings are of missing glyphs.
    with rc_context({"svg.hashsalt": "fairrr"}), warnings.catch_warnings(action="ignore"):
        canvas.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _panels(count: int, height: float) -> tuple[Canvas, list[Axes]]:
    canvas = Canvas(figsize=(9.6, height), layout="constrained")
    panels = list(canvas.subplots(1, count, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e8eb")
        axes.set_axisbelow(True)
    return canvas, panels


def _legend_below(canvas: Canvas, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    canvas.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)


def _margins(figure: Figure) -> list[list[float]]:
    return [[max(figure.value - figure.low, 0)], [max(figure.high - figure.value, 0)]]


def rates_plot(stages: dict[str, Figures]) -> Canvas:
    """Each group's selection and error rates with their intervals."""
    groups = next(iter(stages.values())).groups
    canvas, panels = _panels(len(_RATES), 1.4 + 0.38 * len(groups))
    for axes, (rate, title) in zip(panels, _RATES.items(), strict=True):
        for place, (stage, figures) in enumerate(stages.items()):
            offset = 0.3 * (place - (len(stages) - 1) / 2)
            style = {"color": _COLOURS[stage], "marker": _MARKERS[stage], "markersize": 5}
            axes.plot([], [], label=stage, **style)  # type: ignore[arg-type]
            for row, group in enumerate(figures.groups):
                if figure := getattr(group, rate):
                    axes.errorbar(figure.value, row + offset, xerr=_margins(figure), **style)  # type: ignore[arg-type]
        axes.set_title(title, fontsize=10)
        axes.set_ylim(len(groups) - 0.5, -0.5)
        axes.set_xlim(left=0)
        axes.set_yticks(range(len(groups)), [""] * len(groups))
    names = [group.name if len(group.name) <= 30 else group.name[:29] + "…" for group in groups]
    panels[0].set_yticks(range(len(groups)), names, parse_math=False)
    if len(stages) > 1:
        _legend_below(canvas, panels[0])
    return canvas


def calibration_plot(stages: dict[str, Figures]) -> Canvas:
    """The share of favourable labels against the predicted probability, and the rows behind it."""
    canvas, (curve, rows) = _panels(2, 3.4)
    curve.plot([0, 1], [0, 1], color="black", linewidth=0.8, linestyle=":", label="Calibrated")
    for stage, figures in stages.items():
        predicted = [each.predicted for each in figures.reliability]
        for axes, name in ((curve, "observed"), (rows, "rows")):
            values = [getattr(each, name) for each in figures.reliability]
            axes.plot(predicted, values, color=_COLOURS[stage], marker=_MARKERS[stage], label=stage)
    curve.set(xlabel="Predicted probability", ylabel="Share of favourable labels")
    rows.set(xlabel="Predicted probability", ylabel="Rows", xlim=(0, 1), ylim=(0, None))
    curve.legend(frameon=False)
    return canvas


def curve_plot(curve: Curve, result: Result) -> Canvas:
    """Accuracy and flips against the gap, with the run itself marked."""
    canvas, (accuracy, flips) = _panels(2, 3.4)
    for axes, name, scale in ((accuracy, "accuracy", 1), (flips, "flip_share", 100)):
        for points, label, style in (
            (curve.estimated, "Estimate, on training rows", "--"),
            (curve.measured, "Measured", "^"),
        ):
            if points:
                values = [scale * getattr(point, name) for point in points]
                axes.plot([p.disparity for p in points], values, style, color="#444", label=label)
    for stage, figures, share in (
        ("Before", result.before, 0.0),
        ("After", result.after, result.flip_share),
    ):
        if gap := figures.disparity:
            look = {"color": _COLOURS[stage], "marker": _MARKERS[stage], "xerr": _margins(gap)}
            label, height = f"{stage}, held out", figures.accuracy
            accuracy.errorbar(gap.value, height.value, yerr=_margins(height), label=label, **look)  # type: ignore[arg-type]
            flips.errorbar(gap.value, 100 * share, **look)  # type: ignore[arg-type]
    accuracy.set(xlabel="Gap", ylabel="Accuracy")
    flips.set(xlabel="Gap", ylabel="Training labels flipped (%)")
    _legend_below(canvas, accuracy)
    return canvas
