"""The verdict and the headline figures."""

from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Label, Static

from fairrr_plugins.study.results import Verdict
from fairrr_tui import text


class VerdictView(Static):
    """The verdict's badge, and some of its sentences."""

    def __init__(self, verdict: Verdict, *sentences: str) -> None:
        self._said = text.lines(map(text.plain, sentences))
        super().__init__(text.badge(verdict) + " " + self._said)

    def outdate(self) -> None:
        """Take the badge away, which must never stand beside other settings than its own."""
        self.update(Content.styled(" Old result ", "reverse") + " " + self._said)


class TileView(Static):
    """A figure in a box."""

    def __init__(self, title: str, value: str) -> None:
        super().__init__(text.lines([text.plain(title, "$text-muted"), text.plain(value, "bold")]))
        self.set_class(title == "AUC", "-spare")  # The verdict's sentence has it too.
        self.styles.width = f"{max(len(title), len(value)) + 1}fr"


class Finding(HorizontalGroup):
    """A sentence beside its topic. With `tab`, a click opens the tab that has the details."""

    def __init__(self, topic: str, sentence: str, tab: str | None = None) -> None:
        self._tab, self._sentence = tab, Static(text.plain(sentence), classes="sentence")
        super().__init__(Label(topic, classes="topic"), self._sentence)
        self.set_class(tab is not None, "-link")

    def show(self, sentence: str) -> None:
        self._sentence.update(text.plain(sentence))

    async def on_click(self) -> None:
        if self._tab:
            await self.run_action(f"screen.tab('{self._tab}')")
