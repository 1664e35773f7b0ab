"""Fitting the learner and measuring its rates, on its own rows or on rows it did not fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.learner import Fold, Learner, Model
from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.notices import Cancelled, Progress
from fairrr_plugins.core.sample import Sample
from fairrr_plugins.core.strategies import Treatment

# A fit on all rows takes at least this part of its folds' optimism.
_LEAST_OPTIMISM = 0.5


@dataclass(frozen=True)
class Evaluation:
    """One fit on all rows, or one per fold, and the rates of their decisions."""

    treatment: Treatment
    models: tuple[Model, ...]
    decisions: Mask
    rates: Rates
    out_of_fold: bool = False


@dataclass(frozen=True)
class Optimism:
    """How fold models' decisions on unseen rows differ from those on their own rows."""

    selected: Floats  # per cell: unseen minus own
    own_errors: float
    unseen_errors: float


class Evaluator:
    """Runs every fit of one search, counts it, and reports it to the callback."""

    def __init__(
        self,
        learner: Learner,
        sample: Sample,
        metric: str,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        self.learner, self.sample, self.metric = learner, sample, metric
        self.n_fits = 0
        self.stage = "baseline"
        self.history: list[tuple[str, Rates]] = []
        self._callback = callback

    @property
    def folds(self) -> Sequence[Fold]:
        return self.learner.folds

    def held_out(self, n_folds: int | None = None) -> Sample:
        """The sample, measuring only the rows that the first folds hold out."""
        rows = np.zeros(len(self.sample.labels), dtype=bool)
        for _, test in self.folds[:n_folds]:
            rows[test] = True
        return self.sample.only(rows)

    def whole(self, treatment: Treatment) -> Evaluation:
        """A fit on all rows, measured on them."""
        model = self.learner.fit(*self._training(treatment))
        decisions = model.decide()
        rates = self._record(Rates.measure(self.sample, decisions, self.metric))
        self._count()
        return Evaluation(treatment, (model,), decisions, rates)

    def out_of_fold(
        self, treatment: Treatment, fitted: Sequence[Model] = (), n_folds: int | None = None
    ) -> Evaluation:
        """The first folds' decisions on the rows they hold out. Some may be `fitted` already."""
        folds, models = self.folds[:n_folds], list(fitted)
        decisions = np.zeros(len(self.sample.labels), dtype=bool)
        own = treatment.of_fold or (lambda fold: treatment)
        remaining = [(*self._training(own(k)), folds[k][0]) for k in range(len(models), len(folds))]
        for model in self.learner.map(lambda each: self.learner.fit(*each), remaining):
            models.append(model)
            self._count()
        for model, (_, test) in zip(models, folds, strict=True):
            decisions[test] = model.decide(test)
        rates = self._record(Rates.measure(self.held_out(n_folds), decisions, self.metric))
        return Evaluation(treatment, tuple(models), decisions, rates, out_of_fold=True)

    def optimism(self, folded: Evaluation) -> Optimism:
        """Each side is measured against its training labels, so that the luck of the split, which
        moves decisions and labels alike, cancels."""
        sides = []
        for model, (train, test) in zip(folded.models, self.folds, strict=False):
            sides.append([(train, model.decide(train)), (test, folded.decisions[test])])
        labels, shifts, errors = self._training(folded.treatment)[0], [], []
        for side in zip(*sides, strict=True):
            rows, decided = map(np.concatenate, zip(*side, strict=True))
            part = self.sample.take(rows)
            shifts.append(part.selected(decided) - part.selected(labels[rows]))
            errors.append(float(np.mean(decided != labels[rows])))
        return Optimism(shifts[1] - shifts[0], *errors)

    def corrected(self, whole: Evaluation, optimism: Optimism) -> Evaluation:
        """`whole` with the rates to expect of it on unseen rows.

        A fit on all rows memorises less than one on a fold's, so it takes that part of the
        folds' optimism which its own errors show.
        """
        own = np.mean(whole.decisions != self._training(whole.treatment)[0])
        span = optimism.unseen_errors - optimism.own_errors
        part = np.clip((optimism.unseen_errors - own) / span, _LEAST_OPTIMISM, 1) if span > 0 else 1
        rates = whole.rates.moved(whole.rates.selected + part * optimism.selected)
        return self.restated(whole, rates)

    def restated(self, evaluation: Evaluation, rates: Rates) -> Evaluation:
        """`evaluation` with truer rates, which take its row in the history."""
        self.history = [(s, rates if r is evaluation.rates else r) for s, r in self.history]
        return replace(evaluation, rates=rates)

    def _training(self, treatment: Treatment) -> tuple[Mask, Floats | None]:
        return self.sample.labels ^ treatment.flipped, treatment.row_weights(self.sample)

    def _record(self, rates: Rates) -> Rates:
        self.history.append((self.stage, rates))
        return rates

    def _count(self) -> None:
        self.n_fits += 1
        latest = self.history[-1][1].gap if self.history else None
        if self._callback and self._callback(Progress(self.n_fits, self.stage, latest)):
            raise Cancelled(f"The callback cancelled the fit after {self.n_fits} fits.")
