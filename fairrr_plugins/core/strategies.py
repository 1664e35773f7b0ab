"""The strategies: how the costs that a planner asks for are imposed on the training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fairrr_plugins.core import costs
from fairrr_plugins.core.arrays import Floats, Mask, share
from fairrr_plugins.core.flips import Flipper, FlipRule
from fairrr_plugins.core.sample import Sample


@dataclass(frozen=True)
class Treatment:
    """What is done to the training rows. The tables are groups by original labels."""

    table: Floats  # flip probabilities, 1 − θ
    weights: Floats
    rule: FlipRule
    flipped: Mask
    factors: Floats | None = None  # a weight per row, where one per cell will not do
    #: What one fold trains on, where this treatment knows of the rows that the fold holds out.
    of_fold: Callable[[int], "Treatment"] | None = None

    @classmethod
    def of(cls, flipper: Flipper, table: Floats, weights: Floats | None = None) -> "Treatment":
        rule = flipper.rule(table)
        weights = np.ones_like(table) if weights is None else weights
        return cls(table, weights, rule, flipper.mask(rule))

    @classmethod
    def by_row(cls, sample: Sample, flipped: Mask, factors: Floats | None = None) -> "Treatment":
        """One that no table can repeat. Its tables only describe it."""
        table = share(sample.total(flipped), sample.counts)
        weights = np.ones_like(table)
        if factors is not None:
            weights = share(sample.total(factors), sample.counts)
        return cls(table, weights, FlipRule(np.zeros_like(table)), flipped, factors)

    def row_weights(self, sample: Sample) -> Floats | None:
        if self.factors is None and (self.weights == 1).all():
            return sample.weights
        weights = sample.spread(self.weights, 1.0) if self.factors is None else self.factors
        return weights if sample.weights is None else weights * sample.weights


class Demand(Protocol):
    """What a planner asks of the learner, in each form that a strategy can use."""

    @property
    def cut(self) -> float:
        """The P(Y=1 | X) at which the learner decides."""

    @property
    def blind(self) -> bool:
        """Whether the learner cannot give each group a threshold of its own."""

    @property
    def shifts(self) -> Floats:
        """How far each group's threshold moves, in log-odds. A positive shift selects fewer."""

    @property
    def cell_costs(self) -> Floats:
        """The cost of a wrong decision in each cell."""

    @property
    def ungrouped_costs(self) -> Floats:
        """The same for rows in no group, had a table a cell for them."""

    @property
    def row_costs(self) -> Floats:
        """The cost of a wrong decision on each row, as far as its features tell its group."""

    @property
    def decisions(self) -> Mask:
        """The best decision for each row, by the scores that the plan rests on."""

    def of_fold(self, fold: int) -> "Demand":
        """The same demand, by a teacher that never saw the groups of the rows held out."""


def _random(demand: Demand, flipper: Flipper) -> Treatment:
    cut, blind = demand.cut, demand.blind
    wanted = _for_all_rows(demand, flipper.sample, lambda each: costs.flip_scales(each, cut).max())
    return Treatment.of(flipper, costs.flip_table(wanted, cut, one_scale=blind))


def _for_all_rows(demand: Demand, sample: Sample, scale: Callable[[Floats], Any]) -> Floats:
    """The cells' costs, making up for the rows in no group, which a table leaves as they are.

    A blind learner mixes those rows with the others, whose costs a strategy divides by `scale`.
    """
    wanted, base = demand.cell_costs, np.array([demand.cut, 1 - demand.cut])
    odds = (len(sample.labels) / sample.counts.sum() - 1) * demand.blind
    # The scale depends on the costs in turn, and a few rounds settle both.
    for _ in range(5 if odds else 0):
        wanted = demand.cell_costs + min(odds, 0.5) * (
            demand.ungrouped_costs - base * scale(wanted)
        )
    return wanted


def _by_score(demand: Demand, flipper: Flipper) -> Treatment:
    return Treatment.of(flipper, costs.base_rate_table(demand.shifts, flipper.sample.mass))


def _weights(demand: Demand, flipper: Flipper) -> Treatment:
    base, mass = np.array([demand.cut, 1 - demand.cut]), flipper.sample.mass
    wanted = _for_all_rows(
        demand, flipper.sample, lambda each: np.average(costs.factors(each, base), weights=mass)
    )
    flips, weights = costs.weigh(wanted, base, mass)
    return Treatment.of(flipper, flips.astype(float), weights)


def _proxy_weights(demand: Demand, flipper: Flipper) -> Treatment:
    sample = flipper.sample
    base = np.where(sample.labels, 1 - demand.cut, demand.cut)
    mass = np.ones(len(base)) if sample.weights is None else sample.weights
    return Treatment.by_row(sample, *costs.weigh(demand.row_costs, base, mass))


def _distilled(demand: Demand, flipper: Flipper) -> Treatment:
    return Treatment.by_row(flipper.sample, demand.decisions ^ flipper.sample.labels)


@dataclass(frozen=True)
class Mechanism:
    """A strategy's mathematics. `options.STRATEGIES` says what it needs of a user."""

    treat: Callable[[Demand, Flipper], Treatment]
    by_score: bool = False  # a cell's rows flip in order of the baseline's score
    centred: bool = False  # and outward from between the old cut-off and the new
    by_features: bool = False  # no row's treatment depends on its own group, or on chance
    noiseless: bool = False  # the labels are the teacher's decisions, with no noise to memorise


MECHANISMS = {
    "random": Mechanism(_random),
    "ranked": Mechanism(_by_score, by_score=True),
    "boundary": Mechanism(_by_score, by_score=True, centred=True),
    "weights": Mechanism(_weights),
    "proxy_weights": Mechanism(_proxy_weights, by_features=True),
    "distilled": Mechanism(_distilled, by_features=True, noiseless=True),
}
