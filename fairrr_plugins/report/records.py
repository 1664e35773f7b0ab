"""Results as JSON values. They hold no row of the table and never the privacy secret."""

from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from fairrr_plugins.study.results import Check, Curve, Figure, Figures, Result, Source, Spread
from fairrr_plugins.study.settings import Settings

if TYPE_CHECKING:
    from fairrr_plugins.audit import AuditChange

FORMAT_VERSION = 1


def settings_record(settings: Settings) -> dict[str, Any]:
    """The settings, flat."""
    return {"data": settings.data, **settings.values()}


def result_record(result: Result) -> dict[str, Any]:
    """Everything that a run shows."""
    return {
        **_common(result),
        "rows": {"total": result.source.rows, "train": result.train_rows, "test": result.test_rows},
        "learner": {
            "name": result.learner,
            "parameters": result.learner_parameters,
            "sees_group": result.sees_group,
        },
        "before": _flat(result.before),
        "after": _flat(result.after),
        "constant": _flat(result.constant),
        "changes": [asdict(change) for change in result.changes],
        "labels": {
            "before": _figure("disparity", result.label_gap_before),
            "after": _figure("disparity", result.label_gap_after),
        },
        "flips": {
            "count": len(result.flipped),
            "share": result.flip_share,
            "rates": [asdict(cell) for cell in result.flips],
        },
        "search": asdict(result.search),
        "certificate": result.certificate and asdict(result.certificate),
        "audit": result.audit and {**result.audit.after.to_dict(), **result.audit.to_dict()},
    }


def check_record(result: Check) -> dict[str, Any]:
    """Everything that a check shows."""
    return {
        **_common(result),
        "rows": {"total": result.source.rows},
        "prediction": result.prediction,
        "decisions": _flat(result.figures),
        "constant": _flat(result.constant),
        "labels": _figure("disparity", result.label_gap),
        "audit": result.audit and result.audit.after.to_dict(),
    }


def audit_record(settings: Settings, source: Source, audit: "AuditChange") -> dict[str, Any]:
    """An audit of a whole table."""
    return {
        **_origin(settings, source),
        "rows": {"total": source.rows},
        "audit": audit.after.to_dict(),
    }


def spread_record(spread: Spread) -> list[dict[str, Any]]:
    """Each seed's overall figures."""
    return [
        {
            "seed": result.settings.seed,
            "status": result.verdict.status,
            "before": _flat(result.before, nested=False),
            "after": _flat(result.after, nested=False),
            "flip_share": result.flip_share,
        }
        for result in spread.results
    ]


def curve_record(curve: Curve) -> dict[str, Any]:
    """The estimated and the measured points."""
    return {
        "estimated": [asdict(point) for point in curve.estimated],
        "measured": [asdict(point) for point in curve.measured],
    }


def _origin(settings: Settings, source: Source) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "settings": settings_record(settings),
        "source": {**asdict(source), "versions": dict(source.versions)},
    }


def _common(result: Result | Check) -> dict[str, Any]:
    return {
        **_origin(result.settings, result.source),
        "verdict": asdict(result.verdict),
        "warnings": list(result.warnings),
        "notes": list(result.notes),
    }


def _figure(name: str, figure: Figure | None) -> dict[str, Any]:
    return {name: figure and figure.value, f"{name}_interval": figure and [figure.low, figure.high]}


def _flat(figures: Figures | Any, nested: bool = True) -> dict[str, Any]:
    """Each figure as a plain number, with its interval under a key of its own."""
    record: dict[str, Any] = {}
    for field in fields(figures):
        value = getattr(figures, field.name)
        if value is None or isinstance(value, Figure):
            record |= _figure(field.name, value)
        elif not isinstance(value, tuple):
            record[field.name] = value
        elif nested:
            record[field.name] = [_flat(item) for item in value]
    return record
