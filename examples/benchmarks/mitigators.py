"""FairRR's strategies and their peers behind one call: training rows in, a predictor out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer
from protocol import Rows
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from fairrr_plugins.core.metrics import METRICS
from fairrr_plugins.core.strategies import STRATEGIES
from fairrr_plugins.fairlearn import FairRRClassifier

LEARNERS: dict[str, Callable[[int], Any]] = {
    "logistic": lambda seed: LogisticRegression(),
    "boosted": lambda seed: HistGradientBoostingClassifier(random_state=seed),
}
_STRINGS = {
    "demographic_parity": "demographic_parity",
    "equal_opportunity": "true_positive_rate_parity",
    "predictive_equality": "false_positive_rate_parity",
}
_MOMENTS = {
    "demographic_parity": reductions.DemographicParity,
    "equal_opportunity": reductions.TruePositiveRateParity,
    "predictive_equality": reductions.FalsePositiveRateParity,
}


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[Rows], np.ndarray]
    fits: int = 1
    flips: float = 0.0


def fairrr(
    learner: Any, rows: Rows, metric: str, delta: float, seed: int, **options: Any
) -> Fitted:
    model = FairRRClassifier(learner, metric, delta=delta, random_state=seed, **options)
    model.fit(rows.X, rows.y, sensitive_features=rows.groups)
    return Fitted(lambda new: model.predict(new.X), model.n_fits_, float(model.flipped_.mean()))


def plain(learner: Any, rows: Rows, metric: str, delta: float, seed: int) -> Fitted:
    learner.fit(rows.X, rows.y)
    return Fitted(lambda new: learner.predict(new.X))


def threshold_optimizer(learner: Any, rows: Rows, metric: str, delta: float, seed: int) -> Fitted:
    model = ThresholdOptimizer(estimator=learner, constraints=_STRINGS[metric], tol=delta)
    model.fit(rows.X, rows.y, sensitive_features=rows.groups)
    return Fitted(
        lambda new: model.predict(new.X, sensitive_features=new.groups, random_state=seed)
    )


def exponentiated_gradient(
    learner: Any, rows: Rows, metric: str, delta: float, seed: int
) -> Fitted:
    # Its bound is against the overall rate: the smaller group is δ × the larger's share from it.
    sizes = np.bincount(rows.groups[np.isin(rows.y, METRICS[metric][0])])
    moment = _MOMENTS[metric](difference_bound=delta * sizes.max() / sizes.sum())
    model = reductions.ExponentiatedGradient(learner, moment)
    model.fit(rows.X, rows.y, sensitive_features=rows.groups)
    return Fitted(lambda new: model.predict(new.X, random_state=seed), model.n_oracle_calls_)


def reweighing(learner: Any, rows: Rows, metric: str, delta: float, seed: int) -> Fitted:
    from aif360.algorithms.preprocessing import Reweighing
    from aif360.datasets import BinaryLabelDataset

    table = pd.DataFrame({"group": rows.groups, "label": rows.y})
    dataset = BinaryLabelDataset(
        df=table, label_names=["label"], protected_attribute_names=["group"]
    )
    weights = Reweighing([{"group": 0}], [{"group": 1}]).fit_transform(dataset).instance_weights
    learner.fit(rows.X, rows.y, sample_weight=weights)
    return Fitted(lambda new: learner.predict(new.X))


def oxonfair(learner: Any, rows: Rows, metric: str, delta: float, seed: int) -> Fitted:
    from oxonfair import DataDict, FairPredictor, group_metrics

    # Its own predictive_equality is defined on the false negative rate.
    constraint = {
        "demographic_parity": group_metrics.demographic_parity,
        "equal_opportunity": group_metrics.equal_opportunity,
        "predictive_equality": group_metrics.false_pos_rate.diff,
    }[metric]
    model = FairPredictor(learner.fit(rows.X, rows.y), DataDict(rows.y, rows.X, rows.groups))
    model.fit(group_metrics.accuracy, constraint, delta)
    return Fitted(lambda new: np.asarray(model.predict(DataDict(new.y, new.X, new.groups))))


def error_parity(learner: Any, rows: Rows, metric: str, delta: float, seed: int) -> Fitted:
    from error_parity import RelaxedThresholdOptimizer

    learner.fit(rows.X, rows.y)
    model = RelaxedThresholdOptimizer(
        predictor=lambda X: learner.predict_proba(X)[:, 1],
        constraint=_STRINGS[metric],
        tolerance=delta,
        seed=seed,
    )
    model.fit(X=rows.X, y=rows.y, group=rows.groups)
    return Fitted(lambda new: model.predict(new.X, group=new.groups))


PEERS = {
    "ThresholdOptimizer": threshold_optimizer,
    "ExponentiatedGradient": exponentiated_gradient,
    "Reweighing": reweighing,
    "OxonFair": oxonfair,
    "error-parity": error_parity,
}
OURS = {strategy: partial(fairrr, strategy=strategy) for strategy in STRATEGIES}
