"""The FairRR paper's Table 2: FairRR, TabFairGAN, fair sampling and FAWOS, beside its figures.

    python examples/benchmarks/other_methods.py --data DIR --cache DIR [--out FILE.csv]

TabFairGAN needs its extra and takes minutes a split, so `--gan-splits` counts its splits apart
and `--cache` keeps its rows for later runs and for examples/paper_figures.py.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import protocol
from sklearn import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, scale

import fairrr_plugins
from fairrr_plugins import methods
from fairrr_plugins.core.notices import FairRRWarning
from fairrr_plugins.methods.gan import TabFairGAN

# Accuracy and demographic-parity gap, from Zeng, Ward and Cheng (AISTATS 2024), Table 2.
PAPER = {
    "adult": {
        "FairRR": (0.820, 0.007),
        "TabFairGAN": (0.804, 0.023),
        "Fair sampling": (0.836, 0.091),
        "FAWOS": (0.786, 0.008),
    },
    "compas": {
        "FairRR": (0.660, 0.027),
        "TabFairGAN": (0.631, 0.150),
        "Fair sampling": (0.659, 0.033),
        "FAWOS": (0.632, 0.022),
    },
}


def generated(train: protocol.Rows, seed: int, cache: Path | None = None) -> tuple[Any, Any]:
    """TabFairGAN's rows for one split."""
    saved = cache and cache / f"tabfairgan-{len(train.y)}-{seed}.npz"
    if saved and saved.exists():
        with np.load(saved) as rows:
            return rows["X"], rows["y"]
    gan = TabFairGAN(random_state=seed)
    X, y = gan.fit_resample(train.X, train.y, sensitive_features=train.groups)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        np.savez(saved, X=X, y=y)
    return X, y


def training_rows(
    method: str,
    learner: Any,
    train: protocol.Rows,
    seed: int,
    delta: float = 0.0,
    cache: Path | None = None,
) -> tuple[Any, Any]:
    """The rows that `method` gives the learner, aimed at `delta` if it takes one."""
    if method == "TabFairGAN":
        return generated(train, seed, cache)
    if method == "FairRR":
        sampler = fairrr_plugins.FairRR(learner, delta=delta, search="bisection")
    elif method == "FAWOS":
        sampler = methods.FAWOS(learner, delta=delta, privileged=1)
    else:
        sampler = methods.FairSampler()
    sampler.set_params(random_state=seed)
    # δ = 0 is below any sample's noise, which FairRR would say on every split.
    with warnings.catch_warnings(action="ignore", category=FairRRWarning):
        return sampler.fit_resample(train.X, train.y, sensitive_features=train.groups)


def table_row(
    name: str, method: str, arguments: argparse.Namespace, rescaled: bool = False
) -> dict[str, Any]:
    """One method on one table.

    With `rescaled`, every set of rows is standardised by its own means, the test rows included,
    as in the authors' code. That matters once a method has shifted the training rows' means.
    """
    count = arguments.splits
    if method == "TabFairGAN":
        count = arguments.gan_splits[list(PAPER).index(name)]
    learner, points = LogisticRegression(), []
    if rescaled:
        learner = make_pipeline(FunctionTransformer(scale), learner)
    for seed, train, test in protocol.splits(protocol.load(name, arguments.data), count):
        X, y = training_rows(method, learner, train, seed, cache=arguments.cache)
        decisions = clone(learner).fit(X, y).predict(test.X)
        points.append((np.mean(decisions == test.y), protocol.gap(test, decisions)))
    figures = pd.DataFrame(points, columns=["Accuracy", "Gap"])
    mean, sd, paper = figures.mean(), figures.std(), np.array(PAPER[name][method])
    return {
        "Data": name,
        "Method": method + ", authors' scaling" * rescaled,
        "Splits": count,
        **{column: f"{mean[column]:.3f} ± {sd[column]:.3f}" for column in figures},
        "Paper": f"{paper[0]:.3f} / {paper[1]:.3f}",
        "Beyond 2 SD": ", ".join(mean.index[abs(mean - paper) > 2 * sd]).lower() or "–",
    }


def main() -> None:
    parser = protocol.parser(__doc__, splits=20)
    parser.add_argument("--gan-splits", type=int, nargs=2, default=[2, 4], metavar=tuple(PAPER))
    parser.add_argument("--cache", type=Path, help="folder that keeps TabFairGAN's rows")
    parser.add_argument("--out", type=Path, help="a CSV file for the results")
    arguments = parser.parse_args()
    skipped = {name for name, count in zip(PAPER, arguments.gan_splits, strict=True) if not count}
    rows = [
        table_row(name, method, arguments)
        for name, listed in PAPER.items()
        for method in listed
        if method != "TabFairGAN" or name not in skipped
    ]
    rows += [table_row(name, "FAWOS", arguments, rescaled=True) for name in PAPER]
    table = pd.DataFrame(rows)
    if arguments.out:
        table.to_csv(arguments.out, index=False)
    print(protocol.markdown(table))


if __name__ == "__main__":
    main()
