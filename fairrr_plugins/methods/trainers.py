"""Every method behind one call: training rows and a learner in, a way to decide new rows out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer

from fairrr_plugins.core.arrays import Floats, Ints, Mask
from fairrr_plugins.core.notices import Cancelled, Progress
from fairrr_plugins.estimator.fitting import (
    decide_rows,
    fit_learner,
    learner_name,
    seeded_clone,
    weight_argument,
)
from fairrr_plugins.estimator.groups import factorize_groups
from fairrr_plugins.methods.augmenter import RealRowAugmenter
from fairrr_plugins.methods.base import Sampler
from fairrr_plugins.methods.fawos import FAWOS
from fairrr_plugins.methods.gan import TabFairGAN
from fairrr_plugins.methods.optimized import OptimizedPreprocessing
from fairrr_plugins.methods.repair import EarthMoverRepair
from fairrr_plugins.methods.sampling import FairSampler, reweigh
from fairrr_plugins.options import spell as option

#: Gives the favourable decisions for rows and their groups.
Decider = Callable[[pd.DataFrame, pd.Series], Mask]

# Fairlearn's two names for each metric.
_FAIRLEARN = {
    "demographic_parity": ("demographic_parity", reductions.DemographicParity),
    "equal_opportunity": ("true_positive_rate_parity", reductions.TruePositiveRateParity),
    "predictive_equality": ("false_positive_rate_parity", reductions.FalsePositiveRateParity),
    "equalized_odds": ("equalized_odds", reductions.EqualizedOdds),
}


@dataclass(frozen=True)
class Rows:
    """Features, labels (1 is favourable, 0 is not) and groups."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series


@dataclass(frozen=True)
class Task:
    """What every method is given.

    Attributes
    ----------
    fit_fairrr : callable
        Takes features for the training rows and a strategy, and returns FairRR's fitted learner.
    group_columns : tuple of str
        The names that the groups have among the features, if they are there.
    extra : Rows or None
        The second table.
    """

    learner: Any
    rows: Rows
    fit_fairrr: Callable[[pd.DataFrame, str], Any]
    metric: str
    delta: float
    threshold: float | None
    missing_group: str
    group_columns: tuple[str, ...]
    extra: Rows | None
    seed: int
    callback: Callable[[Progress], bool | None] | None

    @property
    def options(self) -> dict[str, Any]:
        return {"missing_group": self.missing_group, "random_state": self.seed}

    def codes(self, groups: pd.Series) -> Ints:
        return factorize_groups(groups.to_frame(), self.missing_group).codes

    def fit(self, X: Any, y: Any, weights: Floats | None = None) -> Decider:
        return self.decider(fit_learner(self.learner, X, y, weights, self.seed))

    def decider(self, model: Any) -> Decider:
        return lambda X, _: decide_rows(model, X, 1, self.threshold)

    def resample(self, sampler: Sampler) -> Decider:
        rows = self.rows
        return self.fit(*sampler.fit_resample(rows.X, rows.y, sensitive_features=rows.groups))


def _fairrr(task: Task, strategy: str = "random") -> Decider:
    return task.decider(task.fit_fairrr(task.rows.X, strategy))


def _reweighing(task: Task) -> Decider:
    rows = task.rows
    return task.fit(rows.X, rows.y, reweigh(task.codes(rows.groups), rows.y.to_numpy() == 1))


def _fawos(task: Task) -> Decider:
    fawos = FAWOS(task.learner, task.metric, delta=task.delta, threshold=task.threshold)
    return task.resample(fawos.set_params(callback=task.callback, **task.options))


def _repair(task: Task, then_fairrr: bool = False) -> Decider:
    # A learner that sees the group can undo the repair. FairRR, after it, uses the group.
    hidden = [] if then_fairrr else list(task.group_columns)
    kept = [name for name in task.group_columns if name in task.rows.X and name not in hidden]
    repair = EarthMoverRepair(**task.options)

    def others(X: pd.DataFrame) -> pd.DataFrame:
        return X.drop(columns=list(task.group_columns), errors="ignore")

    def repaired(X: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
        new = repair.transform(others(X), sensitive_features=groups.rename(None))
        return pd.concat([new, X[kept]], axis=1)[[name for name in X if name not in hidden]]

    repair.fit(others(task.rows.X), sensitive_features=task.rows.groups.rename(None))
    X = repaired(task.rows.X, task.rows.groups)
    decide = task.decider(task.fit_fairrr(X, "random")) if then_fairrr else task.fit(X, task.rows.y)
    return lambda X, groups: decide(repaired(X, groups), groups)


def _optimized(task: Task) -> Decider:
    method = OptimizedPreprocessing(epsilon=task.delta, **task.options)
    decide = task.resample(method)
    return lambda X, groups: decide(method.map_rows(X, sensitive_features=groups), groups)


def _tabfairgan(task: Task) -> Decider:
    def on_epoch() -> None:
        if task.callback is not None and task.callback(Progress(0, "training the GAN")):
            raise Cancelled("Cancelled while training the GAN.")

    return task.resample(TabFairGAN(on_epoch=on_epoch, **task.options))


def _real_rows(task: Task) -> Decider:
    if task.extra is None:
        raise ValueError(f"This method needs a second table: name one with {option('extra')}.")
    X, y, groups = task.extra.X, task.extra.y, task.extra.groups
    return task.resample(RealRowAugmenter(X, y, extra_sensitive_features=groups, **task.options))


def _with_groups(task: Task) -> Rows:
    """Fairlearn refuses a missing group: leave out the ignored rows, and name any others."""
    rows, known = task.rows, task.codes(task.rows.groups) >= 0
    return replace(rows, X=rows.X[known], y=rows.y[known], groups=_named(rows.groups[known]))


def _named(groups: pd.Series) -> pd.Series:
    return groups.astype(object).fillna("(missing)").astype(str)


def _threshold_optimizer(task: Task) -> Decider:
    rows = _with_groups(task)
    model = ThresholdOptimizer(
        estimator=fit_learner(task.learner, task.rows.X, task.rows.y, seed=task.seed),
        constraints=_FAIRLEARN[task.metric][0],
        prefit=True,
        tol=None if task.metric == "equalized_odds" else task.delta,
    ).fit(rows.X, rows.y, sensitive_features=rows.groups)

    def decide(X: pd.DataFrame, groups: pd.Series) -> Mask:
        decisions = model.predict(X, sensitive_features=_named(groups), random_state=task.seed)
        return np.asarray(decisions) == 1

    return decide


def _exponentiated_gradient(task: Task) -> Decider:
    if (argument := weight_argument(task.learner)) is None:
        raise TypeError(f"{learner_name(task.learner)} takes no sample_weight, which this needs.")
    # Its bound is on each group against the whole, which allows twice as much between groups.
    moment = _FAIRLEARN[task.metric][1](difference_bound=task.delta / 2)
    learner, rows = seeded_clone(task.learner, task.seed), _with_groups(task)
    model = reductions.ExponentiatedGradient(learner, moment, sample_weight_name=argument)
    model.fit(rows.X, rows.y, sensitive_features=rows.groups)
    return lambda X, _: np.asarray(model.predict(X, random_state=task.seed)) == 1


TRAINERS: dict[str, Callable[[Task], Decider]] = {
    "none": lambda task: task.fit(task.rows.X, task.rows.y),
    "fairrr": _fairrr,
    "fairrr_ranked": partial(_fairrr, strategy="ranked"),
    "fairrr_boundary": partial(_fairrr, strategy="boundary"),
    "fairrr_weights": partial(_fairrr, strategy="weights"),
    "reweighing": _reweighing,
    "fair_sampling": lambda task: task.resample(FairSampler(**task.options)),
    "fawos": _fawos,
    "repair": _repair,
    "repair_fairrr": partial(_repair, then_fairrr=True),
    "optimized": _optimized,
    "tabfairgan": _tabfairgan,
    "real_rows": _real_rows,
    "threshold_optimizer": _threshold_optimizer,
    "exponentiated_gradient": _exponentiated_gradient,
}
