"""FairRR as Zeng, Ward and Cheng published it: one parameter t, found by bisection.

Group 1 is the privileged one. The signed gap, group 1's rate minus group 0's, falls as t grows.
"""

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.costs import flip_table, lagrangian_costs
from fairrr_plugins.core.flips import Flipper
from fairrr_plugins.core.measuring import Reading
from fairrr_plugins.core.metrics import Target, conditions
from fairrr_plugins.core.pilot import Pilot
from fairrr_plugins.core.search import Outcome
from fairrr_plugins.core.strategies import Treatment

_HALVINGS = 16


def published_table(t: float, mass: Floats, metric: str, cut: float = 0.5) -> Floats:
    """The flip probabilities 1 − θ of the paper's Theorem 3.1 that flip least."""
    low, high = t_range(mass, metric, cut)
    if not low - 1e-12 <= t <= high + 1e-12:
        raise ValueError(f"t must lie between {low:.4g} and {high:.4g} for these rows; got {t}.")
    return flip_table(lagrangian_costs(t * _prices(mass, metric), cut, conditions(metric)[0]), cut)


def t_range(mass: Floats, metric: str, cut: float = 0.5) -> tuple[float, float]:
    """The values of t at which a group's threshold reaches 0 or 1."""
    start = lagrangian_costs(np.zeros(2), cut, conditions(metric)[0])
    slope = lagrangian_costs(_prices(mass, metric), cut, conditions(metric)[0]) - start
    zeros = -start[slope != 0] / slope[slope != 0]
    return float(zeros[zeros < 0].max()), float(zeros[zeros > 0].min())


def _prices(mass: Floats, metric: str) -> Floats:
    return np.array([-0.5, 0.5]) / (mass @ conditions(metric)[0] / mass.sum())


def given_t(pilot: Pilot, target: Target, t: float) -> Outcome:
    """The paper's design at `t`, measured but not searched."""
    meter = pilot.meter
    meter.stage = "final fit"
    treatment = _treatment(pilot, Flipper(meter.sample, pilot.draws), t)
    after = meter.whole(treatment)
    if not pilot.honest:
        after = meter.corrected(after, meter.optimism(meter.crossed(treatment)))
    return Outcome(target, pilot.rates, after, _cut(pilot))


def bisection(pilot: Pilot, target: Target) -> Outcome:
    """The paper's search: halve the range of t on the side of the gap's sign, in sample."""
    meter, high = pilot.meter, int(pilot.rates.values.argmax())
    meter.stage = "bisection"

    def excess(reading: Reading) -> float:
        return float(target.excess(reading.rates).flat[target.excess(pilot.rates).argmax()])

    best, flipper = pilot.whole, Flipper(meter.sample, pilot.draws)
    near, far = 0.0, t_range(_mass(pilot), meter.metric, _cut(pilot))[high]
    for _ in range(_HALVINGS if excess(best) > 0 else 0):
        t = (near + far) / 2
        reading = meter.whole(_treatment(pilot, flipper, t))
        near, far = (t, far) if excess(reading) > 0 else (near, t)
        best = min(best, reading, key=lambda r: (not target.met(r.rates), abs(excess(r))))
    return Outcome(target, pilot.rates, best, _cut(pilot))


def _treatment(pilot: Pilot, flipper: Flipper, t: float) -> Treatment:
    return Treatment.of(flipper, published_table(t, _mass(pilot), pilot.meter.metric, _cut(pilot)))


def _mass(pilot: Pilot) -> Floats:
    return pilot.meter.sample.denoise(pilot.meter.sample.mass)


def _cut(pilot: Pilot) -> float:
    return pilot.model.cut or 0.5
