"""The planner for a learner that sees the group: a threshold for each, from sorted scores."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from fairrr_plugins.core.arrays import Floats, Mask, share
from fairrr_plugins.core.costs import threshold_costs
from fairrr_plugins.core.metrics import Rates, Target
from fairrr_plugins.core.sample import Sample
from fairrr_plugins.core.search.bracket import Bracket
from fairrr_plugins.core.search.curves import ThresholdCurve, build_curves, scan
from fairrr_plugins.core.search.plan import Plan
from fairrr_plugins.core.search.response import ShiftCorrector
from fairrr_plugins.core.search.scale import Scale

# A group's gain is smoothed over this many times n^(-1/3) of its n rows.
_SMOOTHING = 0.5


@dataclass(frozen=True)
class Shifts:
    """The demand that each group's threshold move by its shift."""

    shifts: Floats
    planner: "ThresholdPlanner" = field(repr=False)
    blind = False

    @property
    def cut(self) -> float:
        return self.planner.scale.cut

    @property
    def cell_costs(self) -> Floats:
        return threshold_costs(self.shifts, self.cut)

    @property
    def ungrouped_costs(self) -> Floats:
        return np.array([self.cut, 1 - self.cut])

    @property
    def row_costs(self) -> Floats:
        costs = threshold_costs(np.append(self.shifts, 0), self.cut)
        return costs[self.planner.groups, self.planner.sample.labels.view(np.int8)]

    @property
    def decisions(self) -> Mask:
        planner = self.planner
        return planner.scale.shift(planner.scores) > np.append(self.shifts, 0)[planner.groups]

    def of_fold(self, fold: int) -> "Shifts":
        return self


class ThresholdPlanner:
    """Plans for any number of targets from one set of scores.

    `overfitted` probabilities come from a flexible learner's own rows. Those rows' labels agree
    with them too well to show what a cut costs, so the probabilities stand in for the labels.
    """

    def __init__(
        self, sample: Sample, scores: Floats, scale: Scale, rates: Rates, overfitted: bool = False
    ) -> None:
        self.sample, self.groups, self.scores, self.scale = sample, sample.groups, scores, scale
        self.unconstrained, self._overfitted = rates, overfitted
        self.curves = build_curves(sample, scores, rates.metric, scale.switch)
        self._gains = list(map(self._gain, self.curves, sample.counts.sum(axis=1)))

    def plan(self, target: Target, inset: float = 0.0) -> Plan:
        """Of the windows of rates that the target allows, the best by the learner's objective."""
        curves, start = self.curves, self._common_score(target)
        preferred = np.array([curve.nearest(start) for curve in curves])
        cuts = scan(curves, preferred, target, self.unconstrained, inset)
        gains = sum(gain[own] for gain, own in zip(self._gains, cuts, strict=True))
        best = cuts[:, np.argmax(gains)]
        scores = [curve.scores[cut] for curve, cut in zip(curves, best, strict=True)]
        selected = [curve.selected[:, cut] for curve, cut in zip(curves, best, strict=True)]
        shifts = self.scale.shift(np.where(best == preferred, start, scores))
        rates = self.unconstrained.moved(share(np.array(selected), self.sample.mass))
        return Plan(target, Shifts(shifts, self), rates)

    def corrector(self, plan: Plan, baseline: Rates) -> ShiftCorrector:
        common = float(self.scale.shift(np.array(self._common_score(plan.target))))
        one_gap = baseline.values.size == 2 and plan.target.selection_rate is None
        return (Bracket if one_gap else ShiftCorrector)(plan, baseline, self.curves, common)

    def _common_score(self, target: Target) -> float:
        """The one threshold for all groups that gives the overall rate asked for."""
        if target.selection_rate is None:
            return self.scale.switch
        scores = np.sort(np.concatenate([curve.scores for curve in self.curves]))
        selected = sum(
            np.interp(scores, curve.scores[::-1], curve.selected.sum(axis=0)[::-1])
            for curve in self.curves
        )
        overall = self.unconstrained.overall_with(np.asarray(selected))
        return float(scores[np.abs(overall - target.selection_rate).argmin()])

    def _gain(self, curve: ThresholdCurve, rows: float) -> Floats:
        """The learner's objective at each cut, smoothed so that lucky labels make no peak."""
        cut = self.scale.cut
        if self._overfitted:
            shifts = self.scale.shift((curve.scores[1:] + curve.scores[:-1]) / 2)
            worth = expit(logit(cut) + shifts) - cut
            return np.append(0, (worth * np.diff(curve.selected.sum(axis=0))).cumsum())
        gain = np.array([-cut, 1 - cut]) @ curve.selected
        width = _SMOOTHING * len(gain) / rows ** (1 / 3)
        if width < 2:
            return gain
        return np.append(0, gaussian_filter1d(np.diff(gain), width, truncate=2.5).cumsum())
