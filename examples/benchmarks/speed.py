"""Time beside the peers, and how time, memory and fits grow. All as ratios within one run."""

import logging
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from mitigators import LEARNERS, PEERS, fairrr, plain
from protocol import Rows, load, markdown, parser, splits
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from fairrr_plugins.data import synthetic

PARITY = "demographic_parity"
RIVALS = ("ThresholdOptimizer", "ExponentiatedGradient", "OxonFair")


class Clocked(LogisticRegression):
    """Adds up the time spent inside the learner."""

    spent: ClassVar[list[float]] = []

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return self._clock(super().fit, X, y, sample_weight)

    def predict(self, X: Any) -> Any:
        return self._clock(super().predict, X)

    def predict_proba(self, X: Any) -> Any:
        return self._clock(super().predict_proba, X)

    def _clock(self, method: Callable[..., Any], *arguments: Any) -> Any:
        result, seconds = timed(partial(method, *arguments))
        self.spent.append(seconds)
        return result


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def peak_bytes(work: Callable[[], Any]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def race(rows: Rows, learner: str, count: int) -> pd.DataFrame:
    methods = {"FairRR": fairrr, "plain fit": plain, **{name: PEERS[name] for name in RIVALS}}
    results = []
    for seed, train, _ in splits(rows, count):
        for name, method in methods.items():
            fitted, seconds = timed(
                partial(method, LEARNERS[learner](seed), train, PARITY, 0.02, seed)
            )
            results.append({"method": name, "seconds": seconds, "fits": fitted.fits})
    table = pd.DataFrame(results).groupby("method", sort=False).median()
    table["times FairRR's"] = table["seconds"] / table.loc["FairRR", "seconds"]
    return table.round(3).reset_index().assign(learner=learner)


def scale(n_rows: int) -> dict[str, float]:
    table = synthetic.generate(n_rows)
    rows = Rows(
        table.drop(columns="label").to_numpy(float), *table[["label", "group"]].to_numpy().T
    )
    outside = []
    for seed in range(5):
        Clocked.spent.clear()
        _, seconds = timed(partial(fairrr, Clocked(), rows, PARITY, 0.02, seed))
        outside.append(seconds - sum(Clocked.spent))
    ours, alone = (
        peak_bytes(partial(m, Clocked(), rows, PARITY, 0.02, 0)) for m in (fairrr, plain)
    )
    return {
        "rows": n_rows,
        "seconds outside the learner": round(float(np.median(outside)), 3),
        "bytes a row beyond the learner's": round((ours - alone) / n_rows),
    }


def fits_by_groups(folder: Path, count: int) -> str:
    two = load("acs", folder)
    nine = Rows(two.X, two.y, two.X.filter(like="RAC1P").to_numpy().argmax(axis=1))
    fits = [
        np.mean(
            [fairrr(LogisticRegression(), t, PARITY, 0.02, s).fits for s, t, _ in splits(r, count)]
        )
        for r in (two, nine)
    ]
    return f"ACS income, mean fits: {fits[0]:.1f} for two groups, {fits[1]:.1f} for nine"


def main() -> None:
    arguments = parser(__doc__, splits=10)
    arguments.add_argument("--boosted-splits", type=int, default=5)
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    adult = load("adult", options.data)
    with threadpool_limits(1):
        races = (
            race(adult, "logistic", options.splits),
            race(adult, "boosted", options.boosted_splits),
        )
        print(markdown(pd.concat(races)), end="\n\n")
        print(markdown(pd.DataFrame([scale(100_000), scale(1_000_000)], dtype=object)), end="\n\n")
        print(fits_by_groups(options.data, options.splits))


if __name__ == "__main__":
    main()
