"""Regulated decisions: the lender's case, the distilled strategy, and what "auto" costs."""

import logging
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path

import lending
import numpy as np
import pandas as pd
import peers
from mitigators import LEARNERS, fairrr, plain
from protocol import at_most, gap, load, markdown, parser, splits, timed
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from fairrr_plugins import FairRR
from fairrr_plugins.fairlearn import FairRRClassifier

PARITY = "demographic_parity"
STUDENTS = {**LEARNERS, "tree": lambda seed: DecisionTreeClassifier(max_depth=6, random_state=seed)}


def lenders(options: Namespace) -> pd.DataFrame:
    table = lending.load(options.data)
    cases = lending.summary(table, lending.CASES, options.splits)
    return pd.concat([cases, lending.summary(table, lending.SWEEP, 1)])


def distilled(options: Namespace) -> pd.DataFrame:
    """Beside the best peer with the same learner, on every row of Adult and COMPAS."""
    shared = {"metrics": [PARITY], "methods": [*peers.PEERS, "distilled"], "tree_rows": 50_000}
    cells = (
        {"tables": ["adult"], "learners": ["forest"], "groups": ["seen", "hidden"]},
        {"tables": ["compas"], "learners": ["forest", "boosted"], "groups": ["seen"]},
    )
    parts = [peers.collect(Namespace(**vars(options), **shared, **each)) for each in cells]
    return peers.judge(pd.concat(parts), "distilled")


def one_table(options: Namespace) -> pd.DataFrame:
    """Adult's labels, distilled for boosted trees, and other learners trained on them."""
    results = []
    for group in ("seen", "hidden"):
        rows = load("adult", options.data, hidden=group == "hidden")
        for seed, train, test in splits(rows, options.splits):
            sampler = FairRR(
                LEARNERS["boosted"](seed), delta=0.02, strategy="distilled", random_state=seed
            )
            X, y = sampler.fit_resample(train.X, train.y, sensitive_features=train.groups)
            for name, make in STUDENTS.items():
                model = sampler.estimator_ if name == "boosted" else make(seed).fit(X, y)
                decisions = model.predict(test.X)
                figures = np.mean(decisions == test.y), gap(test, decisions), np.mean(y != train.y)
                results.append((group, name, *figures))
    table = pd.DataFrame(results, columns=["group", "learner", "accuracy", "gap", "flipped"])
    return table.groupby(["group", "learner"], sort=False).mean().round(4).reset_index()


def cost(options: Namespace) -> pd.DataFrame:
    """Fits and CPU time of "auto" on Adult, the teacher included."""
    results = []
    for group in ("seen", "hidden"):
        rows = load("adult", options.data, hidden=group == "hidden")
        for seed, train, test in splits(rows, options.splits):
            for name in ("boosted", "forest"):
                arguments = train, PARITY, 0.02, seed
                _, alone = timed(partial(plain, LEARNERS[name](seed), *arguments))
                auto = partial(fairrr, LEARNERS[name](seed), *arguments, strategy="auto")
                fitted, seconds = timed(auto)
                decisions = fitted.predict(test)
                figures = np.mean(decisions == test.y), gap(test, decisions)
                results.append((group, name, *figures, fitted.fits, seconds / alone))
    columns = ["group", "learner", "accuracy", "gap", "fits", "plain fits of CPU"]
    by_case = pd.DataFrame(results, columns=columns).groupby(columns[:2], sort=False)
    return by_case.mean().assign(most_fits=by_case["fits"].max()).round(4).reset_index()


def nine_groups(options: Namespace) -> pd.DataFrame:
    """30,000 rows of ACS income by race: it converges, or names the small groups in the way."""
    rows, results = at_most(load("acs", options.data), 37_500), []
    races = rows.X.filter(like="RAC1P").to_numpy().argmax(axis=1)
    for seed, train, _ in splits(type(rows)(rows.X, rows.y, races), options.splits):
        model = FairRRClassifier(LEARNERS["logistic"](seed), delta=0.02, random_state=seed)
        model.fit(train.X, train.y, sensitive_features=train.groups)
        named = any("Small groups are in the way" in text for text in model.warnings_)
        results.append({"converged": model.converged_, "names them": named, "fits": model.n_fits_})
    return pd.DataFrame(results).mean().round(2).to_frame().T


PARTS = {part.__name__: part for part in (lenders, distilled, one_table, cost, nine_groups)}


def main() -> None:
    arguments = parser(__doc__, splits=10)
    arguments.add_argument("--slow-splits", type=int, default=3, help="of ExponentiatedGradient")
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments.add_argument("--keep", type=Path, help="a folder for the peers' figures; resumes")
    arguments.add_argument("--out", type=Path, help="a folder for a CSV file of each part")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for name in options.parts:
        with threadpool_limits(1):
            table = PARTS[name](options)
        if options.out:
            table.to_csv(options.out / f"{name}.csv", index=False)
        print(name, markdown(table), sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
