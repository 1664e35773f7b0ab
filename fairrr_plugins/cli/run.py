"""`fairrr run`: one study of a file or a folder, with whatever was asked for beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fairrr_plugins.cli import output
from fairrr_plugins.cli.flags import takes_settings
from fairrr_plugins.cli.parameters import (
    Author,
    Json,
    Mark,
    NoAudit,
    Report,
    Require,
    Scheduler,
    Title,
    gate,
    is_folder,
    option,
    refuse,
)
from fairrr_plugins.cli.process import NOT_CONVERGED
from fairrr_plugins.report import reproduce, wording
from fairrr_plugins.study.settings import Settings

if TYPE_CHECKING:
    from fairrr_plugins.study.results import Result

_Extras = dict[str, Any]


@dataclass(frozen=True)
class _Files:
    """What to write."""

    out: Path | None
    mark: bool
    save_design: Path | None
    report: Path | None
    title: str | None
    author: str | None
    python: Path | None
    toolkit: str


@dataclass(frozen=True)
class _Beside:
    """What to run beside the study, which only a file allows."""

    seeds: int | None
    curve: bool
    measure: list[float]
    compare: bool
    proxies: bool


@takes_settings()
def run(
    settings: Settings,
    as_json: Json = False,
    out: Annotated[Path | None, option("--out", "Write the relabelled table.", "TABLE")] = None,
    mark: Mark = False,
    report: Report = None,
    title: Title = None,
    author: Author = None,
    require: Require = None,
    save_design: Annotated[
        Path | None, option("--save-design", "Save the design for `fairrr apply`.", "FILE.json")
    ] = None,
    python: Annotated[
        Path | None, option("--python", "Write a script that reproduces the result.", "FILE.py")
    ] = None,
    toolkit: Annotated[
        str, option("--toolkit", "That script's toolkit: fairlearn (default) or aif360.", "NAME")
    ] = "fairlearn",
    seeds: Annotated[
        int | None, option("--seeds", "Also show the spread over N seeds.", "N", min=2)
    ] = None,
    curve: Annotated[bool, option("--curve", "Also estimate what each δ costs.")] = False,
    measure: Annotated[
        list[float] | None, option("--measure", "Measure the curve at this δ. Repeatable.", "D")
    ] = None,
    compare: Annotated[
        bool, option("--compare", "Also run the quick methods of `fairrr compare`.")
    ] = False,
    proxies: Annotated[
        bool, option("--proxies", "Rank the columns that give the group away.")
    ] = False,
    no_audit: NoAudit = False,
    scheduler: Scheduler = None,
    sample_rows: Annotated[
        int | None,
        option("--sample-rows", "A folder's rows to tune on. Default: 1 to 4 million.", "N", min=1),
    ] = None,
) -> None:
    """Fit a learner with and without FairRR, and show both on held-out rows."""
    refuse("adds a column to the relabelled table, so it needs --out", mark=mark and not out)
    refuse("is part of the audit, so it cannot go with --no-audit", proxies=proxies and no_audit)
    refuse("cannot go without --report", title=title and not report, author=author and not report)
    refuse("needs a target, and --t sets none", require=require and settings.t is not None)
    reproduce.check_toolkit(toolkit)
    files = _Files(out, mark, save_design, report, title, author, python, toolkit)
    beside = _Beside(seeds, curve, measure or [], compare, proxies)
    if is_folder(settings, scheduler=scheduler, sample_rows=sample_rows):
        refuse("cannot be used on a folder; name one file", python=python, **vars(beside))
        result, extras = _on_folder(settings, files, scheduler, sample_rows), _Extras()
    else:
        result, extras = _on_file(settings, files, beside, audit=not no_audit)
    # A curve that only the report asked for is not printed.
    shown = {name: each for name, each in extras.items() if name != "curve" or curve or measure}
    with output.files_first(lambda: output.present(result, as_json, **shown)) as told:
        if (out or save_design) and not result.exported:
            result = _export(result, files)
        told += wording.written(result.exported) if result.exported else ()
        if python:
            told.append(f"Wrote the script to {result.write_python(python, toolkit)}.")
        if report:
            result.write_report(report, title=title, author=author, **extras)
            told.append(f"Wrote the report to {report}.")
    gate(result.verdict, require)
    if not result.succeeded or (result.exported and not result.exported.converged):
        raise typer.Exit(NOT_CONVERGED)


def _on_folder(
    settings: Settings, files: _Files, scheduler: str | None, sample_rows: int | None
) -> "Result":
    """Run and export in one go, while the cluster is up."""
    from fairrr_plugins.dask.running import run_on_folder

    with output.progress() as callback:
        return run_on_folder(
            settings,
            out=files.out,
            save_design=files.save_design,
            others=[files.report],
            mark=files.mark,
            sample_rows=sample_rows,
            scheduler=scheduler,
            callback=callback,
            warn=output.warn,
        )


def _on_file(
    settings: Settings, files: _Files, beside: _Beside, audit: bool
) -> tuple["Result", _Extras]:
    from fairrr_plugins import study
    from fairrr_plugins.study.cache import Cache
    from fairrr_plugins.study.experiment import spread
    from fairrr_plugins.study.exports import check_exports

    cache, extras = Cache(), _Extras()
    with output.progress() as callback:
        shared: dict[str, Any] = {"cache": cache, "callback": callback}
        paths: dict[str, Any] = {"table": files.out, "design": files.save_design}
        output.warn(
            *check_exports(settings, **paths, others=[files.report, files.python], cache=cache)
        )
        proxies = beside.proxies or bool(files.report)
        result = study.run(settings, audit=audit, proxies=proxies, **shared)
        if beside.curve or beside.measure:
            extras["curve"] = study.tradeoff_curve(settings, measure=beside.measure, **shared)
        elif files.report:
            try:
                extras["curve"] = study.tradeoff_curve(settings, **shared)
            except ValueError as error:
                output.tell(f"Note: The report has no trade-off curve. {error}")
        if beside.seeds:
            extras["spread"] = spread(settings, beside.seeds, **shared)
        if beside.compare:
            extras["comparison"] = study.compare(settings, seeds=beside.seeds or 1, **shared)
    return result, extras


def _export(result: "Result", files: _Files) -> "Result":
    from fairrr_plugins.study.exports import write_exports

    with output.progress() as callback:
        return write_exports(
            result, table=files.out, design=files.save_design, mark=files.mark, callback=callback
        )
