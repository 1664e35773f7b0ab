"""Relabelling a Dask DataFrame, each partition on its own."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.core.notices import FairRRWarning
from fairrr_plugins.dask.cells import Cells, Columns, Noise, check_columns, take_census
from fairrr_plugins.dask.passes import POSITION, Callback, with_positions
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.privacy import Secret


def apply_design(
    frame: Any,
    design: Design,
    *,
    label: Hashable = None,
    sensitive: Hashable | Sequence[Hashable] = None,
    key: Hashable = None,
    score: Hashable = None,
    weight: Hashable = "fairrr_weight",
    privacy_random_state: Secret = None,
    check: bool = True,
    callback: Callback = None,
) -> Any:
    """A lazy copy of `frame` with the labels that `design.apply` gives on the whole table.

    Parameters
    ----------
    frame : dask.dataframe.DataFrame
    design : Design
        From `fit_design`, or the `design_` of a fit in memory.
    label, sensitive, key : column names, optional
        Default: those that `fit_design` was given. The key may be the index. Without one a row's
        position decides, and numbering the rows takes a pass now.
    score : column name, optional
        For "ranked" and "boundary": the unmitigated learner's score.
    weight : column name, default="fairrr_weight"
        The column that a design with the strategy "weights" adds.
    privacy_random_state : int, str or bytes, optional
        The secret of a private design's noise. Default: a fresh one, the same for each compute.
    check : bool, default=True
        Count the cells now, in a pass over the label and group columns. That warns of drift, and
        refuses an unseen group or label before anything is written.
    callback : callable, optional
        Hears of each partition in those passes. True cancels.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from fairrr_plugins.dask import fit_design
    >>> from fairrr_plugins.data.synthetic import generate
    >>> table = generate(20_000).rename_axis("id")
    >>> frame = dd.from_pandas(table, npartitions=4)
    >>> design = fit_design(frame, "label", "group", key="id", delta=0.05, random_state=0)
    >>> relabelled = apply_design(frame, design).compute()
    >>> relabelled.label.equals(design.apply(table.label, table.group, key=table.index))
    True
    """
    columns = _find_columns(frame, design, label, sensitive, key)
    _check_strategy(frame, design, score, weight)
    noise = Noise.of(design.label_epsilon, privacy_random_state)
    numbered = columns.key is None
    if numbered:
        frame, columns = with_positions(frame, callback), replace(columns, key=POSITION)
    if check:
        for note in _drift(frame, design, columns, noise, callback):
            warnings.warn(note, FairRRWarning, stacklevel=2)
    work = _Relabeller(design, columns, score, weight, noise)
    return frame.map_partitions(work, meta=work(frame._meta), enforce_metadata=False)


def _find_columns(frame: Any, design: Design, label: Any, sensitive: Any, key: Any) -> Columns:
    if not isinstance(design, Design):
        raise TypeError(
            f"design must be a Design; got a {type(design).__name__}. "
            "Read a saved one with Design.from_json, or take a fitted FairRR's design_."
        )
    label = design.source.get("label") if label is None else label
    key = design.source.get("key") if key is None else key
    if label is None:
        raise ValueError("label is required: this design does not record its label's column.")
    if key is None and design.keyed:
        raise ValueError("key is required: this design was fitted with one, and draws by it.")
    by_text = {str(name): name for name in getattr(frame, "columns", ())}
    tuned = [by_text.get(name, name) for name in design.group_columns]
    columns = Columns.of(frame, label, tuned if sensitive is None else sensitive, key)
    # As in Design.apply, the design's own columns may come in any order.
    return replace(columns, sensitive=tuple(tuned)) if {*tuned} == {*columns.sensitive} else columns


def _check_strategy(frame: Any, design: Design, score: Hashable, weight: Hashable) -> None:
    if score is not None:
        check_columns(frame, "score", [score])
    elif design.rule.rank_cutoffs is not None:
        raise ValueError(
            f"score is required: strategy={design.strategy!r} picks rows by the unmitigated "
            "learner's score, so name its column. Strategies 'random' and 'weights' need none."
        )
    if design.strategy == "weights" and weight in frame.columns:
        raise ValueError(f"weight must name a new column; the frame already has {weight!r}.")


def _drift(
    frame: Any, design: Design, columns: Columns, noise: Noise, callback: Callback
) -> list[str]:
    census = take_census(frame, columns, noise, design.missing_group, callback, check_keys=False)
    # The design names any label or group that it does not know.
    blank = np.arange(len(census))
    design.flips(census[columns.label], columns.groups(census), key=blank, scores=blank)
    cells = Cells(columns, design.groups, design.labels[1], design.missing_group, noise)
    return design.drift(cells.count(census)[:-1].reshape(-1, 2))


@dataclass(frozen=True, eq=False)
class _Relabeller:
    design: Design = field(repr=False)
    columns: Columns
    score: Hashable
    weight: Hashable
    noise: Noise

    def __call__(self, part: pd.DataFrame) -> pd.DataFrame:
        design, y = self.design, part[self.columns.label]
        batch = y, self.columns.groups(part)
        given = {"key": self.columns.keys(part), "privacy_random_state": self.noise.secret}
        scores = None if self.score is None else part[self.score]
        flipped = design.flips(*batch, scores=scores, **given) if len(part) else False
        favorable = (y == design.labels[1]).to_numpy(dtype=bool) ^ flipped

        result = part.drop(columns=POSITION, errors="ignore")
        result[self.columns.label] = _both_labels(y, design).take(favorable.astype(np.intp))
        if design.strategy == "weights":
            result[self.weight] = design.weights(*batch, **given) if len(part) else np.empty(0)
        return result


def _both_labels(y: pd.Series, design: Design) -> Any:
    """The unfavourable label and the favourable one, in the type of `y`."""
    if isinstance(y.dtype, pd.CategoricalDtype):  # a partition may know only one of them
        y = y.cat.add_categories([x for x in design.labels if x not in y.cat.categories])
    return pd.Series(design.labels, dtype=y.dtype).array
