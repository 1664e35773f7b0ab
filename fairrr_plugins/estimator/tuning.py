"""One fit from start to end, and the fitted attributes that the three classes share."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from fairrr_plugins.core.arrays import Ints, Mask
from fairrr_plugins.core.certificate import aim, certify
from fairrr_plugins.core.intervals import rate_interval
from fairrr_plugins.core.metrics import METRICS, Rates, Target, share
from fairrr_plugins.core.notices import FairRRWarning
from fairrr_plugins.core.pilot import Pilot
from fairrr_plugins.core.published import bisection, given_t
from fairrr_plugins.core.search import Outcome, guided_search
from fairrr_plugins.core.strategies import Treatment
from fairrr_plugins.estimator import advice
from fairrr_plugins.estimator.columns import take_rows
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.fitting import decide_rows, final_step
from fairrr_plugins.estimator.options import Options
from fairrr_plugins.estimator.problem import Problem

_RATE_NAMES = {(0, 1): "selection_rate", (1,): "true_positive_rate", (0,): "false_positive_rate"}


class Tunable(Options):
    """The options, and the one way from them to a fitted state. `FairRR` lists the attributes."""

    def _tune(self, whole: Problem, confidence: float | None = None) -> Mask:
        """Set the fitted attributes, and give the labels to train on, True where favourable."""
        kept, aside = (None, None) if confidence is None else whole.set_aside()
        problem = whole if kept is None else whole.take(kept)
        pilot, learner = problem.pilot()
        target = problem.target(pilot.rates)
        stricter = target if confidence is None else aim(target, pilot.rates, confidence)
        outcome = _search(pilot, stricter, self)

        self.estimator_ = learner.assemble(outcome.after.models[0])
        self.sees_group_ = pilot.model.sees_group
        self.n_fits_ = pilot.meter.n_fits
        self._keep_figures(problem, outcome, target)
        self._keep_rows(whole, outcome.after.treatment, kept)
        trusted = not pilot.honest or pilot.model.simple
        self.warnings_ = [
            *advice.advise(problem, outcome, target, self.sees_group_),
            *advice.on_learner(problem, takes_weights=learner.takes_weights, trusted=trusted),
        ]
        if aside is not None and confidence is not None:
            self._certify(whole, aside, target, outcome.after.rates, confidence)
        for text in self.warnings_:
            warnings.warn(text, FairRRWarning, stacklevel=4)
        return whole.labels.favorable ^ self.flipped_

    def _keep_figures(self, problem: Problem, outcome: Outcome, target: Target) -> None:
        rates = outcome.after.rates
        self.disparity_before_, self.disparity_after_ = outcome.before.gap, rates.gap
        self.converged_, self.tolerance_ = target.met(rates), target.tolerance(rates)
        self.design_ = _design(problem, outcome, target, self.sees_group_)
        self.flip_rates_ = _flip_rates(problem, outcome.after.treatment)
        self.group_rates_ = _group_rates(problem, outcome, target)

    def _keep_rows(self, whole: Problem, treatment: Treatment, kept: Ints | None) -> None:
        """Rows set aside keep their label, and have weight 0: the fit did not see them."""
        rows = slice(None) if kept is None else kept
        self.flipped_ = np.zeros(len(whole.draws), dtype=bool)
        self.flipped_[rows] = treatment.flipped
        weights = treatment.row_weights(whole.sample)
        self.sample_weight_ = np.zeros(len(whole.draws))
        self.sample_weight_[rows] = 1.0 if weights is None else weights[rows]

    def _certify(
        self, whole: Problem, aside: Ints, target: Target, tuned: Rates, confidence: float
    ) -> None:
        X = take_rows(whole.X, aside)
        decisions = decide_rows(self.estimator_, X, whole.labels.pos_label, self.threshold)
        self.certificate_ = certify(target, tuned, whole.sample.take(aside), decisions, confidence)
        self.certified_ = self.certificate_.certified
        self.warnings_ += advice.on_certificate(self.certificate_, target, len(whole.draws))

    def __getstate__(self) -> Any:
        state: Any = super().__getstate__()
        # A saved fit must not carry the secret that undoes its noise.
        fitted = isinstance(state, dict) and "design_" in state
        return {**vars(self), **state, "privacy_random_state": None} if fitted else state


def _search(pilot: Pilot, target: Target, options: Options) -> Outcome:
    if options.t is not None:
        return given_t(pilot, target, options.t)
    if options.search == "bisection":
        return bisection(pilot, target)
    return guided_search(pilot, target, options.strategy)


def _design(problem: Problem, outcome: Outcome, target: Target, sees_group: bool) -> Design:
    options, treatment, counts = problem.options, outcome.after.treatment, problem.sample.counts
    with config_context(print_changed_only=True):
        learner = " ".join(repr(final_step(problem.resolved.estimator)).split())
    return Design(
        groups=problem.groups.names,
        group_columns=problem.groups.columns,
        labels=(problem.labels.neg_label, problem.labels.pos_label),
        theta=1 - treatment.table,
        cell_weights=treatment.weights,
        cell_shares=counts / counts.sum(),
        rows=int(counts.sum()),
        metric=target.metric,
        delta=problem.resolved.delta,
        min_ratio=options.min_ratio,
        t=options.t,
        threshold=options.threshold,
        selection_rate=target.selection_rate,
        strategy=options.strategy,
        learner=learner,
        features=_feature_names(problem.X),
        sees_group=sees_group,
        converged=target.met(outcome.after.rates),
        disparity=outcome.after.rates.gap,
        missing_group=options.missing_group,
        label_epsilon=options.label_epsilon,
        seed=problem.resolved.seed,
        keyed=problem.keyed,
        rule=treatment.rule,
    )


def _feature_names(X: Any) -> tuple[str, ...]:
    return tuple(map(str, getattr(X, "columns", ())))


def _flip_rates(problem: Problem, treatment: Treatment) -> pd.DataFrame:
    counts, flipped = problem.sample.counts, problem.sample.total(treatment.flipped)
    return pd.DataFrame(
        {
            "group": np.repeat(problem.groups.texts, 2),
            "label": [problem.labels.neg_label, problem.labels.pos_label] * len(counts),
            "rows": counts.ravel().astype(int),
            "flipped": flipped.ravel().astype(int),
            "designed": treatment.table.ravel(),
            "actual": share(flipped, counts).ravel(),
            "weight": treatment.weights.ravel(),
        }
    )


def _group_rates(problem: Problem, outcome: Outcome, target: Target) -> pd.DataFrame:
    after, names = outcome.after.rates, [_RATE_NAMES[given] for given in METRICS[target.metric]]
    low, high = rate_interval(after.values * after.sizes, after.sizes)
    return pd.DataFrame(
        {
            "group": list(problem.groups.texts) * len(names),
            "rate": np.repeat(names, problem.sample.n_groups),
            "rows": after.sizes.ravel().round().astype(int),
            "before": outcome.before.values.ravel(),
            "after": after.values.ravel(),
            "low": low.ravel(),
            "high": high.ravel(),
            "small": advice.small_groups(after.sizes, target.delta).ravel(),
        }
    )
