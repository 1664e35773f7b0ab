"""CPU time to read, preview and write back a large CSV file, beside pandas on the same file."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrr_plugins.data.io.writing import write_relabelled
from fairrr_plugins.data.prepare.dataset import prepare
from fairrr_plugins.data.source import open_source, preview


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    adult = open_source("adult")
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "adult.csv"), Path(folder, "out.csv")
        adult.frame.sample(rows, replace=True, random_state=0).to_csv(path, index=False)
        print(f"{rows:,} rows, {path.stat().st_size / 2**20:.0f} MiB")
        frame, pandas_read = timed(pd.read_csv, path)
        _, pandas_write = timed(frame.to_csv, out, index=False)
        table, read = timed(open_source, path)
        _, glance = timed(preview, path)
        dataset, chosen = timed(prepare, table, adult.choice)
        _, write = timed(write_relabelled, table, dataset, np.arange(rows) % 20 == 0, out)
    for step, seconds, other, name in (
        ("read", read, pandas_read, "read_csv"),
        ("preview", glance, pandas_read, "read_csv"),
        ("prepare", chosen, pandas_read, "read_csv"),
        ("write", write, pandas_write, "to_csv"),
    ):
        print(f"{step:8} {seconds:6.2f} s  {seconds / other:5.2f} × pandas' {name}")


if __name__ == "__main__":
    main()
