"""The relabelled table, the saved design and the script."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fairrr_plugins.data.io.atomic import StrPath, atomic_write, check_writable
from fairrr_plugins.data.io.writing import check_destination, write_relabelled
from fairrr_plugins.data.table import Table
from fairrr_plugins.report import reproduce
from fairrr_plugins.study.designs import describe_source, write_design
from fairrr_plugins.study.mitigation import fit_mitigator
from fairrr_plugins.study.models import make_learner, model_file
from fairrr_plugins.study.results import Result
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.watch import Callback, announce, collected_warnings, prefixed


@dataclass(frozen=True, eq=False)
class Refit:
    """A run's settings, fitted on every row of its table."""

    result: Result
    model: Any
    warnings: tuple[str, ...]

    @property
    def converged(self) -> bool:
        return bool(self.model.converged_)

    def write(self, table: StrPath | None, design: StrPath | None, mark: bool) -> tuple[str, ...]:
        """Write the table, the design or both, and return what to tell the user."""
        settings, sample = self.result.settings, self.result.rows
        messages = [f"Warning: On the whole table: {warning}" for warning in self.warnings]
        if settings.confidence:
            messages.append(
                "Warning: The certificate is for the model of the run. "
                "It does not cover this table or design, which is tuned to the target itself."
            )
        if table:
            messages.append(self._write_table(table, mark))
        if design:
            source = describe_source(settings, sample.dataset.coding)
            write_design(self.model.design_, design, source, inputs_of(settings, sample.table))
            messages.append(f"Wrote the design to {design}.")
        return tuple(messages)

    def _write_table(self, path: StrPath, mark: bool) -> str:
        settings, sample = self.result.settings, self.result.rows
        flipped = np.asarray(self.model.flipped_)
        weights = self.model.sample_weight_ if settings.strategy == "weights" else None
        write_relabelled(
            sample.table,
            sample.dataset,
            flipped,
            path,
            mark=mark,
            weights=weights,
            private=settings.private,
        )
        labels = "noisy labels" if settings.private else "labels"
        return (
            f"Wrote the relabelled table to {path}: {len(sample.table.frame):,} rows, "
            f"{flipped.sum():,} {labels} flipped{', with a weight column' * (weights is not None)}."
            " It is for training only: measure any model against the original labels."
        )


def inputs_of(settings: Settings, table: Table) -> list[StrPath | None]:
    """The files that a study reads, which no export may replace."""
    return [table.path, model_file(settings.model)]


def refit(result: Result, callback: Callback | None = None) -> Refit:
    """Fit the run's settings on the whole table. No rows are set aside for a certificate."""
    settings, sample = replace(result.settings, confidence=None), result.rows
    announce(callback, "fitting the whole table")
    with collected_warnings() as raised:
        model = fit_mitigator(
            make_learner(settings.model, settings.seed),
            sample,
            np.arange(len(sample.labels)),
            settings,
            prefixed(callback, "fitting the whole table"),
        )
    announce(callback, "writing")
    # The run's warnings come back with slightly other figures; only a new kind is news.
    told = {_kind(text) for text in result.warnings} if model.converged_ else set()
    return Refit(result, model, tuple(text for text in raised if _kind(text) not in told))


def _kind(warning: str) -> str:
    return warning.partition(":")[0]


def export(
    result: Result,
    *,
    table: StrPath | None = None,
    design: StrPath | None = None,
    mark: bool = False,
    callback: Callback | None = None,
) -> tuple[str, ...]:
    """Refit on every row, write the table, the design or both, and return what to tell the user."""
    inputs = inputs_of(result.settings, result.rows.table)
    targets = {check_writable(path, inputs=inputs) for path in (table, design) if path}
    if table and design and len(targets) == 1:
        raise ValueError(f"The table and the design have the same path: {table}.")
    if table:
        check_destination(result.rows.table, table)
    return refit(result, callback).write(table, design, mark)


def write_python(result: Result, path: StrPath, toolkit: str = "fairlearn") -> Path:
    """Write the script that reproduces the result."""
    with atomic_write(path, inputs=inputs_of(result.settings, result.rows.table)) as scratch:
        scratch.write_text(reproduce.python(result, toolkit), encoding="utf-8")
    return Path(path)
