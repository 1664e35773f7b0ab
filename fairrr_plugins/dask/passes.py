"""One pass over a table's partitions, with progress and cancellation."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, TypeVar

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.callbacks import Callback as LocalCallback
from distributed import Client, as_completed

from fairrr_plugins.core.notices import Callback, announce

T = TypeVar("T")

POSITION = "__fairrr_position__"
_COUNT = (None, "int64")


def each_part(
    frame: Any, work: Callable[[pd.DataFrame], T], stage: str, callback: Callback
) -> list[T]:
    """The small result of `work` on each partition that has rows, in the table's order."""
    boxed = frame.map_partitions(_boxed, work, meta=(None, object), enforce_metadata=False)
    return [result for box in gather(boxed.to_delayed(), stage, callback) for result in box]


def _boxed(part: pd.DataFrame, work: Callable[[pd.DataFrame], Any]) -> pd.Series:
    # As a partition of its own, the result is made in the task that reads the rows.
    box = np.empty(min(len(part), 1), dtype=object)
    if len(part):
        box[0] = work(part)
    return pd.Series(box, dtype=object)


def gather(tasks: Sequence[Any], stage: str, callback: Callback) -> list[Any]:
    """Compute delayed `tasks` on Dask's current scheduler."""
    done = count()

    def report() -> None:
        announce(callback, f"{stage}: {next(done)} of {len(tasks)} parts")

    report()
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    if isinstance(client, Client):
        return _on_cluster(client, tasks, report)
    keys = {task.key for task in tasks}
    with LocalCallback(posttask=lambda key, *_: report() if key in keys else None):
        return list(dask.compute(*tasks))


def _on_cluster(client: Client, tasks: Sequence[Any], report: Callable[[], None]) -> list[Any]:
    futures = client.compute(list(tasks))
    try:
        for future in as_completed(futures):
            if future.status == "error":
                future.result()
            report()
        return list(client.gather(futures))
    except BaseException:
        client.cancel(futures)
        raise


def task(work: Callable[..., Any], *arguments: Any) -> Any:
    """A delayed call whose arguments Dask neither looks into nor logs."""
    return dask.delayed(lambda: work(*arguments), name=work.__name__.strip("_"), pure=False)()


def with_positions(frame: Any, callback: Callback) -> Any:
    """`frame` with each row's position in the whole table as the column `POSITION`."""
    # Dask may merge the files of a Parquet table as it optimises, which renumbers the partitions.
    frame = frame.optimize()
    lengths = frame.map_partitions(lambda part: pd.Series([len(part)]), meta=_COUNT).to_delayed()
    starts = np.cumsum([0, *(int(n.iloc[0]) for n in gather(lengths, "numbering rows", callback))])
    meta = frame._meta.assign(**{POSITION: np.arange(0)})
    # Not through partition_info, whose numbers start again in a selection of the partitions.
    firsts = dd.from_map(lambda start: pd.Series([start]), starts[:-1].tolist(), meta=_COUNT)
    return frame.map_partitions(_numbered, firsts, meta=meta, align_dataframes=False)


def _numbered(part: pd.DataFrame, first: pd.Series) -> pd.DataFrame:
    return part.assign(**{POSITION: first.iloc[0] + np.arange(len(part))})
