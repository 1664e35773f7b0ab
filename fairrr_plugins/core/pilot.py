"""The pilot: the learner fitted on the labels as they are, and what that shows."""

from functools import cached_property
from typing import Literal

import numpy as np

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.flips import Flipper
from fairrr_plugins.core.learner import Model
from fairrr_plugins.core.measuring import Meter, Reading
from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.plan import Planner
from fairrr_plugins.core.rehearsal import Rehearsal
from fairrr_plugins.core.scale import Scale, read_scale, stand_in_scores
from fairrr_plugins.core.strategies import BY_SCORE, Mechanism, Treatment

#: Which rows measure the gap: those the learner fitted, those it did not, or as it needs.
Rows = Literal["own", "unseen", "auto"]


class Pilot:
    """Also decides how later fits are measured.

    An `honest` learner is measured on its own rows. One that memorises is `crossed`: every trial is
    measured on folds. Any other is tuned on its own rows, and then corrected by one round of folds.
    """

    def __init__(self, meter: Meter, draws: Floats, rows: Rows) -> None:
        self.meter, self.draws = meter, draws
        untouched = Treatment.of(Flipper(meter.sample, draws), np.zeros_like(meter.sample.mass))
        self.whole = meter.whole(untouched)
        self.model = self.whole.models[0]
        self.honest = rows == "own" or (rows == "auto" and self.model.simple)
        self.crossed: Reading | None = None
        self._probed: list[Model] = []
        if self.honest:
            return
        meter.stage = "pilot on unseen rows"
        if rows == "auto":
            model, memorises = meter.probe(self.whole)
            self._probed = [model]
            if not memorises:
                return
        self._cross()

    def _cross(self) -> Reading:
        if self.crossed is None:
            self.crossed = self.meter.crossed(self.whole.treatment, self._probed)
        return self.crossed

    @property
    def rates(self) -> Rates:
        return (self.crossed or self.whole).rates

    @cached_property
    def checked(self) -> Reading:
        """The fit on all rows, with the rates to expect of it on unseen ones."""
        if self.honest:
            return self.whole
        return self.meter.corrected(self.whole, self.meter.optimism(self._cross()))

    @cached_property
    def scores(self) -> Floats | None:
        return self.meter.scores(self.whole, self.crossed)

    @cached_property
    def planner(self) -> Planner:
        sample = self.meter.held_out if self.crossed else self.meter.sample
        decisions, scores = (self.crossed or self.whole).decisions, self.scores
        if scores is None:
            scores = stand_in_scores(sample, decisions, self.draws)
            scale = Scale(cut=0.5, switch=0.0, slope=1.0, probabilities=False)
        else:
            scale = read_scale(sample, scores, decisions, self.model.cut)
        overfitted = scale.probabilities and not self.honest and not self.crossed
        return Planner(sample, scores, scale, self.rates, self.meter.metric, overfitted)

    @cached_property
    def rehearsal(self) -> Rehearsal | None:
        if not self.model.simple or self.scores is None:
            return None
        return Rehearsal(self.planner, self.scores, self.meter.metric)

    def mechanism(self, strategy: str) -> Mechanism:
        meter, blind = self.meter, not self.model.sees_group
        return Mechanism(strategy, meter.metric, self.planner.scale.cut, meter.sample.mass, blind)

    def flipper(self, strategy: str, centres: Floats) -> Flipper:
        if strategy not in BY_SCORE:
            return Flipper(self.meter.sample, self.draws)
        scores = self.scores
        if scores is None:  # its decisions are all the ranking that such a learner gives
            scores = (self.crossed or self.whole).decisions.astype(float)
            centres = np.where(centres > 0, 1.0, 0.0)
        return Flipper(
            self.meter.sample, self.draws, scores, centres if strategy == "boundary" else None
        )
