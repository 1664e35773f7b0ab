"""What the search needs of a learner."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from fairrr_plugins.core.arrays import Floats, Ints, Mask

T = TypeVar("T")

#: Rows to fit, and rows to measure.
Fold = tuple[Ints, Ints]


class Teacher(Protocol):
    """What the learner's features tell of each row, by models that did not fit that row."""

    @property
    def outcome(self) -> Floats:
        """The probability of the favourable label."""

    def membership(self, given: tuple[int, ...]) -> Floats:
        """The probability of each compared group, were the label one of `given`: rows × groups."""

    def of_fold(self, fold: int) -> "Teacher":
        """The same for every row by one fold's models, which never saw the rows it holds out."""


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

    @property
    def teacher(self) -> Teacher: ...


class Learner(Protocol):
    @property
    def linear(self) -> bool:
        """Whether it is known to be linear before any fit."""

    def fit(self, labels: Mask, weights: Floats | None, rows: Ints | None = None) -> Model: ...

    @property
    def folds(self) -> Sequence[Fold]: ...

    def map(self, work: Callable[[Any], T], folds: Sequence[Any]) -> Iterable[T]:
        """`work` on each fold, in order, in parallel where that is safe."""
