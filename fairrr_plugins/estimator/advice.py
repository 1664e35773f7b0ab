"""Plain words on where a result falls short."""

from collections.abc import Iterator

import numpy as np

from fairrr_plugins.core.certificate import Certificate
from fairrr_plugins.core.intervals import rate_interval
from fairrr_plugins.core.metrics import Rates, Target
from fairrr_plugins.core.plan import USEFUL_LEAD
from fairrr_plugins.core.search import Outcome
from fairrr_plugins.estimator.fitting import learner_name
from fairrr_plugins.estimator.problem import Problem

# A group is small when its rate is known no better than this, or than δ if that is wider.
_PRECISION = 0.04
# δ = 0 asks for "as low as possible", and noise under this is no surprise there.
_QUIET = 0.01


def small_groups(sizes: np.ndarray, delta: float) -> np.ndarray:
    """Which rates rest on too few rows: under 30, or with a 95% interval that may be too wide."""
    return sizes < max((0.98 / max(delta, _PRECISION)) ** 2, 30)


def advise(problem: Problem, outcome: Outcome, target: Target, sees_group: bool) -> Iterator[str]:
    rates = outcome.after.rates
    if not target.met(rates):
        yield _out_of_reach(problem, rates, target, sees_group)
    yield from _near_constant(outcome)
    yield from _empty_cells(problem)
    yield from _small_groups(problem, rates, target)
    if problem.options.t is None:
        yield from _noise(rates, target)
    flips = int(outcome.after.treatment.flipped.sum())
    if problem.options.strategy == "weights" and flips:
        yield (
            f"Weights alone could not move this learner far enough, so {flips:,} labels flipped as "
            "well. The weights hold only together with those labels; flipped_ marks them."
        )


def on_learner(problem: Problem, *, takes_weights: bool, trusted: bool) -> Iterator[str]:
    name = learner_name(problem.resolved.estimator)
    if problem.sample.weights is not None and not takes_weights:
        yield f"{name} takes no sample_weight: the weights count in the gap, but not in its fit."
    if not trusted:
        yield (
            f"The gap was measured on the rows that {name} was fitted on. If it memorises them, "
            "the gap on new rows will differ; the default search and cv guard against that."
        )


def on_certificate(certificate: Certificate, target: Target, rows: int) -> Iterator[str]:
    if certificate.certified:
        return
    found = f"the {'gap is at most' if target.ratio == 1 else 'ratio is at least'}"
    if certificate.rows_needed > rows:
        remedy = f"About {certificate.rows_needed:,} rows are needed; there are {rows:,}."
    else:
        remedy = (
            f"About {certificate.rows_needed:,} rows should do, so the tuning missed or the split "
            "was unlucky. Trying seeds until one passes voids the certificate."
        )
    yield (
        f"Not certified: at {certificate.confidence:g} confidence, the {certificate.rows:,} rows "
        f"set aside show only that {found} {certificate.bound:.3f}, against {_asked(target)}. "
        + remedy
    )


def _asked(target: Target) -> str:
    return f"delta={target.delta:g}" if target.ratio == 1 else f"min_ratio={target.ratio:g}"


def _out_of_reach(problem: Problem, rates: Rates, target: Target, sees_group: bool) -> str:
    asked, found = _asked(target), f"a gap of {rates.gap:.3f}"
    if target.ratio < 1:
        found = f"a ratio of {rates.ratio:.3f}"
    if target.selection_rate is not None:
        asked += f" at selection_rate={target.selection_rate:.3g}"
        found += f" and selects {rates.overall:.3f}"
    if target.metric == "equalized_odds":
        hint = "one of equal_opportunity and predictive_equality alone"
    elif not sees_group:
        hint = "the group as a feature, where that is allowed"
    elif problem.sample.n_groups > 2:
        hint = "fewer groups, each with an indicator column of its own"
    else:
        hint = "another strategy, or a learner whose scores take more distinct values"
    return (
        f"{asked} is out of reach: the closest useful result has {found}. "
        f"Try a looser target, or {hint}."
    )


def _near_constant(outcome: Outcome) -> Iterator[str]:
    rates, cut = outcome.after.rates, outcome.cut
    lead, alike = rates.lead(cut), max(rates.overall, 1 - rates.overall)
    # A fixed volume may cost the whole lead, and that is the user's choice.
    weak = outcome.target.selection_rate is None and lead <= max(
        USEFUL_LEAD * outcome.before.lead(cut), 0.02 * cut * (1 - cut)
    )
    labels = rates.mass.sum(axis=0) / rates.mass.sum()
    if weak or 1 - alike < 0.1 * labels.min():
        yield (
            "The result is close to a constant decision, which meets any delta: it selects "
            f"{rates.overall:.1%} of rows, and its accuracy is {rates.accuracy:.3f} against "
            f"{labels.max():.3f} for deciding alike for everybody. Check that it is still useful."
        )


def _empty_cells(problem: Problem) -> Iterator[str]:
    for group, label in np.argwhere(problem.sample.counts == 0):
        yield (
            f"Group {problem.groups.texts[group]!r} has no rows with {problem.labels.name(label)}, "
            "so there are none to flip, and its rate can move one way only."
        )


def _small_groups(problem: Problem, rates: Rates, target: Target) -> Iterator[str]:
    groups = np.arange(problem.sample.n_groups)
    scarcer = rates.sizes.argmin(axis=0)
    sizes, values = rates.sizes[scarcer, groups], rates.values[scarcer, groups]
    low, high = rate_interval(values * sizes, sizes)
    named = [
        f"{problem.groups.texts[g]!r} ({sizes[g]:,.0f} rows, {low[g]:.2f} to {high[g]:.2f})"
        for g in groups[small_groups(sizes, target.delta)]
    ]
    if named:
        more = f" and {len(named) - 10} more" if len(named) > 10 else ""
        yield (
            "Some groups are too small to pin their rate down, so on new rows it may lie anywhere "
            f"in its 95% interval: {', '.join(named[:10])}{more}."
        )


def _noise(rates: Rates, target: Target) -> Iterator[str]:
    # Between the two largest groups: the small ones have their own warning.
    error = float(np.hypot(*np.sort(rates.errors, axis=1)[:, :2].T).max())
    room = target.delta + (1 - target.ratio) * rates.values.max()
    if (room or _QUIET) < error:
        yield (
            f"{_asked(target)} is below this sample's noise: the gap's standard error is "
            f"{error:.3f}, so expect gaps of that size on new rows. More rows lower it."
        )
