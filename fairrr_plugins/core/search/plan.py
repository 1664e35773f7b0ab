"""What the two planners have in common."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from fairrr_plugins.core.metrics import Rates, Target
from fairrr_plugins.core.strategies import Demand

#: A result is close to a constant decision when it keeps under this share of the baseline's lead.
USEFUL_LEAD = 0.25
#: This many standard errors from a bound is near it.
NEAR = 3
# A target that is out of reach is widened toward the baseline's gap in this many steps.
_WIDENINGS = 12


@dataclass(frozen=True)
class Plan:
    target: Target  # wider than asked where only a near-constant decision would meet that
    demand: Demand
    rates: Rates  # what the demand should give

    def spare(self, rates: Rates) -> float:
        """How many standard errors `rates` are inside the bounds that the plan presses on."""
        planned, found = (
            self.target.excess(r) / self.target.errors(r) for r in (self.rates, rates)
        )
        pressed = planned > -NEAR
        return -float(found[pressed].max()) if pressed.any() else 0.0


class Corrector(Protocol):
    """Learns from each fit how the learner answers a demand."""

    def correct(self, demand: Any, rates: Rates, inset: float) -> Demand:
        """The next demand, after `demand` gave `rates`. It aims `inset` standard errors inside."""

    def restart(self) -> None:
        """Keep what was learnt, but compare no later rates with earlier ones."""


class Planner(Protocol):
    @property
    def unconstrained(self) -> Rates:
        """The rates of the best decisions under no target."""

    def plan(self, target: Target, inset: float = 0.0) -> Plan: ...

    def corrector(self, plan: Plan, baseline: Rates) -> Corrector: ...


def useful_plan(planner: Planner, target: Target, inset: float = 0.0) -> Plan:
    """The plan for `target`. Two rates may be equal at once only when nearly everybody gets one
    decision, and then it is the plan for the nearest target that leaves a useful classifier."""
    plan, free = planner.plan(target, inset), planner.unconstrained
    if len(free.values) == 1 or target.selection_rate is not None:
        return plan
    for widening in np.linspace(0, target.excess(free).max(), _WIDENINGS + 1)[1:]:
        if plan.rates.lead(plan.demand.cut) >= USEFUL_LEAD * free.lead(plan.demand.cut):
            break
        plan = planner.plan(replace(target, delta=target.delta + widening), inset)
    return plan
