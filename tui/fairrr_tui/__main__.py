"""The `fairrr-tui` command."""

import sys

import typer

from fairrr_plugins.study.options import takes_settings
from fairrr_plugins.study.settings import Settings

# Drawing a frame gives up the interpreter lock many times, and by default a busy fit keeps it
# for 5 ms each time.
SWITCH_INTERVAL = 0.0005


@takes_settings(data_required=False)
def launch(settings: Settings) -> None:
    """Bring a classifier's disparity down to δ, and see the evidence.

    With no DATA, pick a data set or a file in the app. Every option can be changed there.
    """
    from fairrr_tui.app import FairRRApp

    sys.setswitchinterval(SWITCH_INTERVAL)
    app = FairRRApp(settings)
    app.run()
    raise typer.Exit(app.return_code or 0)


def main() -> None:
    """Read the command line and open the app."""
    typer.run(launch)


if __name__ == "__main__":
    main()
