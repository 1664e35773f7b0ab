"""The baseline: the learner fitted on the labels as they are, and what that shows."""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.stats import mannwhitneyu

from fairrr_plugins.core.arrays import Floats
from fairrr_plugins.core.flips import Flipper
from fairrr_plugins.core.learner import Model
from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.sample import Sample
from fairrr_plugins.core.search.evaluation import Evaluation, Evaluator, Optimism
from fairrr_plugins.core.search.scale import Scale, read_scale, stand_in_scores
from fairrr_plugins.core.strategies import Treatment

#: Which rows measure the gap: those the learner fitted, those it did not, or as it needs.
Rows = Literal["own", "unseen", "auto"]

# A learner memorises when its errors on its own rows are under this share of those on others.
_MEMORISING = 0.85
# Under this share it fits most labels, whatever their weights. A linear learner's optimism hardly
# moves with the labels until then.
_MEMORISING_MOST = 0.5
# Copying a teacher loses about this much AUC, so a smaller lead is not worth it.
_TEACHERS_LEAD = 0.01


class Baseline:
    """Each fit is made when it is first needed.

    A learner is measured `in_sample` if it is simple, or the user says so. One that `memorises` is
    measured out of fold. Any other is measured on its own rows, less the optimism that folds show.
    """

    def __init__(self, evaluator: Evaluator, draws: Floats, rows: Rows) -> None:
        self.evaluator, self.draws, self.rows = evaluator, draws, rows
        sample = evaluator.sample
        self._untouched = Treatment.of(Flipper(sample, draws), np.zeros_like(sample.mass))
        whole_first = rows == "own" or (rows == "auto" and evaluator.learner.linear)
        self.model: Model = (self.whole if whole_first else self._first_fold).models[0]
        self.in_sample = rows == "own" or (rows == "auto" and self.model.simple)

    @cached_property
    def whole(self) -> Evaluation:
        return self.evaluator.whole(self._untouched)

    @cached_property
    def _first_fold(self) -> Evaluation:
        return self.evaluator.out_of_fold(self._untouched, n_folds=1)

    @cached_property
    def _all_folds(self) -> Evaluation:
        return self.evaluator.out_of_fold(self._untouched, self._first_fold.models)

    @property
    def memorises(self) -> bool:
        """Whether it is treated so. A user who names the folds asks for that."""
        return not self.in_sample and (self.rows == "unseen" or self.repeats_labels)

    @property
    def repeats_labels(self) -> bool:
        return self._errs_under(_MEMORISING_MOST if self.evaluator.learner.linear else _MEMORISING)

    @property
    def needs_teacher(self) -> bool:
        """Whether weights would hardly move the learner, or the teacher ranks clearly better."""
        if self._errs_under(_MEMORISING_MOST):
            return True
        test = self.evaluator.folds[0][1]
        scores, labels = self._first_fold.models[0].score(test), self.evaluator.sample.labels[test]
        if scores is None or labels.all() or not labels.any():
            return True
        taught = self.model.teacher.outcome[test]
        own, teachers = (mannwhitneyu(s[labels], s[~labels]).statistic for s in (scores, taught))
        return bool(teachers - own > _TEACHERS_LEAD * labels.sum() * (~labels).sum())

    def _errs_under(self, share: float) -> bool:
        return self._optimism.own_errors <= share * self._optimism.unseen_errors

    @cached_property
    def _optimism(self) -> Optimism:
        return self.evaluator.optimism(self._first_fold)

    def evaluation(self, quick: bool = False) -> Evaluation:
        """What to plan from. A `quick` one takes no fit beyond the first."""
        if quick and not self.in_sample and self.rows == "auto":
            return self._first_fold if self.memorises else self._first_fold_on_all_rows
        return self._all_folds if self.memorises else self.whole

    @cached_property
    def _first_fold_on_all_rows(self) -> Evaluation:
        fold, evaluator = self._first_fold, self.evaluator
        decisions = fold.models[0].decide()
        rates = Rates.measure(evaluator.sample, decisions, evaluator.metric)
        return Evaluation(fold.treatment, fold.models, decisions, rates)

    @cached_property
    def checked(self) -> Evaluation:
        """The fit on all rows, with the rates to expect of it on unseen ones."""
        if self.in_sample:
            return self.whole
        return self.evaluator.corrected(self.whole, self.evaluator.optimism(self._all_folds))

    def measured(self, evaluation: Evaluation) -> Sample:
        """The rows that one of the evaluations above was measured on."""
        evaluator = self.evaluator
        folds = len(evaluation.models)
        return evaluator.held_out(folds) if evaluation.out_of_fold else evaluator.sample

    def scores(self, evaluation: Evaluation) -> tuple[Floats, Scale]:
        """Every row's score, by the fold that held it out if there is one, and their scale."""
        sample, decisions = self.measured(evaluation), evaluation.decisions
        scores = evaluation.models[0].score()
        if scores is None:
            scale = Scale(cut=0.5, switch=0.0, slope=1.0, probabilities=False)
            return stand_in_scores(sample, decisions, self.draws), scale
        for fold, model in enumerate(evaluation.models[1:], 1):
            test = self.evaluator.folds[fold][1]
            scores = scores.copy()
            scores[test] = model.score(test)
        return scores, read_scale(sample, scores, decisions, self.model.cut)
