"""What the site adds to the pages: the README, the examples, the flags and the catalogue."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from mkdocs.structure.files import File, Files

from fairrr_plugins.cli.app import app
from fairrr_plugins.data.catalogue.listing import CATALOGUE

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: Any) -> Files:
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for path in [*ROOT.glob("examples/**/*.py"), *ROOT.glob("examples/*.ipynb")]:
        name = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    parts = {"flags": _flags, "catalogue": _catalogue}
    markdown = markdown.replace("](../examples/", "](examples/")
    return re.sub(r"<!-- generated: (\w+) -->", lambda m: "\n".join(parts[m[1]]()), markdown)


def _flags() -> Iterator[str]:
    commands = typer.main.get_command(app).commands
    for name, command in commands.items():
        yield f"### fairrr {name}\n\n{command.help}\n"
        records = (each.get_help_record(typer.Context(command)) for each in command.params)
        rows = ((f"<code>{html.escape(usage)}</code>", meaning) for usage, meaning in records)
        yield from _table(("Flag", "Meaning"), rows)


def _catalogue() -> Iterator[str]:
    rows = (
        (f"`{e.name}`", e.title, f"`{e.choice.label}`", ", ".join(e.choice.sensitive), e.source)
        for e in CATALOGUE.values()
    )
    return _table(("Name", "Holds", "Label", "Groups", "Source"), rows)


def _table(header: tuple[str, ...], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield "| " + " | ".join(cell.replace("|", "&#124;") for cell in row) + " |"
    yield ""
