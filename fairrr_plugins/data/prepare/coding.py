"""How a row's cells become its 0/1 label and its group, the same way in every batch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pydantic import TypeAdapter, ValidationError

from fairrr_plugins.data import limits
from fairrr_plugins.data.io.header import looks_numeric
from fairrr_plugins.data.names import find_column, listed, suggestion
from fairrr_plugins.data.options import Choice
from fairrr_plugins.data.prepare.joint import CROSSING
from fairrr_plugins.data.table import Change
from fairrr_plugins.data.values import is_missing_mark, map_values, spell, value_counts, value_key

_FORMAT_VERSION = 1
_DAMAGED = "The design's saved columns are damaged or incomplete"


@dataclass(frozen=True)
class Coding:
    """A choice, with the spellings found in the table that it was made on.

    Label values are listed commonest first. `spellings` has the values of each group column.
    `others` is the name of all rows outside the privileged group, if they are merged.
    """

    label: str
    favorable: tuple[str, ...]
    unfavorable: tuple[str, ...]
    sensitive: tuple[str, ...]
    spellings: tuple[tuple[str, ...], ...]
    cuts: tuple[tuple[str, float], ...] = ()
    privileged: str | None = None
    others: str | None = None

    def labels(self, frame: pd.DataFrame) -> pd.Series:
        """1.0 where the label is favourable, 0.0 where it is not, and NaN where it is missing."""
        column = frame[find_column(self.label, frame.columns, "The label")]
        classes = dict.fromkeys(map(value_key, self.unfavorable), 0.0)
        classes |= dict.fromkeys(map(value_key, self.favorable), 1.0)

        def classify(value: object) -> float:
            if value_key(value) in classes or is_missing_mark(value):
                return classes.get(value_key(value), np.nan)
            raise ValueError(
                f"The label {self.label!r} has the new value {spell(value)!r}. "
                f"The known values are {listed(self.favorable + self.unfavorable)}."
            )

        return map_values(column, classify, float)

    def groups(self, frame: pd.DataFrame) -> pd.Series:
        """The name of each row's group, missing if any of its group cells is."""
        first, *rest = (self._part(frame, name) for name in self.sensitive)
        for part in rest:
            first = first + CROSSING + part
        if self.others is not None:
            first = first.mask(first.notna() & (first != self.privileged), self.others)
        return first.rename(CROSSING.join(self.sensitive))

    def _part(self, frame: pd.DataFrame, name: str) -> pd.Series:
        column = frame[find_column(name, frame.columns, "The groups")]
        if edges := [value for cut, value in self.cuts if cut == name]:
            return _bands(column, name, edges)
        values = self.respell(column, name)
        if len(self.sensitive) == 1:
            return values
        return map_values(
            values, lambda text: f"{name}={text}" if looks_numeric(text) else text, "str"
        )

    def respell(self, column: pd.Series, name: str) -> pd.Series:
        """The group column `name` as text, with one spelling for each value."""
        known = {value_key(text): text for text in self.spellings[self.sensitive.index(name)]}
        return map_values(column, lambda value: known.get(value_key(value), spell(value)), "str")

    def assignments(self, column: pd.Series, classes: np.ndarray) -> tuple[Change, ...]:
        """Give each row the usual value of its class in `classes`; NaN leaves a row alone."""
        found = []
        for side, new in ((1, self.favorable[0]), (0, self.unfavorable[0])):
            if len(rows := np.flatnonzero(classes == side)):
                found.append(Change(rows, *_example(column, new)))
        return tuple(found)

    def alphabetical(self) -> "Coding":
        """With the label values in order of name: their frequencies are private with the labels."""
        favorable, unfavorable = tuple(sorted(self.favorable)), tuple(sorted(self.unfavorable))
        return replace(self, favorable=favorable, unfavorable=unfavorable)

    def to_dict(self) -> dict[str, Any]:
        """The coding as JSON values."""
        return {"format_version": _FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Coding":
        """The coding that `to_dict` described."""
        if (version := content.get("format_version")) != _FORMAT_VERSION:
            raise ValueError(
                f"The saved columns have format_version {version!r}, not {_FORMAT_VERSION}."
            )
        try:
            coding = TypeAdapter(cls).validate_python(content)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{first['loc'][0]}: {first['msg']}"
            raise ValueError(f"{_DAMAGED} ({cause}).") from None
        paired = len(coding.sensitive) == len(coding.spellings)
        if not (coding.favorable and coding.unfavorable and coding.sensitive and paired):
            raise ValueError(f"{_DAMAGED} (a list lacks its values).")
        return coding


def _example(column: pd.Series, text: str) -> tuple[Any, int | None]:
    """The cell that spells `text` and its row; if no row has it, `text` in the column's type."""
    for same in (spell, value_key):
        matches = (map_values(column, same, "str") == same(text)).to_numpy()
        if matches.any():
            return column.iloc[[matches.argmax()]].tolist()[0], int(matches.argmax())
    dtype = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    if types.is_bool_dtype(dtype):
        return value_key(text) == "true", None
    if types.is_numeric_dtype(dtype) and looks_numeric(text):
        return (int(text) if float(text).is_integer() else float(text)), None
    return text, None


def _bands(column: pd.Series, name: str, edges: list[float]) -> pd.Series:
    def number(value: Any) -> float:
        try:
            return np.nan if is_missing_mark(value) else float(value)
        except (TypeError, ValueError):
            raise ValueError(f"--cut needs numbers, but {name!r} holds {spell(value)!r}.") from None

    numeric = types.is_numeric_dtype(column.dtype)
    numbers = (column if numeric else map_values(column, number, float)).to_numpy(
        float, na_value=np.nan
    )
    names = [
        f"{name} <= {spell(edges[0])}",
        *(f"{spell(low)} < {name} <= {spell(high)}" for low, high in pairwise(edges)),
        f"{name} > {spell(edges[-1])}",
    ]
    bands = pd.array(names, dtype="str").take(np.searchsorted(edges, numbers))
    return pd.Series(bands, index=column.index).mask(np.isnan(numbers))


def build_coding(frame: pd.DataFrame, choice: Choice, counts: Any = None) -> Coding:
    """The coding of a resolved choice.

    `frame` may be just the distinct rows of the label and group columns, with their `counts`.
    """
    label = str(choice.label)
    favorable, unfavorable = _label_values(frame[label], choice.favorable, counts)
    cut = {name for name, _ in choice.cuts}
    spellings = tuple(
        () if name in cut else _group_values(frame[name], counts) for name in choice.sensitive
    )
    coding = Coding(label, favorable, unfavorable, choice.sensitive, spellings, choice.cuts)
    names = sorted(coding.groups(frame)[coding.labels(frame).notna()].dropna().unique())
    if len(names) < 2:
        found = f"only the group {names[0]!r}" if names else "no group"
        raise ValueError(f"{listed(choice.sensitive)} gives {found}; two or more are needed.")
    if choice.privileged is not None:
        privileged = _find_group(choice.privileged, names, choice.sensitive)
        others = f"not {privileged}" if len(names) > 2 else None
        return replace(coding, privileged=privileged, others=others)
    if len(names) > limits.MAX_GROUPS:
        raise _too_many_groups(choice.sensitive, len(names))
    return coding


def _too_many_groups(columns: tuple[str, ...], count: int) -> ValueError:
    return ValueError(
        f"{listed(columns)} gives {count:,} groups, and the limit is {limits.MAX_GROUPS}. "
        "Split a numeric column with --cut COLUMN=VALUE, or compare one group with the rest "
        "with --privileged."
    )


def _group_values(column: pd.Series, counts: Any) -> tuple[str, ...]:
    # Far past the limit this is an ID or an amount, and merging its spellings would be slow.
    if (distinct := column.nunique()) > 100 * limits.MAX_GROUPS:
        raise _too_many_groups((column.name,), distinct)
    return tuple(value_counts(column, counts))


def _label_values(
    column: pd.Series, wanted: tuple[str, ...], counts: Any
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    name = column.name
    if (distinct := column.nunique()) > limits.MAX_LABEL_VALUES:
        raise ValueError(
            f"The label {name!r} has {distinct:,} different values, and the limit is "
            f"{limits.MAX_LABEL_VALUES}. Pick a column of decisions or outcomes."
        )
    values = list(value_counts(column, counts))
    if len(values) < 2:
        found = f"only the value {values[0]!r}" if values else "no values"
        raise ValueError(f"The label {name!r} has {found}; two or more are needed.")
    if not wanted:
        raise ValueError(
            f"Say which value of {name!r} is good for the person, with --favorable. "
            f"Its values are {listed(values)}."
        )
    for value in wanted:
        if value_key(value) not in map(value_key, values):
            raise ValueError(
                f"--favorable: {name!r} has no value {value!r}.{suggestion(str(value), values)} "
                f"Its values are {listed(values)}."
            )
    keys = set(map(value_key, wanted))
    favorable = tuple(value for value in values if value_key(value) in keys)
    others = tuple(value for value in values if value not in favorable)
    if not others:
        raise ValueError(f"--favorable names every value of {name!r}; one must be unfavourable.")
    # Beside "yes" and "no", NA is a missing label; beside "A" alone it is the other class.
    return favorable, tuple(value for value in others if not is_missing_mark(value)) or others


def _find_group(wanted: str, names: list[str], columns: tuple[str, ...]) -> str:
    def key(text: str) -> str:
        return value_key(text).replace(" ", "").replace("≤", "<=")

    for spelling in (wanted, f"{columns[0]}{wanted}"):
        for name in names:
            if key(name) == key(spelling):
                return name
    raise ValueError(
        f"--privileged: there is no group {wanted!r}.{suggestion(wanted, names)} "
        f"The groups are {listed(names)}."
    )
