"""The evidence for decisions or scores that the user already has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.core.notices import Callback, announce
from fairrr_plugins.data.names import counted, find_column, listed
from fairrr_plugins.data.table import Table
from fairrr_plugins.data.values import map_values, value_counts, value_key
from fairrr_plugins.options import spell
from fairrr_plugins.study import caveats
from fairrr_plugins.study.auditing import add_audit
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.counts import PARITY
from fairrr_plugins.study.figures import label_gap, measure_constant
from fairrr_plugins.study.measures import Figures
from fairrr_plugins.study.results import Check
from fairrr_plugins.study.rows import Rows
from fairrr_plugins.study.sample import load_sample
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.tables import load_table
from fairrr_plugins.study.verdict import judge

_FOR_RUNS = ("test", "time")


@dataclass(frozen=True, eq=False)
class _Reading:
    """A column read as decisions, with the rule in words."""

    decisions: np.ndarray
    rule: str
    scores: np.ndarray | None = None
    probabilities: bool = False


def check(
    settings: Any,
    prediction: str,
    *,
    selected: Any = (),
    threshold: float | None = None,
    lower_is_favorable: bool = False,
    audit: bool = True,
    proxies: bool = False,
    cache: Cache | None = None,
    callback: Callback = None,
    **changes: Any,
) -> Check:
    """Measure a column of decisions or scores on every row of a table. Nothing is fitted for it.

    Parameters
    ----------
    settings : Settings, str, path or DataFrame
        As in `run`. There is a verdict only if `delta` or `min_ratio` is set. Demographic parity
        needs no label, and a row with no outcome still counts in the selection rates.
    prediction : str
        The column. It holds the label's own values, other words, or scores.
    selected : value or sequence of values, optional
        The values that are a favourable decision, when they are not the label's.
    threshold : float, optional
        Scores from here up are favourable. Unset: 0.5, for probabilities only.
    lower_is_favorable : bool, default=False
        For risk scores: those below `threshold` are favourable.
    audit, proxies, cache, callback, **changes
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
    if unused := [name for name in _FOR_RUNS if getattr(settings, name)]:
        raise ValueError(
            f"A check fits nothing and measures every row: leave out {spell(unused[0])}."
        )
    announce(callback, "reading the table")
    table = load_table(settings, cache)
    column = find_column(prediction, table.frame.columns, spell("prediction"))
    rows, notes = _decided(load_sample(settings, cache, column), column, settings.metric)
    if settings.private and not rows.dataset.coding.label:
        raise ValueError(f"{spell('label_epsilon')} protects a label, and this check has none.")
    threshold = settings.threshold if threshold is None else threshold
    settings = replace(settings, threshold=None)
    selected = list(map(str, selected if pd.api.types.is_list_like(selected) else [selected]))
    named = selected or ([] if threshold is not None else _as_label(table, column, settings))
    reading = _read(rows, column, named, threshold, lower_is_favorable)
    counts = rows.held_out.count(reading.decisions)
    figures = rows.measure(reading.decisions, reading.scores, reading.probabilities)
    constant, backwards = measure_constant(counts, settings.metric), _backwards(figures, reading)
    result = Check(
        settings=settings,
        source=rows.source(learner=False),
        prediction=f"{column}, {reading.rule}",
        arguments=(
            ("prediction", column),
            *(("selected", word) for word in selected),
            *([("threshold", repr(threshold))] if threshold is not None else []),
            *([("lower_is_favorable", None)] if lower_is_favorable else []),
        ),
        verdict=judge(counts, figures, settings, "all rows", doubts=backwards),
        figures=figures,
        constant=constant,
        label_gap=label_gap(counts),
        audit=None,
        notes=(*rows.notes, *notes, *caveats.privacy_notes(settings)),
        warnings=(*backwards, *caveats.no_better(figures, constant), *caveats.tiny_groups(figures)),
        decisions=reading.decisions.tobytes(),
        sample=rows,
    )
    return add_audit(result, proxies=proxies, cache=cache, callback=callback) if audit else result


def _decided(rows: Rows, column: str, metric: str) -> tuple[Rows, list[str]]:
    """The rows that have a decision. Only one with no outcome, in a table of outcomes, may not."""
    labelled, empty = rows.dataset.y.notna(), rows.table.frame[column].isna()
    if metric != PARITY and not labelled.any():
        raise ValueError(
            f"{spell('metric', metric)} compares decisions with outcomes: name another column "
            f"than the decisions as {spell('label')}, or check demographic parity."
        )
    if (needed := empty & (labelled | (not labelled.any()))).any():
        raise ValueError(
            f"Column {column!r} is empty in {counted(needed.sum(), 'row')}, first in data row "
            f"{needed.idxmax() + 1}. Fill them in or remove those rows."
        )
    note = f"Left out {counted(empty.sum(), 'row')} with neither a decision nor an outcome."
    return replace(rows, decided=~empty.to_numpy()), [note] * bool(empty.any())


def _as_label(table: Table, column: str, settings: Settings) -> Sequence[str]:
    """The favourable values, if `column` was named as the label too, or no label was."""
    choice, columns = settings.choice, table.frame.columns
    label = choice.label or table.choice.label
    if label and find_column(label, columns, spell("label")) != column:
        return ()
    return choice.favorable or (table.choice.favorable if table.choice.label == column else ())


def _read(
    rows: Rows, column: str, selected: Sequence[str], threshold: float | None, lower: bool
) -> _Reading:
    values, as_scores = rows.table.frame[column].iloc[rows.test], threshold is not None or lower
    if selected and as_scores:
        raise ValueError(f"{spell('selected')} names decisions, so it takes no rule for scores.")
    if selected:
        _require(values, selected)
        return _words(values, selected)
    coding = rows.dataset.coding
    known = set(map(value_key, coding.favorable + coding.unfavorable))
    if not as_scores and all(value_key(value) in known for value in values.unique()):
        return _words(values, coding.favorable)
    if values.dtype.kind not in "iuf" or (threshold is None and values.isin((0, 1)).all()):
        label = f", while the label holds {listed(coding.favorable + coding.unfavorable)}"
        raise ValueError(
            f"Column {column!r} holds {listed(list(value_counts(values)))}{label * bool(known)}. "
            f"Say which decision is the favourable one with {spell('selected')}."
        )
    return _scores(values, threshold, lower)


def _require(values: pd.Series, selected: Sequence[str]) -> None:
    found = list(value_counts(values))
    for word in selected:
        if value_key(word) not in map(value_key, found):
            raise ValueError(
                f"{spell('selected')}: {values.name!r} has no value {word!r}. "
                f"It has {listed(found)}."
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
    if threshold is None and not probabilities:
        raise ValueError(
            f"Column {values.name!r} runs from {scores.min():g} to {scores.max():g}: neither "
            f"probabilities nor the label's values. Give the cut-off with {spell('threshold')} "
            f"(and {spell('lower_is_favorable')} for a risk score), or name decisions with "
            f"{spell('selected')}."
        )
    cut = 0.5 if threshold is None else threshold
    if lower:
        return _Reading(scores < cut, f"favourable below {cut:g}", 1 - scores, probabilities)
    return _Reading(scores >= cut, f"favourable from {cut:g} up", scores, probabilities)


def _backwards(figures: Figures, reading: _Reading) -> list[str]:
    skill = figures.auc or figures.balanced_accuracy
    if skill is None or skill.high >= 0.5:
        return []
    remedy = spell("selected" if reading.scores is None else "lower_is_favorable")
    return [f"These decisions do worse than chance. If they are read backwards, see {remedy}."]
