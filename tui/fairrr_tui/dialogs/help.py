"""Help in plain words."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from fairrr_plugins.options import OPTIONS
from fairrr_plugins.report.glossary import GLOSSARY
from fairrr_tui import text
from fairrr_tui.dialogs.base import Popup
from fairrr_tui.widgets.grids import definitions, section

KEYS = {
    "1 to 6": "Result, Trade-off, Flips, Audit, Compare, History",
    "n": "Take the next step, where there is one",
    "f": "Change the fairness metric",
    "t, d": "Pick a usual target; type your own δ or ratio",
    "g": "Choose the groups to measure, the reference and the strategy",
    "h": "Hide the group from the learner, or show it",
    "c, s": "Choose the columns; change the other settings",
    "e": "Export the relabelled table, the report, the design or a script",
    "p": "Show the command and the Python that reproduce the result",
    "v, m": "In Result, repeat over seeds; in Compare, pick the methods",
    "Esc, r": "Cancel the work in progress; run again",
    "o, q": "Open other data; quit",
    "Ctrl+P": "Search every command and theme",
}
METRICS = {
    "Demographic parity": "Pick it when the past labels may be biased themselves.",
    "Equal opportunity": "Pick it when the harm is to be passed over.",
    "Predictive equality": "Pick it when wrong selections matter most.",
    "Equalized odds": "A small δ may be out of reach.",
}
SIGNS = {
    "✔": "The target is met, on rows that the model never saw.",
    "≈": "The figure is past the target by no more than chance explains. FairRR aims at the "
    "target itself, so this happens about half the time. The next step can aim lower.",
    "!": "There is a caveat, or there are too few rows to tell. Read the amber lines.",
    "✘": "The target is missed by more than chance explains.",
}


class HelpDialog(Popup[None]):
    """What the keys and the words mean."""

    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "cancel", "Close")]

    def compose(self) -> ComposeResult:
        meanings = OPTIONS["metric"].rule.choices
        topics = {
            "Keys": KEYS,
            "The verdict's sign": SIGNS,
            "Which metric?": {
                name: f"{meanings[name.lower().replace(' ', '_')]} {advice}"
                for name, advice in METRICS.items()
            },
            "Strategies": OPTIONS["strategy"].rule.choices,
            "Words": GLOSSARY,
        }
        with self.box("Help", "↑ ↓ scroll"):
            with VerticalScroll():
                for title, terms in topics.items():
                    pairs = ((text.words(term), meaning) for term, meaning in terms.items())
                    yield section(title, definitions(pairs))
            yield self.buttons(close="Close")
