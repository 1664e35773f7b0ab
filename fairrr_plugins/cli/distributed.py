"""`fairrr run` on a folder of Parquet files."""

from pathlib import Path

from fairrr_plugins.cli import output
from fairrr_plugins.dask.running import run_on_folder
from fairrr_plugins.report import records, wording
from fairrr_plugins.study.options import NOT_MET
from fairrr_plugins.study.settings import Settings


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
        output.show_json(records.result_record(result))
    else:
        output.show_facts(wording.facts(result))
        output.show(wording.figures_grid(result), "")
        output.show_verdict(result.verdict)
    output.tell_cautions(result.notes, result.warnings)
    if save_design:
        output.tell(f"Wrote the design to {save_design}.")
    if out:
        output.tell_written("folder", out)
    return 0 if result.design.converged else NOT_MET
