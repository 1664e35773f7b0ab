"""Fitting the learner and measuring its rates, on its own rows or on rows it did not fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from fairrr_plugins.core.arrays import Floats, Ints, Mask
from fairrr_plugins.core.learner import Fold, Learner, Model
from fairrr_plugins.core.metrics import Rates, Sample
from fairrr_plugins.core.notices import Cancelled, Progress
from fairrr_plugins.core.strategies import Treatment

# A learner memorises when its errors on its own rows are under this share of those on others.
_HONEST_ERRORS = 0.85


@dataclass(frozen=True)
class Reading:
    """One fit on all rows, or one per fold, and the rates of their decisions."""

    treatment: Treatment
    models: tuple[Model, ...]
    decisions: Mask
    rates: Rates
    crossed: bool = False


@dataclass(frozen=True)
class Optimism:
    """How fold models' decisions on unseen rows differ from those on their own rows."""

    selected: Floats  # per cell: unseen minus own
    own_errors: float
    unseen_errors: float


class Meter:
    """Runs every fit of one search, counts it, and reports it to the callback."""

    def __init__(
        self,
        learner: Learner,
        sample: Sample,
        metric: str,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        self.sample, self.metric = sample, metric
        self.n_fits = 0
        self.stage = "pilot"
        self._learner, self._callback = learner, callback
        self._latest: float | None = None

    @cached_property
    def folds(self) -> Sequence[Fold]:
        return self._learner.folds()

    @cached_property
    def held_out(self) -> Sample:
        """The sample, measuring only rows that some fold holds out."""
        rows = np.zeros(len(self.sample.labels), dtype=bool)
        for _, test in self.folds:
            rows[test] = True
        return self.sample.only(rows)

    def whole(self, treatment: Treatment) -> Reading:
        model = self._learner.fit(*self._training(treatment))
        decisions = model.decide()
        rates = Rates.measure(self.sample, decisions, self.metric)
        self._latest = rates.gap
        self._count()
        return Reading(treatment, (model,), decisions, rates)

    def crossed(self, treatment: Treatment, fitted: Sequence[Model] = ()) -> Reading:
        """Each fold's decisions on its held-out rows; the first folds may be `fitted` already."""
        decisions = np.zeros(len(self.sample.labels), dtype=bool)
        done = [(m, m.decide(test)) for m, (_, test) in zip(fitted, self.folds, strict=False)]
        done += self._fit_folds(treatment, self.folds[len(done) :])
        for (_, decided), (_, test) in zip(done, self.folds, strict=True):
            decisions[test] = decided
        rates = Rates.measure(self.held_out, decisions, self.metric)
        self._latest = rates.gap
        return Reading(treatment, tuple(model for model, _ in done), decisions, rates, crossed=True)

    def probe(self, whole: Reading) -> tuple[Model, bool]:
        """The first fold's model, and whether it shows that `whole` memorised its rows."""
        [(model, decided)] = self._fit_folds(whole.treatment, self.folds[:1])
        test = self.folds[0][1]
        own = self._errors(whole.treatment, whole.decisions[test], test)
        return model, own <= _HONEST_ERRORS * self._errors(whole.treatment, decided, test)

    def optimism(self, crossed: Reading) -> Optimism:
        selected, own, unseen = [], [], []
        for model, (train, test) in zip(crossed.models, self.folds, strict=True):
            decided = model.decide(train)
            rows = self.sample.take(train)
            selected.append((rows.selected(decided) * rows.mass, rows.mass))
            own.append(self._errors(crossed.treatment, decided, train))
            unseen.append(self._errors(crossed.treatment, crossed.decisions[test], test))
        hits, mass = np.sum(selected, axis=0)
        in_fold = np.divide(hits, mass, out=crossed.rates.selected.copy(), where=mass > 0)
        return Optimism(crossed.rates.selected - in_fold, fmean(own), fmean(unseen))

    def corrected(self, whole: Reading, optimism: Optimism) -> Reading:
        """`whole` with the rates to expect of it on unseen rows.

        A fit on all rows memorises less than one on a fold's, so it takes that part of the
        folds' optimism which its own errors show.
        """
        own = self._errors(whole.treatment, whole.decisions, None)
        span = optimism.unseen_errors - optimism.own_errors
        part = np.clip((optimism.unseen_errors - own) / span, 0.5, 1) if span > 0 else 1.0
        selected = self.sample.selected(whole.decisions) + part * optimism.selected
        rates = Rates.measure(self.held_out, whole.decisions, self.metric).moved(selected)
        return Reading(whole.treatment, whole.models, whole.decisions, rates)

    def scores(self, whole: Reading, crossed: Reading | None) -> Floats | None:
        """Every row's score: by the fold that held it out, if any, else by the whole fit."""
        if crossed is None:
            return whole.models[0].score()
        parts = [m.score(test) for m, (_, test) in zip(crossed.models, self.folds, strict=True)]
        if parts[0] is None:
            return None
        scores = np.full(len(whole.decisions), np.nan)
        for part, (_, test) in zip(parts, self.folds, strict=True):
            scores[test] = part
        rest = np.flatnonzero(np.isnan(scores))
        if len(rest):
            scores[rest] = whole.models[0].score(rest)
        return scores

    def _fit_folds(self, treatment: Treatment, folds: Sequence[Fold]) -> list[tuple[Model, Mask]]:
        labels, weights = self._training(treatment)

        def work(fold: Fold) -> tuple[Model, Mask]:
            model = self._learner.fit(labels, weights, fold[0])
            return model, model.decide(fold[1])

        done = []
        for result in self._learner.map(work, folds):
            done.append(result)
            self._count()
        return done

    def _training(self, treatment: Treatment) -> tuple[Mask, Floats | None]:
        return self.sample.labels ^ treatment.flipped, treatment.row_weights(self.sample)

    def _errors(self, treatment: Treatment, decided: Mask, rows: Ints | None) -> float:
        """The share of errors against the labels that the learner was given."""
        labels = self.sample.labels ^ treatment.flipped
        return float(np.mean(decided != (labels if rows is None else labels[rows])))

    def _count(self) -> None:
        self.n_fits += 1
        if self._callback and self._callback(Progress(self.n_fits, self.stage, self._latest)):
            raise Cancelled(f"The callback cancelled the fit after {self.n_fits} fits.")
