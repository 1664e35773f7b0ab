"""Reading a user's file, in whichever format it is."""

import codecs
import hashlib
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.compression import open_content
from fairrr_plugins.data.io.formats import TEXT_FORMATS, format_of
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import ADDED_COLUMNS, Table

_PREVIEW_BYTES = 2**20


def read_file(path: Path, options: ReadOptions, limit: int | None = None) -> Table:
    """Read a file, or with `limit` its first rows. Every failure is a ValueError that names it."""
    try:
        table = _read(path, options, limit)
    except OSError as error:
        raise ValueError(f"Cannot read {path.name}: {error.strerror or error}.") from error
    except Exception as error:
        # Our own messages are plain ValueErrors; the libraries raise many types on a broken file.
        own = type(error) is ValueError
        cause = error if own else f"It is truncated, damaged or not what its name says ({error})."
        raise ValueError(f"Cannot read {path.name}. {cause}") from error
    if table.frame.empty:
        raise ValueError(f"Cannot read {path.name}. It has no rows of data.")
    table = replace(table, name=path.name, path=path.absolute())
    return replace(
        table, choice=replace(table.choice, drop=table.choice.drop + _bookkeeping(table))
    )


def _read(path: Path, options: ReadOptions, limit: int | None) -> Table:
    limits.check_bytes(path.stat().st_size)
    with open_content(path) as (stream, name):
        kind = format_of(name)
        partial = limit is not None and kind in TEXT_FORMATS
        data = _head(stream) if partial else stream.read(limits.MAX_BYTES + 1)
    limits.check_bytes(len(data))
    if not data or data.isspace():
        raise ValueError("It is empty.")
    table = import_module(f"fairrr_plugins.data.io.formats.{kind}").read(data, options, limit)
    if limit is not None:
        return replace(table, frame=table.frame.head(limit), format=kind, origin=None)
    with path.open("rb") as file:
        return replace(table, format=kind, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def _head(stream: Any) -> bytes:
    """The start of a text, up to a line end."""
    data = stream.read(_PREVIEW_BYTES)
    if len(data) < _PREVIEW_BYTES:
        return data
    line_end = b"\n\0" if data.startswith(codecs.BOM_UTF16_LE) else b"\n"
    return b"".join(data.rpartition(line_end)[:2]) or data.rpartition(b"\r")[0] or data


def _bookkeeping(table: Table) -> tuple[str, ...]:
    """Columns that are no features: a saved row index, and what an earlier export added."""
    first = table.frame.iloc[:, 0]
    unnamed = first.name == "Unnamed: 0" or (
        first.name == "column_1" and table.options.header is not None
    )
    index = (first.name,) if unnamed and first.is_unique else ()
    return index + tuple(name for name in table.frame if name.startswith(ADDED_COLUMNS))
