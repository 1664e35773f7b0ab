"""The catalogue of data sets, and users' own tables."""

from typing import TYPE_CHECKING

from fairrr_plugins.lazy import lazy_names

if TYPE_CHECKING:
    from fairrr_plugins.data.source import load_dataset, read_table

__all__ = ["load_dataset", "read_table"]

__getattr__, __dir__ = lazy_names(__name__, dict.fromkeys(__all__, "source"))
