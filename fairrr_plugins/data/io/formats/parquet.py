"""Parquet, for one file and for the files of a folder."""

import io
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.formats import Content
from fairrr_plugins.data.io.typed import plain_table
from fairrr_plugins.data.names import listed
from fairrr_plugins.data.table import Change, Edit, Table
from fairrr_plugins.options import Choice, ReadOptions

# The writer's names for what the metadata calls otherwise.
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "LZ4"}
# Metadata that describes types. Any other may hold a count or a mean of the labels.
_TYPE_METADATA = (b"pandas", b"geo", b"org.apache.spark.")


def read(content: Content, options: ReadOptions) -> Table:
    """Read Parquet. A saved index of row identifiers is a column, left out of the features."""
    data = content.data
    file = open_parquet(pa.py_buffer(data))
    limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
    _check_text_size(pa.py_buffer(data), file.metadata)
    frame, notes = plain_table(file.read())
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    identifiers = tuple(
        name
        for name in frame
        if name in index and (name.startswith("__index_level_") or frame[name].is_unique)
    )
    choice = Choice(drop=identifiers)
    return Table(frame, notes=notes, options=options, choice=choice, origin=_Parquet(data))


def open_parquet(source: Any, unit: str = "us") -> pq.ParquetFile:
    """Open a path or a buffer. In nanoseconds, INT96 dates past the year 2262 would overflow."""
    return pq.ParquetFile(source, coerce_int96_timestamp_unit=unit)


def _check_text_size(source: pa.Buffer, metadata: pq.FileMetaData) -> None:
    """A repeated text is stored once, so a small file can unpack to any size."""
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    limits.check_bytes(sum(chunk.total_uncompressed_size for chunk in texts))
    limits.check_cells(sum(chunk.num_values for chunk in chunks))
    delta = {chunk.path_in_schema for chunk in texts if "DELTA" in "".join(chunk.encodings)}
    coded = sorted({chunk.path_in_schema for chunk in texts} - delta)
    file, size = pq.ParquetFile(source, read_dictionary=coded), 0
    for index in range(len(groups) if coded else 0):
        content = file.read_row_group(index, columns=coded)
        size += sum(_unpacked_size(chunk) for column in content for chunk in column.chunks)
        limits.check_bytes(size)


def _unpacked_size(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_unpacked_size, array.flatten()))
    return _unpacked_size(array.values) if pa.types.is_nested(array.type) else 0


def rewrite(
    source: Any,
    target: Any,
    edit_of: Callable[[pa.Table], Edit],
    added: Sequence[pa.Field] = (),
    private: bool = False,
) -> None:
    """Copy a file one row group at a time, making in each the edit that `edit_of` gives for it.

    Row groups, compression and physical types are kept. `added` are the edits' new columns.
    """
    with open_parquet(source, _int96_unit(source)[0]) as file:
        fields = [*file.schema_arrow, *added] if file.schema_arrow.names else []
        schema = pa.schema(fields, _metadata(file.schema_arrow, private))
        with pq.ParquetWriter(target, schema, **_layout(file)) as writer:
            for index in range(file.num_row_groups):
                if fields and len(content := file.read_row_group(index, use_threads=False)):
                    edited = _edited(content, edit_of(content), schema)
                    writer.write_table(edited, row_group_size=len(content))


def parquet_losses(source: Any, private: bool = False) -> list[str]:
    """Sentences on what `rewrite` cannot keep of a path or a buffer."""
    unit, exact = _int96_unit(source)
    with open_parquet(source, unit) as file:
        trial = pa.BufferOutputStream()
        pq.ParquetWriter(trial, file.schema_arrow, **_layout(file)).close()
        pairs = zip(file.schema, pq.ParquetFile(trial.getvalue()).schema, strict=False)
        changed = [old.path for old, new in pairs if _storage(old) != _storage(new)]
        kept = _metadata(file.schema_arrow, private)
        dropped = [key.decode() for key in file.schema_arrow.metadata or {} if key not in kept]
    said = []
    if changed:
        said.append(f"{listed(changed)} will keep the same values, in another Parquet type.")
    if not exact:
        said.append("INT96 times will lose their digits below a microsecond.")
    if dropped:
        said.append(f"The metadata {listed(dropped)} is left out, as it may tell of true labels.")
    return said


def _storage(column: pq.ColumnSchema) -> tuple[str, int, bool]:
    length = column.length if column.physical_type == "FIXED_LEN_BYTE_ARRAY" else 0
    return column.physical_type, length, column.logical_type.type in ("ENUM", "BSON")


def _int96_unit(source: Any) -> tuple[str, bool]:
    """The unit that holds the file's INT96 times, and whether it holds them exactly."""
    with open_parquet(source) as coarse, open_parquet(source, "ns") as fine:
        names = [column.path for column in coarse.schema if column.physical_type == "INT96"]
        fits_micro = fits_nano = True
        for index in range(coarse.num_row_groups if names else 0):
            micro, nano = (file.read_row_group(index, names) for file in (coarse, fine))
            fits_micro &= micro.cast(nano.schema, safe=False).equals(nano)
            fits_nano &= nano.cast(micro.schema, safe=False).equals(micro)
    return "ns" if fits_nano else "us", fits_micro or fits_nano


def _layout(file: pq.ParquetFile) -> dict[str, Any]:
    """The writer's options that store values as this file does."""
    columns, metadata = list(file.schema), file.metadata
    filled = metadata.num_row_groups and columns
    codec = metadata.row_group(0).column(0).compression if filled else "SNAPPY"
    return {
        "compression": _CODECS.get(codec, codec),
        "use_deprecated_int96_timestamps": any(c.physical_type == "INT96" for c in columns),
        "use_compliant_nested_type": not any(".list.item" in c.path for c in columns),
        "store_decimal_as_integer": any(
            c.logical_type.type == "DECIMAL" and c.physical_type.startswith("INT") for c in columns
        ),
    }


def _metadata(schema: pa.Schema, private: bool) -> dict[bytes, bytes]:
    metadata = dict(schema.metadata or {})
    if not private:
        return metadata
    if b"pandas" in metadata:
        metadata[b"pandas"] = json.dumps({**schema.pandas_metadata, "attributes": {}}).encode()
    return {key: value for key, value in metadata.items() if key.startswith(_TYPE_METADATA)}


def _edited(content: pa.Table, edit: Edit, schema: pa.Schema) -> pa.Table:
    columns = content.columns
    columns[edit.position] = _relabelled(columns[edit.position].combine_chunks(), edit)
    added = [pa.array(values, from_pandas=True) for values in edit.added.values()]
    return pa.Table.from_arrays([*columns, *added], schema=schema)


def _relabelled(labels: pa.Array, edit: Edit) -> pa.Array:
    coded = isinstance(labels, pa.DictionaryArray)
    values = labels.dictionary_decode() if coded else labels
    kind = values.type
    # Arrow cannot take from views.
    values = values.cast(pa.large_string()) if pa.types.is_string_view(kind) else values
    sources = np.arange(len(values))
    for change in edit.changes:
        sources[change.rows] = len(values) if change.model is None else change.model
        if change.model is None:
            values = pa.concat_arrays([values, pa.array([change.value]).cast(values.type)])
    values = values.take(sources).cast(kind)
    if not coded:
        return values
    known = pa.concat_arrays([labels.dictionary, values.drop_null()]).unique()
    # A dictionary is often in order of first appearance, which tells the first true label.
    known = values.drop_null().unique().sort() if edit.private else known
    codes = pc.index_in(values, known).cast(labels.type.index_type)
    return pa.DictionaryArray.from_arrays(codes, known, ordered=labels.type.ordered)


@dataclass(frozen=True)
class _Parquet:
    data: bytes
    suffixes = (".parquet", ".pq")

    def losses(self, suffix: str, private: bool) -> list[str]:
        return parquet_losses(pa.py_buffer(self.data), private)

    def render(self, edit: Edit, suffix: str) -> bytes:
        source, buffer, start = pa.py_buffer(self.data), io.BytesIO(), 0
        file = open_parquet(source)
        labels = file.read([file.schema_arrow.names[edit.position]]).column(0)
        stored = [c.value if c.model is None else labels[c.model].as_py() for c in edit.changes]

        def edit_of(content: pa.Table) -> Edit:
            nonlocal start
            first, start = start, start + len(content)
            inside = [c.rows[slice(*c.rows.searchsorted([first, start]))] for c in edit.changes]
            changes = tuple(
                Change(rows - first, value, None)
                for rows, value in zip(inside, stored, strict=True)
            )
            added = {name: values[first:start] for name, values in edit.added.items()}
            return Edit(edit.position, changes, added, edit.private)

        added = [pa.field(name, pa.from_numpy_dtype(v.dtype)) for name, v in edit.added.items()]
        rewrite(source, buffer, edit_of, added, edit.private)
        return buffer.getvalue()
