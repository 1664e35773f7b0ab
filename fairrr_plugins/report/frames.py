"""Results as pandas frames of numbers."""

from __future__ import annotations

from typing import Any

import pandas as pd

from fairrr_plugins.report import records, wording


def frame(result: Any) -> pd.DataFrame:
    """The main table of any result. An interval takes two columns, `_low` and `_high`."""
    match result.kind:
        case "run" | "check":
            rows = [
                {"stage": stage.lower(), "group": group.name, **records.flat(group)}
                for stage, figures in wording.stages(result).items()
                for group in figures.groups
            ]
            return _table(rows, ["stage", "attribute", "group"]).drop(columns="name")
        case "facts":
            rows = [{"group": group.name, **records.flat(group)} for group in result.groups]
            return _table(rows, ["attribute", "group"]).drop(columns="name")
        case "curve":
            points = {"estimated": result.estimated, "measured": result.measured}
            rows = [{"source": name, **vars(p)} for name, some in points.items() for p in some]
            return _table(rows, ["source", "delta"])
        case "spread":
            rows = [
                {**seed, "stage": stage, **seed[stage]}
                for seed in records.spread_record(result)
                for stage in ("before", "after")
            ]
            return _table(rows, ["seed", "stage"]).drop(columns=["before", "after"])
        case "comparison":
            return result.table
        case "applied":
            return _table([vars(cell) for cell in result.flips], ["group", "label"])
    columns = ["guessing", "ber_before", "ber_after"]
    audit = wording.audits(result)
    table = pd.DataFrame(audit.table(), columns=columns).set_index("guessing")
    return table[["ber_after"]].set_axis(["ber"], axis=1) if audit.before is audit.after else table


def _table(rows: list[dict[str, Any]], index: list[str]) -> pd.DataFrame:
    return pd.DataFrame([dict(_cells(row)) for row in rows]).set_index(index)


def _cells(row: dict[str, Any]) -> Any:
    for name, value in row.items():
        if name.endswith("_interval"):
            ends = (name.removesuffix("interval") + end for end in ("low", "high"))
            yield from zip(ends, value or [float("nan")] * 2, strict=True)
        else:
            yield name, float("nan") if value is None else value
