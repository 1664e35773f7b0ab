"""Writing a relabelled copy of a folder: the same files, with only the labels changed."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairrr_plugins.core.arrays import Floats, Mask
from fairrr_plugins.dask.cells import Cells, Noise
from fairrr_plugins.dask.passes import gather
from fairrr_plugins.data.io.atomic import StrPath
from fairrr_plugins.data.names import unused_name
from fairrr_plugins.data.prepare.coding import Coding
from fairrr_plugins.data.table import MARK_COLUMN, WEIGHT_COLUMN
from fairrr_plugins.estimator.design import Design
from fairrr_plugins.estimator.keys import encode_keys
from fairrr_plugins.study.applying import batch_notes, batch_warnings, flip_rates
from fairrr_plugins.study.designs import read_design
from fairrr_plugins.study.distributed.cluster import connected
from fairrr_plugins.study.distributed.folder import Folder, Part, open_folder, reading, stored_type
from fairrr_plugins.study.distributed.rows import (
    COLUMNS,
    GROUP,
    KEY,
    LABEL,
    coded_cells,
    coded_rows,
    task,
    unlabelled_notes,
)
from fairrr_plugins.study.distributed.staging import Stage, check_new_folder, staged_folder
from fairrr_plugins.study.results import Applied
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.watch import Callback, announce

_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}


def apply_to_folder(
    path: StrPath,
    settings: Settings,
    out: StrPath,
    *,
    score: str | None = None,
    mark: bool = False,
    scheduler: str | None = None,
    callback: Callback | None = None,
) -> Applied:
    """Relabel the folder that the settings name with the design at `path`, in one pass."""
    design, coding = read_design(path, settings.choice)
    announce(callback, "listing the files")
    folder = open_folder(settings.data, settings.read)
    key = settings.key or design.source.get("key")
    edit = Edit.of(folder, design, coding, key, score, settings.privacy_random_state, mark)
    check_destination(folder, coding.label, out)
    with connected(scheduler, callback):
        applied = write_folder(folder, edit, out, callback)
    return replace(
        applied,
        notes=(*folder.notes, *applied.notes, *batch_notes(design, key)),
        warnings=(*applied.warnings, *batch_warnings(design, settings, key)),
    )


def check_destination(folder: Folder, label: str, out: StrPath) -> None:
    """Refuse now what `write_folder` could not write."""
    check_new_folder(out, folder.path)
    label = folder.require(label, "The label")
    if any(label in file.whole.partition for file in folder.files):
        raise ValueError(
            f"The folder is partitioned by the label, {label!r}, so a flipped row would have to "
            "move to another file. Partition it by another column."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Edit:
    """What happens to each row group. `schema` has the columns that decide it, the label first."""

    design: Design
    coding: Coding
    schema: pa.Schema
    key: str | None
    score: str | None
    noise: Noise
    mark: str | None
    weight: str | None

    @classmethod
    def of(
        cls,
        folder: Folder,
        design: Design,
        coding: Coding,
        key: str | None,
        score: str | None,
        secret: str | None,
        mark: bool,
    ) -> "Edit":
        if not key and design.keyed and design.label_epsilon is None:
            raise ValueError("This design draws by a key: name the key column with --key.")
        if design.rule.rank_cutoffs is None:
            score = None
        elif score is None:
            raise ValueError(needs_score(design.strategy))
        key = folder.require(key, "--key") if key else None
        score = score and folder.require(score, "--score")
        label = folder.require(coding.label, "The label")
        groups = [folder.require(name, "The groups") for name in coding.sensitive]
        schema = folder.fields([label, *groups, *filter(None, [key, score])])
        taken = set(folder.schema.names)
        weight = unused_name(WEIGHT_COLUMN, taken) if design.strategy == "weights" else None
        marker = unused_name(MARK_COLUMN, taken) if mark else None
        noise = Noise.of(design.label_epsilon, secret)
        return cls(design, coding, schema, key, score, noise, marker, weight)

    def added(self) -> list[pa.Field]:
        fields = (self.mark, pa.int64()), (self.weight, pa.float64())
        return [pa.field(name, kind) for name, kind in fields if name]

    def make(self, content: pa.Table, part: Part) -> tuple[pa.Table, Floats]:
        """The row group relabelled, and each cell's rows and flips; the last cell has no group."""
        cells = coded_cells(part.complete(content, self.schema))
        rows = coded_rows(cells, self.coding, self.key, part.start)
        favorable, flipped, weights, tally = self._treat(rows, cells)
        at = rows.index.to_numpy()
        # Under privacy every label is written afresh: a kept spelling would show that it is true.
        written = slice(None) if self.noise.epsilon else flipped
        content = self._relabel(content, at[written], (favorable ^ flipped)[written])
        for field in self.added():
            values = np.full(len(content), 0 if field.name == self.mark else np.nan)
            values[at] = flipped if field.name == self.mark else weights
            content = content.append_column(field, pa.array(values, from_pandas=True))
        return content, tally

    def _treat(self, rows: pd.DataFrame, cells: pd.DataFrame) -> tuple[Mask, Mask, Floats, Floats]:
        design, size = replace(self.design, label_epsilon=None), 2 * len(self.design.groups) + 1
        if rows.empty:
            return np.zeros(0, bool), np.zeros(0, bool), np.zeros(0), np.zeros((2, size))
        if design.missing_group == "error" and (ungrouped := rows[GROUP].isna().sum()):
            raise ValueError(
                f"The group is missing in {ungrouped:,} rows. "
                "Fill them in, or save a design with --missing-group."
            )
        keys = encode_keys(rows[KEY], len(rows), check_unique=self.key is not None)
        # The noise goes in first, so that flips, their marker and their counts are against it.
        noised = self.noise.mask(keys)
        scores = None if self.score is None else cells[self.score].loc[rows.index]
        flipped = design.flips(rows[LABEL] ^ noised, rows[GROUP], key=keys, scores=scores)
        coder = Cells(COLUMNS, design.groups, 1, design.missing_group, self.noise)
        sample = coder.sample(rows, noised)
        tally = [np.bincount(at, minlength=size) for at in (sample.cells, sample.cells[flipped])]
        return sample.labels, flipped, sample.spread(design.cell_weights, 1.0), np.array(tally)

    def _relabel(self, content: pa.Table, rows: np.ndarray, favorable: Mask) -> pa.Table:
        if not len(rows):
            return content
        place = content.schema.get_field_index(self.schema.names[0])
        field, labels = content.field(place), content.column(place)
        kind = stored_type(field.type)
        both = pa.array([self.coding.unfavorable[0], self.coding.favorable[0]]).cast(kind)
        if self.noise.epsilon:  # A dictionary's order could tell the first true label.
            labels = labels.cast(kind)
        sources = np.arange(len(labels))
        sources[rows] = len(labels) + favorable
        labels = pa.chunked_array([*labels.chunks, both.cast(labels.type)]).take(sources)
        return content.set_column(place, field, pc.cast(labels, field.type))


def needs_score(strategy: str) -> str:
    return (
        f"The {strategy} strategy picks rows by score, so on a folder it needs `fairrr apply` with "
        "--score COL: the probability of the favourable label from the learner fitted on the "
        "original labels. --strategy random and weights need none."
    )


def write_folder(folder: Folder, edit: Edit, out: StrPath, callback: Callback | None) -> Applied:
    """Write every file on the current cluster. `out` appears only once all are whole."""
    files = [file.whole for file in folder.files]
    with staged_folder(out, folder.path, [file.name for file in files]) as stage:
        tasks = [task(_rewrite, file, edit, stage) for file in files]
        tally = np.sum(gather(tasks, "writing", callback), axis=0)
        if not (rows := int(tally[0].sum())):
            raise ValueError("No row of the folder has a label, so there is nothing to relabel.")
        folder.check_unchanged()
    counts, flips = tally[:, :-1].reshape(2, -1, 2)
    named = replace(edit.design, labels=(edit.coding.unfavorable[0], edit.coding.favorable[0]))
    notes = unlabelled_notes(folder.rows - rows)
    rates = flip_rates(named, counts, flips)
    return Applied(rows, int(flips.sum()), rates, tuple(notes), tuple(named.drift(counts)))


def _rewrite(whole: Part, edit: Edit, stage: Stage) -> Floats:
    with stage.file(whole.name) as scratch:
        with reading(whole.name):
            source = pq.ParquetFile(whole.path)
        with source:
            tally = _copy(source, whole, edit, scratch)
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
    return tally


def _copy(source: pq.ParquetFile, whole: Part, edit: Edit, scratch: Path) -> Floats:
    """Row group by row group, so that a file of any size fits in memory."""
    schema = pa.schema([*source.schema_arrow, *edit.added()], source.schema_arrow.metadata)
    codec = source.metadata.row_group(0).column(0).compression if whole.row_groups else "SNAPPY"
    tally, start = np.zeros((2, 2 * len(edit.design.groups) + 1)), whole.start
    with pq.ParquetWriter(scratch, schema, compression=_CODECS.get(codec, codec)) as writer:
        for index in whole.row_groups:
            with reading(whole.name):
                content = source.read_row_group(index, use_threads=False)
            if not len(content):
                continue
            try:
                content, counted = edit.make(content, replace(whole, start=start))
            except ValueError as error:
                raise ValueError(f"In {whole.name}: {error}") from None
            writer.write_table(content, row_group_size=len(content))
            tally, start = tally + counted, start + len(content)
    return tally
