"""The strategies: which rows carry a shift of each group's threshold."""

from dataclasses import dataclass

import numpy as np

from fairrr_plugins.core import costs
from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.flips import Flipper, FlipRule
from fairrr_plugins.core.metrics import Sample, conditions

STRATEGIES = ("random", "ranked", "boundary", "weights")
BY_SCORE = ("ranked", "boundary")

# A shift of the threshold moves the base rate by less, since scores are spread out. This only
# sets the first guess of the strategies that flip by score; the search corrects it.
_BASE_RATE_RESPONSE = 0.6


@dataclass(frozen=True)
class Treatment:
    """What is done to the training rows. The tables are groups by original labels."""

    table: Floats  # flip probabilities, 1 − θ
    weights: Floats
    rule: FlipRule
    flipped: Mask

    @classmethod
    def of(cls, flipper: Flipper, table: Floats, weights: Floats | None = None) -> "Treatment":
        rule = flipper.rule(table)
        weights = np.ones_like(table) if weights is None else weights
        return cls(table, weights, rule, flipper.mask(rule))

    def row_weights(self, sample: Sample) -> Floats | None:
        if (self.weights == 1).all():
            return sample.weights
        weights = sample.spread(self.weights, 1.0)
        return weights if sample.weights is None else weights * sample.weights


@dataclass(frozen=True)
class Mechanism:
    """Turns shifts into tables. A positive shift selects fewer of its group."""

    strategy: str
    metric: str
    cut: float
    mass: Floats
    blind: bool  # the learner cannot give each group a threshold of its own

    @property
    def limit(self) -> float:
        """Past this shift the labels hardly change."""
        return 10 / min(self.cut, 1 - self.cut) if self.blind else 10.0

    @property
    def given(self) -> Floats:
        """The labels that pay for a shift when the learner is blind."""
        return conditions(self.metric).max(axis=0)

    def tables(self, shifts: Floats) -> tuple[Floats, Floats | None]:
        """The flip probabilities, and the weights if the strategy sets any."""
        if not shifts.any():
            return np.zeros_like(self.mass), None
        if self.strategy in BY_SCORE:
            return costs.base_rate_table(_BASE_RATE_RESPONSE * shifts, self.mass), None
        if self.strategy == "weights":
            return costs.weight_table(self._costs(shifts), self.cut, self.mass)
        return costs.flip_table(self._costs(shifts), self.cut, one_scale=self.blind), None

    def flip_share(self, shifts: Floats) -> float:
        return float((self.tables(shifts)[0] * self.mass).sum() / self.mass.sum())

    def _costs(self, shifts: Floats) -> Floats:
        if not self.blind:
            return costs.threshold_costs(shifts, self.cut)
        # Scaled so that a small shift means what it means for a threshold.
        multipliers = shifts / (self.given / [self.cut, 1 - self.cut]).sum()
        return costs.lagrangian_costs(multipliers, self.cut, self.given)
