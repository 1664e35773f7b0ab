"""Relabelling a later batch with a saved design."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairrr_plugins.data.io.atomic import StrPath, check_writable
from fairrr_plugins.data.io.writing import check_destination, write_relabelled
from fairrr_plugins.data.names import find_column, listed
from fairrr_plugins.data.prepare.dataset import Dataset, prepare_batch
from fairrr_plugins.data.table import Table
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.groups import group_text
from fairrr_plugins.estimator.keys import encode_keys
from fairrr_plugins.estimator.privacy import noise_mask
from fairrr_plugins.study.designs import read_design
from fairrr_plugins.study.results import Applied, FlipRate
from fairrr_plugins.study.sample import refuse_missing_groups, row_keys
from fairrr_plugins.study.settings import SECRET_VARIABLE, Settings
from fairrr_plugins.study.tables import load_table
from fairrr_plugins.study.watch import Callback, announce

UNKEYED = "Without --key a row's flip depends on its position in the table."


def apply_saved(
    path: StrPath,
    settings: Settings,
    out: StrPath,
    *,
    score: str | None = None,
    mark: bool = False,
    callback: Callback | None = None,
) -> Applied:
    """Relabel the table that the settings name with the design at `path`, and write it to `out`."""
    design, coding = read_design(path, settings.choice)
    check_writable(out, inputs=[Path(path)])
    announce(callback, "reading the table")
    table = load_table(settings)
    check_destination(table, out)
    dataset = prepare_batch(table, coding)
    codes = _codes(dataset, design)
    key = settings.key or design.source.get("key")
    keys, scores = _keys(table, dataset, design, key), _scores(table, dataset, design, score)
    if design.label_epsilon is not None:
        secret = settings.privacy_random_state
        noise = noise_mask(encode_keys(keys, len(codes)), design.label_epsilon, secret)
        dataset = replace(dataset, y=dataset.y ^ noise.astype(int))
    # The noise is in already, so the flips and their marker are against the noisy labels.
    plain, rows = replace(design, label_epsilon=None), (dataset.y, dataset.sensitive_features)
    flipped = plain.flips(*rows, key=keys, scores=scores)
    weights = plain.weights(*rows) if design.strategy == "weights" else None
    announce(callback, "writing")
    private = design.label_epsilon is not None
    write_relabelled(table, dataset, flipped, out, mark=mark, weights=weights, private=private)
    counts, flips = _count(codes, dataset.y, flipped, len(design.groups))
    named = replace(design, labels=(dataset.unfavorable_label, dataset.favorable_label))
    return Applied(
        rows=len(codes),
        flipped=int(flipped.sum()),
        flips=flip_rates(named, counts, flips),
        notes=(*(table.notes if private else dataset.notes), *batch_notes(design, key)),
        warnings=(*named.drift(counts), *batch_warnings(design, settings, key)),
    )


def _codes(dataset: Dataset, design: Design) -> np.ndarray:
    groups = dataset.sensitive_features
    if groups.empty:
        raise ValueError(f"No row of {dataset.name} has a label, so there is nothing to relabel.")
    if groups.hasnans and design.missing_group == "error":
        refuse_missing_groups(dataset, "Fill them in, or save a design with --missing-group.")
    names = [None if pd.isna(name) else name for name in groups.unique()]
    known = {None: -1} if design.missing_group == "ignore" else {}
    known |= {name: code for code, name in enumerate(design.groups)}
    if unseen := [group_text(name) for name in names if name not in known]:
        raise ValueError(
            f"The design has not seen the group {listed(unseen)}. It knows "
            f"{listed([group_text(name) for name in design.groups])}. "
            "Tune it again with those rows."
        )
    return np.array([known[name] for name in names])[groups.factorize(use_na_sentinel=False)[0]]


def _keys(table: Table, dataset: Dataset, design: Design, key: str | None) -> np.ndarray | None:
    if key:
        return row_keys(table, dataset, key)
    if design.label_epsilon is not None:
        return dataset.rows
    if design.keyed:
        raise ValueError("This design draws by a key: name the key column with --key.")
    return None


def _scores(table: Table, dataset: Dataset, design: Design, name: str | None) -> pd.Series | None:
    if design.rule.rank_cutoffs is None:
        return None
    if name is None:
        raise ValueError(
            f"The {design.strategy} strategy picks rows by score, so it needs --score COL: the "
            "probability of the favourable label from the learner fitted on the original labels. "
            "A design with --strategy random or weights needs none."
        )
    scores = table.frame[find_column(name, table.frame.columns, "--score")].iloc[dataset.rows]
    if scores.dtype.kind not in "iuf" or not np.isfinite(scores).all():
        raise ValueError(f"--score must have a number in every row, and {scores.name!r} does not.")
    return scores


def _count(
    codes: np.ndarray, y: pd.Series, flipped: np.ndarray, n_groups: int
) -> tuple[np.ndarray, np.ndarray]:
    cells, kept = 2 * codes + y.to_numpy(), codes >= 0
    rows, flips = (np.bincount(cells[m], minlength=2 * n_groups) for m in (kept, kept & flipped))
    return rows.reshape(-1, 2), flips.reshape(-1, 2)


def flip_rates(design: Design, counts: np.ndarray, flips: np.ndarray) -> tuple[FlipRate, ...]:
    """Designed and actual rates, from the rows and the flips per group and label."""
    return tuple(
        FlipRate(
            group=group_text(design.groups[cell[0]]),
            label=design.labels[cell[1]],
            rows=int(counts[cell]),
            flipped=int(flips[cell]),
            designed=float(1 - design.theta[cell]),
            actual=float(flips[cell] / max(counts[cell], 1)),
            weight=float(design.cell_weights[cell]),
        )
        for cell in np.ndindex(counts.shape)
    )


def batch_notes(design: Design, key: str | None) -> list[str]:
    """What to bear in mind about any batch that `design` relabels."""
    notes = [f"The design is tuned for {design.learner}: another learner may miss its target."]
    if not key:
        notes.append(UNKEYED)
    if design.label_epsilon is not None:
        notes.append(
            f"Labels are private at ε = {design.label_epsilon:g}: each was noised first, and the "
            "flips are against the noisy labels."
        )
    return notes


def batch_warnings(design: Design, settings: Settings, key: str | None) -> list[str]:
    """What puts the target, or the privacy of the labels, at risk in a batch."""
    warnings = []
    if not design.converged:
        warnings.append(
            f"This design did not reach its target: its gap was {design.disparity:.3f}."
        )
    if design.label_epsilon is not None and settings.privacy_random_state is None:
        warnings.append(
            f"{SECRET_VARIABLE} is not set, so the noise is fresh: "
            "any row that was released before has now spent ε again."
        )
    elif design.label_epsilon is not None and not key:
        warnings.append(
            "Without --key the noise goes by position, so tables that share a secret share their "
            "noise. Use --key, or a secret of its own for each table."
        )
    return warnings
