"""Results go to standard output, and progress and messages to standard error.

Everything is printed as text: a name in a user's table is never markup or a terminal code.
"""

from __future__ import annotations

import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairrr_plugins.report.wording import Grid

if TYPE_CHECKING:
    from fairrr_plugins.core.notices import Progress
    from fairrr_plugins.study.results import Verdict
    from fairrr_plugins.study.watch import Callback

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STATUS = {
    "holds": "green",
    "within noise": "yellow",
    "too few rows": "yellow",
    "misses": "red",
    "no target": "none",
}


def _text(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(lambda found: repr(found[0])[1:-1], text), style)


def _console(stream: Any) -> Console:
    # Off a terminal nothing needs to fit, so no figure is folded.
    return Console(file=stream, width=None if stream.isatty() else 120)


def show(*items: Grid | str) -> None:
    """Print tables and sentences as results."""
    console = _console(sys.stdout)
    for item in items:
        if isinstance(item, str):
            console.print(_text(item), soft_wrap=not console.is_terminal)
            continue
        console.print(Text("\n") + _text(item.title, "bold"))
        console.print(_table(item))
        if item.note:
            console.print(_text(item.note, "dim"), soft_wrap=not console.is_terminal)


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, title in enumerate(grid.columns):
        table.add_column(
            _text(title), justify="left" if place < grid.text_columns else "right", overflow="fold"
        )
    for row in grid.rows:
        table.add_row(*map(_text, row))
    return table


def show_facts(facts: Iterable[tuple[str, str]]) -> None:
    """Print names with their texts."""
    console, pairs = _console(sys.stdout), list(facts)
    indent = max(len(name) for name, _ in pairs) + 2
    for name, text in pairs:
        lines = [text]
        if console.is_terminal:
            lines = textwrap.wrap(text, max(console.width - indent, 20))
        body = ("\n" + " " * indent).join(lines)
        console.print(Text.assemble((name.ljust(indent), "bold"), _text(body)), soft_wrap=True)


def show_verdict(verdict: Verdict) -> None:
    """Print whether the target held."""
    console = _console(sys.stdout)
    style = f"bold {_STATUS[verdict.status]}".removesuffix(" none")
    console.print(_text(verdict.text, style), soft_wrap=not console.is_terminal)


def show_command(command: str) -> None:
    """Print a command on one line, so that it can be pasted."""
    _console(sys.stdout).print(_text(command), soft_wrap=True)


def show_json(record: Any) -> None:
    """Print strict JSON, in which an undefined number is null."""
    strict = json.loads(json.dumps(record), parse_constant=lambda _: None)
    print(json.dumps(strict, indent=2))


def tell(message: str, style: str = "") -> None:
    """Print a message that is not a result."""
    console = _console(sys.stderr)
    console.print(_text(message, style), soft_wrap=not console.is_terminal)


def tell_cautions(notes: Iterable[str], warnings: Iterable[str]) -> None:
    """Print what was assumed, then what should not be overlooked."""
    for note in notes:
        tell(f"Note: {note}")
    for warning in warnings:
        tell(f"Warning: {warning}", "yellow")


@contextmanager
def files_first(show: Callable[[], None]) -> Iterator[list[str]]:
    """Call `show` after the block has written its files, and then tell what it put in the list.

    So a reader who leaves early costs no file, and a write that fails does not lose the result.
    """
    messages: list[str] = []
    try:
        yield messages
    except (ValueError, OSError):
        show()
        raise
    else:
        show()
    finally:
        for message in messages:
            tell(message)


def tell_written(kind: str, path: Path) -> None:
    """Say where relabelled rows went, and what they are for."""
    tell(
        f"Wrote the relabelled {kind} to {path}. "
        "It is for training only: measure any model against the original labels."
    )


@contextmanager
def progress() -> Iterator[Callback]:
    """Yield a callback that shows progress: a spinner on a terminal, else a line for each stage.

    Whatever a learner prints meanwhile goes to standard error, so that JSON stays valid.
    """
    console = _console(sys.stderr)
    seen: set[str] = set()

    def report(step: Progress) -> bool:
        if console.is_terminal:
            gap = "" if step.disparity is None else f", gap {step.disparity:.3f}"
            status.update(_text(f"{step.stage}{f' (fit {step.n_fits}{gap})' * bool(step.n_fits)}"))
        elif (stage := step.stage.partition(":")[0]) not in seen:
            seen.add(stage)
            tell(f"{stage}...")
        return False

    with redirect_stdout(sys.stderr), console.status("starting") as status:
        yield report
