"""What each kind of result shows, in reading order, for the terminal and the notebook."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fairrr_plugins.report import grids, reproduce, wording
from fairrr_plugins.report.blocks import Answer, Block, Code, Terms

if TYPE_CHECKING:
    from fairrr_plugins.audit import AuditChange
    from fairrr_plugins.study.results import Check, Result


def brief(result: Any) -> list[Block]:
    """The main finding of any result, and its main tables."""
    match result.kind:
        case "run" | "check":
            tables = (grids.groups_grid(result), *grids.reference_grids(result))
            return [wording.question(result), wording.answer(result), *tables]
        case "facts":
            return [grids.facts_grid(result)]
        case "curve":
            return [grids.curve_grid(result)]
        case "spread":
            return [grids.spread_grid(result)]
        case "comparison":
            return [result.recommendation, grids.comparison_grid(result)]
        case "applied":
            return [grids.applied_grid(result)]
    audit = wording.audits(result)
    return [*audit_section(audit), grids.auditors_grid(audit)]


def whole(result: Any, **extras: Any) -> list[Block]:
    """Everything that a command prints for a result, with any results that were run beside it."""
    if result.kind == "table_audit":
        return [*brief(result), Terms("What this holds for", wording.source_facts(result.source))]
    if result.kind not in ("run", "check"):
        return brief(result)
    answer, command = wording.answer(result), reproduce.command(result)
    return [
        *brief(result),
        *grids.details(result),
        *(audit_section(result.audit) if result.audit else ()),
        *(block for extra in extras.values() for block in brief(extra)),
        Terms("What this holds for", wording.facts(result)),
        *([Code("To repeat it", command)] if command else []),
        *next_steps(result),
        # A long result has scrolled its opening off the screen.
        Answer(f"{answer.headline}. {wording.headline(result)}.", answer.tone, ()),
    ]


def audit_section(audit: AuditChange) -> Iterator[Block]:
    """The audit's table, its sentences and any proxies."""
    yield grids.audit_grid(audit)
    yield from wording.audit_lines(audit)
    if audit.after.proxies:
        yield grids.proxies_grid(audit)


def next_steps(result: Result | Check) -> Iterator[Block]:
    """Each step that is worth trying, with its reason and the command that takes it."""
    for step in result.next_steps:
        yield Terms(f"Next step: {step.title}", (("Why", step.reason),))
        if command := reproduce.command(result, step):
            yield Code("", command)
