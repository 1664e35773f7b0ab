"""One trial of a close, when a close may stop, and which trial it keeps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.metrics import Rates, Target


class Measured(Protocol):
    @property
    def rates(self) -> Rates: ...


M = TypeVar("M", bound=Measured)

#: Fits the learner under one shift per group.
Measure = Callable[[Floats], M]


@dataclass(frozen=True)
class Trial(Generic[M]):
    shifts: Floats
    reading: M


def settled(rates: Rates, target: Target, slack: float) -> bool:
    """Met, and at most `slack` standard errors inside: too little waste to pay for a fit."""
    return target.met(rates) and target.miss(rates) >= -slack and not rates.constant


def best(trials: Iterable[Trial[M]], target: Target, cut: float) -> Trial[M]:
    """The most useful trial that meets the target, else the closest.

    A constant decision meets any target, so it is the last resort.
    """

    def rank(trial: Trial[M]) -> tuple[bool, bool, float]:
        rates = trial.reading.rates
        if target.met(rates):
            return rates.constant, False, -rates.lead(cut)
        return rates.constant, True, max(target.miss(rates), target.volume_miss(rates))

    return min(trials, key=rank)
