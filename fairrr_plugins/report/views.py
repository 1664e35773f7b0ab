"""What every result can do in a notebook. Importing this loads neither pandas nor Matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Presented:
    """A result that shows itself. `kind` says which sort it is, so `report` need not import it."""

    kind: ClassVar[str]

    def __repr__(self) -> str:
        from fairrr_plugins.report.wording import summary

        return f"<{type(self).__name__}: {summary(self)}>"

    def _repr_html_(self) -> str:
        from fairrr_plugins.report.html import fragment

        return fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """Return every figure, under the keys of the command's `--json`."""
        from fairrr_plugins.report.records import record

        return record(self)

    def to_frame(self) -> pd.DataFrame:
        """Return the main table as numbers: a row for each group, method, δ or seed.

        Examples
        --------
        >>> from fairrr_plugins.study import describe
        >>> describe("synthetic").to_frame()[["rate", "rate_low", "rate_high"]].shape
        (2, 3)
        """
        from fairrr_plugins.report.frames import frame

        return frame(self)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the main chart.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. Unset: on a new figure, which pyplot does not know of.

        Returns
        -------
        Figure

        Examples
        --------
        >>> from fairrr_plugins.study import describe
        >>> describe("synthetic").plot().axes[0].get_xlabel()
        'Share of favourable labels'
        """
        from fairrr_plugins.report.plots import plot

        return plot(self, ax)
