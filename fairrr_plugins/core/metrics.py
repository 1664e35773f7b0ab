"""Groups' rates, the target they must meet, and how far they are from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairrr_plugins.core.arrays import Floats, Ints, Mask

#: For each metric, the rates it compares, each given by the labels it conditions on.
METRICS: dict[str, tuple[tuple[int, ...], ...]] = {
    "demographic_parity": ((0, 1),),
    "equal_opportunity": ((1,),),
    "predictive_equality": ((0,),),
    "equalized_odds": ((1,), (0,)),
}

#: A gap may pass its target by this part of its standard error.
TOLERANCE = 0.25


def conditions(metric: str) -> Floats:
    """A row per rate of `metric`, with 1 under each label that the rate conditions on."""
    return np.array([[label in labels for label in (0, 1)] for labels in METRICS[metric]], float)


@dataclass(frozen=True)
class Sample:
    """Rows as the method sees them. A cell is the rows of one group with one label."""

    groups: Ints  # 0 … n_groups - 1, or -1 for rows that are never flipped or measured
    labels: Mask  # True is favourable
    n_groups: int
    weights: Floats | None = None
    noise: float = 0.0  # the known chance that privacy noise flipped a label

    @cached_property
    def cells(self) -> Ints:
        """2·group + label; rows with no group share one further cell."""
        cells = self.groups.astype(np.int16) * 2 + self.labels
        cells[self.groups < 0] = 2 * self.n_groups
        return cells

    @cached_property
    def counts(self) -> Floats:
        return self.total(None)

    @cached_property
    def mass(self) -> Floats:
        return self.counts if self.weights is None else self.total(self.weights)

    @cached_property
    def squared_mass(self) -> Floats:
        return self.counts if self.weights is None else self.total(self.weights**2)

    def total(self, values: Floats | Mask | None) -> Floats:
        """Sum of `values` in each cell, as a table of groups by labels."""
        sums = np.bincount(self.cells, values, minlength=2 * self.n_groups + 1)
        return sums[:-1].reshape(-1, 2).astype(float)

    def selected(self, decisions: Mask) -> Floats:
        """The share of favourable decisions in each cell."""
        hits = self.total(decisions if self.weights is None else decisions * self.weights)
        return share(hits, self.mass)

    def spread(self, table: Floats, elsewhere: float) -> Floats:
        """Each row's entry in a table of groups by labels."""
        return np.append(table.ravel(), elsewhere)[self.cells]

    def denoise(self, mass: Floats) -> Floats:
        """Mass by true label (the last axis), estimated without bias from mass by noisy label."""
        if not self.noise:
            return mass
        return (mass - self.noise * mass.sum(axis=-1, keepdims=True)) / (1 - 2 * self.noise)

    def take(self, rows: Ints) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, groups=self.groups[rows], labels=self.labels[rows], weights=weights)

    def only(self, rows: Mask) -> "Sample":
        """The same rows, with those outside `rows` no longer measured."""
        return self if rows.all() else replace(self, groups=np.where(rows, self.groups, -1))


@dataclass(frozen=True)
class Rates:
    """A classifier's rates: a row per rate of the metric, a column per group."""

    selected: Floats  # share of favourable decisions per cell
    mass: Floats  # weight per cell
    values: Floats
    sizes: Floats  # effective rows behind each value

    @classmethod
    def of(cls, selected: Floats, sample: Sample, metric: str) -> "Rates":
        given = conditions(metric)
        mass = given @ sample.denoise(sample.mass).T
        hits = given @ sample.denoise(selected * sample.mass).T
        # Each row's weight in a rate, by its noisy label, gives Kish's effective size.
        influence = sample.denoise(np.eye(2)) @ given.T
        sizes = share(mass**2, (sample.squared_mass @ influence**2).T)
        return cls(selected, sample.mass, share(hits, mass).clip(0, 1), sizes)

    @property
    def gap(self) -> float:
        return float(np.ptp(self.values, axis=1).max())

    @property
    def ratio(self) -> float:
        low, high = self.values.min(axis=1), self.values.max(axis=1)
        return float(np.where(high > 0, share(low, high), 1.0).min())

    @property
    def errors(self) -> Floats:
        """Standard errors, kept above zero at rates of 0 and 1."""
        smoothed = (self.values * self.sizes + 1) / (self.sizes + 2)
        return np.sqrt(smoothed * (1 - smoothed) / np.maximum(self.sizes, 1))

    @property
    def selection(self) -> Floats:
        """Each group's share of favourable decisions, whatever the metric."""
        return share((self.selected * self.mass).sum(axis=1), self.mass.sum(axis=1))

    @property
    def overall(self) -> float:
        return float((self.selected * self.mass).sum() / self.mass.sum())

    @property
    def constant(self) -> bool:
        return not 0 < self.overall < 1

    @property
    def overall_error(self) -> float:
        return float(0.5 / np.sqrt(max(self.sizes.sum(), 1)))

    @property
    def accuracy(self) -> float:
        return float((np.abs(self.selected - [1, 0]) * self.mass).sum() / self.mass.sum())

    def lead(self, cut: float) -> float:
        """The learner's objective over the best constant decision's: at cut ½, half of accuracy."""
        gains = self.mass * [-cut, 1 - cut] / self.mass.sum()
        return float((self.selected * gains).sum() - max(gains.sum(), 0))


@dataclass(frozen=True)
class Target:
    """Every pair of groups must keep ratio · higher rate − lower rate ≤ delta."""

    metric: str
    delta: float = 0.0
    ratio: float = 1.0
    selection_rate: float | None = None

    def excess(self, high: Floats, low: Floats) -> Floats:
        """By how much each group's `high` and each other's `low` miss: rates × groups × groups."""
        excess = self.ratio * high[:, :, None] - low[:, None, :] - self.delta
        return np.where(np.eye(high.shape[1], dtype=bool), -np.inf, excess)

    def errors(self, rates: Rates) -> Floats:
        """The standard error of each pair's excess, so a tiny group's noise stays in its pairs."""
        return np.hypot(self.ratio * rates.errors[:, :, None], rates.errors[:, None, :])

    def miss(self, rates: Rates) -> float:
        """The worst pair's excess in its own standard errors; negative inside the target."""
        return float((self.excess(rates.values, rates.values) / self.errors(rates)).max())

    def volume_miss(self, rates: Rates) -> float:
        """Distance from the overall selection rate asked for, in its standard errors."""
        if self.selection_rate is None:
            return 0.0
        return abs(rates.overall - self.selection_rate) / rates.overall_error

    def met(self, rates: Rates) -> bool:
        return self.miss(rates) <= TOLERANCE and self.volume_miss(rates) <= 1

    def tolerance(self, rates: Rates) -> float:
        """The tolerance of the pair that decides: one that misses, or else the widest."""
        excess, allowed = self.excess(rates.values, rates.values), TOLERANCE * self.errors(rates)
        deciding = excess - allowed if (excess > allowed).any() else excess
        return float(allowed.flat[deciding.argmax()])


def share(part: Floats, whole: Floats) -> Floats:
    """part / whole, and 0 where there is no whole."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole > 0)
