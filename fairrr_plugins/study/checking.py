"""The evidence for decisions or scores that the user already has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.data.names import find_column, listed
from fairrr_plugins.data.prepare.choosing import resolve_choice
from fairrr_plugins.data.values import map_values, value_counts, value_key
from fairrr_plugins.study.auditing import audit_table, audited
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.figures import label_gap, measure, measure_constant
from fairrr_plugins.study.results import Check, Figures
from fairrr_plugins.study.sample import Rows, load_sample
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.tables import load_table
from fairrr_plugins.study.verdict import (
    judge,
    near_constant,
    privacy_notes,
    tiny_groups,
    unmeasured,
)
from fairrr_plugins.study.watch import Callback, announce


@dataclass(frozen=True, eq=False)
class _Reading:
    """A column read as decisions, with the rule in words."""

    decisions: np.ndarray
    rule: str
    scores: np.ndarray | None = None
    probabilities: bool = False


def check(
    settings: Settings | str,
    prediction: str,
    *,
    selected: Sequence[str] = (),
    threshold: float | None = None,
    lower_is_favorable: bool = False,
    audit: bool = True,
    cache: Cache | None = None,
    callback: Callback | None = None,
    **changes: Any,
) -> Check:
    """Measure a column of decisions or scores on every row of a table. Nothing is fitted for it.

    Parameters
    ----------
    settings : Settings or str
        As in `run`. There is a verdict only if `delta` or `min_ratio` is set.
    prediction : str
        The column. It holds the label's own values, other words, or scores.
    selected : sequence of str, optional
        The words that are a favourable decision, when they are not the label's.
    threshold : float, optional
        Scores from here up are favourable. Unset: 0.5, for probabilities only.
    lower_is_favorable : bool, default=False
        For risk scores: those below `threshold` are favourable.
    audit, cache, callback, **changes
        As in `run`.

    Returns
    -------
    Check

    Examples
    --------
    >>> check("german", "duration", threshold=24, lower_is_favorable=True, audit=False).prediction
    'duration, favourable below 24'
    """
    settings, cache = Settings.of(settings, **changes), cache or Cache()
    announce(callback, "reading the table")
    table = load_table(settings, cache)
    column = find_column(prediction, table.frame.columns, "--prediction")
    if column == resolve_choice(settings.choice, table.frame.columns, table.choice).label:
        raise ValueError(f"--prediction must be another column than the label; got {column!r}.")
    drop = (*settings.choice.drop, column)
    sample = load_sample(replace(settings, choice=replace(settings.choice, drop=drop)), cache)
    threshold = settings.threshold if threshold is None else threshold
    settings = replace(settings, threshold=None)
    reading = _read(sample, column, selected, threshold, lower_is_favorable)
    figures = measure(
        sample.truth, reading.decisions, settings.metric, reading.scores, reading.probabilities
    )
    constant = measure_constant(sample.truth, bool(sample.labels.mean() >= 0.5), settings.metric)
    result = Check(
        settings=settings,
        source=sample.source(learner=False),
        prediction=f"{column}, {reading.rule}",
        arguments=(
            ("prediction", column),
            *(("selected", word) for word in selected),
            *([("threshold", repr(threshold))] if threshold is not None else []),
            *([("lower_is_favorable", None)] if lower_is_favorable else []),
        ),
        verdict=judge(figures, settings.delta, settings.min_ratio, "these rows"),
        figures=figures,
        constant=constant,
        label_gap=label_gap(sample.truth),
        audit=None,
        notes=(*sample.dataset.notes, *privacy_notes(settings)),
        warnings=(
            *_backwards(figures, reading),
            *near_constant(figures, constant, "rows"),
            *unmeasured(figures, settings.metric, "rows"),
            *tiny_groups(figures),
        ),
        sample=sample,
    )
    if not audit:
        return result
    return audited(
        result,
        lambda: audit_table(sample, settings, decisions=reading.decisions, callback=callback),
    )


def _read(
    sample: Rows, column: str, selected: Sequence[str], threshold: float | None, lower: bool
) -> _Reading:
    dataset = sample.dataset
    values = sample.table.frame[column].iloc[dataset.rows]
    if (empty := values.isna()).any():
        raise ValueError(
            f"Column {column!r} is empty in {empty.sum():,} rows, first in data row "
            f"{empty.idxmax() + 1}. Fill them in or remove those rows."
        )
    as_scores = threshold is not None or lower
    if selected and as_scores:
        raise ValueError("--selected names decisions, so it cannot go with a rule for scores.")
    if selected:
        _require(values, selected)
        return _words(values, selected)
    coding = dataset.coding
    known = set(map(value_key, coding.favorable + coding.unfavorable))
    if not as_scores and all(value_key(value) in known for value in values.unique()):
        return _words(values, coding.favorable)
    if values.dtype.kind not in "iuf":
        raise ValueError(
            f"Column {column!r} holds neither scores nor the label's values, but "
            f"{listed(values.unique())}. Name the favourable decisions with --selected VALUE."
        )
    return _scores(values, threshold, lower)


def _require(values: pd.Series, selected: Sequence[str]) -> None:
    found = list(value_counts(values))
    for word in selected:
        if value_key(word) not in map(value_key, found):
            raise ValueError(
                f"--selected: {values.name!r} has no value {word!r}. It has {listed(found)}."
            )


def _words(values: pd.Series, selected: Sequence[str]) -> _Reading:
    keys = set(map(value_key, selected))
    decisions = map_values(values, lambda value: value_key(value) in keys, float) == 1
    return _Reading(decisions.to_numpy(), f"favourable if {listed(selected, joiner='or')}")


def _scores(values: pd.Series, threshold: float | None, lower: bool) -> _Reading:
    scores = values.to_numpy(float)
    if not np.isfinite(scores).all() or not np.isfinite(threshold or 0):
        raise ValueError(f"The scores in {values.name!r} and their threshold must be finite.")
    probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    if threshold is None and (not probabilities or np.isin(scores, (0, 1)).all()):
        raise ValueError(
            f"Column {values.name!r} runs from {scores.min():g} to {scores.max():g}: neither "
            "probabilities nor the label's values. Give the cut-off with --threshold (and "
            "--lower-is-favorable for a risk score), or name decisions with --selected VALUE."
        )
    cut = 0.5 if threshold is None else threshold
    if lower:
        return _Reading(scores < cut, f"favourable below {cut:g}", 1 - scores, probabilities)
    return _Reading(scores >= cut, f"favourable from {cut:g} up", scores, probabilities)


def _backwards(figures: Figures, reading: _Reading) -> list[str]:
    skill = figures.auc or figures.balanced_accuracy
    if skill is None or skill.high >= 0.5:
        return []
    remedy = "--selected" if reading.scores is None else "--lower-is-favorable"
    return [f"These decisions do worse than chance. If they are read backwards, see {remedy}."]
