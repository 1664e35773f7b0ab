"""Reading a study's table, again only when its file changes. No scikit-learn is imported."""

from collections.abc import Hashable
from pathlib import Path

from fairrr_plugins.data.source import open_source
from fairrr_plugins.data.table import Table
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.settings import Settings


def _table_inputs(settings: Settings) -> Hashable:
    try:
        status = Path(settings.data).expanduser().stat()
    except (OSError, RuntimeError):  # A catalogue name, or a path that `open_source` will refuse.
        return settings.data, settings.read
    return settings.data, settings.read, status.st_ino, status.st_mtime_ns, status.st_size


def load_table(settings: Settings, cache: Cache | None = None) -> Table:
    """Read the table that the settings name."""
    if not settings.data:
        raise ValueError("No data was given: name a file, or a catalogue entry such as adult.")
    return (cache or Cache()).get(
        "table", _table_inputs(settings), lambda: open_source(settings.data, settings.read)
    )
