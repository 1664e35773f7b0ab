"""Parquet."""

import io
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import plain_frame
from fairrr_plugins.data.options import Choice, ReadOptions
from fairrr_plugins.data.table import Edit, Table


def read(data: bytes, options: ReadOptions, limit: int | None) -> Table:
    """Read Parquet. A saved index of row identifiers is a column, left out of the features."""
    file = pq.ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
    whole = limit is None or not file.metadata.num_rows
    content = file.read() if whole else next(file.iter_batches(limit))
    frame, notes = plain_frame(content.to_pandas(ignore_metadata=True))
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    identifiers = tuple(
        name
        for name in frame
        if name in index and (name.startswith("__index_level_") or frame[name].is_unique)
    )
    return Table(
        frame,
        notes=tuple(notes),
        options=options,
        choice=Choice(drop=identifiers),
        origin=_Parquet(data),
    )


@dataclass(frozen=True)
class _Parquet:
    data: bytes

    def render(self, edit: Edit) -> bytes:
        content = pq.ParquetFile(pa.BufferReader(self.data)).read()
        labels = content.column(edit.position)
        sources = np.arange(len(labels))
        for change in edit.changes:
            sources[change.rows] = len(labels) if change.model is None else change.model
            if change.model is None:
                labels = pa.chunked_array(
                    [*labels.chunks, pa.array([change.value]).cast(labels.type)]
                )
        content = content.set_column(
            edit.position, content.field(edit.position), labels.take(sources)
        )
        for name, values in edit.added.items():
            content = content.append_column(name, pa.array(values, from_pandas=True))
        buffer = io.BytesIO()
        pq.write_table(content, buffer)
        return buffer.getvalue()
