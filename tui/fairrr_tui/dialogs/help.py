"""Help in plain words."""

from __future__ import annotations

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from fairrr_plugins.options import OPTIONS
from fairrr_plugins.report.glossary import GLOSSARY
from fairrr_tui import text
from fairrr_tui.dialogs.base import Popup

KEYS = {
    "1 to 6": "Result, Trade-off, Flips, Audit, Compare, History",
    "f, t, d": "The fairness metric; a usual target; your own number for it",
    "g, h": "The reference, separate attributes and strategy; hide or show the group",
    "n": "The next step, where there is one",
    "s, c, o": "The other settings; the columns; other data",
    "e, p": "Export; show the command and the Python that reproduce the result",
    "v, m": "In Result, repeat over seeds; in Compare, pick the methods",
    "Esc, r": "Cancel the work in progress; run again",
    "Ctrl+P, q": "Search every command and the themes; quit",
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
    "!": "There is a caveat, or there are too few rows to tell. Read the lines below the verdict.",
    "✘": "The target is missed by more than chance explains.",
}


class HelpDialog(Popup[None]):
    """What the keys and the words mean."""

    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss(None)", "Close")]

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
        parts = [
            text.lines([Content.styled(title, "bold underline"), *map(_term, terms.items())])
            for title, terms in topics.items()
        ]
        with self.box("Help", "↑ ↓ scroll"):
            yield VerticalScroll(Static(Content("\n\n").join(parts)))
            yield self.buttons(close="Close")


def _term(entry: tuple[str, str]) -> Content:
    return Content.assemble((text.words(entry[0]), "bold $text-accent"), "  ", entry[1])
