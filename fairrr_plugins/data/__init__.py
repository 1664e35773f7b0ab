"""The catalogue of data sets, and users' own tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairrr_plugins.data.source import load_dataset, read_table

__all__ = ["load_dataset", "read_table"]


def __getattr__(name: str) -> Any:
    # Lazy, so that listing the catalogue does not wait for pandas.
    if name in __all__:
        return getattr(import_module("fairrr_plugins.data.source"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
