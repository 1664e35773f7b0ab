"""FairRR's strategies beside five peers, on the same splits, at δ = 0.02.

A method qualifies when its mean test gap is at most ThresholdOptimizer's plus the larger of 0.005
and two paired standard errors. FairRR's entry is named in advance: "weights". It passes a cell
when it qualifies, and trails the best qualifying peer by less than the larger of 0.001 and two
paired standard errors.
"""

import logging
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mitigators import LEARNERS, OURS, PEERS, Fitted
from protocol import RATES, Rows, gap, load, markdown, parser, splits
from threadpoolctl import threadpool_limits

DELTA = 0.02
ENTRY = "weights"
TABLES = ("adult", "compas", "bar", "bank", "german", "acs")
CELL = ["table", "learner", "metric"]
METHODS = {**PEERS, **OURS}


def measure(rows: Rows, learner: str, count: int) -> Iterator[dict[str, Any]]:
    for seed, train, test in splits(rows, count):
        for metric in RATES:
            for name, method in METHODS.items():
                fit = partial(method, LEARNERS[learner](seed), train, metric, DELTA, seed)
                # Tracing slows a fit, so the first one is traced and not timed.
                traced = seed == 0 and metric == "demographic_parity"
                fitted, cost = (_peak if traced else _timed)(fit)
                decisions = fitted.predict(test)
                yield {
                    "learner": learner,
                    "metric": metric,
                    "method": name,
                    "seed": seed,
                    "accuracy": np.mean(decisions == test.y),
                    "gap": gap(test, decisions, metric),
                    "flips": fitted.flips,
                    "fits": fitted.fits,
                    "MB" if traced else "seconds": cost,
                }


def _timed(fit: Callable[[], Fitted]) -> tuple[Fitted, float]:
    start = time.process_time()
    return fit(), time.process_time() - start


def _peak(fit: Callable[[], Fitted]) -> tuple[Fitted, float]:
    tracemalloc.start()
    try:
        return fit(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def judge(cell: pd.DataFrame) -> pd.Series:
    accuracy, gaps = (
        cell.pivot(index="seed", columns="method", values=v) for v in ("accuracy", "gap")
    )
    over = gaps.sub(gaps["ThresholdOptimizer"], axis=0)
    qualifies = over.mean() <= np.maximum(0.005, 2 * over.sem())
    peer = accuracy[[name for name in PEERS if qualifies[name]]].mean().idxmax()
    lead = accuracy[ENTRY] - accuracy[peer]
    passes = qualifies[ENTRY] and lead.mean() > -max(0.001, 2 * lead.sem())

    def pair(name: str) -> str:
        return f"{accuracy[name].mean():.4f} / {gaps[name].mean():.3f}" + "†" * (
            not qualifies[name]
        )

    return pd.Series(
        {
            "splits": len(accuracy),
            **{name: pair(name) for name in METHODS},
            "best peer": peer,
            "lead ± SE": f"{lead.mean():+.4f} ± {lead.sem():.4f}",
            "passes": "yes" if passes else "**no**",
        }
    )


def report(results: pd.DataFrame) -> None:
    verdicts = results.groupby(CELL, sort=False).apply(judge).reset_index()
    print("Accuracy / test gap; † does not qualify\n\n" + markdown(verdicts))
    print(f"\n{(verdicts['passes'] == 'yes').sum()} of {len(verdicts)} cells pass")
    means = results.groupby(["table", "learner", "method"], sort=False).mean(numeric_only=True)
    costs = means.apply(
        lambda r: (
            f"{r.seconds:.2f} / {r.fits:.1f} / {r.MB:.0f}" + f" / {r.flips:.1%}" * bool(r.flips)
        ),
        axis=1,
    )
    table = costs.unstack(sort=False)[list(METHODS)].reset_index()
    print("\nCPU seconds / fits / peak MB / labels flipped\n\n" + markdown(table))


def main() -> None:
    arguments = parser(__doc__, splits=20)
    arguments.add_argument("--boosted-splits", type=int, default=3)
    arguments.add_argument("--rows", type=int, default=50_000, help="sample larger tables down")
    arguments.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    arguments.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    arguments.add_argument("--keep", type=Path, help="a folder for each fit's figures; resumes")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows = load("german", options.data)
    for method in METHODS.values():  # so that imports count in nobody's time or memory
        method(LEARNERS["logistic"](0), next(splits(rows, 1))[1], "demographic_parity", DELTA, 0)
    parts = [_part(options, t, learner) for learner in options.learners for t in options.tables]
    report(pd.concat(parts))


def _part(options: Any, table: str, learner: str) -> pd.DataFrame:
    kept = options.keep and options.keep / f"{table}-{learner}.csv"
    if kept and kept.exists():
        return pd.read_csv(kept)
    rows = load(table, options.data)
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows.y))[: options.rows])
    rows = Rows(rows.X.iloc[chosen], rows.y[chosen], rows.groups[chosen])
    count = options.splits if learner == "logistic" else options.boosted_splits
    with threadpool_limits(1):
        results = pd.DataFrame(measure(rows, learner, count)).assign(table=table)
    if kept:
        results.to_csv(kept, index=False)
    return results


if __name__ == "__main__":
    main()
