"""The `fairrr-tui` command."""

from typing import Annotated

import typer

from fairrr_plugins.cli.flags import takes_settings
from fairrr_plugins.options import spelling
from fairrr_plugins.study.settings import Settings


def _flag(placeholder: str | None, help: str, *names: str) -> typer.models.OptionInfo:
    panel = "Check my decisions"
    return typer.Option(*names, metavar=placeholder, help=help, rich_help_panel=panel)


@takes_settings(data_required=False)
def launch(
    settings: Settings,
    prediction: Annotated[
        str | None, _flag("COL", "Check this column of decisions or scores, and fit nothing.")
    ] = None,
    selected: Annotated[
        list[str] | None, _flag("VALUE", "A favourable decision in that column. Repeatable.")
    ] = None,
    score_threshold: Annotated[
        float | None, _flag("X", "Scores from here up are favourable.")
    ] = None,
    lower_is_favorable: Annotated[
        bool, _flag(None, "Scores below the threshold are favourable.", "--lower-is-favorable")
    ] = False,
) -> None:
    """Bring a classifier's disparity down to δ, and see the evidence.

    With no DATA, pick a data set or a file in the app. Every option can be changed there.
    """
    # Here, so that --help and the worker process need not load Textual.
    from fairrr_tui import text
    from fairrr_tui.app import FairRRApp
    from fairrr_tui.question import Decisions

    reading = (tuple(selected or ()), score_threshold, lower_is_favorable)
    if prediction is None and reading != ((), None, False):
        raise typer.BadParameter("Name the column of decisions too.", param_hint="--prediction")
    app = FairRRApp(settings, Decisions(prediction, *reading) if prediction else None)
    with spelling("app"):
        app.run()
    if farewell := app.farewell():
        typer.echo(text.printable(farewell))
    raise typer.Exit(app.return_code or 0)


def main() -> None:
    """Read the command line and open the app."""
    typer.run(launch)


if __name__ == "__main__":
    main()
