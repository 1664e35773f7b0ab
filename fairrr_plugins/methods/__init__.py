"""Other pre-processing methods: training rows in; rows, labels or weights out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairrr_plugins.methods.augmenter import RealRowAugmenter
    from fairrr_plugins.methods.fawos import FAWOS
    from fairrr_plugins.methods.repair import EarthMoverRepair
    from fairrr_plugins.methods.sampling import FairSampler

__all__ = ["FAWOS", "EarthMoverRepair", "FairSampler", "RealRowAugmenter"]

_HOMES = {
    "EarthMoverRepair": "repair",
    "FairSampler": "sampling",
    "FAWOS": "fawos",
    "RealRowAugmenter": "augmenter",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that the list of names in `registry` can be read without scikit-learn.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
