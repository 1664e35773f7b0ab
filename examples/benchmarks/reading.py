"""CPU time and peak memory to read a large CSV file, beside pandas, and to refuse a huge one.

Each measurement has a process of its own, which first reads a small file to finish its imports.
Times are the least of three. Targets: at most 3 times `read_csv`'s CPU time and 2 times its peak
memory; ten times the rows in at most 12 times the time; a refusal within 5 s and 1 GB. It needs
Linux or macOS.
"""

import argparse
import gzip
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairrr_plugins.data import read_table
from fairrr_plugins.data.source import open_source


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(read: Callable[[Path], Any], path: Path) -> tuple[float, float, str]:
    """CPU seconds after imports, the peak memory of the process in MB, and any refusal."""
    with tempfile.TemporaryDirectory() as folder:
        scores(small := Path(folder, "small.csv"), 100)
        read(small)
    start, refusal = time.process_time(), ""
    try:
        read(path)
    except ValueError as error:
        refusal = str(error)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3), refusal


def census(path: Path, rows: int) -> None:
    """Words and whole numbers that repeat."""
    adult = open_source("adult").frame
    adult.sample(rows, replace=True, random_state=0).to_csv(path, index=False)


def scores(path: Path, rows: int) -> None:
    """Decimals that never repeat, which pandas reads fastest for their size."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 8)).round(6)).add_prefix("score_")
    frame["sex"], frame["hired"] = rng.choice(["F", "M"], rows), rng.choice(["no", "yes"], rows)
    frame.to_csv(path, index_label="id")


def past_the_limits(folder: Path) -> list[Path]:
    """Small files that unpack past a limit."""
    import openpyxl

    attributes = "".join(f"@attribute a{n} numeric\n" for n in range(2_000))
    (folder / "sparse.arff").write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 150_000)
    for name, block, times in (
        ("one_line.csv.gz", b"1," * 500_000, 300),
        ("cells.csv.gz", (b"1," * 99 + b"1\n") * 5_000, 410),
        ("bytes.csv.gz", (b"1" * 999 + b",1\n") * 1_000, 1_100),
    ):
        (folder / name).write_bytes(gzip.compress(block) * times)
    text = pa.DictionaryArray.from_arrays(np.zeros(60_000, np.int32), ["x" * 100_000])
    table = pa.table({"text": text, "y": np.zeros(60_000)})
    pq.write_table(table, folder / "text.parquet", store_schema=False, write_statistics=False)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["GH1000000"] = "x"
    book.save(folder / "stray.xlsx")
    return sorted(folder.iterdir())


def compare(make: Callable[[Path, int], None], folder: Path, rows: int) -> dict[str, Any]:
    large, small = folder / "large.csv", folder / "small.csv"
    alone(make, large, rows)
    alone(make, small, rows // 10)
    cases = (read_table, large), (pd.read_csv, large), (read_table, small)
    runs = [[alone(measure, *case)[:2] for case in cases] for _ in range(3)]
    (seconds, peak), (pandas_seconds, pandas_peak), (tenth, _) = np.min(runs, axis=0)
    return {
        "table": make.__name__,
        "MiB": round(large.stat().st_size / 2**20),
        "seconds": seconds,
        "time / read_csv": seconds / pandas_seconds,
        "peak MB": round(peak),
        "memory / read_csv": peak / pandas_peak,
        "growth": seconds / tenth,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--skip-limits", action="store_true")
    parser.add_argument("--out", type=Path, help="a CSV file for the results")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for path in [] if options.skip_limits else alone(past_the_limits, Path(folder)):
            seconds, peak, refusal = alone(measure, read_table, path)
            print(f"{seconds:5.2f} s {peak:5.0f} MB  {refusal or f'{path.name} WAS READ'}")
        results = [compare(make, Path(folder), options.rows) for make in (census, scores)]
    table = pd.DataFrame(results).round(2)
    if options.out:
        table.to_csv(options.out, index=False)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
