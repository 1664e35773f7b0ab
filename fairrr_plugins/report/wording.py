"""The tables and sentences that the command line, the report and the app all show.

Everything here is plain text, which may hold users' names: show it without markup.
"""

from __future__ import annotations

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from fairrr_plugins.study.results import (
    Applied,
    Check,
    Curve,
    Figure,
    Figures,
    FlipRate,
    Result,
    Spread,
)
from fairrr_plugins.study.settings import Settings

if TYPE_CHECKING:
    from fairrr_plugins.audit import AuditChange

_FIGURES = {
    "disparity": "Gap",
    "large_group_disparity": "Gap, large groups",
    "ratio": "Ratio",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
    "auc": "AUC",
    "calibration_error": "Calibration error",
    "selection_rate": "Selected",
}
_TINY_NOTE = "* Too few rows for a firm rate."


@dataclass(frozen=True)
class Grid:
    """A table of text. Its first `text_columns` columns are names, and the rest are figures."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
    text_columns: int = 1


def number(figure: Figure | float | None, intervals: bool = True) -> str:
    """Write a figure to three decimals, with its interval unless it is exact."""
    if figure is None:
        return "–"
    if not isinstance(figure, Figure):
        return f"{figure:.3f}"
    if not intervals or figure.low == figure.high:
        return f"{figure.value:.3f}"
    low, high = (f"{end:.3f}".removeprefix("0") for end in (figure.low, figure.high))
    return f"{figure.value:.3f} ({low}–{high})"


def target(settings: Settings) -> str:
    """Name the metric and what it is held to."""
    metric = settings.metric.replace("_", " ")
    if settings.min_ratio is not None:
        return f"{metric}, ratio ≥ {settings.min_ratio:g}"
    if settings.t is not None:
        return f"{metric}, t = {settings.t:g}"
    return f"{metric}, δ = {settings.target_delta:g}"


def headline(result: Result) -> str:
    """The whole result in a line."""
    before, after = result.before, result.after
    cost = f"{result.flip_share:.1%} of training labels flipped"
    if result.settings.strategy == "weights":
        cost = "rows weighted" + (f" and {cost}" if result.flipped else ", no label flipped")
    return (
        f"Gap {number(before.disparity, False)} → {number(after.disparity, False)}, "
        f"accuracy {number(before.accuracy, False)} → {number(after.accuracy, False)}, {cost}."
    )


def facts(result: Result | Check) -> tuple[tuple[str, str], ...]:
    """What the figures hold for, as (name, text) pairs."""
    settings, source = result.settings, result.source
    common = (("Data", source.name), ("Columns", source.description))
    if isinstance(result, Check):
        metric = settings.metric.replace("_", " ")
        return (*common, ("Metric", metric), ("Decisions", result.prediction))
    sight = "sees the group" if result.sees_group else "does not see the group"
    cut = (
        "cut-off of its own predict"
        if settings.threshold is None
        else f"cut-off {settings.threshold:g}"
    )
    split = f"{result.train_rows:,} rows to train, {result.test_rows:,} held out"
    return (
        *common,
        ("Target", target(settings) + _volume(settings)),
        ("Learner", f"{result.learner}; {sight}; {cut}"),
        ("Split", f"{split}, seed {settings.seed}"),
        ("Search", _search(result)),
        *((("Certificate", _certificate(result)),) if result.certificate else ()),
    )


def _volume(settings: Settings) -> str:
    if settings.selection_rate is None:
        return ""
    if settings.selection_rate == "original":
        return ", keeping the selection rate"
    return f", selecting {settings.selection_rate:.1%}"


def _search(result: Result) -> str:
    search = result.search
    outcome = "converged" if search.converged else "DID NOT CONVERGE"
    if result.settings.t is not None:
        outcome = "no search"
    return (
        f"{result.settings.strategy} strategy, {outcome}, {search.n_fits} "
        f"fit{'s' * (search.n_fits != 1)}; gap while tuning "
        f"{search.disparity_before:.3f} → {search.disparity_after:.3f}"
    )


def _certificate(result: Result) -> str:
    certificate = result.certificate
    assert certificate is not None
    claim = "gap is at most" if result.settings.min_ratio is None else "ratio is at least"
    shown = (
        f"with {certificate.confidence * 100:g}% confidence, this model's population {claim} "
        f"{certificate.bound:.3f} ({certificate.rows:,} rows set aside)"
    )
    if certificate.certified:
        return f"given: {shown}. It does not carry over to a refit or a relabelled table"
    needed = certificate.rows_needed
    return f"FAILED: {shown}" + (f". It needs about {needed:,} rows" if needed else "")


def stages(result: Result | Check) -> dict[str, Figures]:
    """The sets of decisions that a result compares, by title."""
    if isinstance(result, Check):
        return {"Decisions": result.figures}
    return {"Before": result.before, "After": result.after}


def figures_grid(result: Result | Check, intervals: bool = True) -> Grid:
    """Every overall figure, beside that of a constant decision."""
    shown = stages(result)
    rows = tuple(
        (
            title,
            *(number(getattr(figures, name), intervals) for figures in shown.values()),
            number(getattr(result.constant, name), False),
        )
        for name, title in _FIGURES.items()
        if any(getattr(figures, name) for figures in shown.values())
    )
    who = "everyone" if result.constant.selection_rate.value else "no one"
    note = f"Constant: {who} is selected." + " In brackets: 95% intervals." * intervals
    if isinstance(result, Result) and result.flipped and result.after.calibration_error:
        note += " Probabilities learnt from flipped labels are not calibrated."
    title = "Decisions on all rows" if isinstance(result, Check) else "Predictions on held-out rows"
    return Grid(title, ("", *shown, "Constant"), rows, note)


def _names(figures: Figures) -> tuple[list[str], str]:
    names = [group.name + " *" * group.tiny for group in figures.groups]
    return names, _TINY_NOTE * any(group.tiny for group in figures.groups)


def groups_grid(result: Result | Check, intervals: bool = True) -> Grid:
    """Each group's size and selection rate, and who gained and who lost."""
    if isinstance(result, Check):
        names, note = _names(result.figures)
        rows: tuple[tuple[str, ...], ...] = tuple(
            (name, f"{g.rows:,}", *(number(f, intervals) for f in (g.label_rate, g.selection_rate)))
            for name, g in zip(names, result.figures.groups, strict=True)
        )
        return Grid("Groups", ("Group", "Rows", "Favourable labels", "Selected"), rows, note)
    names, note = _names(result.after)
    rows = tuple(
        (
            name,
            f"{new.rows:,}",
            number(old.selection_rate, intervals),
            number(new.selection_rate, intervals),
            f"{change.gained:,}",
            f"{change.lost:,}",
        )
        for name, old, new, change in zip(
            names, result.before.groups, result.after.groups, result.changes, strict=True
        )
    )
    columns = ("Group", "Rows", "Selected before", "Selected after", "Gained", "Lost")
    note = f"Gained, lost: held-out rows whose decision turned favourable, unfavourable. {note}"
    return Grid("Groups", columns, rows, note.strip())


def errors_grid(result: Result | Check, intervals: bool = True) -> Grid:
    """Each group's two error rates."""
    shown = stages(result)
    names, note = _names(list(shown.values())[-1])
    errors = {"Missed": "false_negative_rate", "Wrongly selected": "false_positive_rate"}
    rows = tuple(
        (name, error, *(number(getattr(s.groups[index], rate), intervals) for s in shown.values()))
        for error, rate in errors.items()
        for index, name in enumerate(names)
    )
    note = f"Missed: the false negative rate. Wrongly selected: the false positive rate. {note}"
    return Grid("Errors by group", ("Group", "Error", *shown), rows, note.strip(), 2)


def labels_grid(result: Result | Check, intervals: bool = True) -> Grid:
    """The disparity in the labels, which is not the disparity in the predictions."""
    name = "Gap in favourable labels"
    if isinstance(result, Check):
        note = "This describes the labels, not the decisions."
        return Grid("Labels", ("", "Labels"), ((name, number(result.label_gap, intervals)),), note)
    gaps = (number(gap, intervals) for gap in (result.label_gap_before, result.label_gap_after))
    note = "δ bounds the gap in the predictions. The gap in the labels need not reach it."
    return Grid("Training labels", ("", "Before", "After"), ((name, *gaps),), note)


def flips_grid(result: Result) -> Grid:
    """The flip rates for each group and label, as designed and as drawn."""
    note = (
        f"{len(result.flipped):,} of {result.train_rows:,} training labels flipped. "
        "They are tuned for this learner: another may miss the target."
    )
    return _flip_rates(result.flips, note)


def applied_grid(applied: Applied) -> Grid:
    """The flip rates in a later batch."""
    return _flip_rates(applied.flips, f"{applied.flipped:,} of {applied.rows:,} labels flipped.")


def _flip_rates(cells: tuple[FlipRate, ...], note: str) -> Grid:
    weighted = any(cell.weight != 1 for cell in cells)
    rows = tuple(
        (
            *(cell.group, cell.label, f"{cell.rows:,}", f"{cell.flipped:,}"),
            *(f"{cell.designed:.1%}", f"{cell.actual:.1%}"),
            *[f"{cell.weight:.3f}"] * weighted,
        )
        for cell in cells
    )
    columns = ("Group", "Label", "Rows", "Flipped", "Designed", "Actual", *["Weight"] * weighted)
    return Grid("Flips", columns, rows, note, 2)


def audit_grid(audit: AuditChange) -> Grid:
    """The balanced error rates. Where nothing was repaired there is one column."""
    repaired = audit.before is not audit.after
    rows = tuple(
        (title, number(old), *[number(new)] * repaired) for title, old, new in audit.table()
    )
    columns = ("Guessing", "BER before", "BER after") if repaired else ("Guessing", "BER")
    return Grid("Audit", columns, rows, "BER: the balanced error rate. 0 is perfect, 0.5 chance.")


def audit_lines(audit: AuditChange) -> tuple[str, ...]:
    """The audit's verdict and what it rests on, for the final decisions."""
    final = audit.after
    score = final.features
    lines = [
        f"The {score.auditor} auditor tells {score.pair[0]} from {score.pair[1]} by the features "
        f"with a BER of {number(Figure(score.ber, score.low, score.high))}."
    ]
    if final.verdict and final.epsilon is not None:
        lines.append(f"Against ε = {final.epsilon:.3f}: {final.verdict}. {final.meaning}")
    signal = final.signal
    if signal and signal.ratio is not None:
        ratio = Figure(signal.ratio, signal.ratio_low or 0.0, signal.ratio_high or 1.0)
        source = "predictions" if final.predictions else "labels"
        lines.append(f"The ratio of selection rates in the {source} is {number(ratio)}.")
    if final.implied_ratio is not None:
        lines[-1] += (
            " With this BER, a classifier that cannot see the group could go as low as "
            f"{final.implied_ratio:.3f}."
        )
    return tuple(line for line in (*lines, audit.explanation, *final.notes) if line)


def audit_section(audit: AuditChange | None) -> tuple[Grid | str, ...]:
    """The audit's table, its sentences and any proxies, in reading order."""
    if audit is None:
        return ()
    proxies = (proxies_grid(audit),) if audit.after.proxies else ()
    return (audit_grid(audit), *audit_lines(audit), *proxies)


def auditors_grid(audit: AuditChange) -> Grid:
    """Each auditor's best attempt at the group."""
    rows = tuple(
        (score.auditor, " / ".join(score.pair), number(Figure(score.ber, score.low, score.high)))
        for score in audit.after.auditors
    )
    return Grid("Auditors", ("Auditor", "Groups told apart", "BER"), rows, text_columns=2)


def proxies_grid(audit: AuditChange, limit: int = 10) -> Grid:
    """The columns that give the group away, worst first."""
    rows = tuple(
        (proxy.column, number(proxy.importance), number(proxy.ber_alone), number(proxy.ber_without))
        for proxy in audit.after.proxies[:limit]
    )
    note = "Without: the BER left when the column and those above it are removed."
    return Grid("Proxies", ("Column", "Importance", "BER alone", "BER without"), rows, note)


def spread_grid(spread: Spread) -> Grid:
    """Means and standard deviations over the seeds."""
    results = spread.results
    rows = [
        (
            title,
            _mean([getattr(result.before, name) for result in results]),
            _mean([getattr(result.after, name) for result in results]),
        )
        for name, title in _FIGURES.items()
        if getattr(results[0].after, name)
    ]
    rows.append(("Share flipped", "–", _mean([Figure(*[r.flip_share] * 3) for r in results])))
    held = sum(result.verdict.status == "holds" for result in results)
    note = "Mean ± standard deviation. Each seed has its own split and flips."
    if results[0].verdict.status != "no target":
        note += f" The target held on {held} of {len(results)}."
    return Grid(f"Over {len(results)} seeds", ("", "Before", "After"), tuple(rows), note)


def _mean(figures: list[Figure | None]) -> str:
    values = [figure.value for figure in figures if figure]
    return f"{fmean(values):.3f} ± {stdev(values):.3f}" if len(values) > 1 else "–"


def curve_grid(curve: Curve, most: int = 9) -> Grid:
    """The trade-off, with estimates marked as such and thinned to about `most`."""
    *inner, last = curve.estimated
    estimated = (*inner[:: len(inner) // most + 1], last)
    rows = tuple(
        (kind, number(p.delta), number(p.disparity), number(p.accuracy), f"{p.flip_share:.1%}")
        for kind, points in (("estimate", estimated), ("measured", curve.measured))
        for p in points
    )
    note = "Estimates come from one pilot fit, on training rows. Measured points are held out."
    return Grid("Trade-off", ("", "δ", "Gap", "Accuracy", "Flipped"), rows, note)


def evidence(result: Result | Check) -> tuple[Grid, ...]:
    """The tables of a result, in reading order, the audit aside."""
    grids = (figures_grid(result), groups_grid(result), errors_grid(result), labels_grid(result))
    return (*grids, flips_grid(result)) if isinstance(result, Result) else grids
