"""The command-line options of `Settings`, declared once for `fairrr` and `fairrr-tui`."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Annotated, Any

import typer

from fairrr_plugins.data.options import Choice, ReadOptions, parse_cut, parse_header
from fairrr_plugins.study.settings import (
    METRICS,
    MODELS,
    SECRET_VARIABLE,
    STRATEGIES,
    Settings,
)

BAD_INPUT = 2
NOT_MET = 3

_Texts = list[str]

# name: (type, placeholder, help), under the heading that --help shows.
_OPTIONS: dict[str, dict[str, tuple[Any, str, str]]] = {
    "Columns": {
        "label": (str, "COL", "The column of past outcomes or decisions."),
        "favorable": (_Texts, "VALUE", "A label value that is good for the person. Repeatable."),
        "sensitive": (_Texts, "COL", "A column that holds the groups. Repeatable."),
        "privileged": (str, "VALUE", "Compare this group with all the other rows."),
        "cut": (_Texts, "COL=VALUE", "Split a numeric group column, as in age=25. Repeatable."),
        "drop": (_Texts, "COL", "Hide a column from the learner, even a group. Repeatable."),
        "missing_group": (str, "RULE", "Rows with no group: error (default), ignore or group."),
        "key": (str, "COL", "A unique column, so that a row flips alike in any batch."),
    },
    "Target": {
        "metric": (str, "NAME", f"{', '.join(METRICS)}. The first is the default."),
        "delta": (float, "D", "The largest gap between two groups' rates. Default: 0."),
        "min_ratio": (float, "R", "Instead of a gap: the smallest rate over the largest."),
        "t": (float, "T", "Instead of a gap: the paper's t, with no search."),
        "selection_rate": (str, "RATE", "Keep this share of favourable decisions, or 'original'."),
        "confidence": (float, "C", "Certify the bound at this confidence, such as 0.95."),
    },
    "Learner and method": {
        "model": (str, "NAME", f"{', '.join(MODELS)} or package.module:factory."),
        "threshold": (float, "P", "Decide favourably from this probability up."),
        "strategy": (str, "NAME", f"{', '.join(STRATEGIES)}. The first is the default."),
        "search": (str, "NAME", "guided (default), or the paper's bisection."),
        "cv": (str, "FOLDS", "Rows that measure the gap in tuning: auto, in_sample or N folds."),
        "seed": (int, "N", "Decides the split and the flips. Default: 0."),
        "test_size": (float, "SHARE", "The share of rows held out. Default: 0.2."),
    },
    "Label privacy": {
        "label_epsilon": (float, "E", "Noise every label first, for ε-label privacy."),
        "privacy_random_state": (str, "SECRET", f"The noise's secret; or set {SECRET_VARIABLE}."),
    },
    "Reading the file": {
        "sep": (str, "CHAR", "The character between fields."),
        "header": (str, "N|none", "The row with the column names, counted from 1."),
        "sheet": (str, "NAME", "The sheet of a workbook."),
        "encoding": (str, "NAME", "The text encoding, such as cp1252."),
        "decimal": (str, "CHAR", "The decimal mark: . or ,"),
    },
}

READING = tuple(_OPTIONS["Reading the file"])
COLUMNS = tuple(name for name in _OPTIONS["Columns"] if name != "key")
ALL = tuple(name for panel in _OPTIONS.values() for name in panel)


def takes_settings(
    names: Iterable[str] = ALL, *, data_required: bool = True
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a Typer command DATA and the named options in place of its `settings` parameter."""
    added = [_data_parameter(data_required), *_option_parameters(set(names))]

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def wrapper(**given: Any) -> Any:
            values = {parameter.name: given.pop(parameter.name) for parameter in added}
            try:
                settings = settings_from(values)
            except ValueError as error:
                typer.echo(f"Error: {error}", err=True)
                raise typer.Exit(BAD_INPUT) from error
            return command(settings=settings, **given)

        merged = []
        for name, own in inspect.signature(command).parameters.items():
            merged += added if name == "settings" else [own.replace(kind=own.KEYWORD_ONLY)]
        wrapper.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in merged}
        return wrapper

    return decorate


def _data_parameter(required: bool) -> inspect.Parameter:
    argument = typer.Argument(
        metavar="DATA", help="A catalogue name, such as adult, or a file.", show_default=False
    )
    return inspect.Parameter(
        "data",
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if required else "",
        annotation=Annotated[str, argument],
    )


def _option_parameters(names: set[str]) -> Iterable[inspect.Parameter]:
    for panel, options in _OPTIONS.items():
        for name, (kind, placeholder, text) in options.items():
            if name in names:
                option = typer.Option(
                    flag(name),
                    metavar=placeholder,
                    help=text,
                    rich_help_panel=panel,
                    show_default=False,
                )
                annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
                yield inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )


def flag(name: str) -> str:
    """Return the flag of an option."""
    return "--" + name.replace("_", "-")


def settings_from(values: dict[str, Any]) -> Settings:
    """Build the settings from parsed options, where None stands for an option left out."""
    given = {name: value for name, value in values.items() if value is not None}
    if "privacy_random_state" in given and "label_epsilon" in values.keys() - given.keys():
        raise ValueError("--privacy-random-state makes nothing private without --label-epsilon.")
    reading = {name: given.pop(name) for name in READING if name in given}
    if "header" in reading:
        reading["header"] = parse_header(reading["header"])
    choice = Choice(
        label=given.pop("label", None),
        favorable=tuple(given.pop("favorable", ())),
        sensitive=tuple(given.pop("sensitive", ())),
        drop=tuple(given.pop("drop", ())),
        cuts=tuple(parse_cut(cut) for cut in given.pop("cut", ())),
        privileged=given.pop("privileged", None),
    )
    if "cv" in given:
        given["cv"] = parse_cv(given["cv"])
    if "selection_rate" in given:
        given["selection_rate"] = parse_selection_rate(given["selection_rate"])
    return Settings(read=ReadOptions(**reading), choice=choice, **given)


def parse_cv(text: str) -> int | str:
    """Read the value of `--cv`."""
    word = text.strip().casefold().replace("-", "_")
    if word.isdecimal() and int(word) >= 2:
        return int(word)
    if word in ("auto", "in_sample"):
        return word
    raise ValueError(f"--cv must be auto, in_sample or at least 2 folds; got {text!r}.")


def parse_selection_rate(text: str) -> float | str:
    """Read the value of `--selection-rate`. `Settings` refuses any word but "original"."""
    try:
        return float(text)
    except ValueError:
        return text.strip().casefold()


def options_of(settings: Settings) -> dict[str, Any]:
    """Return the options that differ from their defaults: `settings_from` in reverse.

    The privacy secret is never among them.
    """
    values = _changed(settings.choice, Choice())
    values["cut"] = tuple(f"{column}={value!r}" for column, value in values.pop("cuts", ()))
    values |= _changed(settings.read, ReadOptions()) | _changed(settings, Settings())
    return {
        name: "none" if values[name] is None else values[name]
        for name in ALL
        if values.get(name, ()) != () and name != "privacy_random_state"
    }


def _changed(values: Any, defaults: Any) -> dict[str, Any]:
    pairs = ((field.name, getattr(values, field.name)) for field in fields(values))
    return {name: value for name, value in pairs if value != getattr(defaults, name)}
