"""The dialogs that change the settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from fairrr_plugins.study.settings import Settings
from fairrr_tui import fields, text
from fairrr_tui.screens.base import Popup
from fairrr_tui.widgets.form import Form
from fairrr_tui.widgets.lines import KeyBar


class FormDialog(Popup[Settings]):
    """A form, with lines that explain the field in hand. It stays open until all are valid."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Apply", key_display="enter", priority=True)
    ]

    def __init__(
        self, heading: str, form: Form, read: Callable[[Mapping[str, str]], Settings]
    ) -> None:
        super().__init__()
        self._heading, self._form, self._read = heading, form, read
        self._explanation = Static(id="explanation")

    def compose(self) -> ComposeResult:
        with self.box(self._heading):
            yield self._form
            yield self._explanation
            yield KeyBar()

    @on(Form.Touched)
    def _explain(self, event: Form.Touched) -> None:
        field = event.field
        meaning = field.rule.choices.get(self._form.texts[field.name], "")
        parts = [text.plain(f"{field.help} {meaning}".strip())]
        if field.rule.choices:
            names = " · ".join(name.replace("_", " ") for name in field.rule.choices)
            parts.append(Content.styled(names, "dim"))
        self._explanation.update(text.lines(parts), layout=False)

    def action_submit(self) -> None:
        try:
            settings = self._read(self._form.texts)
        except ValueError as error:
            self._explanation.update(text.error(str(error)), layout=False)
        else:
            self.dismiss(settings)


def settings_dialog(settings: Settings) -> FormDialog:
    """Every option of a run."""
    sections = list(fields.SETTINGS.items())
    form = Form(
        [dict(sections[::2]), dict(sections[1::2])], fields.settings_texts(settings), "delta"
    )
    return FormDialog("Settings", form, lambda texts: fields.read_settings(settings, texts))


def layout_dialog(settings: Settings) -> FormDialog:
    """How to read a file whose layout could not be worked out."""
    form = Form([{"Leave empty to detect": fields.LAYOUT}], fields.settings_texts(settings), "sep")
    return FormDialog("File layout", form, lambda texts: fields.read_settings(settings, texts))
