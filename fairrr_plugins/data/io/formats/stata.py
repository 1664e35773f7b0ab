"""Stata's .dta."""

import io
from dataclasses import dataclass

import pandas as pd

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.cells import plain_frame
from fairrr_plugins.data.names import shortened
from fairrr_plugins.data.options import ReadOptions
from fairrr_plugins.data.table import Edit, Table


def read(data: bytes, options: ReadOptions, limit: int | None) -> Table:
    """Read a Stata file, with value labels in place of their codes."""
    try:
        with pd.read_stata(io.BytesIO(data), iterator=True) as reader:
            content = reader.read(limit)
    except ValueError as error:
        cause = shortened(" ".join(str(error).split()), 200)
        raise ValueError(f"It is truncated, or not Stata that pandas reads ({cause}).") from error
    limits.check_shape(*content.shape)
    frame, notes = plain_frame(content)
    return Table(frame, notes=tuple(notes), options=options, origin=_Stata(data))


@dataclass(frozen=True)
class _Stata:
    data: bytes

    def suffixes(self) -> tuple[str, ...]:
        return (".dta",)

    def losses(self, suffix: str, private: bool) -> list[str]:
        return []

    def render(self, edit: Edit, suffix: str) -> bytes:
        with pd.read_stata(io.BytesIO(self.data), iterator=True) as reader:
            codes = reader.read(convert_categoricals=False)
            title, descriptions = reader.data_label, reader.variable_labels()
            value_labels = self._value_labels(codes, reader.value_labels())
        name = codes.columns[edit.position]
        code_of = {text: code for code, text in value_labels.get(name, {}).items()}
        labels = codes[name].copy()
        for change in edit.changes:
            known = code_of.get(change.value, change.value)
            labels.iloc[change.rows] = known if change.model is None else codes[name][change.model]
        buffer = io.BytesIO()
        codes.assign(**{name: labels}, **edit.added).to_stata(
            buffer,
            write_index=False,
            version=118,
            data_label=title,
            variable_labels=descriptions,
            value_labels=value_labels,
        )
        return buffer.getvalue()

    def _value_labels(
        self, codes: pd.DataFrame, sets: dict[str, dict[int, str]]
    ) -> dict[str, dict[int, str]]:
        """Each column's value labels: pandas lists the sets, but not whose they are."""
        labelled = pd.read_stata(io.BytesIO(self.data)).select_dtypes("category")
        found = {}
        for name in labelled:
            pairs = zip(codes[name], labelled[name], strict=True)
            used = {int(code): text for code, text in set(pairs) if isinstance(text, str)}
            candidates = [sets.get(name, {}), *sets.values()]
            whole = next((each for each in candidates if used.items() <= each.items()), used)
            if whole:
                found[name] = {int(code): text for code, text in whole.items()}
        return found
