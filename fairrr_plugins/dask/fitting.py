"""Tuning a design: count all rows, tune on a sample, and measure on all rows."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.core.metrics import TOLERANCE, Rates, Target
from fairrr_plugins.core.notices import FairRRWarning, Progress
from fairrr_plugins.core.search import Outcome
from fairrr_plugins.dask.cells import Cells, Columns, Noise, check_columns, take_census
from fairrr_plugins.dask.measuring import Gauge, Window, rates_of
from fairrr_plugins.dask.passes import POSITION, Callback, each_part, with_positions
from fairrr_plugins.dask.sampling import (
    Drawn,
    Sampler,
    allocate,
    check_size,
    default_size,
    draw_sample,
)
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.fitting import fit_learner, weight_argument
from fairrr_plugins.estimator.groups import encode_groups
from fairrr_plugins.estimator.labels import Labels, encode_labels
from fairrr_plugins.estimator.options import Resolved, check_pos_label, resolve
from fairrr_plugins.estimator.privacy import noise_rate
from fairrr_plugins.estimator.problem import Problem
from fairrr_plugins.estimator.sampler import FairRR

#: By how much the gap on all rows may pass δ, since only a sample was tuned on.
MARGIN = 0.005
# In a smaller sample, one row's decision can keep the search from its target.
_FEW = 10_000


def fit_design(
    frame: Any,
    label: Hashable,
    sensitive: Hashable | Sequence[Hashable],
    *,
    key: Hashable = None,
    features: Sequence[Hashable] | None = None,
    sample_rows: int | None = None,
    **options: Any,
) -> Design:
    """Tune a design on a Dask DataFrame, in three passes on Dask's current scheduler.

    It counts each group and label over all rows, tunes `FairRR` on a stratified sample with
    weights, and measures the tuned learner's gap on all rows.

    Parameters
    ----------
    frame : dask.dataframe.DataFrame
    label : column name
    sensitive : column name or list of names
    key : name of a column or of the index, optional
        A unique value per row. Default: the row's position, which takes one more pass, and ties
        a row's label to the table's order.
    features : list of column names, optional
        What the learner sees. Default: every column but the label and the key.
    sample_rows : int, optional
        The size of the sample, which must fit in this process. Default: 250,000 rows for each
        group, from 1 to 4 million, and at most 50 million values. A smaller table is taken whole.
    **options
        Those of `fairrr_plugins.FairRR`, such as `estimator`, `constraints` and `delta`.
        `callback` also hears of each partition.

    Returns
    -------
    Design
        Its `rows`, `cell_shares` and `disparity` are those of all rows. If that gap passes δ by
        more than 0.005, `converged` is False and a warning says why.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from fairrr_plugins.data.synthetic import generate
    >>> frame = dd.from_pandas(generate(20_000), npartitions=4)
    >>> design = fit_design(frame, "label", "group", delta=0.05, random_state=0)
    >>> design.converged, design.rows, round(design.disparity, 2)
    (True, 20000, 0.05)
    """
    columns = Columns.of(frame, label, sensitive, key)
    if features is None:
        features = [name for name in frame.columns if name not in (label, key)]
    check_columns(frame, "features", [features] if isinstance(features, str) else features)
    features = (features,) if isinstance(features, str) else tuple(features)
    if label in features:
        raise ValueError(f"features must not hold the label, {label!r}.")
    tuned = tune(frame, columns, features, sample_rows, options)
    if not tuned.design.converged:
        warnings.warn(tuned.shortfall("sample_rows"), FairRRWarning, stacklevel=2)
    return replace(tuned.design, source={"label": _plain(label), "key": _plain(key)})


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


@dataclass(frozen=True)
class Tuned:
    """A design, with the rates on all rows of the learner without it and with it."""

    design: Design
    target: Target
    before: Rates
    after: Rates
    on_sample: Rates
    n_fits: int
    X: pd.DataFrame = field(repr=False)
    favorable: Mask = field(repr=False)

    @property
    def asked(self) -> str:
        """The target, to open a sentence."""
        target, volume = self.target, self.target.selection_rate
        text = f"δ = {target.delta:g}" if target.ratio == 1 else f"A ratio of {target.ratio:g}"
        return text if volume is None else f"{text} at a selection rate of {volume:.1%}"

    def shortfall(self, option: str) -> str:
        """Why the target was missed, and what to do. `option` sets the sample's size."""
        size, rows = len(self.X), f"all {self.design.rows:,} rows"
        missed = f"{self.asked} does not hold on {rows}: {self.found(self.after)}."
        if not self.target.met(self.on_sample):
            hint = f" More rows may help: raise {option}." * (size < min(self.design.rows, _FEW))
            return f"{missed} The search missed it on the {size:,} rows tuned on, too.{hint}"
        return (
            f"{missed} On the {size:,} rows tuned on {self.found(self.on_sample)}, so that sample "
            f"is too small. Raise {option}: four times the rows halve the difference to expect."
        )

    def found(self, rates: Rates, digits: int = 4) -> str:
        """What `rates` show of the target, in words."""
        text = f"the gap is {rates.gap:.{digits}f}"
        if self.target.ratio != 1:
            text = f"the ratio is {rates.ratio:.{digits}f}"
        if self.target.selection_rate is None:
            return text
        return f"{text} and {rates.overall:.1%} are selected"


class _Tuner(FairRR):
    """FairRR, keeping each cell's rate: for a learner that memorises, as on unseen rows."""

    def _keep_figures(self, problem: Problem, outcome: Outcome, target: Target) -> None:
        super()._keep_figures(problem, outcome, target)
        self.target_, self.before_, self.after_ = target, outcome.before, outcome.after.rates


def tune(
    frame: Any,
    columns: Columns,
    features: tuple[Hashable, ...],
    sample_rows: int | None,
    options: dict[str, Any],
) -> Tuned:
    """The work of `fit_design`, with all that it measured."""
    tuner, resolved = _make_tuner(options, frame._meta[list(features)])
    check_size(sample_rows, "sample_rows")
    callback, keyed = options.get("callback"), columns.key is not None
    frame = columns.select(frame, *features)
    if not keyed:
        frame, columns = with_positions(frame, callback), replace(columns, key=POSITION)

    cells, labels, counts = _count(frame, columns, tuner, resolved, callback)
    size = sample_rows or default_size(len(cells.groups), len(features))
    weighted = weight_argument(resolved.estimator) is not None
    sampler = Sampler(allocate(counts, size, resolved.metric, weighted), resolved.seed)
    drawn = draw_sample(frame, cells, sampler, counts, callback)

    X, weights = drawn.frame[list(features)], drawn.weights
    given = weights if weighted and counts.sum() > size else None
    tuner.fit(
        X,
        drawn.frame[columns.label],
        sensitive_features=columns.groups(drawn.frame),
        sample_weight=given,
        key=columns.keys(drawn.frame),
    )
    plain = fit_learner(
        resolved.estimator, X, labels.decode(drawn.rows.labels), given, resolved.seed
    )
    window = Window(1 - tuner.design_.theta, counts[:-1].reshape(-1, 2), resolved.seed)
    gauge = Gauge(cells, sampler, window, features, tuner.threshold, (plain, tuner.estimator_))
    design, before, after = _measure(frame, gauge, tuner, drawn, callback)
    design = replace(design, keyed=keyed)
    fits = tuner.n_fits_ + 1
    return Tuned(design, tuner.target_, before, after, tuner.after_, fits, X, drawn.rows.labels)


def _make_tuner(options: dict[str, Any], X: pd.DataFrame) -> tuple[_Tuner, Resolved]:
    """The options are checked before any pass, and what they leave to chance is fixed."""
    known = set(FairRR().get_params(deep=False)) - {"prot_attr"}
    if unknown := sorted(set(options) - known):
        raise TypeError(
            f"fit_design has no option {unknown[0]!r}; it takes {', '.join(sorted(known))}."
        )
    tuner = _Tuner(**options)
    resolved = resolve(tuner, X=X)
    tuner.random_state = resolved.seed
    tuner.privacy_random_state = Noise.of(tuner.label_epsilon, tuner.privacy_random_state).secret
    if (callback := tuner.callback) is not None:
        tuner.callback = lambda step: callback(
            Progress(step.n_fits, f"tuning on the sample: {step.stage}", step.disparity)
        )
    return tuner, resolved


def _count(
    frame: Any, columns: Columns, tuner: FairRR, resolved: Resolved, callback: Callback
) -> tuple[Cells, Labels, Floats]:
    noise, missing = Noise(tuner.label_epsilon, tuner.privacy_random_state), tuner.missing_group
    census = take_census(frame, columns, noise, missing, callback, check_keys=True)
    labels = encode_labels(census[columns.label], tuner.pos_label)
    check_pos_label(tuner, resolved.metric, labels)
    groups = encode_groups(census, columns.groups(census), missing_group=missing)
    cells = Cells(columns, groups.names, labels.pos_label, missing, noise)
    return cells, labels, cells.count(census)


def _measure(
    frame: Any, gauge: Gauge, tuner: _Tuner, drawn: Drawn, callback: Callback
) -> tuple[Design, Rates, Rates]:
    """The design as it stands on all rows, and the rates before and after it."""
    design, counts = tuner.design_, gauge.window.counts
    parts = each_part(frame, gauge, "measuring all rows", callback)
    # The models have seen the sampled rows, so those count as the search measured them.
    seen = np.array([tuner.before_.selected, tuner.after_.selected]) * drawn.rows.counts
    noise = 0.0 if design.label_epsilon is None else noise_rate(design.label_epsilon)
    hits = seen + sum(unseen for unseen, _ in parts)
    before, after = (rates_of(each, counts, design.metric, noise) for each in hits)
    rule = design.rule
    if rule.rank_cutoffs is None:
        rule = replace(rule, draw_cutoffs=gauge.window.cutoffs([near for _, near in parts]))
    design = replace(
        design,
        rule=rule,
        rows=int(counts.sum()),
        cell_shares=counts / counts.sum(),
        disparity=after.gap,
        converged=_met(tuner.target_, after),
    )
    return design, before, after


def _met(target: Target, rates: Rates) -> bool:
    """Within the margin or, for groups so small that it is wider, FairRR's own tolerance."""
    allowed = np.maximum(MARGIN, TOLERANCE * target.errors(rates))
    volume = target.volume_miss(rates) <= max(1, MARGIN / rates.overall_error)
    return bool((target.excess(rates.values, rates.values) <= allowed).all() and volume)
