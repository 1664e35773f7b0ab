"""The evidence as one HTML file that needs no network, script or other file."""

from pathlib import Path
from typing import Any

from fairrr_plugins.data.io.atomic import StrPath, atomic_write
from fairrr_plugins.report import plots, reproduce, wording
from fairrr_plugins.report.records import FORMAT_VERSION
from fairrr_plugins.report.templating import render
from fairrr_plugins.study.results import Check, Curve, Result, Spread
from fairrr_plugins.study.settings import METRICS


def write_report(
    result: Result | Check,
    path: StrPath,
    *,
    curve: Curve | None = None,
    spread: Spread | None = None,
    comparison: Any = None,
) -> Path:
    """Write the report of a run or a check, atomically and never over its input."""
    page = render(
        "report.html",
        result=result,
        format_version=FORMAT_VERSION,
        metric=METRICS[result.settings.metric],
        headline=wording.headline(result) if isinstance(result, Result) else "",
        facts=wording.facts(result),
        sections=[
            *_evidence(result),
            *_extras(result, curve, spread, comparison),
            *_audit(result),
        ],
        listings=_listings(result),
    )
    with atomic_write(path, inputs=[result.sample.table.path]) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return Path(path)


def _section(
    grid: wording.Grid, plot: Any = None, alt: str = "", lines: tuple[str, ...] = ()
) -> dict[str, Any]:
    return {"grid": grid, "plot": plot and plots.data_uri(plot), "alt": alt, "lines": lines}


def _evidence(result: Result | Check) -> list[dict[str, Any]]:
    stages = wording.stages(result)
    overall, groups, *rest = wording.evidence(result)
    calibrated = all(figures.reliability for figures in stages.values())
    return [
        _section(
            overall,
            plots.calibration_plot(stages) if calibrated else None,
            "Calibration: the share of favourable labels against the predicted probability",
        ),
        _section(groups, plots.rates_plot(stages), "Each group's rates, with 95% intervals"),
        *map(_section, rest),
    ]


def _extras(
    result: Result | Check, curve: Curve | None, spread: Spread | None, comparison: Any
) -> list[dict[str, Any]]:
    sections = []
    if curve and isinstance(result, Result):
        plot = plots.curve_plot(curve, result)
        alt = "Accuracy and flipped labels against the gap"
        sections.append(_section(wording.curve_grid(curve), plot, alt))
    if spread:
        sections.append(_section(wording.spread_grid(spread)))
    if comparison:
        alt = "Each method's accuracy against its gap"
        sections.append(_section(comparison.grid(), comparison.plot(), alt, comparison.warnings))
    return sections


def _audit(result: Result | Check) -> list[dict[str, Any]]:
    if not (audit := result.audit):
        return []
    sections = [_section(wording.audit_grid(audit), lines=wording.audit_lines(audit))]
    return sections + ([_section(wording.proxies_grid(audit))] if audit.after.proxies else [])


def _listings(result: Result | Check) -> dict[str, str]:
    listings = {"The command": reproduce.command(result)}
    if isinstance(result, Result):
        for toolkit, title in reproduce.TOOLKITS.items():
            listings[f"Python, with {title}"] = reproduce.python(result, toolkit)
    return listings
