"""The planner for a learner that cannot see the group, or for several attributes: a price for each
bound of the target.

Each bound is linear in the decisions. With a price λ on each, the best decision selects a row where
η − c exceeds the price of what that row adds to the bounds. A teacher supplies η and the row's
likely group, and the prices minimise the smoothed Lagrangian dual, with no fit of the learner.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import brentq, minimize
from scipy.special import expit

from fairrr_plugins.core.arrays import Floats, Mask, share
from fairrr_plugins.core.learner import Teacher
from fairrr_plugins.core.metrics import METRICS, VOLUME_TOLERANCE, Rates, Target, conditions
from fairrr_plugins.core.sample import Sample
from fairrr_plugins.core.search.plan import Plan

# The dual treats rows this close to the cut-off, in standard deviations of η, as partly selected.
_SMOOTHING = 0.04
# The dual is solved on this many rows at most. Corrections on all rows take out the difference.
_DUAL_ROWS = 20_000
# At this price per typical row, η hardly matters any more, and a higher one gains nothing.
_HIGHEST_PRICE = 4.0
# Corrections of a plan against the real groups, before any fit.
_DRY_RUNS = 3
# The learner's answer to a planned change is taken to lie between these multiples of it.
_GAINS = 0.25, 4.0
# One correction multiplies the prices by this at most. An aim past what the teacher can reach, such
# as a negative rate, would send them all to their ceiling.
_GROWTH = 2.0
# Two trials bracket the aims when a point between them should leave this share of either's miss.
_BRACKETED = 0.5


@dataclass(frozen=True)
class Prices:
    """The demand that the learner pay a price for each group's rate, and for the volume."""

    per_rate: Floats  # rates × compared groups
    per_volume: float
    planned: Floats  # each bound's left side, as the teacher expects it
    planner: "PricePlanner" = field(repr=False)
    surcharge: float = 0.0  # on the volume, for what the learner does unlike the teacher
    blind = True

    @property
    def cut(self) -> float:
        return self.planner.cut

    @property
    def volume_price(self) -> float:
        return self.per_volume + self.surcharge

    def of_fold(self, fold: int) -> "Prices":
        return replace(self, planner=self.planner.of_fold(fold))

    def toward(self, other: "Prices", part: float) -> "Prices":
        names = "per_rate", "per_volume", "planned", "surcharge"
        mixed = {n: (1 - part) * getattr(self, n) + part * getattr(other, n) for n in names}
        return replace(self, **mixed)

    @cached_property
    def _cell_prices(self) -> Floats:
        planner, rates = self.planner, self.planner.unconstrained
        unit = share(self.per_rate * planner.total, rates.totals(rates.mass))
        return rates.comparisons.members.T @ unit.T @ rates.influence.T + self.volume_price

    @property
    def shifts(self) -> Floats:
        return self._cell_prices @ [1 / self.cut, 1 / (1 - self.cut)]

    @property
    def cell_costs(self) -> Floats:
        return [self.cut, 1 - self.cut] + self._cell_prices * [1, -1]

    @property
    def ungrouped_costs(self) -> Floats:
        return np.array([self.cut + self.volume_price, 1 - self.cut - self.volume_price])

    @property
    def row_costs(self) -> Floats:
        labels, influence = self.planner.sample.labels, self.planner.unconstrained.influence
        prices = self.planner.row_prices(self, influence[labels.view(np.int8)])
        return np.where(labels, 1 - self.cut - prices, self.cut + prices)

    @property
    def decisions(self) -> Mask:
        planner = self.planner
        return planner.outcome - self.cut > planner.row_prices(self, planner.counted)


class PricePlanner:
    def __init__(self, sample: Sample, teacher: Teacher, cut: float, metric: str) -> None:
        self.sample, self.cut, self._teacher = sample, cut, teacher
        self.unconstrained = Rates.measure(sample, teacher.outcome > cut, metric)
        self._listen(teacher)
        self._folds: dict[int, PricePlanner] = {}
        weights = np.ones(len(self.outcome)) if sample.weights is None else sample.weights
        self.total = weights.sum()
        mass = np.einsum("r,rk,rkg->kg", weights, self.counted, self._membership)
        self._shares = mass / self.total + 1e-12

        rows = np.random.default_rng(0).permutation(len(weights))[:_DUAL_ROWS]
        parts = self.counted[rows, :, None] * self._membership[rows] / self._shares
        self._parts = np.column_stack([parts.reshape(len(rows), -1), np.ones(len(rows))])
        self._gains, self._weights = self.outcome[rows] - cut, weights[rows] / weights[rows].sum()
        self._width = _SMOOTHING * max(self.outcome.std(), 1e-3)

    def _listen(self, teacher: Teacher) -> None:
        """Each row's likely label and group, and how likely it is to count in each rate."""
        self.outcome, metric = teacher.outcome, self.unconstrained.metric
        self._membership = np.stack(list(map(teacher.membership, METRICS[metric])), axis=1)
        labels = self.sample.denoise(np.column_stack([1 - self.outcome, self.outcome]))
        self.counted = labels.clip(0, 1) @ conditions(metric).T

    def of_fold(self, fold: int) -> "PricePlanner":
        """For treating rows at this planner's prices, by what one fold's teacher tells of them."""
        if fold not in self._folds:
            self._folds[fold] = copy(self)
            self._folds[fold]._listen(self._teacher.of_fold(fold))
        return self._folds[fold]

    def row_prices(self, prices: Prices, counted: Floats) -> Floats:
        by_rate = np.einsum("rkg,kg->rk", self._membership, prices.per_rate / self._shares)
        return (by_rate * counted).sum(axis=1) + prices.volume_price

    def plan(self, target: Target, inset: float = 0.0) -> Plan:
        """The teacher's groups are only likely ones, so the plan is corrected by the real ones."""
        bounds = Bounds(target, self.unconstrained)
        corrector = PriceCorrector(self, bounds)
        prices = self.solve(bounds, bounds.aims(self.unconstrained, inset))
        for _ in range(_DRY_RUNS):
            prices = corrector.correct(prices, self.rates_of(prices), inset)
        return Plan(target, prices, self.rates_of(prices))

    def corrector(self, plan: Plan, baseline: Rates) -> "PriceCorrector":
        """Without a fixed volume, the baseline is the learner's answer to no prices at all."""
        bounds = Bounds(plan.target, self.unconstrained)
        if plan.target.selection_rate is not None:
            return PriceCorrector(self, bounds)
        free = self.solve(bounds, np.full(len(bounds.volume), 2.0))
        return PriceCorrector(self, bounds, (free.planned, bounds.sides(baseline)))

    def rates_of(self, prices: Prices) -> Rates:
        return Rates.measure(self.sample, prices.decisions, self.unconstrained.metric)

    def at_volume(
        self, prices: Prices, bounds: "Bounds", volume: float | None
    ) -> tuple[float, Floats]:
        """The price of the volume at which the teacher selects `volume`, and each bound there."""
        margins, price = self._gains - self._charges(prices), 0.0

        def selected(price: float) -> Floats:
            return self._weights * expit((margins - price) / self._width)

        if volume is not None:
            ends, wanted = (margins.min() - 1, margins.max() + 1), np.clip(volume, 0.01, 0.99)
            price = brentq(lambda price: selected(price).sum() - wanted, *ends, xtol=1e-6)
        return price, bounds.matrix @ (selected(price) @ self._parts)

    def within_reach(self, prices: Prices, last: Prices, bounds: "Bounds") -> Prices:
        """`prices`, scaled down if they have grown too far from the `last` ones."""
        size, most = self._charges(prices).std(), self._charges(last).std()
        if size <= (most := _GROWTH * max(most, self._width)):
            return prices
        prices = replace(prices, per_rate=prices.per_rate * most / size)
        price, planned = self.at_volume(prices, bounds, bounds.target.selection_rate)
        return replace(prices, per_volume=price, planned=planned)

    def _charges(self, prices: Prices) -> Floats:
        return self._parts[:, :-1] @ prices.per_rate.ravel()

    def solve(self, bounds: "Bounds", aims: Floats) -> Prices:
        """The prices at which the teacher expects each bound to be at its aim, or inside it."""
        # Each price is scaled by its effect on a typical row, so that small groups do not stall.
        gram = (self._parts.T * self._weights) @ self._parts
        scale = np.sqrt((bounds.matrix * (bounds.matrix @ gram)).sum(axis=1)) + 1e-9
        matrix = sparse.diags_array(1 / scale) @ bounds.matrix

        def selected(prices: Floats) -> tuple[Floats, Floats]:
            margins = (self._gains - self._parts @ (matrix.T @ prices)) / self._width
            return margins, (self._weights * expit(margins)) @ self._parts

        def dual(prices: Floats) -> tuple[float, Floats]:
            margins, rates = selected(prices)
            worth = self._width * self._weights @ np.logaddexp(0, margins)
            return worth + prices @ (aims / scale), aims / scale - matrix @ rates

        limits = [(-_HIGHEST_PRICE * free, _HIGHEST_PRICE) for free in bounds.volume]
        options = {"gtol": 1e-5, "ftol": 1e-12, "maxfun": 200}
        found = minimize(dual, 0 * aims, jac=True, bounds=limits, options=options).x
        prices, planned = matrix.T @ found, bounds.matrix @ selected(found)[1]
        return Prices(prices[:-1].reshape(self._shares.shape), float(prices[-1]), planned, self)


class Bounds:
    """A target as `matrix` @ (each rate of each group, then the volume) ≤ its aims.

    The row of the volume, if it has one, is an equality.
    """

    def __init__(self, target: Target, rates: Rates) -> None:
        self.target = target
        (high, low), (n_rates, n_groups) = rates.comparisons.pairs, rates.values.shape
        eye = sparse.eye_array(n_groups, format="csr")
        blocks = [target.ratio * eye[high] - eye[low]] * n_rates + [sparse.eye_array(1)]
        count = n_rates * len(high) + (target.selection_rate is not None)
        self.matrix = sparse.csr_array(sparse.block_diag(blocks))[:count]
        self.volume = np.arange(count) == n_rates * len(high)

    def sides(self, rates: Rates) -> Floats:
        return self.matrix @ np.append(rates.values, rates.overall)

    def errors(self, rates: Rates) -> Floats:
        errors = np.append(self.target.errors(rates), rates.errors.min())
        return errors[: len(self.volume)]

    def aims(self, rates: Rates, inset: float) -> Floats:
        """`inset` standard errors inside each bound, but not past the bound's mirror image."""
        target, comparisons = self.target, rates.comparisons
        high, margins = comparisons.pairs[0], inset * target.errors(rates)
        room = target.delta + (1 - target.ratio) * rates.values[:, high]
        one_sided = np.isin(high, [group for group in comparisons.references if group is not None])
        margins = np.where(one_sided, margins, np.minimum(margins, room / 2))
        return np.append(target.delta - margins, target.selection_rate or 0)[: len(self.volume)]


class PriceCorrector:
    """Plans again, with each bound moved by its miss over a gain.

    The gain is the secant of the measured change against the planned one. A change within noise
    leaves it as it was. A fit that misses the volume is first moved to it along the teacher's
    ranking, since gaps depend on the volume, and the price of that move is added to the next.
    """

    def __init__(
        self, planner: PricePlanner, bounds: Bounds, start: tuple[Floats, Floats] | None = None
    ) -> None:
        self._planner, self._bounds = planner, bounds
        self._last = start  # each bound as planned, and as measured
        self._last_volume: tuple[float, float] | None = None
        self._gain = self._volume_gain = 1.0
        self._trials: list[tuple[Prices, Floats]] = []

    def correct(self, demand: Prices, rates: Rates, inset: float) -> Prices:
        planner, bounds, between = self._planner, self._bounds, ~self._bounds.volume
        sides, surcharge = bounds.sides(rates), 0.0
        if (volume := bounds.target.selection_rate) is not None:
            (price, at), (wanted, there) = (
                planner.at_volume(demand, bounds, each) for each in (rates.overall, volume)
            )
            sides = sides + there - at
            surcharge = self._surcharge(demand, wanted - price, rates.overall - volume)
        if self._last is not None:
            errors = bounds.errors(rates)
            planned = ((demand.planned - self._last[0]) / errors)[between]
            measured = ((sides - self._last[1]) / errors)[between]
            self._gain = _secant(self._gain, planned, measured)
        self._last = demand.planned, sides
        aims = bounds.aims(rates, inset)
        self._trials.append((demand, bounds.sides(rates)))
        if (mixed := self._between_trials(aims, bounds.errors(rates))) is not None:
            return mixed
        moved = np.where(between, demand.planned - (sides - aims) / self._gain, aims)
        prices = planner.within_reach(planner.solve(bounds, moved), demand, bounds)
        return replace(prices, surcharge=surcharge)

    def _between_trials(self, aims: Floats, errors: Floats) -> Prices | None:
        """Where the last trial and an earlier one lie on either side of the aims, the prices
        between theirs. Near a rate of 0 or 1 the teacher is no guide, and the steps overshoot."""
        *earlier, (last, sides) = self._trials
        volume, parts = self._bounds.volume, np.linspace(0, 1, 41)
        found, least = None, np.inf
        for other, before in earlier:
            misses = (sides + np.outer(parts, before - sides) - aims) / errors
            worst = np.hypot(misses[:, ~volume].max(axis=1), misses[:, volume].sum(axis=1))
            if worst.min() < min(least, _BRACKETED * worst[0], _BRACKETED * worst[-1]):
                found, least = last.toward(other, parts[worst.argmin()]), worst.min()
        return found

    def _surcharge(self, demand: Prices, shortfall: float, miss: float) -> float:
        """`shortfall` is the price that would take the teacher from the fit's volume to the aim."""
        if self._last_volume is not None and shortfall:
            unit = VOLUME_TOLERANCE * abs(shortfall / miss)
            planned, measured = (
                np.subtract((demand.surcharge, -shortfall), self._last_volume) / unit
            )
            # The other prices move the volume too, and can make its gain look far too low.
            self._volume_gain = max(_secant(self._volume_gain, planned, measured), 1.0)
        self._last_volume = demand.surcharge, -shortfall
        return demand.surcharge + shortfall / self._volume_gain

    def restart(self) -> None:
        self._last, self._last_volume, self._trials = None, None, []


def _secant(prior: float, planned: Floats, measured: Floats) -> float:
    """The slope of `measured` on `planned`, both in units of noise, drawn toward `prior`."""
    slope = (prior + np.mean(planned * measured)) / (1 + np.mean(planned**2))
    return float(np.clip(slope, *_GAINS))
