"""The subcommands other than `run`. Each calls the study layer and prints what it returns."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairrr_plugins.cli import output
from fairrr_plugins.data.catalogue.listing import CATALOGUE
from fairrr_plugins.data.io.atomic import atomic_write, check_writable
from fairrr_plugins.report import records, wording
from fairrr_plugins.study.options import flag
from fairrr_plugins.study.settings import Settings

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def is_folder(settings: Settings, **folder_options: Any) -> bool:
    """Whether DATA is a folder, which goes to Dask. For anything else its options are refused."""
    data = settings.data
    if data and data not in CATALOGUE and Path(data).expanduser().is_dir():
        return True
    if given := [flag(name) for name, value in folder_options.items() if value]:
        raise ValueError(f"{given[0]} needs a folder of Parquet files; got {data!r}.")
    return False


def datasets_command(as_json: bool) -> None:
    entries = CATALOGUE.values()
    if as_json:
        listed = [asdict(entry) for entry in entries]
        output.show_json({"format_version": records.FORMAT_VERSION, "datasets": listed})
        return
    rows = tuple(
        (
            entry.name,
            entry.title,
            f"{entry.choice.label} ({', '.join(entry.choice.favorable)})",
            ", ".join(entry.choice.sensitive),
            "yes" if entry.offline else "no",
        )
        for entry in entries
    )
    columns = ("Name", "What it holds", "Label (favourable)", "Groups", "Offline")
    note = "The others are downloaded once, to your cache folder or FAIRRR_DATA_HOME."
    output.show(wording.Grid("Data sets", columns, rows, note, len(columns)))


def check_command(
    settings: Settings,
    prediction: str,
    options: dict[str, Any],
    *,
    as_json: bool,
    report: Path | None,
) -> None:
    from fairrr_plugins.study.checking import check

    if report:
        check_writable(report, inputs=[settings.data])
    with output.progress() as callback:
        result = check(settings, prediction, callback=callback, **options)
    if as_json:
        output.show_json(records.check_record(result))
    else:
        output.show_facts(wording.facts(result))
        output.show(*wording.evidence(result), *wording.audit_section(result.audit), "")
        output.show_verdict(result.verdict)
    output.tell_cautions(result.notes, result.warnings)
    if report:
        from fairrr_plugins.report.html import write_report

        write_report(result, report)
        output.tell(f"Wrote the report to {report}.")


def audit_command(settings: Settings, auditors: list[str], *, proxies: bool, as_json: bool) -> None:
    from fairrr_plugins.study.auditing import audit_table
    from fairrr_plugins.study.models import make_learner
    from fairrr_plugins.study.sample import load_sample
    from fairrr_plugins.study.verdict import privacy_notes
    from fairrr_plugins.study.watch import learner_errors

    with output.progress() as callback:
        chosen = {name: make_learner(name) if ":" in name else name for name in auditors}
        sample = load_sample(settings)
        options: dict[str, Any] = {"auditors": chosen} if chosen else {}
        with learner_errors(", ".join(auditors) or "the default auditors"):
            audit = audit_table(sample, settings, proxies=proxies, callback=callback, **options)
    source = sample.source(learner=False)
    if as_json:
        output.show_json(records.audit_record(settings, source, audit))
    else:
        output.show_facts((("Data", source.name), ("Columns", source.description)))
        output.show(wording.auditors_grid(audit), *wording.audit_section(audit))
    output.tell_cautions((*sample.dataset.notes, *privacy_notes(settings)), ())


def compare_command(
    settings: Settings,
    methods: list[str] | None,
    *,
    extra: Path | None,
    seeds: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    from fairrr_plugins.study.comparison import compare

    if plot:
        check_writable(plot, inputs=[settings.data, extra])
        if plot.suffix.lower() not in _PLOT_SUFFIXES:
            raise ValueError(f"--plot must end in {', '.join(_PLOT_SUFFIXES)}; got {plot}.")
    with output.progress() as callback:
        comparison = compare(settings, methods, extra=extra, seeds=seeds, callback=callback)
    if as_json:
        head = {"format_version": records.FORMAT_VERSION}
        output.show_json(
            {**head, **comparison.to_dict(), "settings": records.settings_record(settings)}
        )
    else:
        output.show(comparison.grid())
    output.tell_cautions(comparison.notes, comparison.warnings)
    if all(row.failed for row in comparison.rows):
        raise ValueError(f"The learner ({settings.model}) failed: {comparison.rows[0].note}")
    if plot:
        with atomic_write(plot, inputs=[settings.data, extra]) as scratch:
            comparison.plot().savefig(scratch, format=plot.suffix[1:].lower())
        output.tell(f"Wrote the plot to {plot}.")


def apply_command(
    design: Path,
    settings: Settings,
    out: Path,
    *,
    score: str | None,
    mark: bool,
    scheduler: str | None,
    as_json: bool,
) -> None:
    folder = is_folder(settings, scheduler=scheduler)
    with output.progress() as callback:
        options: dict[str, Any] = {"score": score, "mark": mark, "callback": callback}
        if folder:
            from fairrr_plugins.dask.writing import apply_to_folder

            applied = apply_to_folder(design, settings, out, scheduler=scheduler, **options)
        else:
            from fairrr_plugins.study.applying import apply_saved

            applied = apply_saved(design, settings, out, **options)
    if as_json:
        output.show_json({"format_version": records.FORMAT_VERSION, **asdict(applied)})
    else:
        output.show(wording.applied_grid(applied))
    output.tell_cautions(applied.notes, applied.warnings)
    output.tell_written("folder" if folder else "table", out)
