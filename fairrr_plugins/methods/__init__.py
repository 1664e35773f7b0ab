"""Other pre-processing methods: training rows in; rows, labels or weights out."""

from typing import TYPE_CHECKING

from fairrr_plugins.lazy import lazy_names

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

__getattr__, __dir__ = lazy_names(__name__, _HOMES)
