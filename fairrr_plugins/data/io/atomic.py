"""Writing a file completely or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


def check_writable(path: StrPath, *, inputs: Iterable[StrPath | None] = ()) -> Path:
    """Refuse a destination that cannot be written or is one of `inputs`, before work starts."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    try:
        reason = _obstacle(target, [Path(source).expanduser() for source in inputs if source])
    except OSError as error:
        reason = error.strerror
    if reason:
        raise ValueError(f"Cannot write {path}: {reason}. Choose another path.")
    return target


def _obstacle(target: Path, inputs: list[Path]) -> str | None:
    if target.exists():
        if any(source.exists() and target.samefile(source) for source in inputs):
            return "it is the input, which is never overwritten"
        if not target.is_file():
            return "it is a folder" if target.is_dir() else "it is not a regular file"
        if _read_only(target):
            return "the file is read-only"
    if not target.parent.is_dir():
        return f"the folder {target.parent} does not exist"
    if _read_only(target.parent):
        return f"the folder {target.parent} is read-only"
    return None


def _read_only(path: Path) -> bool:
    # os.access lets root write anywhere, as in most containers; the mode still says what was meant.
    return not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222


@contextmanager
def atomic_write(path: StrPath, *, inputs: Iterable[StrPath | None] = ()) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` if the block ends without an error.

    A failure leaves any earlier file as it was, and an `OSError` becomes a `ValueError`.
    """
    target = check_writable(path, inputs=inputs)
    try:
        with tempfile.TemporaryDirectory(prefix=".fairrr-", dir=target.parent) as folder:
            scratch = Path(folder, target.name)
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror or error}.") from error
