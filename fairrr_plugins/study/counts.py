"""Decisions counted by group and label: all that a file and a folder need to give."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairrr_plugins.core.arrays import Ints, Mask
from fairrr_plugins.core.comparisons import Comparisons
from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.sample import Sample

#: The label of a row that has no outcome.
UNKNOWN = 2

# Sets of rows, as tables of labels (unfavourable, favourable, unknown) by decisions.
_LABEL, _DECISION = np.indices((3, 2))
ALL = _LABEL >= 0
LABELLED = _LABEL != UNKNOWN
FAVORABLE = _LABEL == 1
SELECTED = _DECISION == 1
CORRECT = _LABEL == _DECISION

PARITY = "demographic_parity"


@dataclass(frozen=True, eq=False)
class Counts:
    """Some decisions, counted. Wherever an axis is of labels or decisions, 1 is favourable.

    Attributes
    ----------
    cells : ndarray
        Rows by group, label and decision. With separate attributes the first axis is of the
        combinations that `compared` pools into groups.
    names : tuple of str
        The groups.
    noise : float
        The known probability with which each label was flipped for privacy.
    unlabelled : ndarray, optional
        The rows with no outcome, by group and decision. They count in selection rates only.
    compared : Comparisons, optional
        Unset: each group with each other.
    attributes : tuple of str
        The name of each attribute of `compared`.
    ungrouped : tuple of int
        The rows with no group, by decision. They count in no figure.
    unpooled : tuple of Counts
        For each attribute, the same rows before any of its groups were pooled or left out.
    people : tuple of ndarray, optional
        Where rows repeat people: each row's person, and its flat position in `table`.
    """

    cells: np.ndarray
    names: tuple[str, ...]
    noise: float = 0.0
    unlabelled: np.ndarray | None = None
    compared: Comparisons | None = None
    attributes: tuple[str, ...] = ("",)
    ungrouped: tuple[int, int] = (0, 0)
    unpooled: tuple["Counts", ...] = ()
    people: tuple[Ints, Ints] | None = None

    @cached_property
    def comparisons(self) -> Comparisons:
        return self.compared or Comparisons.among(len(self.names))

    @cached_property
    def table(self) -> np.ndarray:
        """`cells`, with the rows that have no outcome under a third label."""
        rest = np.zeros_like(self.cells[:, 0]) if self.unlabelled is None else self.unlabelled
        return np.concatenate([self.cells, rest[:, None]], axis=1)

    @cached_property
    def together(self) -> "Counts":
        """The same rows as one group."""
        table = self.table.sum(axis=0, keepdims=True)
        people = self.people and (self.people[0], self.people[1] % ALL.size)
        return Counts(table[:, :UNKNOWN], ("",), self.noise, table[:, UNKNOWN], people=people)

    def total(self, rows: Mask = ALL) -> int:
        """How many rows of a set have a group."""
        return int((self.table * rows).sum())

    def by_group(self, rows: Mask = ALL) -> np.ndarray:
        """How many rows of a set each group has."""
        return self.comparisons.pool((self.table * rows).sum(axis=(1, 2)))

    def title(self, group: int) -> str:
        """A group, for a sentence."""
        attribute = self.attributes[self.comparisons.attributes[group]]
        return repr(self.names[group]) + f" ({attribute})" * self.comparisons.separate

    def rates(self, metric: str = PARITY) -> Rates:
        """Each group's rates of `metric`. Only the selection rate needs no outcome."""
        return self.share(SELECTED, ALL if metric == PARITY else LABELLED, metric)

    def share(self, hits: Mask, among: Mask, metric: str = PARITY) -> Rates:
        """`rates` on the rows of one set, with those of another in the place of the selected."""
        if self.people is not None:
            people, cells = self.people
            kept = among.ravel()[cells % ALL.size]
            codes, kinds = np.divmod(cells[kept], ALL.size)
            labels, n_codes = FAVORABLE.ravel()[kinds], len(self.cells)
            sample = Sample(codes, labels, n_codes, None, self.noise, people[kept], self.compared)
            return Rates.measure(sample, hits.ravel()[kinds], metric)
        sides = [[among & of & hit for hit in (~hits, hits)] for of in (~FAVORABLE, FAVORABLE)]
        counts = np.einsum("gld,yhld->gyh", self.table.astype(float), np.array(sides, float))
        return Rates.from_counts(counts, metric, self.noise, self.comparisons)

    def constant(self) -> "Counts":
        """The same rows, all given the commoner label."""
        decision = 2 * self.total(FAVORABLE) >= self.total(LABELLED)
        table = self.table.sum(axis=-1, keepdims=True) * [not decision, decision]
        people = self.people and (self.people[0], self.people[1] // 2 * 2 + decision)
        return replace(self, cells=table[:, :UNKNOWN], unlabelled=table[:, UNKNOWN], people=people)


@dataclass(frozen=True, eq=False)
class Truth:
    """The rows that decisions are measured on.

    `labels` are 0, 1 or `UNKNOWN`, and a row whose code is -1 has no group. The rest is as in
    `Counts`.
    """

    labels: np.ndarray
    codes: np.ndarray
    names: tuple[str, ...]
    noise: float = 0.0
    compared: Comparisons | None = None
    attributes: tuple[str, ...] = ("",)
    unpooled: tuple["Truth", ...] = ()
    people: Ints | None = None

    @property
    def scored(self) -> Mask:
        """The rows on which scores can be measured."""
        return (self.codes >= 0) & (self.labels != UNKNOWN)

    def take(self, rows: np.ndarray) -> "Truth":
        """Some of the rows."""
        return replace(
            self,
            labels=self.labels[rows],
            codes=self.codes[rows],
            unpooled=tuple(each.take(rows) for each in self.unpooled),
            people=None if self.people is None else self.people[rows],
        )

    def count(self, decisions: Mask) -> Counts:
        """Count the rows by group, label and decision."""
        grouped = self.codes >= 0
        cells = (ALL.size * self.codes.astype(np.intp) + 2 * self.labels + decisions)[grouped]
        n_codes = len(self.names) if self.compared is None else self.compared.members.shape[1]
        table = np.bincount(cells, minlength=ALL.size * n_codes).reshape(-1, *ALL.shape)
        selected = int(decisions[~grouped].sum())
        return Counts(
            cells=table[:, :UNKNOWN],
            names=self.names,
            noise=self.noise,
            unlabelled=table[:, UNKNOWN],
            compared=self.compared,
            attributes=self.attributes,
            ungrouped=(len(grouped) - len(cells) - selected, selected),
            unpooled=tuple(each.count(decisions) for each in self.unpooled),
            people=None if self.people is None else (self.people[grouped], cells),
        )
