"""One way to write each kind of number, wherever it is shown.

Rates are percentages, gaps between rates are percentage points, and ratios and scores are decimals.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairrr_plugins.study.results import Figure

UNDEFINED = "–"


def percent(figure: Figure | float | None, intervals: bool = True) -> str:
    """Write a rate, with its interval if it has one.

    Examples
    --------
    >>> percent(0.069)
    '6.9%'
    """
    return _written(figure, intervals, 100, 1, "%")


def points(figure: Figure | float | None, intervals: bool = True) -> str:
    """Write a difference between two rates, with its interval if it has one.

    Examples
    --------
    >>> points(-0.022)
    '−2.2 points'
    """
    return _written(figure, intervals, 100, 1, " points")


def decimal(figure: Figure | float | None, intervals: bool = True) -> str:
    """Write a ratio or a score, with its interval if it has one.

    Examples
    --------
    >>> decimal(0.8124)
    '0.812'
    """
    return _written(figure, intervals, 1, 3, "")


def _written(
    figure: Figure | float | None, intervals: bool, scale: int, digits: int, unit: str
) -> str:
    def text(number: float) -> str:
        return f"{scale * number:z.{digits}f}".replace("-", "−")

    if figure is None:
        return UNDEFINED
    if not hasattr(figure, "low"):
        return UNDEFINED if figure != figure else text(figure) + unit
    if not intervals or figure.low == figure.high:
        return text(figure.value) + unit
    dash = " to " if figure.low < 0 else "–"
    return f"{text(figure.value)}{unit} ({text(figure.low)}{dash}{text(figure.high)})"
