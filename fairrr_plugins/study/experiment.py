"""The same learner with and without FairRR, measured on held-out rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.fitting import decide, fit_learner
from fairrr_plugins.study.auditing import add_audit
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.counts import Counts
from fairrr_plugins.study.figures import (
    flipped_gaps,
    label_gap,
    measure,
    measure_constant,
    measure_counts,
)
from fairrr_plugins.study.mitigation import fit_mitigator
from fairrr_plugins.study.models import learner_title, make_learner
from fairrr_plugins.study.results import (
    Change,
    Figures,
    FlipRate,
    Result,
    Search,
    Source,
    Spread,
    Verdict,
)
from fairrr_plugins.study.sample import Rows, load_sample
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.verdict import (
    judge,
    levelling_down,
    near_constant,
    privacy_notes,
    unmeasured,
)
from fairrr_plugins.study.watch import (
    Callback,
    announce,
    collected_warnings,
    learner_errors,
    prefixed,
)


@dataclass(frozen=True, eq=False)
class _Outcome:
    """A model's decisions on the held-out rows."""

    decisions: np.ndarray
    figures: Figures


def run(
    settings: Settings | str,
    *,
    audit: bool = True,
    cache: Cache | None = None,
    callback: Callback | None = None,
    **changes: Any,
) -> Result:
    """Fit a learner with and without FairRR, and measure both on held-out rows.

    Parameters
    ----------
    settings : Settings or str
        The experiment, or a catalogue name or a path.
    audit : bool, default=True
        Also measure how well the group can be predicted.
    cache : Cache, optional
        Keeps the table, the baseline and the audit of the features for the next call.
    callback : callable, optional
        Gets the progress between fits. Returning True raises `Cancelled`.
    **changes
        Fields of `Settings` to change, such as `delta`, and options of `load_dataset`, such as
        `label`.

    Returns
    -------
    Result
        Warnings are in `Result.warnings`; none is raised or printed.

    Raises
    ------
    ValueError
        For bad input, and for a learner that fails.

    Examples
    --------
    >>> result = run("synthetic", delta=0.05, audit=False)
    >>> result.after.disparity.value < result.before.disparity.value
    True
    """
    settings, cache = Settings.of(settings, **changes), cache or Cache()
    announce(callback, "reading the table")
    sample = load_sample(settings, cache)
    learner = make_learner(settings.model, settings.seed)
    announce(callback, "fitting the baseline")
    with collected_warnings() as raised:
        baseline, baseline_warnings = cache.get(
            "baseline",
            (sample, settings.model, settings.threshold, settings.metric),
            lambda: _baseline(learner, sample, settings),
        )
        announce(callback, "tuning")
        model = fit_mitigator(learner, sample, sample.train, settings, callback)
        announce(callback, "measuring", model.n_fits_)
        outcome = _outcome(model.estimator_, sample, settings)
    result = _result(settings, sample, model, baseline, outcome)
    warnings = dict.fromkeys((*result.warnings, *baseline_warnings, *raised))
    result = replace(result, warnings=tuple(warnings))
    return add_audit(result, cache=cache, callback=callback) if audit else result


def spread(
    settings: Settings,
    seeds: int = 5,
    *,
    cache: Cache | None = None,
    callback: Callback | None = None,
) -> Spread:
    """Repeat a run, without its audit, for `seeds` seeds from that of the settings."""
    if seeds < 2:
        raise ValueError(f"A spread needs at least 2 seeds; got {seeds}.")
    # Its own cache past the table, so that the caller's baseline and audit are not pushed out.
    own = (cache or Cache()).copy()
    return Spread(
        tuple(
            run(
                replace(settings, seed=(settings.seed + step) % 2**32),
                audit=False,
                cache=own,
                callback=prefixed(callback, f"seed {step + 1} of {seeds}"),
            )
            for step in range(seeds)
        )
    )


def _baseline(learner: Any, sample: Rows, settings: Settings) -> tuple[_Outcome, list[str]]:
    if settings.threshold is not None and not hasattr(learner, "predict_proba"):
        raise ValueError(
            f"threshold is a cut-off on probabilities, and {learner_title(settings.model)} "
            "gives none. Leave it out, or use a learner with predict_proba."
        )
    X, y = sample.X.iloc[sample.train], sample.dataset.y.iloc[sample.train]
    with collected_warnings() as raised:
        with learner_errors(settings.model):
            model = fit_learner(learner, X, y)
        outcome = _outcome(model, sample, settings)
    return outcome, raised


def _outcome(model: Any, sample: Rows, settings: Settings) -> _Outcome:
    with learner_errors(settings.model):
        decisions, scores = decide(model, sample.X.iloc[sample.test], 1, settings.threshold)
    if scores is not None and not np.isfinite(scores).all():
        raise ValueError(f"The learner ({settings.model}) gave scores that are not all finite.")
    truth, probabilities = sample.truth_of(sample.test), hasattr(model, "predict_proba")
    return _Outcome(decisions, measure(truth, decisions, settings.metric, scores, probabilities))


def result_from_counts(
    settings: Settings,
    source: Source,
    before: Counts,
    after: Counts,
    *,
    design: Design,
    train_rows: int,
    flips: tuple[FlipRate, ...],
    search: Search,
    unpooled: Counts | None = None,
    notes: Iterable[str] = (),
    warnings: Iterable[str] = (),
) -> Result:
    """The result of a run that was measured on all rows, of which only counts are left."""
    majority = bool(after.cells[:, 1].sum() >= after.cells[:, 0].sum())
    old, new = (measure_counts(counts, settings.metric) for counts in (before, after))
    constant = measure_constant(after, majority, settings.metric)
    gaps = flipped_gaps(flips)
    return Result(
        settings=settings,
        source=source,
        learner=learner_title(settings.model),
        learner_parameters=design.learner,
        sees_group=design.sees_group,
        train_rows=train_rows,
        test_rows=int(after.cells.sum()),
        verdict=judge(new, settings.target_delta, settings.min_ratio, "all rows"),
        before=old,
        after=new,
        constant=constant,
        label_gap_before=gaps[0],
        label_gap_after=gaps[1],
        flips=flips,
        search=search,
        notes=(*notes, *privacy_notes(settings)),
        warnings=(*warnings, *levelling_down(old, new)),
        design=design,
        measured_on="all rows",
    )


def _result(
    settings: Settings, sample: Rows, model: Any, before: _Outcome, after: _Outcome
) -> Result:
    trained, flipped = sample.truth_of(sample.train), np.asarray(model.flipped_)
    majority = bool(trained.labels.mean() >= 0.5)
    constant = measure_constant(sample.truth_of(sample.test), majority, settings.metric)
    return Result(
        settings=settings,
        source=sample.source(),
        learner=learner_title(settings.model),
        learner_parameters=" ".join(repr(model.estimator).split()),
        sees_group=bool(model.sees_group_),
        train_rows=len(sample.train),
        test_rows=len(sample.test),
        verdict=_verdict(settings, model, after.figures),
        before=before.figures,
        after=after.figures,
        constant=constant,
        changes=_changes(sample, before.decisions, after.decisions),
        label_gap_before=label_gap(trained),
        label_gap_after=label_gap(
            replace(trained, labels=trained.labels ^ flipped), model.sample_weight_
        ),
        flips=_flips(model.flip_rates_, sample),
        search=_search(model),
        certificate=model.certificate_ if settings.confidence else None,
        design=model.design_,
        model=model,
        notes=(*sample.dataset.notes, *privacy_notes(settings)),
        warnings=tuple(_warnings(settings, model, before.figures, after.figures, constant)),
        flipped=tuple(np.sort(sample.train[flipped]).tolist()),
        decisions=(before.decisions.tobytes(), after.decisions.tobytes()),
        sample=sample,
    )


def _verdict(settings: Settings, model: Any, after: Figures) -> Verdict:
    verdict = judge(after, settings.target_delta, settings.min_ratio, "the held-out rows")
    sentences = [verdict.text]
    if not model.converged_:
        sentences.append("The search did not converge.")
    if settings.confidence:
        sentences.append(
            "The bound is certified." if model.certified_ else "The certificate failed."
        )
    return Verdict(verdict.status, " ".join(sentences))


def _warnings(
    settings: Settings, model: Any, before: Figures, after: Figures, constant: Figures
) -> Iterator[str]:
    yield from model.warnings_
    if not any("constant decision" in warning for warning in model.warnings_):
        yield from near_constant(after, constant, "held-out rows")
    yield from unmeasured(after, settings.metric, "held-out rows")
    yield from levelling_down(before, after)


def _changes(sample: Rows, before: np.ndarray, after: np.ndarray) -> tuple[Change, ...]:
    moves = replace(sample.truth_of(sample.test), labels=before).count(after).cells.tolist()
    return tuple(
        Change(name, sum(map(sum, counts)), gained=counts[0][1], lost=counts[1][0])
        for name, counts in zip(sample.truth.names, moves, strict=True)
    )


def _flips(rates: Any, sample: Rows) -> tuple[FlipRate, ...]:
    names = (sample.dataset.unfavorable_label, sample.dataset.favorable_label)
    return tuple(
        FlipRate(
            str(cell.group),
            names[cell.label],
            int(cell.rows),
            int(cell.flipped),
            float(cell.designed),
            float(cell.actual),
            float(cell.weight),
        )
        for cell in rates.itertuples()
    )


def _search(model: Any) -> Search:
    gaps = (model.disparity_before_, model.disparity_after_, model.tolerance_)
    return Search(bool(model.converged_), int(model.n_fits_), *map(float, gaps))
