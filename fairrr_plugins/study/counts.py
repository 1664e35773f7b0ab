"""Decisions counted by group and label: all that a file and a folder need to give."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Counts:
    """The measured rows of one attribute.

    Attributes
    ----------
    cells : ndarray
        Rows by group, label and decision. On the last two axes, 1 is favourable.
    names : tuple of str
        The groups.
    noise : float
        The known probability with which each label was flipped for privacy.
    unlabelled : ndarray, optional
        The rows with no outcome, by group and decision. They count in selection rates only.
    """

    cells: np.ndarray
    names: tuple[str, ...]
    noise: float = 0.0
    unlabelled: np.ndarray | None = None

    @property
    def unmix(self) -> np.ndarray:
        """The matrix that turns counts by noisy label into unbiased counts by true label."""
        return np.linalg.inv([[1 - self.noise, self.noise], [self.noise, 1 - self.noise]])

    def constant(self, decision: bool) -> "Counts":
        """The same rows, all given `decision`."""
        return replace(self, cells=self.cells.sum(axis=-1)[..., None] * [not decision, decision])
