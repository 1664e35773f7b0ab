"""What each cut through a group's scores would select, and which cuts fit a window of rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairrr_plugins.core.arrays import Floats, Ints
from fairrr_plugins.core.metrics import TOLERANCE, Rates, Sample, Target, conditions, share

_RUNGS = 4096
_WINDOWS = 400


@dataclass(frozen=True)
class Ladder:
    """One group's cuts, from selecting nobody to selecting everybody. Each array has one entry
    (or column) per cut."""

    scores: Floats  # the score at the cut, falling
    selected: Floats  # mass selected, a row per label
    rates: Floats  # a row per rate of the metric, rising

    @property
    def position(self) -> Floats:
        """The group's selection rate."""
        mass = self.selected.sum(axis=0)
        return mass / mass[-1]

    def rung(self, score: float) -> int:
        """The cut that a threshold at `score` makes, or the nearest one."""
        return int(np.abs(self.scores - score).argmin())

    def through(self, position: float, rates: Floats) -> "Ladder":
        """Evenly spaced cuts, with the rates moved to pass through a point that was measured."""
        old, new = self.position, np.linspace(0, 1, _RUNGS)
        miss = rates - [np.interp(position, old, rate) for rate in self.rates]
        return replace(
            self,
            scores=np.interp(new, old, self.scores),
            selected=np.array([np.interp(new, old, mass) for mass in self.selected]),
            rates=np.array([np.interp(new, old, rate) for rate in self.rates]) + miss[:, None],
        )


def build_ladders(sample: Sample, scores: Floats, metric: str, switch: float) -> list[Ladder]:
    return [
        _ladder(sample, np.flatnonzero(sample.groups == group), scores, metric, switch)
        for group in range(sample.n_groups)
    ]


def _ladder(sample: Sample, rows: Ints, scores: Floats, metric: str, switch: float) -> Ladder:
    falling = np.sort(scores[rows])[::-1]
    # Only between distinct scores: tied rows go together. The learner's own cut is always kept.
    cuts = np.flatnonzero(falling[:-1] > falling[1:])
    own = cuts[(falling[cuts] >= switch) & (falling[cuts + 1] <= switch)][:1]
    cuts = np.union1d(cuts[:: 1 + len(cuts) // _RUNGS], own)
    between = np.where(np.isin(cuts, own), switch, (falling[cuts] + falling[cuts + 1]) / 2)
    floors = np.append(falling[cuts], falling[-1])[::-1]
    selected = np.array([_mass_above(sample, rows, label, scores, floors) for label in (0, 1)])
    hits = conditions(metric) @ sample.denoise(selected.T).T
    rates = np.maximum.accumulate(share(hits, hits[:, -1:]).clip(0, 1), axis=1)
    step = 0.05 * (falling[0] - falling[-1]) + 1e-9
    edges = max(falling[0] + step, switch), min(falling[-1] - step, switch)
    return Ladder(np.concatenate([edges[:1], between, edges[1:]]), selected, rates)


def _mass_above(sample: Sample, rows: Ints, label: int, scores: Floats, floors: Floats) -> Floats:
    """One label's mass at or above each of the rising `floors`, from none to all of it."""
    rows = rows[sample.labels[rows] == bool(label)]
    weights = None if sample.weights is None else sample.weights[rows]
    mass, _ = np.histogram(scores[rows], np.append(floors, np.inf), weights=weights)
    return np.append(0.0, mass[::-1].cumsum())


@dataclass(frozen=True)
class Windows:
    """Candidate windows of rates, and each group's cut in each."""

    rungs: Ints  # groups × windows
    miss: Floats  # per window, how far outside it the worst group has to stay

    def pick(self, values: Sequence[Floats]) -> Floats:
        """Each group's entry of `values` at its cut: groups × windows."""
        return np.array([entry[rungs] for entry, rungs in zip(values, self.rungs, strict=True)])

    def viable(self, ladders: Sequence[Ladder], target: Target, rates: Rates) -> Ints:
        """The windows that the groups fit best, at the overall rate asked for, if any."""
        miss = self.miss
        if target.selection_rate is not None:
            mass = rates.mass.sum(axis=1)
            overall = mass @ self.pick([ladder.position for ladder in ladders])
            miss = miss + np.abs(overall / mass.sum() - target.selection_rate)
        return np.flatnonzero(miss <= miss.min() + 1e-12)


def scan(
    ladders: Sequence[Ladder], preferred: Sequence[int], target: Target, rates: Rates
) -> Windows:
    """Move each group from its `preferred` cut as little as each window allows."""
    lows = _window_floors(ladders, preferred, target, rates)
    highs = (lows + target.delta) / target.ratio
    errors = rates.errors
    # Aim a group that is noisier than the two largest at the window's middle: it costs little,
    # and its rate on new rows is the one most likely to stray.
    extra = np.maximum(errors - np.sort(errors, axis=1)[:, 1:2], 0) + errors * TOLERANCE / 3
    rungs, misses = [], []
    for group, ladder in enumerate(ladders):
        inset = np.minimum(extra[:, group, None], (highs - lows) / 2)
        rung, miss = _enter(ladder.rates, preferred[group], lows + inset, highs - inset)
        slack = inset + TOLERANCE / 2 * errors[:, group, None]
        rungs.append(rung)
        misses.append(np.maximum(miss - slack, 0).max(axis=0))
    return Windows(np.array(rungs), np.max(misses, axis=0))


def _enter(rates: Floats, preferred: int, lows: Floats, highs: Floats) -> tuple[Ints, Floats]:
    """Per window, the cut inside it nearest to `preferred`, else the one least outside."""
    first = np.max([r.searchsorted(low) for r, low in zip(rates, lows, strict=True)], axis=0)
    ends = [r.searchsorted(high, "right") for r, high in zip(rates, highs, strict=True)]
    last = np.min(ends, axis=0) - 1
    options = np.array([np.clip(preferred, first, last), first, (first + last) // 2])
    options = options.clip(0, rates.shape[1] - 1)
    reached = rates[:, options]
    outside = np.maximum(np.maximum(lows[:, None] - reached, reached - highs[:, None]), 0)
    best, windows = outside.max(axis=0).argmin(axis=0), np.arange(len(first))
    return options[best, windows], outside[:, best, windows]


def _window_floors(
    ladders: Sequence[Ladder], preferred: Sequence[int], target: Target, rates: Rates
) -> Floats:
    """The lower edges to try: a row per rate, a column per window."""
    if len(rates.values) > 1:
        # Two rates at once: only windows around the largest group's own curve can hold it.
        curve = ladders[int(rates.mass.sum(axis=1).argmax())].rates
        points = curve[:, :: 1 + curve.shape[1] // _WINDOWS, None]
        where = np.reshape(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), (2, 1, -1))
        return (points - where * (points * (1 - target.ratio) + target.delta)).reshape(2, -1)
    if target.selection_rate is not None:
        return np.linspace(-target.delta, 1, 8 * _WINDOWS)[None]
    # Between the lowest group and the highest, so that none moves away from the others.
    own = [ladder.rates[0, rung] for ladder, rung in zip(ladders, preferred, strict=True)]
    return np.linspace(min(own), target.ratio * max(own) - target.delta, _WINDOWS)[None]
