"""Reading a study's tables, again only when a file changes. No scikit-learn is imported."""

from collections.abc import Hashable
from pathlib import Path

from fairrr_plugins.data.io.frames import table_from_frame
from fairrr_plugins.data.source import open_source
from fairrr_plugins.data.table import Table
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.settings import Settings


def load_table(settings: Settings, cache: Cache | None = None, role: str = "data") -> Table:
    """Read the table that the settings name as their "data", or as their "test"."""
    name, frame, cache = getattr(settings, role), getattr(settings.objects, role), cache or Cache()
    if not name:
        raise ValueError("No data was given: name a file, or a catalogue entry such as adult.")
    if frame is not None:
        title = name if role == "data" else f"{role} {name}"
        return cache.get(role, settings.objects, lambda: table_from_frame(frame, title))
    inputs = name, settings.read, _state(name)
    return cache.get(role, inputs, lambda: open_source(name, settings.read))


def _state(name: str) -> Hashable:
    try:
        status = Path(name).expanduser().stat()
    except (OSError, RuntimeError):  # A catalogue name, or a path that `open_source` will refuse.
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
