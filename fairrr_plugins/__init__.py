"""FairRR: flip a few training labels per group, so that a classifier keeps its disparity at δ."""

import random
from importlib import import_module
from typing import TYPE_CHECKING

from fairrr_plugins.lazy import lazy_names

if TYPE_CHECKING:
    from fairrr_plugins.estimator.design import Design
    from fairrr_plugins.estimator.sampler import FairRR

__all__ = ["Design", "FairRR", "register"]

# scikit-learn imports Rich, which draws from Python's global generator as it loads.
_state = random.getstate()
import_module("rich.style")
random.setstate(_state)

__getattr__, __dir__ = lazy_names(
    __name__, {"Design": "estimator.design", "FairRR": "estimator.sampler"}
)


def register() -> None:
    """Add FairRR to both toolkits' namespaces. It never happens on import, and is safe to repeat.

    `aif360.algorithms.preprocessing.FairRR` becomes `FairRRPreprocessor`, and
    `fairlearn.preprocessing.FairRR` becomes `FairRRClassifier`.

    Examples
    --------
    >>> register()
    >>> from fairlearn.preprocessing import FairRR
    >>> FairRR.__name__
    'FairRRClassifier'
    """
    from fairrr_plugins.aif360 import FairRRPreprocessor
    from fairrr_plugins.fairlearn import FairRRClassifier
    from fairrr_plugins.methods.extras import import_quietly

    vars(import_quietly("aif360.algorithms.preprocessing"))["FairRR"] = FairRRPreprocessor
    vars(import_module("fairlearn.preprocessing"))["FairRR"] = FairRRClassifier
