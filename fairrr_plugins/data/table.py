"""A table as it was read, and the way back into its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from fairrr_plugins.data.options import Choice, ReadOptions

ADDED_COLUMNS = MARK_COLUMN, WEIGHT_COLUMN = "fairrr_flipped", "fairrr_weight"


@dataclass(frozen=True)
class Change:
    """Rows whose label becomes `value`. Row `model`, if any, shows how the file spells it."""

    rows: np.ndarray
    value: Any
    model: int | None


@dataclass(frozen=True)
class Edit:
    """New label cells, and columns to add on the right. Rows are positions in the table.

    With `unpadded`, the spaces around a changed cell are replaced along with it.
    """

    position: int
    changes: tuple[Change, ...]
    added: Mapping[str, list[Any]]
    unpadded: bool = False


class Origin(Protocol):
    """What a reader keeps of its file, in order to write it again."""

    def render(self, edit: Edit) -> bytes:
        """The file with the edit made."""
        ...


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file or a catalogue entry.

    `frame` has a plain index, distinct text column names, and columns of numbers, booleans or
    text. `options` are the ones used, with what was worked out filled in. `choice` holds defaults.
    A preview has only the first rows, no hash and no `origin`.
    """

    frame: pd.DataFrame = field(repr=False)
    name: str = ""
    notes: tuple[str, ...] = ()
    sha256: str = ""
    path: Path | None = None
    format: str = "catalogue"
    options: ReadOptions = field(default_factory=ReadOptions)
    choice: Choice = field(default_factory=Choice)
    origin: Origin | None = field(default=None, repr=False)
