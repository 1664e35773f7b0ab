"""The `fairrr-tui` command."""

import gc
import signal
import sys

import typer

from fairrr_plugins.cli.flags import takes_settings
from fairrr_plugins.study.settings import Settings

# Drawing a frame gives up the interpreter lock many times, and by default a busy fit keeps it
# for 5 ms each time.
SWITCH_INTERVAL = 0.0005
# A collection stops every thread, and with scikit-learn loaded a full one takes a tenth of a
# second. So the young generations stay small, and full collections are rare.
COLLECTION_THRESHOLDS = (10_000, 1, 250)


@takes_settings(data_required=False)
def launch(settings: Settings) -> None:
    """Bring a classifier's disparity down to δ, and see the evidence.

    With no DATA, pick a data set or a file in the app. Every option can be changed there.
    """
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.set_threshold(0)  # Loading Textual leaves nothing worth collecting.
    from fairrr_tui.app import FairRRApp

    gc.freeze()
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    app = FairRRApp(settings)
    app.run()
    if app.session.jobs.working:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        typer.echo("Waiting for the current fit to end. Ctrl+C stops it now.", err=True)
    raise typer.Exit(app.return_code or 0)


def main() -> None:
    """Read the command line and open the app."""
    typer.run(launch)


if __name__ == "__main__":
    main()
