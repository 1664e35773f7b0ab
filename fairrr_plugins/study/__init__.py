"""One experiment: settings in, an immutable result out."""

from typing import TYPE_CHECKING

from fairrr_plugins.lazy import lazy_names
from fairrr_plugins.study.settings import Settings

if TYPE_CHECKING:
    from fairrr_plugins.study.checking import check
    from fairrr_plugins.study.comparison import compare
    from fairrr_plugins.study.curve import tradeoff_curve
    from fairrr_plugins.study.experiment import run
    from fairrr_plugins.study.facts import describe
    from fairrr_plugins.study.models import make_learner
    from fairrr_plugins.study.sample import split

__all__ = [
    "Settings",
    "check",
    "compare",
    "describe",
    "make_learner",
    "run",
    "split",
    "tradeoff_curve",
]

_HOMES = {
    "check": "checking",
    "compare": "comparison",
    "make_learner": "models",
    "run": "experiment",
    "split": "sample",
    "describe": "facts",
    "tradeoff_curve": "curve",
}

__getattr__, __dir__ = lazy_names(__name__, _HOMES)
