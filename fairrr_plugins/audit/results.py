"""What an audit returns: immutable, and plain enough to write as JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Verdict = Literal["predictable", "inconclusive", "not found predictable"]

_MEANINGS = {
    "predictable": (
        "An auditor reached ε: hiding the group's column does not rule out a ratio of "
        "{ratio:g} or less."
    ),
    "inconclusive": "The interval of the BER holds ε, so these rows do not settle it.",
    "not found predictable": (
        "These auditors did not reach ε. That is no proof: a better auditor might."
    ),
    None: "There is no verdict without ε, which needs the rates in labels or predictions.",
}


@dataclass(frozen=True)
class Score:
    """A balanced error rate (BER) on held-out rows: 0 is perfect, 0.5 is chance.

    Attributes
    ----------
    ber, low, high : float
        The estimate and its interval.
    auditor : str
        What made the guesses: an auditor's name, "labels" or "predictions".
    pair : tuple of str
        The two groups (or labels) that were told apart.
    """

    ber: float
    low: float
    high: float
    auditor: str
    pair: tuple[str, str]


@dataclass(frozen=True)
class Signal:
    """What labels or predictions, on their own, say of the group.

    Attributes
    ----------
    score : Score
        The group's BER from the signal. Its pair is the lowest group, then the highest.
    rates : tuple of (str, float)
        Each group's share of favourable values.
    ratio, ratio_low, ratio_high : float or None
        The disparate-impact ratio (smallest rate over largest) and its interval. None when
        no row is favourable.
    """

    score: Score
    rates: tuple[tuple[str, float], ...]
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None

    @property
    def ber(self) -> float:
        """The group's BER from the signal."""
        return self.score.ber


@dataclass(frozen=True)
class Proxy:
    """One of the user's columns, in the order in which they give the group away.

    Attributes
    ----------
    column : str
        Its name, or its position in an array.
    importance : float
        How much the BER rose when the column was shuffled, with those ranked above it gone.
    ber_alone : float
        The BER from this column by itself.
    ber_without : float or None
        The BER of refitted auditors without this column and those above it. None below the
        top columns.
    """

    column: str
    importance: float
    ber_alone: float
    ber_without: float | None


@dataclass(frozen=True)
class Audit:
    """How well the group can be predicted, and what that allows a classifier to do.

    Attributes
    ----------
    features : Score
        The group's BER from the features: the best auditor on the most distinct pair of groups.
    auditors, pairs : tuple of Score
        The best score of each auditor, and of each pair of groups.
    labels, predictions : Signal or None
        The same question, asked of `y` and of `y_pred`.
    label_from_features : Score or None
        The label's own BER from the features. It rises when a repair destroys information.
    beta : float or None
        The lowest group's rate in the predictions, else in the labels.
    epsilon : float or None
        The BER that a classifier with that `beta` and a ratio of `min_ratio` would reach.
    verdict : {"predictable", "inconclusive", "not found predictable"} or None
        Where the interval of `features` lies against `epsilon`. It is not a legal finding.
    implied_ratio : float or None
        The lowest ratio open to a classifier that has that `beta` and cannot see the group,
        if no predictor beats the measured BER.
    proxies : tuple of Proxy
        Empty unless asked for.
    min_ratio, confidence : float
        As given.
    rows, rows_used : int
        Rows with a group, and those of them that the auditors were scored on.
    hidden : tuple of str
        The group's own columns, which the auditors did not see.
    sample_notes : tuple of str
        The part of `notes` that is about the auditors' rows and columns.
    """

    features: Score
    auditors: tuple[Score, ...]
    pairs: tuple[Score, ...]
    proxies: tuple[Proxy, ...]
    min_ratio: float
    confidence: float
    rows: int
    rows_used: int
    hidden: tuple[str, ...]
    sample_notes: tuple[str, ...]
    labels: Signal | None = None
    predictions: Signal | None = None
    label_from_features: Score | None = None
    beta: float | None = None
    epsilon: float | None = None
    verdict: Verdict | None = None
    implied_ratio: float | None = None

    @property
    def ber(self) -> float:
        """The group's BER from the features."""
        return self.features.ber

    @property
    def interval(self) -> tuple[float, float]:
        """The interval of `ber`, corrected for the number of auditors and pairs."""
        return self.features.low, self.features.high

    @property
    def signal(self) -> Signal | None:
        """The source of `beta`: the predictions, else the labels."""
        return self.predictions or self.labels

    @property
    def meaning(self) -> str:
        """The verdict in a sentence."""
        return _MEANINGS[self.verdict].format(ratio=self.min_ratio)

    @property
    def notes(self) -> tuple[str, ...]:
        """Anything that limits these figures, in plain words."""
        if self.signal and self.beta == 0:
            lowest = self.signal.score.pair[0]
            note = f"No row of {lowest} is favourable, so β is 0 and ε is no better than chance."
        elif self.beta is not None and self.beta > self.min_ratio:
            note = (
                f"Every group's rate is above {self.min_ratio:g}, and at such rates no classifier "
                f"has a ratio of {self.min_ratio:g} or less, whatever the BER."
            )
        else:
            return self.sample_notes
        return (*self.sample_notes, note)

    def to_dict(self) -> dict[str, Any]:
        """Return every figure, in types that `json.dumps` takes."""
        figures = {name: value for name, value in asdict(self).items() if name != "sample_notes"}
        return {"ber": self.ber, **figures, "meaning": self.meaning, "notes": self.notes}


@dataclass(frozen=True)
class AuditChange:
    """The audit before and after a repair.

    Attributes
    ----------
    before, after : Audit
    explanation : str
        Why the BER from the features did or did not move.
    """

    before: Audit
    after: Audit
    explanation: str

    def table(self) -> list[tuple[str, float, float]]:
        """Return (what is predicted from what, BER before, BER after) for all that was given."""
        rows = [
            ("Group from features", self.before.features, self.after.features),
            ("Group from labels", self.before.labels, self.after.labels),
            ("Group from predictions", self.before.predictions, self.after.predictions),
            (
                "Label from features",
                self.before.label_from_features,
                self.after.label_from_features,
            ),
        ]
        return [(title, old.ber, new.ber) for title, old, new in rows if old and new]

    def to_dict(self) -> dict[str, Any]:
        """Return every figure, in types that `json.dumps` takes."""
        return {
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
            "explanation": self.explanation,
        }
