"""The cluster that a command runs on."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from distributed import Client, KilledWorker, LocalCluster
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from fairrr_plugins.core.notices import Callback, announce

_CONNECT_SECONDS = 10
_PACKAGE = "fairrr_plugins"
# A terminal sends Ctrl-C to the workers too. The command stops them, without their tracebacks.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


def local_cluster(**options: Any) -> LocalCluster:
    """Worker processes on this machine, which no other machine can reach."""
    return LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard the scheduler serves HTTP, by default on the usual port 8787.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        **{"threads_per_worker": 1, **options},
    )


@contextmanager
def connected(scheduler: str | None, callback: Callback) -> Iterator[Client]:
    """Join the cluster at `scheduler`, or start one that ends with the block."""
    with ExitStack() as stack:
        announce(callback, "joining the cluster" if scheduler else "starting a local cluster")
        cluster = scheduler or stack.enter_context(local_cluster(preload=_IGNORE_CTRL_C))
        client = stack.enter_context(_join(cluster))
        if not client.nthreads():
            announce(callback, "waiting for the cluster's first worker")
            client.wait_for_workers(1)
        with cluster_errors():
            _check_installed(client)
            yield client


@contextmanager
def cluster_errors() -> Iterator[None]:
    """Turn a failure of the cluster into a `ValueError` that names it."""
    try:
        yield
    except KilledWorker as error:
        raise ValueError(
            "Several workers died on the same part, most likely for lack of memory. A worker "
            "holds one Parquet row group for each thread: give it more, or write smaller ones."
        ) from error
    except (CommClosedError, FutureCancelledError) as error:
        raise ValueError("The connection to the cluster was lost.") from error


def _check_installed(client: Client) -> None:
    found = {"the scheduler": client.run_on_scheduler(find_spec, _PACKAGE)}
    found |= client.run(find_spec, _PACKAGE)
    if lacking := [name for name, spec in found.items() if spec is None]:
        raise ValueError(
            f"{_PACKAGE} is not installed on {lacking[0]}. The scheduler and the workers need the "
            "same packages as this command."
        )


def _join(cluster: Any) -> Client:
    try:
        return Client(cluster, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot join a Dask cluster at {cluster}: {error}") from None
