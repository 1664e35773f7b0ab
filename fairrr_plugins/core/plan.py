"""The plan: from one pilot's scores, the best shift for each group, with no further fit."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats, Ints
from fairrr_plugins.core.ladder import Ladder, Windows, build_ladders, scan
from fairrr_plugins.core.metrics import Rates, Sample, Target, share
from fairrr_plugins.core.scale import Scale
from fairrr_plugins.core.strategies import Mechanism

#: A result is close to a constant decision when it keeps under this share of the pilot's lead.
USEFUL_LEAD = 0.25
# Gains within this many standard errors of the best count as equal to it.
_EQUAL_GAIN = 0.2
# The gain is smoothed over this many times n^(-1/3) of a group's rows.
_SMOOTH = 0.5


@dataclass(frozen=True)
class Plan:
    target: Target  # wider than asked where only a near-constant decision would meet that
    shifts: Floats
    common: float  # the part of the shifts that sets the overall rate
    rates: Rates  # what the shifts should give
    centres: Floats  # each group's score midway between its old cut and its new one


class Planner:
    """Plans for any number of targets from one pilot.

    `overfitted` probabilities come from a flexible learner's own rows. Those rows' labels agree
    with them too well to show what a cut costs, so the probabilities stand in for the labels.
    """

    def __init__(
        self,
        sample: Sample,
        scores: Floats,
        scale: Scale,
        pilot: Rates,
        metric: str,
        overfitted: bool = False,
    ) -> None:
        self.sample, self.scale, self.pilot = sample, scale, pilot
        self._overfitted = overfitted
        self.ladders = build_ladders(sample, scores, metric, scale.switch)

    def plan(self, target: Target, mechanism: Mechanism) -> Plan:
        plan = self._best(target, mechanism)
        if len(self.pilot.values) == 1 or target.selection_rate is not None:
            return plan
        # One threshold per group may equalise two rates only by deciding alike for everybody.
        room = float(target.excess(self.pilot).max())
        for widening in np.linspace(0, room, 21)[1:]:
            if self._useful(plan):
                break
            plan = self._best(replace(target, delta=target.delta + widening), mechanism)
        return plan

    def _useful(self, plan: Plan) -> bool:
        cut = self.scale.cut
        return plan.rates.lead(cut) >= USEFUL_LEAD * self.pilot.lead(cut)

    def _best(self, target: Target, mechanism: Mechanism) -> Plan:
        start = self._common_score(target)
        preferred = [ladder.rung(start) for ladder in self.ladders]
        windows = scan(self.ladders, preferred, target, self.pilot)
        viable = windows.viable(self.ladders, target, self.pilot)
        scores = windows.pick([ladder.scores for ladder in self.ladders])
        scores = np.where(windows.rungs == np.array(preferred)[:, None], start, scores)
        shifts = self.scale.shift(scores)
        best = self._choose(windows, viable, shifts, mechanism)
        selected = [
            ladder.selected[:, r]
            for ladder, r in zip(self.ladders, windows.rungs[:, best], strict=True)
        ]
        rates = self.pilot.moved(share(np.array(selected), self.sample.mass))
        common = float(self.scale.shift(np.array(start)))
        return Plan(
            target, shifts[:, best], common, rates, (scores[:, best] + self.scale.switch) / 2
        )

    def _common_score(self, target: Target) -> float:
        """The one threshold for all groups that gives the overall rate asked for."""
        if target.selection_rate is None:
            return self.scale.switch
        scores = np.sort(np.concatenate([ladder.scores for ladder in self.ladders]))
        selected = sum(
            np.interp(scores, ladder.scores[::-1], ladder.selected.sum(axis=0)[::-1])
            for ladder in self.ladders
        )
        return float(
            scores[np.abs(selected / self.sample.mass.sum() - target.selection_rate).argmin()]
        )

    def _choose(self, windows: Windows, viable: Ints, shifts: Floats, mechanism: Mechanism) -> int:
        """The window with the best gain or, among those as good but for noise, the fewest flips."""
        cut, mass = self.scale.cut, self.sample.mass.sum()
        sizes = self.sample.counts.sum(axis=1)
        gains = windows.pick(list(map(self._gain, self.ladders, sizes)))
        gain = gains.sum(axis=0)[viable]
        best = gain.argmax()
        selected = windows.pick([x.selected.sum(axis=0) for x in self.ladders])[:, viable]
        disputed = np.abs(selected - selected[:, [best]]).sum(axis=0)
        noise = np.sqrt(disputed * cut * (1 - cut) * mass / self.pilot.sizes.sum())
        equals = np.flatnonzero(gain >= gain[best] - _EQUAL_GAIN * noise)
        equals = np.union1d(equals[:: 1 + len(equals) // 16], [best])
        order = [(mechanism.flip_share(shifts[:, viable[i]]), -gain[i], viable[i]) for i in equals]
        return int(min(order)[-1])

    def _gain(self, ladder: Ladder, rows: float) -> Floats:
        """The learner's objective at each cut, smoothed so that lucky labels make no peak."""
        if self._overfitted:
            shifts = self.scale.shift((ladder.scores[1:] + ladder.scores[:-1]) / 2)
            worth = expit(logit(self.scale.cut) + shifts) - self.scale.cut
            return np.append(0, (worth * np.diff(ladder.selected.sum(axis=0))).cumsum())
        gain = np.array([-self.scale.cut, 1 - self.scale.cut]) @ ladder.selected
        width = _SMOOTH * len(gain) / rows ** (1 / 3)
        if width < 2:
            return gain
        return np.append(0, gaussian_filter1d(np.diff(gain), width, truncate=2.5).cumsum())
