"""The Adult and COMPAS rows of the paper's Tables 1 and 3, by the paper's own search.

The last table sets the default search against that one.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mitigators import fairrr, plain
from protocol import Rows, gap, load, markdown, parser, splits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

PARITY = "demographic_parity"
# Zeng, Ward and Cheng (2024), as (metric, δ): (accuracy, gap). No δ is the unmitigated learner.
PAPER = {
    "adult": {
        (PARITY, None): (0.841, 0.188),
        ("equal_opportunity", None): (0.841, 0.184),
        ("predictive_equality", None): (0.841, 0.086),
        (PARITY, 0): (0.820, 0.007),
        ("equal_opportunity", 0): (0.839, 0.024),
        ("predictive_equality", 0): (0.829, 0.005),
        (PARITY, 0.04): (0.826, 0.040),
        (PARITY, 0.08): (0.833, 0.081),
        (PARITY, 0.12): (0.838, 0.121),
        (PARITY, 0.16): (0.841, 0.161),
    },
    "compas": {
        (PARITY, None): (0.676, 0.283),
        ("equal_opportunity", None): (0.676, 0.313),
        ("predictive_equality", None): (0.676, 0.186),
        (PARITY, 0): (0.660, 0.027),
        ("equal_opportunity", 0): (0.661, 0.046),
        ("predictive_equality", 0): (0.667, 0.031),
        (PARITY, 0.06): (0.665, 0.062),
        (PARITY, 0.12): (0.669, 0.123),
        (PARITY, 0.18): (0.674, 0.182),
        (PARITY, 0.24): (0.676, 0.239),
    },
}
GAP_ALLOWED = {"adult": 0.004, "compas": 0.006}


def scores(rows: Rows, count: int, metric: str, delta: float | None, search: str) -> pd.DataFrame:
    results = []
    for seed, train, test in splits(rows, count):
        if delta is None:
            fitted = plain(LogisticRegression(), train, metric, 0, seed)
        else:
            fitted = fairrr(LogisticRegression(), train, metric, delta, seed, search=search)
        decisions = fitted.predict(test)
        figures = np.mean(decisions == test.y), gap(test, decisions, metric)
        results.append((*figures, f1_score(test.y, decisions), fitted.fits))
    return pd.DataFrame(results, columns=["accuracy", "gap", "f1", "fits"])


def main() -> None:
    arguments = parser(__doc__, splits=100)
    arguments.add_argument("--out", type=Path, help="a CSV file for the results")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    reproduced, gains = [], []
    for table, cells in PAPER.items():
        rows = load(table, options.data)
        for (metric, delta), (accuracy, paper_gap) in cells.items():
            ours = scores(rows, options.splits, metric, delta, "bisection")
            mean = ours.mean()
            close = abs(mean.accuracy - accuracy) <= 0.003
            close &= abs(mean.gap - paper_gap) <= GAP_ALLOWED[table]
            reproduced.append(
                {
                    "data": table,
                    "metric": metric,
                    "δ": "unmitigated" if delta is None else delta,
                    "accuracy (paper)": f"{mean.accuracy:.4f} ({accuracy:.3f})",
                    "gap (paper)": f"{mean.gap:.4f} ({paper_gap:.3f})",
                    "F1": f"{mean.f1:.3f}",
                    "close": "yes" if close else "**no**",
                }
            )
            if delta == 0:
                guided = scores(rows, options.splits, metric, delta, "guided")
                gain = guided.accuracy - ours.accuracy
                gains.append(
                    {
                        "data": table,
                        "metric": metric,
                        "accuracy gained ± SE": f"{gain.mean():+.4f} ± {gain.sem():.4f}",
                        "gap (bisection)": f"{guided.gap.mean():.4f} ({mean.gap:.4f})",
                        "median fits": f"{guided.fits.median():g} ({ours.fits.median():g})",
                    }
                )
    if options.out:
        pd.DataFrame(reproduced).merge(pd.DataFrame(gains).assign(δ=0), how="left").to_csv(
            options.out, index=False
        )
    print(markdown(pd.DataFrame(reproduced)), markdown(pd.DataFrame(gains)), sep="\n\n")


if __name__ == "__main__":
    main()
