"""Names that have moved to `fairrr_plugins.options` and `cli`."""

from functools import partial
from typing import Any

from fairrr_plugins.options import StudyOptions, flag, parse

__all__ = ["BAD_INPUT", "NOT_MET", "flag", "options_of", "parse_cv", "parse_selection_rate"]

BAD_INPUT = 2
NOT_MET = 3

parse_cv = partial(parse, "cv")
parse_selection_rate = partial(parse, "selection_rate")


def options_of(settings: StudyOptions) -> dict[str, Any]:
    return {
        {"cuts": "cut"}.get(name, name): (
            tuple(settings.texts()[name]) if name == "cuts" else "none" if value is None else value
        )
        for name, value in settings.changed().items()
    }
