"""`run` on a folder: tune on a sample, measure on all rows, and write the design and the table."""

from dataclasses import dataclass, replace
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd

from fairrr_plugins.core.metrics import Rates
from fairrr_plugins.core.strategies import BY_SCORE
from fairrr_plugins.dask.fitting import Tuned, tune
from fairrr_plugins.dask.sampling import check_size
from fairrr_plugins.data.io.atomic import StrPath, check_writable
from fairrr_plugins.data.options import Choice
from fairrr_plugins.data.prepare.choosing import resolve_choice
from fairrr_plugins.data.prepare.coding import Coding
from fairrr_plugins.data.prepare.joint import CROSSING
from fairrr_plugins.data.prepare.screening import screen_features
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.groups import group_text
from fairrr_plugins.estimator.options import resolve
from fairrr_plugins.estimator.privacy import noise_rate
from fairrr_plugins.estimator.sampler import FairRR
from fairrr_plugins.study.applying import UNKEYED
from fairrr_plugins.study.designs import describe_source, write_design
from fairrr_plugins.study.distributed.cluster import cluster_errors, connected
from fairrr_plugins.study.distributed.folder import Folder, open_folder
from fairrr_plugins.study.distributed.relabelling import (
    Edit,
    check_destination,
    needs_score,
    write_folder,
)
from fairrr_plugins.study.distributed.results import FolderResult, planned_flips, verdict_on
from fairrr_plugins.study.distributed.rows import (
    COLUMNS,
    Reader,
    choose_features,
    find_coding,
)
from fairrr_plugins.study.distributed.staging import check_outside
from fairrr_plugins.study.figures import Truth, measure
from fairrr_plugins.study.models import estimator_options, make_learner, model_file
from fairrr_plugins.study.results import Figures, Search
from fairrr_plugins.study.sample import secret_of
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.verdict import levelling_down, privacy_notes
from fairrr_plugins.study.watch import Callback, announce, collected_warnings, learner_errors


def run_on_folder(
    settings: Settings,
    *,
    out: StrPath | None = None,
    save_design: StrPath | None = None,
    mark: bool = False,
    sample_rows: int | None = None,
    scheduler: str | None = None,
    callback: Callback | None = None,
) -> FolderResult:
    """Tune FairRR on the folder that the settings name, and write what was asked for."""
    announce(callback, "listing the files")
    folder = open_folder(settings.data, settings.read)
    choice = _choose(folder, settings.choice)
    key = folder.require(settings.key, "--key") if settings.key else None
    features, left_out = choose_features(folder, choice, key)
    check_size(sample_rows, "--sample-rows")
    _refuse_early(settings, folder, choice, out, save_design, mark)
    with connected(scheduler, callback):
        coding, groups, unlabelled = find_coding(folder, choice, settings, callback)
        with collected_warnings() as raised:
            reader = Reader(folder.schema, coding, key, features, groups)
            tuned = _tune(folder, reader, settings, sample_rows, callback)
        columns = (CROSSING.join(coding.sensitive),)
        design = replace(tuned.design, group_columns=columns, keyed=key is not None)
        # Saved first, so that `fairrr apply` can finish a run that fails while writing.
        if save_design:
            write_design(design, save_design, describe_source(settings, coding), [])
        flips = planned_flips(design, coding)
        if out:
            edit = Edit.of(folder, design, coding, key, None, secret_of(settings), mark)
            flips = write_folder(folder, edit, out, callback).flips
    result = _result(settings, folder, tuned, design, coding)
    return replace(
        result,
        flips=flips,
        notes=(*folder.notes, *unlabelled, *left_out, *result.notes),
        warnings=(*raised, *result.warnings),
    )


def _choose(folder: Folder, asked: Choice) -> Choice:
    choice = resolve_choice(asked, folder.schema.names)
    folder.require(str(choice.label), "--label")
    for name in choice.sensitive:
        folder.require(name, "--sensitive")
    return choice


def _refuse_early(
    settings: Settings,
    folder: Folder,
    choice: Choice,
    out: StrPath | None,
    save_design: StrPath | None,
    mark: bool,
) -> None:
    """Refuse now what would otherwise fail after several passes."""
    if settings.confidence is not None:
        raise ValueError(
            "--confidence cannot be used on a folder: a certificate is for one fitted model, and "
            "does not carry over to a relabelled table."
        )
    resolve(FairRR(make_learner(settings.model), **estimator_options(settings)))
    if mark and not out:
        raise ValueError("--mark adds a column to the relabelled table, so it needs --out.")
    if out:
        if settings.strategy in BY_SCORE:
            raise ValueError(
                f"Use --save-design in place of --out. {needs_score(settings.strategy)}"
            )
        check_destination(folder, str(choice.label), out)
    if save_design:
        target = check_outside(save_design, folder.path)
        if out and target.is_relative_to(Path(out).expanduser().resolve()):
            raise ValueError(f"Cannot write {save_design}: --out holds only the table's files.")
        check_writable(save_design, inputs=[model_file(settings.model)])


def _tune(
    folder: Folder,
    reader: Reader,
    settings: Settings,
    sample_rows: int | None,
    callback: Callback | None,
) -> Tuned:
    parts = folder.parts
    meta = reader(replace(parts[0], row_groups=()))
    frame = dd.from_map(reader, parts, meta=meta, enforce_metadata=False)
    options = {
        **estimator_options(settings),
        "estimator": make_learner(settings.model, settings.seed),
        "privacy_random_state": secret_of(settings),
        "callback": callback,
    }
    with learner_errors(settings.model), cluster_errors():
        return tune(frame, COLUMNS, reader.features, sample_rows, options)


def _result(
    settings: Settings, folder: Folder, tuned: Tuned, design: Design, coding: Coding
) -> FolderResult:
    before, after = (_figures(rates, design) for rates in (tuned.before, tuned.after))
    own = tuned.X.loc[:, tuned.X.columns.isin(folder.schema.names)]
    notes = [*screen_features(own, pd.Series(tuned.favorable)), *privacy_notes(settings)]
    if not settings.key:
        notes.append(UNKEYED)
    target = tuned.target
    return FolderResult(
        settings=settings,
        design=design,
        coding=coding,
        files=len(folder.files),
        rows=folder.rows,
        sample_rows=len(tuned.X),
        before=before,
        after=after,
        flips=(),
        search=Search(
            target.met(tuned.on_sample),
            tuned.n_fits,
            tuned.before.gap,
            tuned.on_sample.gap,
            target.tolerance(tuned.on_sample),
        ),
        verdict=verdict_on(tuned, settings),
        notes=tuple(notes),
        warnings=tuple(levelling_down(before, after)),
    )


@dataclass(frozen=True, eq=False)
class _Tallied(Truth):
    """Rows whose decisions come already counted by group, label and decision."""

    def count(self, decisions: np.ndarray) -> np.ndarray:
        return decisions


def _figures(rates: Rates, design: Design) -> Figures:
    noise = 0.0 if design.label_epsilon is None else noise_rate(design.label_epsilon)
    nobody = np.arange(0)
    truth = _Tallied(nobody > 0, nobody, tuple(map(group_text, design.groups)), noise)
    hits = np.round(rates.selected * rates.mass)
    return measure(truth, np.stack([rates.mass - hits, hits], axis=-1).astype(int), design.metric)
