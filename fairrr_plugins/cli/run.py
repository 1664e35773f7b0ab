"""`fairrr run`: one study, with whatever was asked for beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairrr_plugins.cli import output
from fairrr_plugins.cli.commands import is_folder
from fairrr_plugins.data.io.atomic import check_writable
from fairrr_plugins.data.io.writing import check_destination
from fairrr_plugins.report import records, reproduce, wording
from fairrr_plugins.study import exports
from fairrr_plugins.study.auditing import add_audit
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.curve import tradeoff_curve
from fairrr_plugins.study.experiment import run, spread
from fairrr_plugins.study.options import NOT_MET, flag
from fairrr_plugins.study.results import Curve, Result, Spread
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.tables import load_table
from fairrr_plugins.study.watch import Callback


@dataclass(frozen=True)
class Request:
    """The options of `fairrr run` that do not change its figures."""

    as_json: bool
    out: Path | None
    mark: bool
    report: Path | None
    save_design: Path | None
    python: Path | None
    toolkit: str
    seeds: int | None
    curve: bool
    measure: tuple[float, ...]
    proxies: bool
    audit: bool
    scheduler: str | None
    sample_rows: int | None


def run_command(settings: Settings, request: Request) -> int:
    """Run the study, print it and write the files. Return the exit code."""
    if is_folder(settings, scheduler=request.scheduler, sample_rows=request.sample_rows):
        return _run_folder(settings, request)
    cache = Cache()
    with output.progress() as callback:
        _refuse_early(settings, request, cache)
        result = run(settings, audit=False, cache=cache, callback=callback)
        if request.audit:
            result = add_audit(result, proxies=request.proxies, cache=cache, callback=callback)
        curve = _curve(settings, request, cache, callback)
        seeds = None
        if request.seeds:
            seeds = spread(settings, request.seeds, cache=cache, callback=callback)
    asked = curve if request.curve or request.measure else None
    with (
        output.files_first(lambda: _show(result, asked, seeds, request.as_json)) as told,
        output.progress() as callback,
    ):
        converged = _write(result, curve, seeds, request, callback, told)
    return 0 if result.succeeded and converged else NOT_MET


def _run_folder(settings: Settings, request: Request) -> int:
    names = ("report", "python", "seeds", "curve", "measure", "proxies")
    if given := [flag(name) for name in names if getattr(request, name)]:
        raise ValueError(f"{' and '.join(given)} cannot be used on a folder; name one file.")
    from fairrr_plugins.cli.distributed import run_folder

    return run_folder(
        settings,
        out=request.out,
        save_design=request.save_design,
        as_json=request.as_json,
        scheduler=request.scheduler,
        mark=request.mark,
        sample_rows=request.sample_rows,
    )


def _refuse_early(settings: Settings, request: Request, cache: Cache) -> None:
    """Refuse now what would otherwise fail after the fits."""
    if request.mark and not request.out:
        raise ValueError("--mark adds a column to the relabelled table, so it needs --out.")
    if request.proxies and not request.audit:
        raise ValueError("--proxies is part of the audit, so it cannot go with --no-audit.")
    reproduce.check_toolkit(request.toolkit)
    table = load_table(settings, cache)
    paths = [p for p in (request.out, request.report, request.save_design, request.python) if p]
    inputs = exports.inputs_of(settings, table)
    targets = [check_writable(path, inputs=inputs) for path in paths]
    if repeated := {str(target) for target in targets if targets.count(target) > 1}:
        raise ValueError(f"Two outputs have the same path: {repeated.pop()}.")
    if request.out:
        check_destination(table, request.out)


def _curve(settings: Settings, request: Request, cache: Cache, callback: Callback) -> Curve | None:
    asked = request.curve or request.measure
    if not asked and not request.report:
        return None
    try:
        return tradeoff_curve(settings, measure=request.measure, cache=cache, callback=callback)
    except ValueError as error:
        if asked:
            raise
        output.tell(f"Note: The report has no trade-off curve. {error}")
        return None


def _show(result: Result, curve: Curve | None, seeds: Spread | None, as_json: bool) -> None:
    if as_json:
        record: dict[str, Any] = records.result_record(result)
        record["curve"] = curve and records.curve_record(curve)
        record["spread"] = seeds and records.spread_record(seeds)
        output.show_json({**record, "command": reproduce.command(result)})
    else:
        output.show_facts(wording.facts(result))
        output.show(*wording.evidence(result), *wording.audit_section(result.audit))
        output.show(*([wording.curve_grid(curve)] if curve else []))
        output.show(*([wording.spread_grid(seeds)] if seeds else []))
        output.show("", "To repeat it:")
        output.show_command(reproduce.command(result))
        output.show("", wording.headline(result))
        output.show_verdict(result.verdict)
    output.tell_cautions(result.notes, (*result.warnings, *(curve.warnings if curve else ())))


def _write(
    result: Result,
    curve: Curve | None,
    seeds: Spread | None,
    request: Request,
    callback: Callback,
    told: list[str],
) -> bool:
    """Write the files, and return whether the fit behind the table and the design converged."""
    if request.report:
        from fairrr_plugins.report.html import write_report

        write_report(result, request.report, curve=curve, spread=seeds)
        told.append(f"Wrote the report to {request.report}.")
    if request.python:
        exports.write_python(result, request.python, request.toolkit)
        told.append(f"Wrote the script to {request.python}.")
    if not request.out and not request.save_design:
        return True
    whole = exports.refit(result, callback)
    told += whole.write(table=request.out, design=request.save_design, mark=request.mark)
    return whole.converged
