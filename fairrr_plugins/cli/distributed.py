"""`fairrr run` and `fairrr apply` on a folder of Parquet files."""

from dataclasses import asdict
from pathlib import Path

from fairrr_plugins.cli import output
from fairrr_plugins.study import records, wording
from fairrr_plugins.study.distributed.experiment import run_on_folder
from fairrr_plugins.study.distributed.relabelling import apply_to_folder
from fairrr_plugins.study.settings import Settings

NOT_MET = 3


def run_folder(
    settings: Settings,
    *,
    out: Path | None,
    save_design: Path | None,
    as_json: bool,
    scheduler: str | None,
    mark: bool = False,
    sample_rows: int | None = None,
) -> int:
    """Tune, write and print. Return the exit code."""
    with output.progress() as callback:
        result = run_on_folder(
            settings,
            out=out,
            save_design=save_design,
            mark=mark,
            sample_rows=sample_rows,
            scheduler=scheduler,
            callback=callback,
        )
    if as_json:
        output.show_json(result.record())
    else:
        output.show_facts(result.facts())
        output.show(*result.grids(), "")
        output.show_verdict(result.verdict)
    output.tell_cautions(result.notes, result.warnings)
    if save_design:
        output.tell(f"Wrote the design to {save_design}.")
    if out:
        _tell_written(out)
    return 0 if result.design.converged else NOT_MET


def apply_folder(
    design_path: Path,
    settings: Settings,
    *,
    out: Path,
    score: str | None,
    scheduler: str | None,
    mark: bool = False,
    as_json: bool = False,
) -> int:
    """Relabel a folder with a saved design, and print the flips. Return the exit code."""
    with output.progress() as callback:
        applied = apply_to_folder(
            design_path,
            settings,
            out,
            score=score,
            mark=mark,
            scheduler=scheduler,
            callback=callback,
        )
    if as_json:
        output.show_json({"format_version": records.FORMAT_VERSION, **asdict(applied)})
    else:
        output.show(wording.applied_grid(applied))
    output.tell_cautions(applied.notes, applied.warnings)
    _tell_written(out)
    return 0


def _tell_written(out: Path) -> None:
    output.tell(
        f"Wrote the relabelled folder to {out}. "
        "It is for training only: measure any model against the original labels."
    )
