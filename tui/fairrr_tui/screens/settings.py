"""The dialogs that change the settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.widgets import Button, Input, Label, Select, Static

from fairrr_plugins.study.settings import Settings
from fairrr_tui import fields, text
from fairrr_tui.fields import Field
from fairrr_tui.screens.base import Popup, buttons
from fairrr_tui.widgets.controls import Menu


class FormDialog(Popup[Settings]):
    """Fields, with a line that explains the one in focus. It stays open until they are valid."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "submit", "Run")]

    def __init__(self, settings: Settings, texts: Mapping[str, str]) -> None:
        super().__init__()
        self.settings = settings
        self.texts = dict(texts)
        self._fields: dict[str, Field] = {}

    def read(self) -> Settings:
        raise NotImplementedError

    def rows(self, shown: Iterable[Field]) -> ComposeResult:
        for field in shown:
            self._fields[field.name] = field
            yield HorizontalGroup(Label(field.title), self._control(field), classes="field")

    def _control(self, field: Field) -> Input | Menu:
        value = self.texts[field.name]
        if field.choices:
            return Menu({name: name.replace("_", " ") for name in field.choices}, value, field.name)
        is_secret = field.name == "privacy_random_state"
        return Input(value, field.blank, password=is_secret, id=field.name, compact=True)

    @on(Input.Changed)
    @on(Select.Changed)
    def _edited(self, event: Input.Changed | Select.Changed) -> None:
        self.texts[str(event.control.id)] = str(event.value)
        self._explain()

    @on(events.DescendantFocus)
    def _explain(self) -> None:
        if field := self._fields.get((self.focused and self.focused.id) or ""):
            meaning = field.choices.get(self.texts[field.name], "")
            self.query_one("#explanation", Static).update(
                text.plain(f"{field.help} {meaning}".strip()), layout=False
            )

    @on(Input.Submitted)
    @on(Button.Pressed, "#accept")
    def action_submit(self) -> None:
        try:
            settings = self.read()
        except ValueError as error:
            self.query_one("#explanation", Static).update(text.error(str(error)))
        else:
            self.dismiss(settings)


class SettingsDialog(FormDialog):
    """Every option of a run."""

    AUTO_FOCUS = "#delta"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, fields.settings_texts(settings))

    def compose(self) -> ComposeResult:
        sections = list(fields.SETTINGS.items())
        with self.box("Settings", "↑ ↓ move · Enter runs, or opens a menu · Ctrl+R runs"):
            with HorizontalGroup():
                for column in (sections[:2], sections[2:]):
                    with VerticalGroup(classes="half"):
                        for title, shown in column:
                            yield Label(title, classes="section")
                            yield from self.rows(shown)
            yield Static(id="explanation")
            yield buttons("Run")

    def read(self) -> Settings:
        return fields.read_settings(self.settings, self.texts)

    @on(Input.Changed, "#delta, #min_ratio, #t")
    def _one_target(self, event: Input.Changed) -> None:
        for name in fields.TARGETS:
            if event.value and name != event.input.id:
                self.query_one(f"#{name}", Input).clear()

    @on(Select.Changed, "#model")
    def _one_model(self, event: Select.Changed) -> None:
        if event.select.has_focus_within:
            self.query_one("#factory", Input).clear()


class LayoutDialog(FormDialog):
    """How to read a file that could not be worked out."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, fields.layout_texts(settings))

    def compose(self) -> ComposeResult:
        with self.box("File layout", "↑ ↓ move · Enter reads the file again"):
            yield from self.rows(fields.LAYOUT)
            yield Static(id="explanation")
            yield buttons("Read")

    def read(self) -> Settings:
        return fields.read_layout(self.settings, self.texts)
