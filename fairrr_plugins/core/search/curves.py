"""What each cut through a group's scores would select, and which cuts fit a window of rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairrr_plugins.core.arrays import Floats, Ints, share
from fairrr_plugins.core.metrics import TOLERANCE, Rates, Target, conditions
from fairrr_plugins.core.sample import Sample

# Resolutions. Finer ones move no rate by more than a search's tolerance.
_CUTS = 4096
_WINDOWS = 400


@dataclass(frozen=True)
class ThresholdCurve:
    """One group's cuts, from selecting nobody to selecting everybody. Each array has one entry
    (or column) per cut."""

    scores: Floats  # the score at the cut, falling
    selected: Floats  # mass selected, a row per label
    rates: Floats  # a row per rate of the metric, rising

    @property
    def selection(self) -> Floats:
        """The group's selection rate."""
        mass = self.selected.sum(axis=0)
        return share(mass, mass[-1])

    def nearest(self, score: float) -> int:
        """The cut that a threshold at `score` makes, or the nearest one."""
        return int(np.abs(self.scores - score).argmin())

    def through(self, selection: float, rates: Floats) -> "ThresholdCurve":
        """Evenly spaced cuts, with the rates moved to pass through a point that was measured."""
        old, new = self.selection, np.linspace(0, 1, _CUTS)
        miss = rates - [np.interp(selection, old, rate) for rate in self.rates]
        return ThresholdCurve(
            np.interp(new, old, self.scores),
            np.array([np.interp(new, old, mass) for mass in self.selected]),
            np.array([np.interp(new, old, rate) for rate in self.rates]) + miss[:, None],
        )


def build_curves(
    sample: Sample, scores: Floats, metric: str, switch: float
) -> list[ThresholdCurve]:
    return [
        _curve(sample, np.flatnonzero(sample.groups == group), scores, metric, switch)
        for group in range(sample.n_groups)
    ]


def _curve(
    sample: Sample, rows: Ints, scores: Floats, metric: str, switch: float
) -> ThresholdCurve:
    falling = np.sort(scores[rows])[::-1]
    # Only between distinct scores: tied rows go together. The learner's own cut is always kept.
    cuts = np.flatnonzero(falling[:-1] > falling[1:])
    own = cuts[(falling[cuts] >= switch) & (falling[cuts + 1] <= switch)][:1]
    cuts = np.union1d(cuts[:: 1 + len(cuts) // _CUTS], own)
    between = np.where(np.isin(cuts, own), switch, (falling[cuts] + falling[cuts + 1]) / 2)
    floors = np.append(falling[cuts], falling[-1])[::-1]
    selected = np.array([_mass_above(sample, rows, label, scores, floors) for label in (0, 1)])
    hits = conditions(metric) @ sample.denoise(selected.T).T
    rates = np.maximum.accumulate(share(hits, hits[:, -1:]).clip(0, 1), axis=1)
    # The cuts that select nobody and everybody lie a little beyond the scores.
    step = 0.05 * (falling[0] - falling[-1]) + 1e-9
    edges = max(falling[0] + step, switch), min(falling[-1] - step, switch)
    return ThresholdCurve(np.concatenate([edges[:1], between, edges[1:]]), selected, rates)


def _mass_above(sample: Sample, rows: Ints, label: int, scores: Floats, floors: Floats) -> Floats:
    """One label's mass at or above each of the rising `floors`, from none to all of it."""
    rows = rows[sample.labels[rows] == bool(label)]
    weights = None if sample.weights is None else sample.weights[rows]
    mass, _ = np.histogram(scores[rows], np.append(floors, np.inf), weights=weights)
    return np.append(0.0, mass[::-1].cumsum())


def scan(
    curves: Sequence[ThresholdCurve], preferred: Ints, target: Target, rates: Rates, inset: float
) -> Ints:
    """Each group's cut in each window of rates that the groups fit best: groups × windows.

    A group moves from its `preferred` cut as little as the window allows. With a reference, that
    group need only stay below the window's top, and the others above its floor.
    """
    lows = _window_floors(curves, preferred, target, rates)
    highs = (lows + target.delta) / target.ratio
    errors, (reference,) = rates.errors, rates.comparisons.references
    # Aim a group that is noisier than the two largest further inside: it costs little, and its
    # rate on new rows is the one most likely to stray.
    margins = np.maximum(errors - np.sort(errors, axis=1)[:, 1:2], 0) + errors * inset / np.sqrt(2)
    cuts, misses = [], []
    for group, curve in enumerate(curves):
        margin = margins[:, group, None] + 0 * lows
        if reference is None:
            margin = np.minimum(margin, (highs - lows) / 2)
        low = lows + margin - 2 * (reference == group)
        high = highs - margin + 2 * (reference not in (None, group))
        cut, miss = _enter(curve.rates, preferred[group], low, high)
        cuts.append(cut)
        allowed = margin + TOLERANCE / 2 * errors[:, group, None]
        misses.append(np.maximum(miss - allowed, 0).max(axis=0))
    miss = np.max(misses, axis=0)
    if target.selection_rate is not None:
        selection = [curve.selection[cut] for curve, cut in zip(curves, cuts, strict=True)]
        miss += np.abs(rates.overall_with(rates.mass.sum(1) @ selection) - target.selection_rate)
    return np.array(cuts)[:, miss <= miss.min() + 1e-12]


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
    curves: Sequence[ThresholdCurve], preferred: Ints, target: Target, rates: Rates
) -> Floats:
    """The lower edges to try: a row per rate, a column per window."""
    (reference,) = rates.comparisons.references
    if len(rates.values) > 1:
        # Two rates at once: only windows around one group's own curve can hold it.
        anchor = int(rates.mass.sum(axis=1).argmax()) if reference is None else reference
        points = curves[anchor].rates[:, :: 1 + len(curves[anchor].scores) // _WINDOWS, None]
        where = np.reshape(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), (2, 1, -1))
        return (points - where * (points * (1 - target.ratio) + target.delta)).reshape(2, -1)
    if target.selection_rate is not None:
        return np.linspace(-target.delta, 1, 8 * _WINDOWS)[None]
    # Between the lowest group and the highest, so that none moves away from the others.
    own = [curve.rates[0, cut] for curve, cut in zip(curves, preferred, strict=True)]
    top = max(own) if reference is None else own[reference]
    return np.linspace(min(own), target.ratio * top - target.delta, _WINDOWS)[None]
