"""The refining loop: fit, measure and correct, until the target is met."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from fairrr_plugins.core.metrics import TOLERANCE, Rates, Target
from fairrr_plugins.core.search.plan import Corrector, Plan
from fairrr_plugins.core.strategies import Demand

# With each trial a gap may stay this many times further inside the target, so that a learner whose
# rates jump from fit to fit still ends within it.
_WIDENING = 1.5
# No trial aims further inside than this, in standard errors: more would cost accuracy.
_DEEPEST_INSET = 1.0


class Measured(Protocol):
    @property
    def rates(self) -> Rates: ...


M = TypeVar("M", bound=Measured)


@dataclass(frozen=True)
class Trial(Generic[M]):
    demand: Demand
    result: M


def inset(slack: float) -> float:
    """The middle of the misses that end the loop, in standard errors inside the target."""
    return min((slack - TOLERANCE) / 2, _DEEPEST_INSET)


def refine(
    measure: Callable[[Demand], M],
    corrector: Corrector,
    demand: Demand,
    plan: Plan,
    slack: float,
    budget: int,
) -> Iterator[Trial[M]]:
    """Up to `budget` trials, from `demand` on. It stops at one that meets the target and is at
    most `slack` standard errors inside it, which is too little waste to pay for a fit."""
    for _ in range(budget):
        result = measure(demand)
        yield Trial(demand, result)
        rates = result.rates
        if plan.target.met(rates) and plan.spare(rates) <= slack and not rates.constant:
            return
        slack *= _WIDENING
        last, demand = demand, corrector.correct(demand, rates, inset(slack))
        if np.allclose(demand.shifts, last.shifts, rtol=1e-4, atol=0):  # The same fit again.
            return


def rank(rates: Rates, target: Target, cut: float) -> tuple[bool, bool, float]:
    """Lowest for the most useful result that meets the target, else for the closest.

    A constant decision meets any target, so it is the last resort.
    """
    if target.met(rates):
        return rates.constant, False, -rates.lead(cut)
    return rates.constant, True, max(target.miss(rates), target.volume_miss(rates))


def best(trials: Iterable[Trial[M]], target: Target) -> Trial[M]:
    return min(trials, key=lambda trial: rank(trial.result.rates, target, trial.demand.cut))
