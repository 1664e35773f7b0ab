"""The settings as the fields of a form: what each is called, and the way to and from text."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

from fairrr_plugins.data.catalogue.listing import CATALOGUE
from fairrr_plugins.data.names import find_column
from fairrr_plugins.data.options import Choice, ReadOptions, parse_header
from fairrr_plugins.study.options import parse_cv, parse_selection_rate
from fairrr_plugins.study.settings import METRICS, MODELS, SECRET_VARIABLE, STRATEGIES, Settings


@dataclass(frozen=True)
class Field:
    """A box to type in, or with `choices` (each value's meaning) a menu.

    `blank` says what an empty box stands for. Setting the field empties those in `clears`.
    """

    name: str
    title: str
    help: str
    blank: str = ""
    parse: Callable[[str], Any] = float
    choices: Mapping[str, str] = field(default_factory=dict)
    clears: tuple[str, ...] = ()
    secret: bool = False


def _menu(name: str, title: str, help: str, choices: Mapping[str, str]) -> Field:
    return Field(name, title, help, parse=str, choices=choices)


_MISSING = {
    "error": "stop and say so.",
    "ignore": "train on them, but never flip or measure them.",
    "group": "treat them as a group of their own.",
}
_SIGHT = {
    "yes": "The group's columns are among the features.",
    "no": "They are hidden, as lending and hiring often require. This costs more accuracy.",
}
_SEARCHES = {"guided": "A pilot fit, a plan, a few more fits.", "bisection": "The paper's search."}

SETTINGS = {
    "Target": (
        _menu("metric", "Metric", "", METRICS),
        Field(
            "delta",
            "Gap δ",
            "How far apart two groups' rates may be: 0.02 is 2 points.",
            "0",
            clears=("min_ratio", "t"),
        ),
        Field(
            "min_ratio",
            "or ratio",
            "The smallest rate over the largest: 0.8 is four fifths.",
            clears=("delta", "t"),
        ),
        Field(
            "t",
            "or t",
            "The paper's t, applied as it is, with no search.",
            clears=("delta", "min_ratio"),
        ),
        Field(
            "selection_rate",
            "Selection rate",
            "The share of favourable decisions to keep, such as 0.2, or the word original.",
            "free",
            parse_selection_rate,
        ),
        Field(
            "confidence",
            "Confidence",
            "Such as 0.95: set rows aside and certify that the fitted model is within the target.",
            "no certificate",
        ),
    ),
    "Rows": (
        _menu("missing_group", "Missing group", "Rows with no group:", _MISSING),
        Field("test_size", "Held out", "The share of rows that the figures come from.", "0.2"),
        Field("seed", "Seed", "Decides the split, the flips and the learner's draws.", "0", int),
        Field(
            "key",
            "Key column",
            "A column that is unique per row, so that a row flips alike in any later batch.",
            "row position",
            str,
        ),
    ),
    "Learner": (
        Field(
            "model",
            "Model",
            "The labels are tuned for this learner:",
            "",
            str,
            MODELS,
            ("factory",),
        ),
        Field(
            "factory",
            "or your own",
            "package.module:factory, a function that returns a scikit-learn classifier.",
            "module:factory",
            str,
        ),
        _menu("sight", "Sees the group", "", _SIGHT),
        Field("threshold", "Cut-off", "Decide favourably from this probability up.", "its own"),
    ),
    "Method": (
        _menu("strategy", "Strategy", "", STRATEGIES),
        _menu("search", "Search", "", _SEARCHES),
        Field(
            "cv",
            "Folds",
            "Which rows measure the gap in tuning: auto, in_sample, or a number of folds.",
            "auto",
            parse_cv,
        ),
    ),
    "Label privacy": (
        Field(
            "label_epsilon",
            "Label ε",
            "Noise every label first. Smaller is more private; 1 and 2 are usual. Each new ε on "
            "one table spends more of the budget.",
            "not private",
        ),
        Field(
            "privacy_random_state",
            "Secret",
            "Lets the same noise be drawn again; it is never shown or exported. Empty: "
            f"{SECRET_VARIABLE} from the environment, or else a new one at each start.",
            "default",
            str,
            secret=True,
        ),
    ),
}
LAYOUT = (
    Field("sep", "Separator", "--sep: one character, tab or space.", "detect", str),
    Field(
        "header",
        "Header row",
        "--header: the row with the column names, counted from 1, or none.",
        "detect",
        parse_header,
    ),
    Field("sheet", "Sheet", "--sheet: the name of a workbook's sheet.", "detect", str),
    Field("encoding", "Encoding", "--encoding: such as utf-8 or cp1252.", "detect", str),
    Field("decimal", "Decimal mark", "--decimal: a full stop or a comma.", "detect", str),
)
_ALL = tuple(each for section in SETTINGS.values() for each in section)


def settings_texts(settings: Settings) -> dict[str, str]:
    """Return what each field of the settings form starts with."""
    own = settings.model not in MODELS
    special = {
        "model": Settings().model if own else settings.model,
        "factory": settings.model if own else "",
        "sight": "no" if _hidden(settings) else "yes",
    }
    plain = tuple(each for each in _ALL if each.name not in special)
    return _texts(plain, settings, Settings()) | special


def read_settings(settings: Settings, texts: Mapping[str, str]) -> Settings:
    """Return `settings` as the form has them, or raise ValueError."""
    values = _values(_ALL, texts, Settings())
    values["model"] = values.pop("factory") or values["model"]
    return replace(settings, choice=_with_sight(settings, values.pop("sight") == "yes"), **values)


def layout_texts(settings: Settings) -> dict[str, str]:
    return _texts(LAYOUT, settings.read, ReadOptions())


def read_layout(settings: Settings, texts: Mapping[str, str]) -> Settings:
    return replace(settings, read=ReadOptions(**_values(LAYOUT, texts, ReadOptions())))


def _texts(fields: tuple[Field, ...], values: object, defaults: object) -> dict[str, str]:
    texts = {}
    for each in fields:
        value = getattr(values, each.name)
        is_blank = value == getattr(defaults, each.name) and not each.choices
        texts[each.name] = "" if is_blank else "none" if value is None else str(value)
    return texts


def _values(
    fields: tuple[Field, ...], texts: Mapping[str, str], defaults: object
) -> dict[str, Any]:
    values = {}
    for each in fields:
        text = texts[each.name]
        try:
            values[each.name] = each.parse(text) if text else getattr(defaults, each.name, None)
        except ValueError as error:
            kind = {float: "a number", int: "a whole number"}.get(each.parse)  # type: ignore[call-overload]
            if kind is None:
                raise
            name = each.title.removeprefix("or ")
            raise ValueError(f"{name} must be {kind}; got {text!r}.") from error
    return values


def _groups(settings: Settings) -> tuple[str, ...]:
    choice = settings.choice
    default = CATALOGUE[settings.data].choice.sensitive if settings.data in CATALOGUE else ()
    return choice.sensitive or tuple(name for name, _ in choice.cuts) or default


def _hidden(settings: Settings) -> bool:
    return all(_among(name, settings.choice.drop) for name in _groups(settings))


def _among(name: str, others: tuple[str, ...]) -> bool:
    """Whether one of `others` is a way to type the same column, such as 13 for column_13."""
    for other in others:
        for typed, column in permutations((name, other)):
            with suppress(ValueError):
                return bool(find_column(typed, [column]))
    return False


def _with_sight(settings: Settings, sees: bool) -> Choice:
    choice, groups = settings.choice, _groups(settings)
    if sees != _hidden(settings):
        return choice
    others = tuple(name for name in choice.drop if not _among(name, groups))
    return replace(choice, drop=others if sees else (*others, *groups))
