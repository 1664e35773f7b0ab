"""The subcommands' names and options, and the exit codes."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from fairrr_plugins.cli.flags import COLUMNS, READING, takes_settings
from fairrr_plugins.cli.output import tell
from fairrr_plugins.cli.process import BAD_INPUT
from fairrr_plugins.study.settings import Settings

app = typer.Typer(
    name="fairrr",
    epilog="Exit codes: 0 success, 2 bad input, 3 no convergence or a failed certificate.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(flag: str, text: str, placeholder: str | None = None, **options: Any) -> Any:
    return typer.Option(flag, help=text, metavar=placeholder, show_default=False, **options)


_PRIVACY = ("label_epsilon", "privacy_random_state")

Json = Annotated[bool, _option("--json", "Print the result as JSON.")]
Mark = Annotated[bool, _option("--mark", "Add a column to --out that marks the flipped rows.")]
Report = Annotated[Path | None, _option("--report", "Write an HTML report.", "FILE.html")]
NoAudit = Annotated[bool, _option("--no-audit", "Skip the audit, the slowest part.")]
Scheduler = Annotated[
    str | None,
    _option("--scheduler", "For a folder of Parquet files: a Dask cluster to join.", "ADDRESS"),
]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fairrr {version('fairrr-plugins')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, _option("--version", "Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Bring a classifier's disparity down to δ by flipping a few of its training labels.

    Try: fairrr run adult --delta 0.02
    """


@app.command()
@takes_settings()
def run(
    settings: Settings,
    as_json: Json = False,
    out: Annotated[Path | None, _option("--out", "Write the relabelled table.", "TABLE")] = None,
    mark: Mark = False,
    report: Report = None,
    save_design: Annotated[
        Path | None, _option("--save-design", "Save the design for `fairrr apply`.", "FILE.json")
    ] = None,
    python: Annotated[
        Path | None, _option("--python", "Write a script that reproduces the result.", "FILE.py")
    ] = None,
    toolkit: Annotated[
        str, _option("--toolkit", "That script's toolkit: fairlearn (default) or aif360.", "NAME")
    ] = "fairlearn",
    seeds: Annotated[
        int | None, _option("--seeds", "Also show the spread over N seeds.", "N", min=2)
    ] = None,
    curve: Annotated[bool, _option("--curve", "Also estimate what each δ costs.")] = False,
    measure: Annotated[
        list[float] | None, _option("--measure", "Measure the curve at this δ. Repeatable.", "D")
    ] = None,
    proxies: Annotated[
        bool, _option("--proxies", "Rank the columns that give the group away.")
    ] = False,
    no_audit: NoAudit = False,
    scheduler: Scheduler = None,
    sample_rows: Annotated[
        int | None,
        _option(
            "--sample-rows", "A folder's rows to tune on. Default: 1 to 4 million.", "N", min=1
        ),
    ] = None,
) -> None:
    """Fit a learner with and without FairRR, and show both on held-out rows."""
    from fairrr_plugins.cli.run import Request, run_command

    request = Request(
        as_json=as_json,
        out=out,
        mark=mark,
        report=report,
        save_design=save_design,
        python=python,
        toolkit=toolkit,
        seeds=seeds,
        curve=curve,
        measure=tuple(measure or ()),
        proxies=proxies,
        audit=not no_audit,
        scheduler=scheduler,
        sample_rows=sample_rows,
    )
    raise typer.Exit(run_command(settings, request))


@app.command()
@takes_settings([*COLUMNS, *READING, *_PRIVACY, "metric", "delta", "min_ratio", "seed"])
def check(
    settings: Settings,
    prediction: Annotated[str, _option("--prediction", "Your decisions or scores.", "COL")],
    selected: Annotated[
        list[str] | None,
        _option("--selected", "A favourable decision, if not a label value. Repeatable.", "VALUE"),
    ] = None,
    threshold: Annotated[
        float | None, _option("--threshold", "The cut-off on scores. Default: 0.5.", "SCORE")
    ] = None,
    lower_is_favorable: Annotated[
        bool, _option("--lower-is-favorable", "Scores below the cut-off are favourable.")
    ] = False,
    as_json: Json = False,
    report: Report = None,
    no_audit: NoAudit = False,
) -> None:
    """Show the same evidence for decisions or scores that you already have."""
    from fairrr_plugins.cli.commands import check_command

    rule = {"selected": selected or (), "threshold": threshold}
    options = {**rule, "lower_is_favorable": lower_is_favorable, "audit": not no_audit}
    check_command(settings, prediction, options, as_json=as_json, report=report)


@app.command()
@takes_settings([*COLUMNS, *READING, *_PRIVACY, "min_ratio", "seed"])
def audit(
    settings: Settings,
    auditor: Annotated[
        list[str] | None,
        _option("--auditor", "linear, boosted or package.module:factory. Repeatable.", "NAME"),
    ] = None,
    no_proxies: Annotated[bool, _option("--no-proxies", "Do not rank the columns.")] = False,
    as_json: Json = False,
) -> None:
    """Measure how well the other columns predict the group, and which ones give it away."""
    from fairrr_plugins.cli.commands import audit_command

    audit_command(settings, auditor or [], proxies=not no_proxies, as_json=as_json)


@app.command()
@takes_settings()
def compare(
    settings: Settings,
    method: Annotated[
        list[str] | None, _option("--method", "A method's name, or all. Repeatable.", "NAME")
    ] = None,
    extra: Annotated[
        Path | None, _option("--extra", "A second real table to draw rows from.", "TABLE")
    ] = None,
    seeds: Annotated[int, _option("--seeds", "How many splits. Default: 5.", "N", min=1)] = 5,
    plot: Annotated[
        Path | None, _option("--plot", "Draw accuracy against the gap.", "FILE.png")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run FairRR beside other methods, on the same splits."""
    from fairrr_plugins.cli.commands import compare_command

    compare_command(settings, method, extra=extra, seeds=seeds, plot=plot, as_json=as_json)


@app.command()
@takes_settings([*READING, "label", "sensitive", "key", "privacy_random_state"])
def apply(
    design: Annotated[Path, typer.Argument(metavar="DESIGN", help="A file from --save-design.")],
    settings: Settings,
    out: Annotated[Path, _option("--out", "Where to write the relabelled table.", "TABLE")],
    score: Annotated[
        str | None, _option("--score", "The scores that ranked and boundary designs need.", "COL")
    ] = None,
    mark: Mark = False,
    as_json: Json = False,
    scheduler: Scheduler = None,
) -> None:
    """Relabel a later batch with a saved design."""
    from fairrr_plugins.cli.commands import apply_command

    apply_command(
        design, settings, out, score=score, mark=mark, scheduler=scheduler, as_json=as_json
    )


@app.command()
def datasets(as_json: Json = False) -> None:
    """List the data sets that have a name."""
    from fairrr_plugins.cli.commands import datasets_command

    datasets_command(as_json)


def invoke(arguments: list[str] | None) -> None:
    """Run a subcommand, with bad input as a message."""
    try:
        app(arguments, prog_name="fairrr")
    except (ValueError, OSError, ImportError) as error:
        tell(f"Error: {error}", "red")
        sys.exit(BAD_INPUT)
