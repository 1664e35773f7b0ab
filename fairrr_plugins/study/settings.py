"""Everything that decides a study's figures. Importing this loads neither NumPy nor pandas."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from os import PathLike, environ, fspath
from typing import Any

from fairrr_plugins.data.options import Choice, ReadOptions

METRICS = {
    "demographic_parity": "Every group is selected at the same rate.",
    "equal_opportunity": "Those with a favourable label are selected at the same rate.",
    "predictive_equality": "Those with an unfavourable label are selected at the same rate.",
    "equalized_odds": "Equal opportunity and predictive equality at once.",
}
STRATEGIES = {
    "random": "Flip labels at random, as published.",
    "ranked": "Flip by score, for accuracy.",
    "boundary": "Flip by score, as few labels as possible.",
    "weights": "Flip nothing, and weight the rows instead.",
}
MODELS = {
    "logistic": "logistic regression",
    "boosted": "boosted trees",
    "forest": "random forest",
    "neighbors": "nearest neighbours",
    "svm": "linear SVM",
    "mlp": "small neural network",
}
SEARCHES = ("guided", "bisection")
MISSING_GROUP = ("error", "ignore", "group")
SECRET_VARIABLE = "FAIRRR_PRIVACY_KEY"


def _environment_secret() -> str | None:
    return environ.get(SECRET_VARIABLE) or None


@dataclass(frozen=True)
class Settings:
    """The data, the learner and FairRR's options for one experiment.

    Parameters
    ----------
    data : str
        A catalogue name or the path of a file.
    read : ReadOptions
    choice : Choice
        The label, its favourable values and the groups. A catalogue entry has its own.
    metric : str
        FairRR's `constraints`.
    model : str
        A built-in learner's name, or `package.module:factory`.
    seed : int
        Decides the split, the flips and the learner's own randomness.
    test_size : float
        The share of rows held out for the figures.
    key : str, optional
        A column that is unique per row, from which each row's draw is made. It is no feature.
    privacy_random_state : str, optional
        The secret behind `label_epsilon`'s noise. It is never printed or exported. The default
        is the variable `FAIRRR_PRIVACY_KEY`, or else one drawn for the life of the process.
    delta, min_ratio, t, strategy, search, cv, threshold, selection_rate, confidence, \
missing_group, label_epsilon
        As in `FairRRClassifier`.

    Examples
    --------
    >>> Settings("adult", min_ratio=0.8).target_delta is None
    True
    """

    data: str = ""
    read: ReadOptions = field(default_factory=ReadOptions)
    choice: Choice = field(default_factory=Choice)
    metric: str = "demographic_parity"
    delta: float | None = None
    min_ratio: float | None = None
    t: float | None = None
    strategy: str = "random"
    search: str = "guided"
    cv: int | str = "auto"
    threshold: float | None = None
    selection_rate: float | str | None = None
    confidence: float | None = None
    missing_group: str = "error"
    model: str = "logistic"
    seed: int = 0
    test_size: float = 0.2
    label_epsilon: float | None = None
    privacy_random_state: str | None = field(default_factory=_environment_secret, repr=False)
    key: str | None = None

    def __post_init__(self) -> None:
        _check_name("metric", self.metric, METRICS)
        _check_name("strategy", self.strategy, STRATEGIES)
        _check_name("search", self.search, SEARCHES)
        _check_name("missing_group", self.missing_group, MISSING_GROUP)
        if not isinstance(self.model, str):
            raise TypeError(
                "model must be a name or 'package.module:factory', so that the run can be "
                f"repeated; got a {type(self.model).__name__}."
            )
        if ":" not in self.model:
            _check_name("model", self.model, [*MODELS, "package.module:factory"])
        if not isinstance(self.seed, Integral) or not 0 <= int(self.seed) < 2**32:
            raise ValueError(f"seed must be a whole number from 0 to 2^32 - 1; got {self.seed!r}.")
        if self.privacy_random_state == "":
            raise ValueError("privacy_random_state must be a secret; got an empty text.")
        self._check_ranges()
        given = [name for name in ("delta", "min_ratio", "t") if getattr(self, name) is not None]
        if len(given) > 1:
            raise ValueError(f"Set one of delta, min_ratio and t; got {' and '.join(given)}.")

    def _check_ranges(self) -> None:
        _check_range("delta", self.delta, "from 0 to 1", 0, 1, ends=(0, 1))
        _check_range("min_ratio", self.min_ratio, "above 0 and at most 1", 0, 1, ends=(1,))
        _check_range("t", self.t, "between -1 and 1", -1, 1)
        _check_range("label_epsilon", self.label_epsilon, "above 0 and finite", 0, math.inf)
        for name in ("threshold", "confidence", "test_size"):
            _check_range(name, getattr(self, name), "between 0 and 1", 0, 1)
        if self.selection_rate != "original":
            rule = "between 0 and 1, or 'original'"
            _check_range("selection_rate", self.selection_rate, rule, 0, 1)

    @classmethod
    def of(cls, settings: "Settings | str | PathLike[str]", **changes: Any) -> "Settings":
        """Return the settings, or the defaults for some data, with `changes` made.

        Those may also be the column and reading options of `load_dataset`, such as `label`.
        """
        if not isinstance(settings, Settings | str | PathLike):
            raise TypeError(
                "settings must be Settings, a catalogue name or a path; "
                f"got {type(settings).__name__}. For a table in memory use FairRRClassifier."
            )
        base = settings if isinstance(settings, Settings) else cls(fspath(settings))
        read, choice = (
            {each.name: changes.pop(each.name) for each in fields(part) if each.name in changes}
            for part in (ReadOptions, Choice)
        )
        base = replace(base, **changes)
        choice = {name: _as_chosen(name, value) for name, value in choice.items()}
        return replace(base, read=replace(base.read, **read), choice=replace(base.choice, **choice))

    @property
    def target_delta(self) -> float | None:
        """The gap aimed at: 0 when nothing is set, None under `min_ratio` or `t`."""
        if self.min_ratio is not None or self.t is not None:
            return None
        return self.delta or 0.0

    @property
    def private(self) -> bool:
        """Whether the labels are noised before anything else reads them."""
        return self.label_epsilon is not None


def _as_chosen(name: str, value: Any) -> Any:
    if name == "cuts":
        pairs = value.items() if isinstance(value, Mapping) else value
        return tuple((column, float(cut)) for column, cut in pairs)
    if name in ("label", "privileged"):
        return None if value is None else str(value)
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value if several else [value]))


def _check_name(name: str, value: str, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"{name} must be one of {', '.join(known)}; got {value!r}.")


def _check_range(
    name: str, value: Any, rule: str, low: float, high: float, ends: tuple[float, ...] = ()
) -> None:
    if value is None:
        return
    if not isinstance(value, Real) or not (low < float(value) < high or value in ends):
        raise ValueError(f"{name} must be a number {rule}; got {value!r}.")
