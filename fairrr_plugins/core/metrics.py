"""Groups' rates, and the target that they must meet."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from fairrr_plugins.core.arrays import Floats, Mask, share
from fairrr_plugins.core.comparisons import Comparisons
from fairrr_plugins.core.intervals import effective_size
from fairrr_plugins.core.sample import Sample, denoise

#: For each metric, the rates it compares, each given by the labels it conditions on.
METRICS: dict[str, tuple[tuple[int, ...], ...]] = {
    "demographic_parity": ((0, 1),),
    "equal_opportunity": ((1,),),
    "predictive_equality": ((0,),),
    "equalized_odds": ((1,), (0,)),
}

#: A search may leave a gap past its target by this part of its standard error.
TOLERANCE = 0.25
#: The overall selection rate may be off by this, or by its standard error: less is chasing noise.
VOLUME_TOLERANCE = 0.005
#: Decisions are nearly constant when the rarer one is under this share of the rarer label.
_NEARLY_CONSTANT = 0.1


def conditions(metric: str) -> Floats:
    """A row per rate of `metric`, with 1 under each label that the rate conditions on."""
    return np.array([[label in labels for label in (0, 1)] for labels in METRICS[metric]], float)


@dataclass(frozen=True, eq=False)
class Rates:
    """A classifier's rates. `values` and `sizes` have a row per rate and a column per group."""

    metric: str
    selected: Floats  # share of favourable decisions per cell
    mass: Floats  # weight per cell
    sizes: Floats  # how many independent rows each value is worth
    comparisons: Comparisons
    noise: float = 0.0
    ungrouped: tuple[float, float] = (0.0, 0.0)  # rows in no group: mass selected, and all mass

    @classmethod
    def from_counts(
        cls, counts: Floats, metric: str, noise: float = 0.0, comparisons: Comparisons | None = None
    ) -> "Rates":
        """From independent, unweighted rows, counted by group, label and decision."""
        mass, comparisons = counts.sum(axis=2), comparisons or Comparisons.among(len(counts))
        rates = cls(metric, share(counts[..., 1], mass), mass, mass, comparisons, noise)
        return rates._sized(rates._row_moments(mass, counts[..., 1]))

    @classmethod
    def measure(cls, sample: Sample, decisions: Mask, metric: str) -> "Rates":
        """From rows, which may have weights and may repeat people."""
        loose = np.flatnonzero(sample.groups < 0)
        weights = np.ones(len(loose)) if sample.weights is None else sample.weights[loose]
        ungrouped = float(weights @ decisions[loose]), float(weights.sum())
        selected, mass = sample.selected(decisions), sample.mass
        rates = cls(metric, selected, mass, mass, sample.comparisons, sample.noise, ungrouped)
        if sample.people is not None:
            return rates._sized(rates._person_moments(sample, decisions))
        if sample.weights is None:
            return rates._sized(rates._row_moments(mass, selected * mass))
        squares = sample.weights**2
        return rates._sized(rates._row_moments(*map(sample.total, (squares, squares * decisions))))

    def moved(self, selected: Floats) -> "Rates":
        """The same rows under other decisions."""
        return replace(self, selected=selected.clip(0, 1))

    @cached_property
    def influence(self) -> Floats:
        """A row's weight in each rate, by its label. Privacy noise is removed here."""
        return denoise(np.eye(2), self.noise) @ conditions(self.metric).T

    def totals(self, table: Floats) -> Floats:
        """What the cells of a table add to each rate of each group."""
        return self.comparisons.pool(table @ self.influence).T

    def _row_moments(self, squares: Floats, selected_squares: Floats) -> Floats:
        tables = (squares, selected_squares, selected_squares)
        return np.array([self.comparisons.pool(table @ self.influence**2).T for table in tables])

    def _person_moments(self, sample: Sample, decisions: Mask) -> Floats:
        assert sample.people is not None
        rows = np.flatnonzero(sample.groups >= 0)
        members = sparse.csr_array(self.comparisons.members.T.astype(float))
        places = sample.people[rows], sample.groups[rows]
        shape = int(sample.people.max(initial=0)) + 1, sample.n_groups
        moments = []
        for weights in self.influence[sample.labels[rows].view(np.int8)].T:
            weights = weights if sample.weights is None else weights * sample.weights[rows]
            mass, hits = (
                sparse.csr_array((values, places), shape=shape) @ members
                for values in (weights, weights * decisions[rows])
            )
            moments.append([each.sum(axis=0) for each in (mass * mass, mass * hits, hits * hits)])
        return np.array(moments).swapaxes(0, 1)

    def _sized(self, moments: Floats) -> "Rates":
        hits, mass = self.totals(self.selected * self.mass), self.totals(self.mass)
        return replace(self, sizes=effective_size(hits, mass, moments))

    @cached_property
    def values(self) -> Floats:
        return share(self.totals(self.selected * self.mass), self.totals(self.mass)).clip(0, 1)

    @property
    def gap(self) -> float:
        """The furthest that a group falls below one that it is compared with."""
        high, low = self.comparisons.pairs
        return float((self.values[:, high] - self.values[:, low]).max(initial=0))

    @property
    def ratio(self) -> float:
        high, low = (self.values[:, side] for side in self.comparisons.pairs)
        return float(np.where(high > 0, share(low, high), 1.0).min(initial=1))

    @cached_property
    def errors(self) -> Floats:
        """Standard errors, kept above zero at rates of 0 and 1."""
        smoothed = (self.values * self.sizes + 1) / (self.sizes + 2)
        return np.sqrt(smoothed * (1 - smoothed) / np.maximum(self.sizes, 1))

    @property
    def selection(self) -> Floats:
        """Each code's share of favourable decisions, whatever the metric."""
        return share((self.selected * self.mass).sum(axis=1), self.mass.sum(axis=1))

    @property
    def overall(self) -> float:
        """The share of all rows that are selected, those in no group included."""
        return float(self.overall_with((self.selected * self.mass).sum()))

    def overall_with(self, selected: Floats) -> Floats:
        """`overall`, if the groups had this mass selected."""
        return (selected + self.ungrouped[0]) / (self.mass.sum() + self.ungrouped[1])

    @property
    def constant(self) -> bool:
        return not 0 < self.overall < 1

    @property
    def nearly_constant(self) -> bool:
        """Against the labels, since few favourable decisions are right for a rare outcome."""
        labels = denoise(self.mass.sum(axis=0), self.noise).clip(0) / self.mass.sum()
        selected = float((self.selected * self.mass).sum() / self.mass.sum())
        return bool(min(selected, 1 - selected) <= _NEARLY_CONSTANT * labels.min())

    @property
    def accuracy(self) -> float:
        """Against the true labels: privacy noise swaps right and wrong rows alike."""
        right = (np.abs(self.selected - [1, 0]) * self.mass).sum() / self.mass.sum()
        return float(denoise(np.array([1 - right, right]), self.noise)[1].clip(0, 1))

    def lead(self, cut: float) -> float:
        """The learner's objective over the best constant decision's: at cut ½, half of accuracy."""
        gains = self.mass * [-cut, 1 - cut] / self.mass.sum()
        return float((self.selected * gains).sum() - max(gains.sum(), 0))


@dataclass(frozen=True)
class Target:
    """Linear bounds on the decisions: ratio · upper rate − lower rate ≤ delta for each compared
    pair of groups, and an overall selection rate if one is asked for."""

    metric: str
    delta: float = 0.0
    ratio: float = 1.0
    selection_rate: float | None = None

    def excess(self, rates: Rates, ends: tuple[Floats, Floats] | None = None) -> Floats:
        """How far past each bound the rates are, or could be between their low and high `ends`."""
        (high, low), (least, most) = rates.comparisons.pairs, ends or (rates.values, rates.values)
        return self.ratio * most[:, high] - least[:, low] - self.delta

    def errors(self, rates: Rates) -> Floats:
        """The standard error of each excess, so that a tiny group's noise stays in its pairs."""
        high, low = rates.comparisons.pairs
        return np.hypot(self.ratio * rates.errors[:, high], rates.errors[:, low])

    def holds(self, rates: Rates) -> bool:
        """Whether the rates are within every bound between groups, with no allowance.

        A group with no rows has no rate, and is left out.
        """
        high, low = (rates.sizes[:, side] > 0 for side in rates.comparisons.pairs)
        return bool((high & low).any() and self.excess(rates)[high & low].max() <= 1e-12)

    def trivial(self, rates: Rates) -> bool:
        """Whether the decisions are so nearly constant that meeting this target shows nothing.

        A small volume that was asked for is no such case under a ratio, which it does not ease.
        """
        few_by_choice = self.selection_rate is not None and 0 < rates.overall < 0.5
        return rates.nearly_constant and not (few_by_choice and self.ratio < 1)

    def miss(self, rates: Rates) -> float:
        """The worst excess in its own standard errors; negative inside the target."""
        return float((self.excess(rates) / self.errors(rates)).max())

    def volume_miss(self, rates: Rates) -> float:
        """Distance from the overall selection rate asked for, in its tolerances."""
        if self.selection_rate is None:
            return 0.0
        rows = rates.sizes[:, rates.comparisons.attributes == 0].sum()
        tolerance = max(0.5 / np.sqrt(max(rows, 1)), VOLUME_TOLERANCE)
        return float(abs(rates.overall - self.selection_rate) / tolerance)

    def met(self, rates: Rates, margin: float = 0.0) -> bool:
        """Whether a search may stop: every excess is within its tolerance, or within `margin`."""
        allowed = np.maximum(TOLERANCE * self.errors(rates), margin)
        return bool((self.excess(rates) <= allowed).all()) and self.volume_miss(rates) <= 1

    def tolerance(self, rates: Rates) -> float:
        """The tolerance of the pair that decides: one that misses, or else the widest."""
        excess, allowed = self.excess(rates), TOLERANCE * self.errors(rates)
        deciding = excess - allowed if (excess > allowed).any() else excess
        return float(allowed.flat[deciding.argmax()])
