"""The table under audit: its groups, and the rows and columns that the auditors get."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairrr_plugins.audit.auditors import Features
from fairrr_plugins.audit.columns import as_table, code_columns
from fairrr_plugins.audit.panel import MIN_ROWS, capped_rows
from fairrr_plugins.core.arrays import Ints, Mask
from fairrr_plugins.estimator.groups import Groups

MAX_GROUPS = 20


@dataclass(frozen=True)
class Sample:
    """Rows to cross-fit on, each with the class to be guessed."""

    features: Features
    classes: Ints
    names: tuple[str, ...]


class Subject:
    """A table without the columns that hold its groups."""

    def __init__(
        self, X: Any, groups: Groups, hide: tuple[Any, ...], max_rows: int | None, seed: int
    ) -> None:
        # A sparse table is made dense only after its rows are capped.
        self._table = sparse.csr_array(X) if sparse.issparse(X) else as_table(X)
        self._max_rows, self._seed = max_rows, seed
        self.groups = groups
        n_columns = self._table.shape[1]
        titles = list(getattr(self._table, "columns", range(n_columns)))
        self.hidden = tuple(str(title) for title in titles if title in hide)
        self._seen = [i for i, title in enumerate(titles) if title not in hide]
        if not self._seen:
            raise ValueError(f"X must have a column besides the group's own; got {titles}.")

    def group_sample(self) -> tuple[Sample, list[str]]:
        """Return the rows for guessing the group, and notes on what was left out."""
        codes, texts = self.groups.codes, self.groups.texts
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        largest = np.argsort(-counts, kind="stable")[:MAX_GROUPS]
        kept = np.sort(largest[counts[largest] >= MIN_ROWS])
        if len(kept) < 2:
            sizes = {texts[code]: int(counts[code]) for code in largest[:5]}
            raise ValueError(f"The audit needs two groups of {MIN_ROWS} rows or more; got {sizes}.")
        classes = np.where(np.isin(codes, kept), np.searchsorted(kept, codes), -1)
        sample = self._sample(classes, tuple(texts[code] for code in kept))
        notes = []
        if left_out := [text for code, text in enumerate(texts) if code not in kept]:
            notes.append(
                f"The auditors take the {MAX_GROUPS} largest groups of {MIN_ROWS} rows or more. "
                f"Left out: {', '.join(left_out[:10])}{', …' if len(left_out) > 10 else ''}."
            )
        if len(sample.classes) < counts[kept].sum():
            notes.append(
                f"The auditors used {len(sample.classes):,} of {counts[kept].sum():,} rows, "
                "drawn at random with small groups kept whole (max_rows)."
            )
        return sample, notes

    def label_sample(self, favorable: Mask) -> Sample | None:
        """Return the rows for guessing the label, unless one label has too few."""
        classes = np.where(self.groups.codes >= 0, favorable, -1)
        if min((classes == 0).sum(), (classes == 1).sum()) < MIN_ROWS:
            return None
        return self._sample(classes, ("unfavourable", "favourable"))

    def _sample(self, classes: Ints, names: tuple[str, ...]) -> Sample:
        # Boosting grows a tree per class, so the cap tightens as the classes pass four.
        cap = self._max_rows and self._max_rows * 4 // max(len(names), 4)
        rows = capped_rows(classes, cap, self._seed)
        frame = self._rows(rows).iloc[:, self._seen]
        return Sample(Features(frame, code_columns(frame)), classes[rows], names)

    def _rows(self, rows: Ints) -> pd.DataFrame:
        if sparse.issparse(self._table):
            return as_table(self._table[rows])
        return self._table.iloc[rows]
