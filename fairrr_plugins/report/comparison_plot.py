"""The accuracy-against-gap plot of a comparison."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairrr_plugins.methods.registry import METHODS
from fairrr_plugins.study.comparison_results import Comparison, Row

# A method keeps its marker in every plot, and the markers alone tell the methods apart.
_MARKERS = dict(zip(METHODS, "Xos^DvP<>p*dh+x", strict=True))


def draw(comparison: Comparison) -> Figure:
    """Return a point per method, with bars of one standard deviation."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for row in comparison.rows:
        _point(axes, row)
    if (delta := comparison.settings.target_delta) is not None:
        axes.axvline(delta, color="0.4", linestyle="--", linewidth=1, label=f"δ = {delta:g}")
    # Only when a method is near it: otherwise it would squeeze the points together.
    if comparison.constant_accuracy >= axes.get_ylim()[0] - 0.01:
        axes.axhline(comparison.constant_accuracy, color="0.4", ls=":", label="Constant decision")
    metric = comparison.settings.metric.replace("_", " ")
    axes.set(xlabel=f"Gap in {metric} (held-out rows)", ylabel="Accuracy")
    axes.set_xlim(left=max(axes.get_xlim()[0], -0.005))
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _point(axes: Axes, row: Row) -> None:
    if row.accuracy is None or row.disparity is None:
        return
    color = f"C{list(METHODS).index(row.method) % 10}"
    x, y = row.disparity, row.accuracy
    axes.errorbar(x.mean, y.mean, xerr=x.sd, yerr=y.sd, color=color, alpha=0.5, linewidth=1)
    axes.plot(x.mean, y.mean, _MARKERS[row.method], color=color, markersize=8, label=row.title)
