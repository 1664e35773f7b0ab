"""Which groups are compared with which."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairrr_plugins.core.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Comparisons:
    """The compared groups, and the ordered pairs of them that a target bounds.

    A row has one code, its combination of values. With crossed attributes each code is a group.
    With separate ones a group is one value of one attribute, and so has several codes as members.
    """

    attributes: Ints  # per group
    references: tuple[int | None, ...]  # per attribute: the group that the others are held to
    members: Mask  # groups × codes

    @classmethod
    def among(cls, n_groups: int, reference: int | None = None) -> "Comparisons":
        """One attribute, whose codes are its groups."""
        return cls(np.zeros(n_groups, dtype=int), (reference,), np.eye(n_groups, dtype=bool))

    @property
    def separate(self) -> bool:
        return len(self.references) > 1

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """For each bound, the group that may not be too far above, and the one below it."""
        groups = np.arange(len(self.attributes))
        leads = np.array(
            [self.references[of] in (None, group) for group, of in enumerate(self.attributes)]
        )
        alike = (self.attributes[:, None] == self.attributes) & (groups[:, None] != groups)
        high, low = np.nonzero(alike & leads[:, None])
        return high, low

    def pairs_among(self, groups: Mask) -> tuple[Ints, Ints]:
        """The pairs that lie within some of the groups."""
        high, low = self.pairs
        kept = groups[high] & groups[low]
        return high[kept], low[kept]

    def pool(self, table: Floats) -> Floats:
        """A table with a row per code, summed to a row per group."""
        return np.tensordot(self.members, table, 1) if self.separate else table
