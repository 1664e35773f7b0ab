"""What a fit tells its caller: progress, cancellation and warnings."""

from dataclasses import dataclass


class FairRRWarning(UserWarning):
    """A result stands, with a limit that its user should know."""


class Cancelled(Exception):
    """The callback asked to stop."""


@dataclass(frozen=True)
class Progress:
    """What a callback receives after each fit. It returns True to cancel.

    Attributes
    ----------
    n_fits : int
        Fits of the learner so far.
    stage : str
        What the fit was for, in a few words.
    disparity : float or None
        The latest gap measured, if any.
    """

    n_fits: int
    stage: str
    disparity: float | None = None
