"""One experiment: settings in, an immutable result out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairrr_plugins.study.settings import Settings

if TYPE_CHECKING:
    from fairrr_plugins.study.checking import check
    from fairrr_plugins.study.comparison import compare
    from fairrr_plugins.study.curve import tradeoff_curve
    from fairrr_plugins.study.experiment import run
    from fairrr_plugins.study.models import make_learner

__all__ = ["Settings", "check", "compare", "make_learner", "run", "tradeoff_curve"]

_HOMES = {
    "check": "checking",
    "compare": "comparison",
    "make_learner": "models",
    "run": "experiment",
    "tradeoff_curve": "curve",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that --help and the app's first screen do not wait for scikit-learn.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
