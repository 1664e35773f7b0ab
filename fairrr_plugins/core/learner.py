"""What the search needs of a learner."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from fairrr_plugins.core.arrays import Floats, Ints, Mask

T = TypeVar("T")

#: Rows to fit, and rows to measure.
Fold = tuple[Ints, Ints]


class Model(Protocol):
    """A fitted learner, asked about rows of the training table; None means all of them."""

    def decide(self, rows: Ints | None = None) -> Mask: ...

    def score(self, rows: Ints | None = None) -> Floats | None: ...

    @property
    def cut(self) -> float | None:
        """The probability at which it should decide; None if its scores are no probabilities."""

    @property
    def simple(self) -> bool:
        """Whether it has too few parameters to memorise labels."""

    @property
    def sees_group(self) -> bool: ...


class Learner(Protocol):
    def fit(self, labels: Mask, weights: Floats | None, rows: Ints | None = None) -> Model: ...

    def folds(self) -> Sequence[Fold]: ...

    def map(self, work: Callable[[Fold], T], folds: Sequence[Fold]) -> Iterable[T]:
        """`work` on each fold, in order, in parallel where that is safe."""
