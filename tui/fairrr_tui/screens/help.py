"""Help in plain words."""

from __future__ import annotations

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from fairrr_plugins.study.settings import STRATEGIES
from fairrr_tui import text
from fairrr_tui.screens.base import Popup

TOPICS = {
    "The idea": {
        "FairRR": "Flips a few training labels in each group, so that a model trained on them "
        "treats the groups alike. Nothing else in your table changes.",
        "Selected": "Given the favourable decision: hired, approved, released.",
        "Gap": "The highest group's rate minus the lowest. If 26% of men and 8% of women are "
        "selected, it is 0.18.",
        "δ": "The gap you will accept: 0.02 is two percentage points. A smaller δ costs more "
        "accuracy and more flips. It is an aim, and new rows miss it by a little about half the "
        "time; set Confidence to make it a bound.",
        "Ratio": "The lowest rate over the highest. The four-fifths rule asks for 0.8.",
    },
    "Which rate? The metrics": {
        "Demographic parity": "Each group is selected equally often. Pick it when the past labels "
        "may be biased themselves.",
        "Equal opportunity": "Among people with a favourable label, each group is selected equally "
        "often. Pick it when the harm is to be passed over.",
        "Predictive equality": "Among people with an unfavourable label, each group is selected "
        "equally often. Pick it when wrong selections matter most.",
        "Equalized odds": "The last two at once. A small δ may be out of reach.",
    },
    "Reading a result": {
        "✔ Holds": "The target is met on rows that the model never saw.",
        "≈ Within noise": "It is missed on those rows, by no more than chance explains.",
        "? Too few rows": "It is missed, and a group has too few rows to say by how much.",
        "✘ Misses": "It is missed by more than chance explains.",
        "Accuracy": "The share of decisions that match the original labels. Balanced accuracy "
        "counts the favourable and the unfavourable rows equally.",
        "F1": "High when those selected have favourable labels, and few who have one are missed.",
        "AUC": "How well the scores rank favourable rows above the rest: 1 is perfect, 0.5 a coin.",
        "Calibration error": "How far the predicted probabilities are from the real rates: 0 is "
        "best. Flips tend to raise it.",
        "95% interval": "The range, in brackets, that the figure could take on other such rows.",
        "Constant": "One decision for everyone. It meets any δ, so a useful model must beat it.",
        "Gained, lost": "If no group gains, the gap was closed by levelling down.",
        "Audit": "Can the group be guessed from the other columns? BER is the guesser's error: 0 "
        "is perfect, 0.5 a coin. Below the audit's ε, hiding the group is no safeguard.",
        "Label ε": "Another ε: how private the labels are, if you ask for noise.",
    },
    "Strategies": STRATEGIES,
    "Keys": {
        "1 to 5": "Result, Trade-off, Flips, Audit, Compare",
        "s, c, o": "Settings, columns, open other data",
        "e, p": "Export; show the command and Python that reproduce the result",
        "← →": "In Trade-off, move δ",
        "v": "In Result, show the spread over seeds",
        "m": "In Compare, choose the methods",
        "Esc, r": "Cancel the work in progress; run again",
        "Ctrl+P": "Search every command, and the themes",
        "q": "Quit",
    },
}


class HelpDialog(Popup[None]):
    """What the words and the keys mean."""

    BINDINGS = [("question_mark,q", "dismiss(None)", "Close")]  # noqa: RUF012

    def compose(self) -> ComposeResult:
        with self.box("Help", "↑ ↓ scroll · Esc closes") as box:
            box.can_focus = True
            yield Static(Content("\n\n").join(_topic(*topic) for topic in TOPICS.items()))


def _topic(title: str, terms: Mapping[str, str]) -> Content:
    entries = (
        Content.assemble((f"{term}:", "bold $text-accent"), " ", meaning)
        for term, meaning in terms.items()
    )
    return text.lines([Content.styled(title, "bold underline"), *entries])
