"""The one validator: each option's value, and the table of what cannot go together."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fairrr_plugins.options.choices import STRATEGIES, Strategy
from fairrr_plugins.options.naming import spell
from fairrr_plugins.options.rules import OptionError
from fairrr_plugins.options.table import OPTIONS, TARGETS, Option

#: Uses that some options rule out. `refuse_clashes` also knows "sample_weight".
SAVED_DESIGN = "a saved design"
FOLDER = "a folder"


def check_value(name: str, value: Any) -> None:
    """Refuse a value that breaks its option's rule. None passes where it is the default."""
    option = OPTIONS[name]
    if not (value is None and option.default is None) and not option.rule.holds(value):
        raise _refusal(option, value)


def check_values(values: Mapping[str, Any]) -> None:
    """Check each of `values` that is an option, and that they state one target at most."""
    for name, value in values.items():
        if name in OPTIONS:
            check_value(name, value)
    if len(given := [name for name in TARGETS if values.get(name) is not None]) > 1:
        *others, last = map(spell, TARGETS)
        got = " and ".join(spell(name, values[name]) for name in given)
        raise OptionError(
            f"Set at most one of {', '.join(others)} and {last}; got {got}.", (*given,)
        )


def parse(name: str, typed: str | Sequence[str]) -> Any:
    """The checked value of what a user typed: one text, or several for a repeatable option.

    Examples
    --------
    >>> parse("delta", "5%"), parse("cuts", ["age=25"])
    (0.05, (('age', 25.0),))
    """
    option, rule = OPTIONS[name], OPTIONS[name].rule
    texts = [typed] if isinstance(typed, str) else list(typed)
    try:
        values = [rule.read(each) for each in texts]
        value = rule.gather(values) if rule.gather else values[-1]
        check_value(name, value)
    except ValueError:
        raise _refusal(option, ", ".join(texts)) from None
    return value


def _refusal(option: Option, value: Any) -> OptionError:
    got = f"a value of type {type(value).__name__}" if option.secret else repr(value)
    return OptionError(option.rule.refusal(spell(option.name), got), (option.name,))


# One side of a clash: an option or a use, and the test by which the values show that it counts.
_Side = tuple[str, Callable[[Mapping[str, Any]], bool]]


def _set(name: str) -> _Side:
    return name, lambda values: values.get(name) is not None


def _is(name: str, wanted: Any) -> _Side:
    return name, lambda values: values.get(name) == wanted


def _strategy(test: Callable[[Strategy], bool]) -> _Side:
    return "strategy", lambda values: test(STRATEGIES[values["strategy"]])


_BISECTION = _is("search", "bisection")
_FOLDS: _Side = ("cv", lambda values: not isinstance(values["cv"], str | None))
_NOISY_RATES: _Side = (
    "label_epsilon",
    lambda values: values["label_epsilon"] is not None and values["metric"] != "demographic_parity",
)

# Nothing on the left goes with anything on the right, for the reason given.
_CLASHES: tuple[tuple[list[_Side], list[_Side], str], ...] = (
    ([_set("t")], [_BISECTION], "a given t needs no search"),
    (
        [_BISECTION, _set("t")],
        [
            _set("selection_rate"),
            _set("reference"),
            _is("combine", "separate"),
            _strategy(lambda strategy: not strategy.published),
            _is("metric", "equalized_odds"),
        ],
        "the published method does not cover it; use the default search",
    ),
    ([_set("test")], [_set("time")], "each says which rows the figures come from"),
    ([_BISECTION], [_FOLDS], "the published method measures on its own rows"),
    ([_set("confidence")], [_set("t")], "there is no bound to certify; give a gap or a ratio"),
    (
        [_set("confidence")],
        [_is("delta", 0), _is("min_ratio", 1)],
        "no finite sample shows that rates are exactly equal",
    ),
    ([_set("confidence")], [_set("sample_weight")], "the exact bounds count rows"),
    ([_set("confidence")], [_NOISY_RATES], "exact bounds on this metric need the true labels"),
    (
        [_strategy(lambda strategy: not strategy.portable)],
        [_set(SAVED_DESIGN), _set(FOLDER)],
        "it reads each row's features, and a design has only labels and groups to go by",
    ),
    (
        [_is("combine", "separate")],
        [_set(SAVED_DESIGN), _set(FOLDER)],
        "a design has one flip rate for each group and label, and a row may be in one group only",
    ),
    (
        [_set("confidence"), _set("person"), _set("test"), _set("time")],
        [_set(FOLDER)],
        "every row is measured there, and none is set aside",
    ),
)


def refuse_clashes(values: Mapping[str, Any], *uses: str) -> None:
    """Refuse options that cannot go with each other, or with one of `uses`, naming both."""
    defaults = {name: option.default for name, option in OPTIONS.items()}
    values = {**defaults, **values, **dict.fromkeys(uses, True)}
    if all(values.get(name) is None for name in TARGETS):
        values["delta"] = 0
    for firsts, seconds, why in _CLASHES:
        sides = [[name for name, counts in side if counts(values)] for side in (firsts, seconds)]
        if all(sides):
            names = (sides[0][0], sides[1][0])
            first, second = (_named(name, values) for name in names)
            raise OptionError(f"{first} cannot be combined with {second}: {why}.", names)


def _named(name: str, values: Mapping[str, Any]) -> str:
    if name not in OPTIONS:
        return name
    option, value = OPTIONS[name], values[name]
    said = option.keyword if option.keyword in values else name
    telling = bool(option.rule.choices) or name in ("delta", "min_ratio")
    return spell(said, value) if telling else spell(said)
