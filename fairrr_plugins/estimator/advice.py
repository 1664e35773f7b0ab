"""Plain words on where a result falls short. Each kind is a class of warning."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairrr_plugins.core import notices
from fairrr_plugins.core.certificate import Certificate
from fairrr_plugins.core.intervals import rate_interval
from fairrr_plugins.core.metrics import Rates, Target
from fairrr_plugins.core.plan import USEFUL_LEAD
from fairrr_plugins.core.search import Outcome
from fairrr_plugins.estimator.fitting import learner_name
from fairrr_plugins.estimator.problem import Problem

Advice = Iterator[notices.FairRRWarning]

# A group is small when its rate is known no better than this, or than δ if that is wider.
_PRECISION = 0.04
# δ = 0 asks for "as low as possible", and noise under this is no surprise there.
_QUIET = 0.01
# Weighted and unweighted gaps differ when they are this many standard errors apart.
_BEYOND_NOISE = 3


def small_groups(sizes: np.ndarray, delta: float) -> np.ndarray:
    """Which rates rest on too few rows: under 30, or with a 95% interval that may be too wide."""
    return sizes < max((0.98 / max(delta, _PRECISION)) ** 2, 30)


def advise(problem: Problem, outcome: Outcome, target: Target, sees_group: bool) -> Advice:
    rates = outcome.after.rates
    if not target.met(rates):
        yield _out_of_reach(problem, rates, target, sees_group)
    yield from _near_constant(outcome)
    yield from _empty_cells(problem)
    yield from _small_groups(problem, rates, target)
    if problem.options.t is None:
        yield from _noise(problem, rates, target)
    yield from _weighted_rates(problem, outcome, target)
    flips = int(outcome.after.treatment.flipped.sum())
    if problem.options.strategy == "weights" and flips:
        yield notices.WeightsWarning(
            f"Weights alone could not move this learner far enough, so {flips:,} labels flipped as "
            "well. The weights hold only together with those labels; flipped_ marks them."
        )


def on_learner(problem: Problem, *, takes_weights: bool, trusted: bool) -> Advice:
    name = learner_name(problem.resolved.estimator)
    if problem.weights is not None and not takes_weights:
        where = "nowhere" if problem.sample.weights is None else "in the gap, but not in its fit"
        yield notices.WeightsWarning(f"{name} takes no sample_weight: the weights count {where}.")
    if not trusted:
        yield notices.InSampleWarning(
            f"The gap was measured on the rows that {name} was fitted on. If it memorises them, "
            "the gap on new rows will differ; the default search and cv guard against that."
        )


def on_certificate(problem: Problem, certificate: Certificate, target: Target) -> Advice:
    if certificate.certified:
        return
    if certificate.caveat:
        yield notices.CertificateWarning(f"Not certified. {certificate.caveat}")
        return
    found = f"the {'gap is at most' if target.ratio == 1 else 'ratio is at least'}"
    if certificate.rows_needed > (rows := len(problem.draws)):
        remedy = f"About {certificate.rows_needed:,} rows are needed; there are {rows:,}."
        remedy += " They must come from new people." * (problem.sample.people is not None)
    else:
        remedy = (
            f"About {certificate.rows_needed:,} rows should do, so the tuning missed or the split "
            "was unlucky. Trying seeds until one passes voids the certificate."
        )
    yield notices.CertificateWarning(
        f"Not certified: at {certificate.confidence:g} confidence, the {certificate.rows:,} rows "
        f"set aside show only that {found} {certificate.bound:.3f}, against "
        f"{_asked(problem, target)}. {remedy}"
    )


def _asked(problem: Problem, target: Target) -> str:
    if target.ratio == 1:
        return f"delta={target.delta:g}"
    # Unlike a gap, a ratio depends on which label is the favourable one.
    guessed = problem.options.pos_label is None
    counted = f" (where label {problem.labels.pos_label!r} counts as selected)" * guessed
    return f"min_ratio={target.ratio:g}{counted}"


def _out_of_reach(
    problem: Problem, rates: Rates, target: Target, sees_group: bool
) -> notices.FairRRWarning:
    asked, found = _asked(problem, target), f"a gap of {rates.gap:.3f}"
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
    return notices.OutOfReachWarning(
        f"{asked} is out of reach: the closest useful result has {found}. "
        f"Try a looser target, or {hint}."
    )


def _near_constant(outcome: Outcome) -> Advice:
    rates, cut = outcome.after.rates, outcome.cut
    # A fixed volume may cost the whole lead, and that is the user's choice.
    weak = outcome.target.selection_rate is None and rates.lead(cut) <= max(
        USEFUL_LEAD * outcome.before.lead(cut), 0.02 * cut * (1 - cut)
    )
    if weak or rates.nearly_constant:
        alike = max(rates.moved(np.full_like(rates.selected, all_)).accuracy for all_ in (0, 1))
        yield notices.NearConstantWarning(
            "The result is close to a constant decision, which meets any delta: it selects "
            f"{rates.overall:.1%} of rows, and its accuracy is {rates.accuracy:.3f} against "
            f"{alike:.3f} for deciding alike for everybody. Check that it is still useful."
        )


def _empty_cells(problem: Problem) -> Advice:
    for group, label in np.argwhere(problem.sample.comparisons.pool(problem.sample.counts) == 0):
        yield notices.EmptyCellWarning(
            f"Group {problem.groups.title(group)} has no rows with {problem.labels.name(label)}, "
            "so there are none to flip, and its rate can move one way only."
        )


def _small_groups(problem: Problem, rates: Rates, target: Target) -> Advice:
    scarcer = rates.sizes.argmin(axis=0)
    groups = np.arange(len(scarcer))
    sizes, values = rates.sizes[scarcer, groups], rates.values[scarcer, groups]
    low, high = rate_interval(values * sizes, sizes)
    unit = "rows" if problem.sample.people is None else "people"
    named = [
        f"{problem.groups.title(g)} ({sizes[g]:,.0f} {unit}, {low[g]:.2f} to {high[g]:.2f})"
        for g in groups[small_groups(sizes, target.delta)]
    ]
    if named:
        more = f" and {len(named) - 10} more" if len(named) > 10 else ""
        yield notices.SmallGroupWarning(
            "Some groups are too small to pin their rate down, so on new rows it may lie anywhere "
            f"in its 95% interval: {', '.join(named[:10])}{more}."
        )


def _noise(problem: Problem, rates: Rates, target: Target) -> Advice:
    # Between the two largest groups: the small ones have their own warning.
    error = float(replace(target, ratio=1.0).errors(rates).min(axis=1).max())
    room = target.delta + (1 - target.ratio) * rates.values.max()
    if (room or _QUIET) < error:
        yield notices.NoiseWarning(
            f"{_asked(problem, target)} is below this sample's noise: the gap's standard error is "
            f"{error:.3f}, so expect gaps of that size on new rows. More rows lower it."
        )


def _weighted_rates(problem: Problem, outcome: Outcome, target: Target) -> Advice:
    """Weights that only steer the learner, such as `Reweighing`'s, can hide a gap among people."""
    if problem.sample.weights is None:
        return
    weighted, plain = (
        Rates.measure(sample, outcome.after.decisions, target.metric)
        for sample in (problem.sample, replace(problem.sample, weights=None))
    )
    # The two share their rows, so only the noise that the weights add lies between them.
    noise = np.sqrt(np.abs(target.errors(weighted) ** 2 - target.errors(plain) ** 2))
    apart = np.abs(target.excess(weighted) - target.excess(plain))
    if (apart > np.maximum(_BEYOND_NOISE * noise, _QUIET / 2)).any():
        name = "gap" if target.ratio == 1 else "ratio"
        yield notices.WeightsWarning(
            f"The weights count in the rates, and change them: on the training rows the {name} is "
            f"{getattr(weighted, name):.3f} with them and {getattr(plain, name):.3f} among people. "
            "If they are costs, or come from a method such as Reweighing, set weighted_rates=False."
        )
