"""Draw the FairRR paper's Figures 1 and 2 from our own runs.

    python examples/paper_figures.py --data DIR --out DIR

Figure 1 is accuracy against the gap for FairRR and FAWOS as δ moves, with logistic regression.
Figure 2 sets all four methods side by side on Adult, with a linear SVM. TabFairGAN is drawn
when `--gan-splits` is above 0; it needs its extra.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn import clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

sys.path.insert(0, str(Path(__file__).parent / "benchmarks"))

import protocol
from other_methods import training_rows

TITLES = {"adult": "Adult", "compas": "COMPAS"}
DELTAS = {"adult": np.linspace(0, 0.16, 5), "compas": np.linspace(0, 0.24, 5)}
STYLES = {"FairRR": "C0o-", "FAWOS": "C1s-", "Fair sampling": "C2^", "TabFairGAN": "C3D"}


def mean_point(
    method: str, learner: Any, rows: protocol.Rows, splits: int, delta: float, cache: Path | None
) -> np.ndarray:
    """The mean gap and accuracy on held-out rows."""
    points = []
    for seed, train, test in protocol.splits(rows, splits):
        X, y = training_rows(method, learner, train, seed, delta, cache)
        decisions = clone(learner).fit(X, y).predict(test.X)
        points.append((protocol.gap(test, decisions), np.mean(decisions == test.y)))
    return np.mean(points, axis=0)


def draw(
    axes: Axes, name: str, learner: Any, methods: list[str], arguments: argparse.Namespace
) -> None:
    rows = protocol.load(name, arguments.data)
    for method in methods:
        splits = arguments.gan_splits if method == "TabFairGAN" else arguments.splits
        deltas = DELTAS[name] if method in ("FairRR", "FAWOS") else [0.0]
        points = [mean_point(method, learner, rows, splits, d, arguments.cache) for d in deltas]
        axes.plot(*np.transpose(points), STYLES[method], label=f"{method} ({splits} splits)")
    title = f"{TITLES[name]}, {type(learner).__name__}"
    axes.set(title=title, xlabel="Gap in demographic parity", ylabel="Accuracy")
    axes.legend(loc="lower right", frameon=False)


def main() -> None:
    parser = protocol.parser(__doc__, splits=3)
    parser.add_argument("--out", type=Path, default=Path(), help="folder for the two images")
    parser.add_argument("--gan-splits", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="folder that keeps TabFairGAN's rows")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)

    first = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, name in zip(first.subplots(1, 2), TITLES, strict=True):
        draw(axes, name, LogisticRegression(), ["FairRR", "FAWOS"], arguments)
    first.savefig(arguments.out / "paper_figure_1.png")

    second = Figure(figsize=(5.5, 3.6), layout="constrained")
    methods = [method for method in STYLES if method != "TabFairGAN" or arguments.gan_splits]
    draw(second.subplots(), "adult", LinearSVC(random_state=0), methods, arguments)
    second.savefig(arguments.out / "paper_figure_2.png")


if __name__ == "__main__":
    main()
