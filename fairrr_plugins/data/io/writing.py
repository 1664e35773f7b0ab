"""Writing the relabelled table in the format that it came in."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from fairrr_plugins.data.io.atomic import StrPath, atomic_write, check_writable
from fairrr_plugins.data.io.compression import compress
from fairrr_plugins.data.io.formats import format_of, split_name
from fairrr_plugins.data.names import unused_name
from fairrr_plugins.data.prepare.dataset import Dataset
from fairrr_plugins.data.table import MARK_COLUMN, WEIGHT_COLUMN, Edit, Table

_SUFFIXES = {
    "catalogue": ".csv",
    "delimited": ".csv",
    "workbook": ".xlsx",
    "parquet": ".parquet",
    "jsonl": ".jsonl",
    "arff": ".arff",
    "stata": ".dta",
}


def suggested_path(table: Table) -> Path:
    """A name for the relabelled table, in the current folder."""
    stem, suffix, compression = split_name(Path(table.name))
    if not suffix or not _fits(table, Path(table.name)):
        suffix = _SUFFIXES[table.format]
    return Path(f"{stem}-fair{suffix}{compression}")


def _fits(table: Table, path: Path) -> bool:
    if table.format == "catalogue":
        return format_of(path) in ("delimited", "parquet")
    if table.format == "workbook":
        return split_name(path)[1] == ".xlsx"
    return format_of(path) == table.format


def check_destination(table: Table, path: StrPath) -> None:
    """Refuse a path that `write_relabelled` would refuse, before any fitting."""
    check_writable(path, inputs=[table.path])
    if not _fits(table, Path(path)):
        suffix = ".csv or .parquet" if table.format == "catalogue" else _SUFFIXES[table.format]
        raise ValueError(
            f"Cannot write {path}: {table.name} keeps its format, so use a name ending in {suffix}."
        )


def write_relabelled(
    table: Table,
    dataset: Dataset,
    flipped_mask: Any,
    path: StrPath,
    *,
    mark: bool = False,
    weights: Any = None,
    private: bool = False,
) -> Path:
    """Write every row of `table`, with only the flipped label cells changed.

    `flipped_mask` and `weights` have one value for each row of `dataset`. `mark` adds a 0/1 column
    `fairrr_flipped`, and `weights` a column `fairrr_weight`, empty in rows that have no label.

    With `private`, every label is written afresh from `dataset.y` and the mask, in one spelling
    for each class, so that no cell shows whether it is the original.
    """
    if table.origin is None and (table.format != "catalogue" or not table.sha256):
        raise ValueError("A preview cannot be written; open the whole table.")
    if dataset.sha256 != table.sha256:
        raise ValueError(f"The data set was not prepared from this table, {table.name}.")
    check_destination(table, path)
    flipped = _spread(flipped_mask, "flipped_mask", table, dataset) == 1
    added = {MARK_COLUMN: flipped.astype(int)} if mark else {}
    if weights is not None:
        added[WEIGHT_COLUMN] = _spread(weights, "weights", table, dataset)
    label, taken = dataset.choice.label, set(table.frame.columns)
    classes = _spread(dataset.y, "y", table, dataset)
    written = np.where(flipped, 1 - classes, classes if private else np.nan)
    edit = Edit(
        table.frame.columns.get_loc(label),
        dataset.coding.assignments(table.frame[label], written),
        {unused_name(name, taken): values.tolist() for name, values in added.items()},
        unpadded=private,
    )
    content = table.origin.render(edit) if table.origin else _render_frame(table, edit, Path(path))
    with atomic_write(path, inputs=[table.path]) as scratch:
        scratch.write_bytes(compress(content, Path(path)))
    return Path(path)


def _spread(values: Any, argument: str, table: Table, dataset: Dataset) -> np.ndarray:
    """One value for each row of the table, NaN in the rows that the data set left out."""
    given = np.asarray(values, dtype=float)
    if given.shape != dataset.rows.shape:
        raise ValueError(
            f"{argument} must have one value for each of the {len(dataset.rows):,} rows; "
            f"got shape {given.shape}."
        )
    spread = np.full(len(table.frame), np.nan)
    spread[dataset.rows] = given
    return spread


def _render_frame(table: Table, edit: Edit, path: Path) -> bytes:
    """A catalogue entry has no file to keep to."""
    frame, buffer = table.frame.assign(**edit.added), io.BytesIO()
    for change in edit.changes:
        frame.iloc[change.rows, edit.position] = change.value
    if format_of(path) == "parquet":
        frame.to_parquet(buffer, index=False)
    else:
        frame.to_csv(buffer, index=False, sep="\t" if split_name(path)[1] == ".tsv" else ",")
    return buffer.getvalue()
