"""The table of options as the fields of a form, and the way to and from their texts."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from fairrr_plugins.data.catalogue.listing import CATALOGUE
from fairrr_plugins.data.names import find_column
from fairrr_plugins.options import MODELS, OPTIONS, SECTIONS, Choice, Option, parse, rules, table
from fairrr_plugins.study.settings import Settings

_SIGHTS = {
    "yes": "The group's columns are among the features.",
    "no": "They are hidden, as lending and hiring often require. This costs more accuracy.",
}
_SIGHT = Option("yes", rules.one_of(_SIGHTS), table.METHOD, "Sees the group", name="sight")
_FACTORY = Option(None, rules.text(""), table.METHOD, "Your own model", name="factory")

SETTINGS = {
    section: tuple(
        each for each in (*OPTIONS.values(), _FACTORY, _SIGHT) if each.section == section
    )
    for section in SECTIONS
    if section != table.COLUMNS
}
LAYOUT = SETTINGS.pop(table.READING)


def settings_texts(settings: Settings) -> dict[str, str]:
    """Return what each field starts with."""
    texts = {name: each.default if each.rule.choices else "" for name, each in OPTIONS.items()}
    texts |= {name: typed[0] for name, typed in settings.texts().items()}
    own = settings.model not in MODELS
    return texts | {
        "model": Settings().model if own else settings.model,
        "factory": settings.model if own else "",
        "sight": "no" if _hidden(settings) else "yes",
        "privacy_random_state": settings.privacy_random_state or "",
    }


def read_settings(settings: Settings, texts: Mapping[str, str]) -> Settings:
    """Return `settings` as the form has them, or raise ValueError."""
    texts = {**texts, "model": texts["factory"] or texts["model"]}
    values = {
        name: parse(name, texts[name]) if texts[name] else getattr(Settings(), name, option.default)
        for name, option in OPTIONS.items()
        if option.section not in ("", table.COLUMNS)
    }
    return Settings.of(settings, choice=_with_sight(settings, texts["sight"] == "yes"), **values)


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
