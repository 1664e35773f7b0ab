"""Several methods with one learner, on the same splits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.core.notices import Cancelled
from fairrr_plugins.data.prepare.dataset import prepare_test
from fairrr_plugins.data.source import open_source
from fairrr_plugins.methods.registry import DEFAULT_METHODS, METHODS, resolve_methods
from fairrr_plugins.methods.trainers import TRAINERS, Rows, Task
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.comparison_results import Comparison, Row, Stat
from fairrr_plugins.study.figures import measure, measure_constant
from fairrr_plugins.study.mitigation import make_mitigator
from fairrr_plugins.study.models import make_learner
from fairrr_plugins.study.results import Figures
from fairrr_plugins.study.sample import Sample, load_sample
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.verdict import privacy_notes
from fairrr_plugins.study.watch import Callback, announce, collected_warnings, prefixed


def compare(
    settings: Settings | str,
    methods: Iterable[str] | str | None = None,
    *,
    extra: str | Path | None = None,
    seeds: int = 5,
    cache: Cache | None = None,
    callback: Callback | None = None,
    **changes: Any,
) -> Comparison:
    """Train one learner with each method, and measure all of them on the same held-out rows.

    Parameters
    ----------
    settings : Settings or str
        The experiment, or a catalogue name.
    methods : list of str, optional
        Names from `fairrr_plugins.methods.registry.METHODS`, or "all". Unset: the quick ones.
        The unmitigated learner is always the first row.
    extra : path, optional
        A second table with the same columns, for the method "real_rows", which it adds.
    seeds : int, default=5
        The number of splits. The first is the one that `run` uses.
    cache : Cache, optional
        Spares reading the table again.
    callback : callable, optional
        Gets the progress between fits. Returning True raises `Cancelled`.
    **changes
        Fields of `Settings` to change, such as `delta`.

    Returns
    -------
    Comparison
        A method that fails, or lacks its extra, is a row that says why.

    Examples
    --------
    >>> comparison = compare("synthetic", ["fairrr", "fair_sampling"], delta=0.05, seeds=2)
    >>> list(comparison.table.index)
    ['none', 'fairrr', 'fair_sampling']
    """
    settings = Settings.of(settings, **changes)
    if not isinstance(seeds, Integral) or seeds < 1:
        raise ValueError(f"seeds must be a whole number from 1 up; got {seeds!r}.")
    names = ["none", *resolve_methods(methods or DEFAULT_METHODS), *["real_rows"] * bool(extra)]
    runs = {name: _Run(name) for name in names}
    constants = []
    announce(callback, "reading the table")
    cache = cache or Cache()
    first = load_sample(settings, cache)
    second = _second_table(extra, first) if extra else None
    # Its own cache from here, so that the caller's split and baseline are not pushed out.
    own = cache.copy()
    for step in range(seeds):
        split = replace(settings, seed=(settings.seed + step) % 2**32)
        sample = load_sample(split, own)
        learner = make_learner(settings.model, split.seed)
        constants.append(_constant_accuracy(sample, settings))
        for run in (run for run in runs.values() if not run.failure):
            watch = prefixed(callback, f"split {step + 1} of {seeds}, {METHODS[run.name].title}")
            announce(watch, "fitting")
            run.add(_task(learner, sample, split, second, watch), sample)
    return Comparison(
        settings=settings,
        source=first.source(),
        seeds=int(seeds),
        groups=first.truth.names,
        rows=tuple(run.row(settings) for run in runs.values()),
        constant_accuracy=float(np.mean(constants)),
        notes=(*first.dataset.notes, *privacy_notes(settings)),
        warnings=(*_overlap(first, second), *_merged(runs.values())),
    )


@dataclass
class _Run:
    """What one method has given so far."""

    name: str
    figures: list[Figures] = field(default_factory=list)
    counts: list[np.ndarray] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: str = ""

    def add(self, task: Task, sample: Sample) -> None:
        started = perf_counter()
        try:
            with collected_warnings() as raised:
                decide = TRAINERS[self.name](task)
                self.seconds.append(perf_counter() - started)
                decisions = decide(sample.X.iloc[sample.test], sample.groups.iloc[sample.test])
        except Cancelled:
            raise
        except (Exception, SystemExit) as error:  # Toolkits and learners may raise anything.
            self.failure = _reason(error)
            return
        truth = sample.truth_of(sample.test)
        self.figures.append(measure(truth, decisions, task.metric))
        self.counts.append(truth.count(decisions).cells)
        # Later splits would repeat them with other figures.
        self.warnings = self.warnings or raised

    def row(self, settings: Settings) -> Row:
        title = METHODS[self.name].title
        if self.failure:
            # A mean over some of the splits could not stand beside the other rows.
            where = f"On split {len(self.figures) + 1}: " if self.figures else ""
            return Row(self.name, title, note=where + self.failure, failed=True)
        stats = {
            name: Stat.of([f.value for each in self.figures if (f := getattr(each, name))])
            for name in ("accuracy", "balanced_accuracy", "disparity", "ratio")
        }
        return Row(
            self.name,
            title,
            **stats,
            seconds=Stat.of(self.seconds[1:] or self.seconds),  # The first one pays for imports.
            note=" ".join(_caveats(self.name, settings)),
            failed=False,
            counts=tuple(np.sum(self.counts, axis=0).ravel().tolist()),
        )


def _task(
    learner: Any, sample: Sample, settings: Settings, extra: Rows | None, callback: Callback | None
) -> Task:
    train = sample.train

    def fit_fairrr(X: pd.DataFrame, strategy: str) -> Any:
        model = make_mitigator(learner, replace(settings, strategy=strategy), callback)
        return model.fit(**sample.fit_arguments(train) | {"X": X}).estimator_

    return Task(
        learner=learner,
        rows=Rows(sample.X.iloc[train], sample.dataset.y.iloc[train], sample.groups.iloc[train]),
        fit_fairrr=fit_fairrr,
        metric=settings.metric,
        delta=settings.target_delta or 0.0,
        threshold=settings.threshold,
        missing_group=settings.missing_group,
        group_columns=sample.dataset.group_columns,
        extra=extra,
        seed=settings.seed,
        callback=callback,
    )


def _constant_accuracy(sample: Sample, settings: Settings) -> float:
    majority = bool(sample.labels[sample.train].mean() >= 0.5)
    return measure_constant(sample.truth_of(sample.test), majority, settings.metric).accuracy.value


def _second_table(extra: str | Path, sample: Sample) -> Rows:
    try:
        dataset = prepare_test(open_source(str(extra)), sample.dataset)
    except ValueError as error:
        raise ValueError(f"The second table (extra) cannot be used. {error}") from error
    return Rows(dataset.X, dataset.y, dataset.sensitive_features)


def _overlap(sample: Sample, extra: Rows | None) -> Iterator[str]:
    """Warn when the second table is largely the first one again."""
    if extra is None or not set(sample.X.columns) <= set(extra.X.columns):
        return
    own, other = (
        pd.util.hash_pandas_object(X[sample.X.columns], index=False) for X in (sample.X, extra.X)
    )
    # Where most rows have no twin in their own table, an independent one seldom has them either.
    single = own[~own.duplicated(keep=False)]
    share = single.isin(other).sum() / max(min(len(single), len(other)), 1)
    if len(single) > len(own) / 2 and share > 0.5:
        yield (
            f"The two tables share {share:.0%} of the smaller one's rows, so real-row augmentation "
            "may train on held-out rows and look better than it is."
        )


def _reason(error: BaseException) -> str:
    text = " ".join(str(error).split())
    plain = isinstance(error, ValueError | TypeError | ImportError) and text
    return text if plain else f"{type(error).__name__}: {text}"


def _caveats(name: str, settings: Settings) -> Iterator[str]:
    """Yield where a method could not follow the settings."""
    if "fairrr" in name or name == "none":
        return
    if METHODS[name].aims and settings.target_delta is None:
        yield "It takes only a gap, and aimed at 0."
    elif name == "threshold_optimizer" and settings.metric == "equalized_odds" and settings.delta:
        yield "It takes no δ for equalized odds, and aimed at 0."
    fairlearn = name in ("threshold_optimizer", "exponentiated_gradient")
    if fairlearn and settings.threshold is not None:
        yield "It does not use threshold."
    for option in ("selection_rate", "confidence"):
        if METHODS[name].aims and getattr(settings, option) is not None:
            yield f"It does not use {option}."


def _merged(runs: Iterable[_Run]) -> Iterator[str]:
    """Yield each warning once, though other methods gave it with other figures."""
    alike: dict[str, dict[str, str]] = {}
    for run in runs:
        for text in run.warnings:
            alike.setdefault(re.sub(r"\d", "", text), {})[METHODS[run.name].title] = text
    for (title, text), *others in (texts.items() for texts in alike.values()):
        also = f" Likewise: {'; '.join(title for title, _ in others)}." if others else ""
        yield f"{title}: {text}{also}"
