"""Writing the files that the export dialog asks for. This runs as a job."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fairrr_plugins.data.io.atomic import check_writable
from fairrr_plugins.data.io.writing import check_destination, suggested_path
from fairrr_plugins.report import reproduce
from fairrr_plugins.study import exports
from fairrr_plugins.study.auditing import add_audit
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.curve import tradeoff_curve
from fairrr_plugins.study.results import Result
from fairrr_tui.jobs import Report


def suggestions(result: Result) -> dict[str, str]:
    """Return a path in the current folder for each kind of file."""
    table = suggested_path(result.sample.table)
    stem = table.name.rpartition("-fair")[0]
    scripts = {toolkit: f"{stem}-{toolkit}.py" for toolkit in reproduce.TOOLKITS}
    names = {"table": str(table), "report": f"{stem}-report.html", "design": f"{stem}-design.json"}
    return names | scripts


def check(result: Result, paths: Mapping[str, str]) -> list[Path]:
    """Refuse what cannot be written, before any fit. Return the files that would be replaced."""
    inputs = exports.inputs_of(result.settings, result.sample.table)
    targets = [check_writable(path, inputs=inputs) for path in paths.values()]
    if len(set(targets)) < len(targets):
        raise ValueError("Two of the files have the same path. Give each its own.")
    if "table" in paths:
        check_destination(result.sample.table, paths["table"])
    return [target for target in targets if target.exists()]


def write(
    result: Result,
    paths: Mapping[str, str],
    mark: bool,
    extras: Mapping[str, Any],
    cache: Cache,
    report: Report,
) -> Iterator[str]:
    """Write each file, and yield what to tell the user. `extras` go into the report."""
    if "table" in paths or "design" in paths:
        table, design = paths.get("table"), paths.get("design")
        yield from exports.export(result, table=table, design=design, mark=mark, callback=report)
    if "report" in paths:
        yield from _write_report(result, paths["report"], extras, cache, report)
    for toolkit in reproduce.TOOLKITS:
        if toolkit in paths:
            yield f"Wrote the script to {exports.write_python(result, paths[toolkit], toolkit)}."


def _write_report(
    result: Result, path: str, extras: Mapping[str, Any], cache: Cache, report: Report
) -> Iterator[str]:
    from fairrr_plugins.report.html import write_report

    if result.audit is None:
        result = add_audit(result, cache=cache, callback=report)
    curve = extras["curve"]
    try:
        curve = curve or tradeoff_curve(result.settings, cache=cache, callback=report)
    except ValueError as error:
        yield f"The report has no trade-off curve. {error}"
    write_report(result, path, **{**extras, "curve": curve})
    yield f"Wrote the report to {path}."
