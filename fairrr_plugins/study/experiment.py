"""The same learner with and without FairRR, measured on held-out rows."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.core.notices import NearConstantWarning
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.fitting import fit_learner
from fairrr_plugins.report.formats import decimal, percent, points
from fairrr_plugins.study import caveats
from fairrr_plugins.study.auditing import add_audit
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.counts import Counts
from fairrr_plugins.study.facts import facts_of
from fairrr_plugins.study.figures import flipped_gaps, label_gaps, measure_constant, measure_counts
from fairrr_plugins.study.measures import (
    Change,
    Figure,
    Figures,
    FlipRate,
    Measured,
    Search,
    Source,
    Trial,
)
from fairrr_plugins.study.mitigation import fit_mitigator
from fairrr_plugins.study.models import learner_of, learner_title
from fairrr_plugins.study.results import Result, Spread
from fairrr_plugins.study.rows import Rows
from fairrr_plugins.study.sample import load_sample
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.verdict import certified, judge
from fairrr_plugins.study.watch import (
    Callback,
    Notice,
    announce,
    collected_warnings,
    learner_errors,
    prefixed,
)


@dataclass(frozen=True, eq=False)
class _Outcome:
    """A model's decisions on the measured rows."""

    decisions: np.ndarray
    figures: Figures


def run(
    settings: Any,
    *,
    audit: bool = True,
    proxies: bool = False,
    cache: Cache | None = None,
    callback: Callback | None = None,
    **changes: Any,
) -> Result:
    """Fit a learner with and without FairRR, and measure both on held-out rows.

    Parameters
    ----------
    settings : Settings, str, path or DataFrame
        The experiment, or its data: a catalogue name, a file, or a pandas or polars frame.
    audit : bool, default=True
        Also measure how well the group can be predicted.
    proxies : bool, default=False
        Have the audit rank the columns that give the group away, which takes longer.
    cache : Cache, optional
        Keeps the table, the baseline and the audit of the features for the next call.
    callback : callable, optional
        Gets the progress between fits. Returning True raises `Cancelled`.
    **changes
        Fields of `Settings` to change, such as `delta`, and options of `load_dataset`, such as
        `label`. `model` may be an estimator, with `fit_params` for its `fit`, and `test` a frame.
        None of them is changed.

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
    settings.refuse_clashes()
    announce(callback, "reading the table")
    rows, learner = load_sample(settings, cache), learner_of(settings)
    announce(callback, "fitting the baseline")
    with collected_warnings() as raised:
        baseline, baseline_warnings = cache.get(
            "baseline",
            (rows, settings.model, settings.threshold, settings.metric, _volume(settings)),
            lambda: _baseline(learner, rows, settings),
        )
        announce(callback, "tuning")
        model = fit_mitigator(learner, rows, rows.train, settings, callback)
        announce(callback, "measuring", model.n_fits_)
        with learner_errors(settings.model):
            outcome = _Outcome(*rows.decide(model.estimator_, settings.threshold))
    result = _result(settings, rows, model, baseline, outcome, (*raised, *baseline_warnings))
    return add_audit(result, proxies=proxies, cache=cache, callback=callback) if audit else result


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
    measured_on: Measured = "all rows",
    figures: tuple[Figures, Figures] | None = None,
    gaps: tuple[Figure, Figure] | None = None,
    unpooled: Counts | None = None,
    notes: Iterable[str] = (),
    warnings: Iterable[str] = (),
    doubts: Iterable[str] = (),
) -> Result:
    """The result of a run on a file or a folder, from its decisions before and after.

    A run that has its rows brings `figures` with those of the scores, and the `gaps` in its
    training labels. `doubts` become caveats of the verdict.
    """
    after = replace(after, unpooled=(unpooled,)) if unpooled else after
    old, new = figures or (measure_counts(each, settings.metric) for each in (before, after))
    constant, warnings = measure_constant(after, settings.metric), tuple(warnings)
    tuned_constant = any(getattr(each, "kind", None) is NearConstantWarning for each in warnings)
    if not tuned_constant:
        warnings += tuple(caveats.no_better(new, constant))
    elif not caveats.nearly_constant(after, settings.metric):
        doubts = ("It is hardly better than a constant decision, which meets any gap.", *doubts)
    if not search.converged:
        doubts = ("The search did not reach the target.", *doubts)
    verdict = judge(after, new, settings, measured_on, before=old, doubts=doubts)
    lowered = caveats.levelling_down(old, new) if settings.selection_rate is None else ()
    gaps = gaps or flipped_gaps(flips, after.comparisons)
    result = Result(
        settings=settings,
        source=source,
        learner=learner_title(settings),
        learner_parameters=design.learner,
        sees_group=design.sees_group,
        train_rows=train_rows,
        test_rows=after.total(),
        verdict=verdict,
        before=old,
        after=new,
        constant=constant,
        label_gap_before=gaps[0],
        label_gap_after=gaps[1],
        flips=flips,
        search=search,
        notes=(*notes, *caveats.privacy_notes(settings)),
        warnings=tuple(dict.fromkeys((*warnings, *lowered))),
        design=design,
        measured_on=measured_on,
    )
    return replace(result, unchanged=_unchanged(result))


def _unchanged(result: Result) -> str:
    """Why a run flipped and weighted nothing, or "" if it did."""
    search, settings = result.search, result.settings
    if result.flip_count or result.weighted:
        return ""
    if settings.t is not None:
        return f"No label was flipped: t = {settings.t:g} is too small to flip any."
    if not search.converged:
        return "No label was flipped: nothing that the search tried did better than the learner."
    found = f"on the rows used for tuning, where its gap is {points(search.disparity_before)}"
    if settings.min_ratio is None and search.disparity_before > (settings.delta or 0):
        return f"No label was flipped: the learner is already within noise of the target {found}."
    if settings.min_ratio is not None and search.history:
        found = (
            f"on the rows used for tuning, where its ratio is {decimal(search.history[0].ratio)}"
        )
    return f"No label was flipped: the learner already meets the target {found}."


def _volume(settings: Settings) -> float | None:
    """The share that the baseline must select too, for "before" and "after" to be comparable."""
    return None if isinstance(settings.selection_rate, str) else settings.selection_rate


def _baseline(learner: Any, rows: Rows, settings: Settings) -> tuple[_Outcome, list[Notice]]:
    X, y = rows.X.iloc[rows.train], rows.y.iloc[rows.train]
    with collected_warnings() as raised, learner_errors(settings.model):
        model = fit_learner(learner, X, y, params=rows.learner_arguments(rows.train))
        outcome = _Outcome(*rows.decide(model, settings.threshold, _volume(settings)))
    return outcome, raised


def _result(
    settings: Settings,
    rows: Rows,
    model: Any,
    before: _Outcome,
    after: _Outcome,
    warnings: Iterable[Notice],
) -> Result:
    counts = [rows.held_out.count(each.decisions) for each in (before, after)]
    certificate = model.certificate_ if settings.confidence else None
    result = result_from_counts(
        settings,
        rows.source(learner=model.estimator),
        *counts,
        design=model.design_,
        train_rows=len(rows.train),
        flips=_flips(model.flip_rates_, rows),
        search=search_of(model),
        measured_on=rows.measured_on,
        figures=(before.figures, after.figures),
        gaps=label_gaps(rows.truth.take(rows.train), model.flipped_, model.sample_weight_),
        notes=(*rows.notes, *_volume_note(settings, before.figures)),
        warnings=warnings,
        doubts=caveats.of_run(rows, counts[1], certificate),
    )
    return replace(
        result,
        verdict=certified(result.verdict, certificate),
        learner_parameters=" ".join(repr(model.estimator).split()),
        test_rows=len(rows.test),
        changes=_changes(rows, before.decisions, after.decisions),
        certificate=certificate,
        facts=facts_of(rows, settings),
        flipped=tuple(np.sort(rows.train[model.flipped_]).tolist()),
        decisions=(before.decisions.tobytes(), after.decisions.tobytes()),
        sample=rows,
        model=model,
    )


def _volume_note(settings: Settings, before: Figures) -> list[str]:
    if (volume := _volume(settings)) is None or before.auc is None:
        return []
    return [f"Before FairRR means the learner's scores, cut to select {percent(volume)} as well."]


def _changes(rows: Rows, before: np.ndarray, after: np.ndarray) -> tuple[Change, ...]:
    moves = replace(rows.held_out, labels=before, unpooled=()).count(after)
    return tuple(
        Change(name, sum(map(sum, cells)), gained=cells[0][1], lost=cells[1][0])
        for name, cells in zip(
            moves.names, moves.comparisons.pool(moves.cells).tolist(), strict=True
        )
    )


def _flips(rates: pd.DataFrame, rows: Rows) -> tuple[FlipRate, ...]:
    names = (rows.dataset.unfavorable_label, rows.dataset.favorable_label)
    cells = rates[
        ["group", "label", "rows", "flipped", "designed", "actual", "weight", "attribute"]
    ]
    return tuple(
        FlipRate(str(group), names[rows.classes.index(label)], *rest)
        for group, label, *rest in cells.itertuples(index=False)
    )


def search_of(model: Any) -> Search:
    """How the tuning of a fitted FairRR went."""
    before, after = float(model.disparity_before_), float(model.disparity_after_)
    history = model.history_[[each.name for each in fields(Trial)]]
    trials = tuple(Trial(*row) for row in history.itertuples(index=False))
    return Search(
        bool(model.converged_), int(model.n_fits_), before, after, float(model.tolerance_), trials
    )
