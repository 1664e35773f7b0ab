"""Fitting any scikit-learn classifier or pipeline, and reading its decisions."""

import inspect
from typing import Any

import numpy as np
from sklearn import clone, config_context
from sklearn.pipeline import Pipeline

from fairrr_plugins.core.arrays import Floats, Mask


def final_step(estimator: Any) -> Any:
    return final_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def learner_name(estimator: Any) -> str:
    return type(final_step(estimator)).__name__


def weight_argument(estimator: Any) -> str | None:
    """The keyword through which `estimator.fit` takes row weights, if it takes any."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        # After a sampler the rows are no longer the ones that the weights belong to.
        resamples = any(hasattr(step, "fit_resample") for _, step in estimator.steps)
        return f"{name}__{inner}" if inner and not resamples else None
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    forwards = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    wrapped = getattr(estimator, "estimator", None)
    return weight_argument(wrapped) if forwards and wrapped is not None else None


def seeded_clone(estimator: Any, seed: int | None) -> Any:
    """A clone whose unset seeds are `seed`, so that it leaves NumPy's global state alone."""
    model = clone(estimator)
    unset = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, seed)) if unset else model


def fit_learner(
    estimator: Any, X: Any, y: Any, sample_weight: Floats | None = None, seed: int | None = None
) -> Any:
    """A fitted clone of `estimator`."""
    model = seeded_clone(estimator, seed)
    if sample_weight is None:
        model.fit(X, y)
        return model
    argument = weight_argument(model)
    if argument is None:
        raise TypeError(f"{learner_name(model)} takes no sample_weight, which this fit needs.")
    # The weights are addressed by step name, which routing would refuse.
    with config_context(enable_metadata_routing=False):
        model.fit(X, y, **{argument: sample_weight})
    return model


def score_rows(model: Any, X: Any, pos_label: Any) -> Floats | None:
    """The favourable label's probability, else the decision function turned its way, else None."""
    if hasattr(model, "predict_proba"):
        column = list(model.classes_).index(pos_label)
        return np.ascontiguousarray(np.asarray(model.predict_proba(X))[:, column], dtype=float)
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), dtype=float).ravel()
        return scores if model.classes_[1] == pos_label else -scores
    return None


def decide_rows(model: Any, X: Any, pos_label: Any, threshold: float | None = None) -> Mask:
    """Which rows get the favourable decision: by `predict`, or at a probability ≥ `threshold`."""
    if threshold is None:
        return np.asarray(model.predict(X)).ravel() == pos_label
    return np.asarray(score_rows(model, X, pos_label)) >= threshold


def decide(
    model: Any, X: Any, pos_label: Any, threshold: float | None = None
) -> tuple[Mask, Floats | None]:
    """The decisions and the scores."""
    scores = score_rows(model, X, pos_label)
    if threshold is not None and scores is not None:
        return scores >= threshold, scores
    return decide_rows(model, X, pos_label), scores
