"""The options that the three classes share, declared and checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from fairrr_plugins.core.metrics import METRICS
from fairrr_plugins.core.notices import Progress
from fairrr_plugins.core.strategies import STRATEGIES
from fairrr_plugins.estimator.columns import listing
from fairrr_plugins.estimator.fitting import learner_name, weight_argument
from fairrr_plugins.estimator.labels import Labels
from fairrr_plugins.estimator.learners import default_learner

# Fairlearn's strings and Moments for the same gaps.
_COMPLEMENTS = {
    "false_negative_rate_parity": "equal_opportunity",
    "true_negative_rate_parity": "predictive_equality",
}
_NAMES = {
    **{name: name for name in METRICS},
    "selection_rate_parity": "demographic_parity",
    "true_positive_rate_parity": "equal_opportunity",
    "false_positive_rate_parity": "predictive_equality",
    **_COMPLEMENTS,
}
_MOMENTS = {
    "DemographicParity": "demographic_parity",
    "TruePositiveRateParity": "equal_opportunity",
    "FalsePositiveRateParity": "predictive_equality",
    "EqualizedOdds": "equalized_odds",
}


@dataclass(eq=False, repr=False, kw_only=True)
class Options:
    """`FairRR` documents each option. As in scikit-learn, `fit` checks them."""

    estimator: Any = None
    constraints: Any = "demographic_parity"
    delta: float | None = None
    min_ratio: float | None = None
    t: float | None = None
    threshold: float | None = None
    selection_rate: float | str | None = None
    strategy: str = "random"
    search: str = "guided"
    cv: Any = "auto"
    label_epsilon: float | None = None
    privacy_random_state: int | str | bytes | None = None
    missing_group: str = "error"
    pos_label: Any = None
    callback: Callable[[Progress], object] | None = None
    random_state: Any = None


@dataclass(frozen=True)
class Resolved:
    """What the options leave to be worked out."""

    estimator: Any
    metric: str
    delta: float | None  # None under min_ratio or t
    seed: int


def resolve(options: Options, confidence: float | None = None, X: Any = None) -> Resolved:
    metric, own_bound = _read_constraints(options.constraints)
    _check_values(options, confidence)
    delta = options.delta
    if delta is None and options.min_ratio is None and options.t is None:
        delta = own_bound
    _check_pairs(options, metric)
    if confidence is not None:
        _check_confidence(options, metric, delta)
    estimator = default_learner(X) if options.estimator is None else options.estimator
    _check_learner(estimator, options)
    return Resolved(estimator, metric, delta, resolve_seed(options.random_state))


def check_pos_label(options: Options, metric: str, labels: Labels) -> None:
    """Refuse to guess the favourable label where the guess would change the result."""
    if options.pos_label is not None or labels.conventional:
        return
    one_sided = metric in ("equal_opportunity", "predictive_equality")
    causes = [f"constraints={metric!r}"] * one_sided + _given(
        options, "min_ratio", "threshold", "selection_rate", "t"
    )
    if causes:
        raise ValueError(
            f"pos_label is required: with {causes[0]} the result depends on which of the labels "
            f"{listing(labels.classes.tolist())} is the favourable one."
        )


def check_number(name: str, value: Any, rule: str, holds: Callable[[float], bool]) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number {rule}; got {value!r}.")
    if not (math.isfinite(value) and holds(float(value))):
        raise ValueError(f"{name} must be a number {rule}; got {value!r}.")


def _read_constraints(constraints: Any) -> tuple[str, float]:
    """The metric, and the δ to use when none is given."""
    if isinstance(constraints, str) and constraints in _NAMES:
        return _NAMES[constraints], 0.0
    for kind in type(constraints).__mro__:
        if kind.__module__.startswith("fairlearn.") and kind.__name__ in _MOMENTS:
            if constraints.ratio != 1:
                raise ValueError(
                    "constraints must not carry a ratio_bound, which compares each group with the "
                    "overall rate. Use min_ratio, the smallest group's rate over the largest."
                )
            return _MOMENTS[kind.__name__], float(constraints.eps)
    raise ValueError(
        f"constraints must name a known metric, one of {listing(_NAMES, 9)}, or be an instance of "
        f"Fairlearn's {', '.join(_MOMENTS)}; got {constraints!r}."
    )


def _check_values(options: Options, confidence: float | None) -> None:
    check_number("delta", options.delta, "from 0 to 1", lambda x: 0 <= x <= 1)
    check_number("min_ratio", options.min_ratio, "above 0 and at most 1", lambda x: 0 < x <= 1)
    check_number("t", options.t, "from -1 to 1", lambda x: abs(x) <= 1)
    check_number("label_epsilon", options.label_epsilon, "above 0", lambda x: x > 0)
    check_number("threshold", options.threshold, "between 0 and 1", lambda x: 0 < x < 1)
    check_number("confidence", confidence, "from 0.5 to below 1", lambda x: 0.5 <= x < 1)
    if options.selection_rate != "original":
        rule = "between 0 and 1, or 'original'"
        check_number("selection_rate", options.selection_rate, rule, lambda x: 0 < x < 1)
    for name, allowed in (("strategy", STRATEGIES), ("search", ("guided", "bisection"))):
        if (value := getattr(options, name)) not in allowed:
            raise ValueError(f"{name} must be one of {listing(allowed)}; got {value!r}.")
    if isinstance(options.cv, str) and options.cv not in ("auto", "in_sample"):
        raise ValueError(
            "cv must be 'auto', 'in_sample', a number of folds, a splitter or a list of splits; "
            f"got {options.cv!r}."
        )
    if options.callback is not None and not callable(options.callback):
        raise TypeError(f"callback must be a function; got {options.callback!r}.")


def _check_pairs(options: Options, metric: str) -> None:
    if len(targets := _given(options, "delta", "min_ratio", "t")) > 1:
        raise ValueError(f"Set at most one of delta, min_ratio and t; got {' and '.join(targets)}.")
    if options.privacy_random_state is not None and options.label_epsilon is None:
        raise ValueError("privacy_random_state has no effect without label_epsilon; set both.")
    if options.min_ratio is not None and str(options.constraints) in _COMPLEMENTS:
        _clash("min_ratio", f"constraints={options.constraints!r}", f"name {metric!r} instead")
    bisects = options.search == "bisection"
    if bisects and options.t is not None:
        _clash("t", "search='bisection'", "a given t needs no search")
    if not bisects and options.t is None:
        return
    published = "search='bisection'" if bisects else "t"
    others = _given(options, "selection_rate")
    others += [f"strategy={options.strategy!r}"] * (options.strategy != "random")
    others += ["constraints='equalized_odds'"] * (metric == "equalized_odds")
    others += ["cv"] * (bisects and not (options.cv is None or isinstance(options.cv, str)))
    if others:
        _clash(
            published, others[0], "the published method does not cover it; use the default search"
        )


def _check_confidence(options: Options, metric: str, delta: float | None) -> None:
    if options.t is not None:
        _clash("confidence", "t", "there is no bound to certify; give delta or min_ratio")
    if delta == 0 or options.min_ratio == 1:
        exact = "delta=0" if delta == 0 else "min_ratio=1"
        _clash("confidence", exact, "no finite sample shows that rates are exactly equal")
    if options.label_epsilon is not None and metric != "demographic_parity":
        _clash("confidence", "label_epsilon", f"exact bounds on {metric} need the true labels")


def _check_learner(estimator: Any, options: Options) -> None:
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    ):
        raise TypeError(
            "estimator must be an instance of a scikit-learn classifier, with fit, predict and "
            f"get_params; got {estimator!r}."
        )
    name = f"estimator={learner_name(estimator)}"
    if options.threshold is not None and not hasattr(estimator, "predict_proba"):
        _clash("threshold", name, "it has no predict_proba to cut")
    if options.strategy == "weights" and weight_argument(estimator) is None:
        _clash("strategy='weights'", name, "it takes no sample_weight; try strategy='ranked'")


def _given(options: Options, *names: str) -> list[str]:
    return [f"{name}={value!r}" for name in names if (value := getattr(options, name)) is not None]


def _clash(first: str, second: str, why: str) -> None:
    raise ValueError(f"{first} cannot be combined with {second}: {why}.")


def resolve_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    raise ValueError(
        "random_state must be None, an integer from 0 to 2**32 - 1 or a NumPy generator; "
        f"got {random_state!r}."
    )
