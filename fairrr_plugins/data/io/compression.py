"""The bytes inside a file that may be compressed, and the way back."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.formats import split_name

_CODECS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


@contextmanager
def open_content(path: Path) -> Iterator[tuple[Any, Path]]:
    """Yield a binary stream of the content, and the name that tells its format."""
    compression = split_name(path)[2]
    if compression == ".zip":
        with zipfile.ZipFile(path) as archive:
            member = _only_member(archive)
            limits.check_bytes(member.file_size)
            with archive.open(member) as stream:
                yield stream, Path(member.filename)
    else:
        with _CODECS.get(compression, io).open(path, "rb") as stream:
            yield stream, path


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # Archives made on macOS carry hidden companions of each file.
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise ValueError(f"It holds {len(members)} files, not one. Unpack it and name the table.")
    return members[0]


def compress(data: bytes, path: Path) -> bytes:
    """`data` as a file named `path` should hold it."""
    compression = split_name(path)[2]
    if compression == ".zip":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, data)
        return buffer.getvalue()
    return _CODECS[compression].compress(data) if compression else data
