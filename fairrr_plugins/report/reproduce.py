"""The command and the Python that give a result again. Neither holds the privacy secret."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from fairrr_plugins.report.templating import render
from fairrr_plugins.study.options import flag, options_of
from fairrr_plugins.study.results import Check, Result
from fairrr_plugins.study.settings import SECRET_VARIABLE, Settings

TOOLKITS = {"fairlearn": "Fairlearn", "aif360": "AIF360"}


def check_toolkit(toolkit: str) -> None:
    """Refuse a toolkit that there is no script for."""
    if toolkit not in TOOLKITS:
        raise ValueError(f"toolkit must be one of {', '.join(TOOLKITS)}; got {toolkit!r}.")


def command(result: Result | Check) -> str:
    """The `fairrr` command, quoted for a POSIX shell, to run from the same folder."""
    settings = result.settings
    options = [
        (name, str(value))
        for name, values in options_of(settings).items()
        for value in (values if isinstance(values, tuple) else [values])
    ]
    data = f"./{settings.data}" if settings.data.startswith("-") else settings.data
    if isinstance(result, Check):
        return _line(["fairrr", "check", data, *_words([*result.arguments, *options])])
    return _line(["fairrr", "run", data, *_words(options)])


def _line(words: list[str]) -> str:
    # shlex leaves a leading = bare, and zsh would look the rest up as a command.
    quoted = map(shlex.quote, words)
    return " ".join(f"'{word}'" if word.startswith("=") else word for word in quoted)


def _words(options: list[tuple[str, Any]]) -> Iterator[str]:
    for name, value in options:
        yield flag(name)
        if value is not None:
            yield value


def python(result: Result, toolkit: str = "fairlearn") -> str:
    """A script that prints the held-out gap and accuracy, by the toolkit's own metrics."""
    from fairrr_plugins.core.metrics import METRICS
    from fairrr_plugins.study.figures import RATES
    from fairrr_plugins.study.models import estimator_options

    check_toolkit(toolkit)
    settings = result.settings
    options = estimator_options(settings)
    if settings.confidence:
        options["confidence"] = settings.confidence
    return render(
        f"{toolkit}.py.jinja",
        settings=settings,
        loading=_loading(result),
        reading=_reading(settings),
        key=result.sample.key_column,
        options=options,
        rates=[RATES[labels].__name__ for labels in METRICS[settings.metric]],
        secret_variable=SECRET_VARIABLE,
    )


def _reading(settings: Settings) -> dict[str, Any]:
    defaults = asdict(Settings().read)
    return {name: value for name, value in asdict(settings.read).items() if value != defaults[name]}


def _loading(result: Result) -> dict[str, Any]:
    # The user's own choice: the completed one lists label values in order of true frequency.
    choice = {name: value for name, value in asdict(result.settings.choice).items() if value}
    if (key := result.sample.key_column) and key not in choice.get("drop", ()):
        choice["drop"] = (*choice.get("drop", ()), key)
    plain = {name: list(v) if isinstance(v, tuple) else v for name, v in choice.items()}
    return {**plain, **_reading(result.settings)}
