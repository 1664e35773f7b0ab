"""The audit against known answers, its cost, and what earth mover's repair hides from it.

python examples/benchmarks/audit.py --data DIR [--out FILE.csv]
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import protocol
from aif360.algorithms.preprocessing import DisparateImpactRemover
from aif360.datasets import BinaryLabelDataset
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingClassifier

from fairrr_plugins.audit import audit_predictability
from fairrr_plugins.data import load_dataset
from fairrr_plugins.methods import EarthMoverRepair

Lines = Iterator[tuple[str, ...]]


def gaussian_groups(rng: np.random.Generator, rows: int = 40_000) -> Lines:
    """Two unit Gaussians at distance d cannot be told apart with a BER below Φ(−d/2)."""
    for distance in (0.5, 1, 2, 3):
        group = rng.random(rows) < 0.3
        X = rng.normal(size=(rows, 4)) + np.outer(group, [distance / 2] * 4)
        found, exact = audit_predictability(X, group).ber, norm.cdf(-distance / 2)
        yield f"Gaussian groups {distance} apart", f"BER {found:.4f}, closed form {exact:.4f}"


def interaction(rng: np.random.Generator, rows: int = 5_000) -> Lines:
    X = rng.normal(size=(rows, 6))
    audit = audit_predictability(X, X[:, 0] * X[:, 1] > 0)
    scores = ", ".join(f"{score.auditor} {score.ber:.3f}" for score in audit.auditors)
    yield "The group is the sign of a product of two columns", scores


def noise(rng: np.random.Generator, runs: int, rows: int = 1_000) -> Lines:
    audits = [
        audit_predictability(
            rng.normal(size=(rows, 5)), rng.random(rows) < 0.1, y=rng.random(rows) < 0.3
        )
        for _ in range(runs)
    ]
    predictable = sum(audit.verdict == "predictable" for audit in audits)
    below_chance = sum(audit.features.high < 0.5 for audit in audits)
    yield (
        f"Noise, 10% minority, {rows:,} rows, {runs} runs",
        f"{predictable} predictable; {below_chance} with the interval below 0.5",
    )


def repeated_people(rng: np.random.Generator, runs: int, people: int = 200) -> Lines:
    """Features that are each person's own noise, so the true BER is 0.5; the true ratio is 0.5."""
    covered = np.zeros((2, 2))
    for _ in range(runs):
        person = np.repeat(np.arange(people), rng.integers(1, 10, people))
        group = rng.random(people) < 0.4
        X, decided = rng.normal(size=(people, 3)), rng.random(people) < np.where(group, 0.3, 0.6)
        for row, known in enumerate((None, person)):
            audit = audit_predictability(
                X[person], group[person], y_pred=decided[person], groups=known
            )
            signal, (low, high) = audit.predictions, audit.interval
            assert signal and signal.ratio_low is not None and signal.ratio_high is not None
            covered[row] += low <= 0.5 <= high, signal.ratio_low <= 0.5 <= signal.ratio_high
    for title, (ber, ratio) in zip(("without", "with"), covered / runs, strict=True):
        yield (
            f"{people} people with 1 to 9 rows each, {title} `groups`, {runs} runs",
            f"The BER's interval covers {ber:.0%}, and the ratio's {ratio:.0%}",
        )


def cost(title: str, X: pd.DataFrame, y: Any, group: str | list[str]) -> Lines:
    def seconds(work: Callable[[], object]) -> float:
        times = []
        for _ in range(3):
            started = process_time()
            work()
            times.append(process_time() - started)
        return float(np.median(times))

    typed = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    fit = seconds(lambda: HistGradientBoostingClassifier(random_state=0).fit(typed, y))
    audit = seconds(lambda: audit_predictability(X, prot_attr=group, y=y))
    yield f"Time on {title}", f"{audit:.2f} s, {audit / fit:.1f} times one boosted fit"


def removed_by_aif360(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    dataset = BinaryLabelDataset(
        df=X.assign(Label=y), label_names=["Label"], protected_attribute_names=["Sensitive"]
    )
    return pd.DataFrame(DisparateImpactRemover().fit_transform(dataset).features, columns=X.columns)


def repairs(X: pd.DataFrame, y: np.ndarray) -> Lines:
    tables = {"None": X, "AIF360's `DisparateImpactRemover`": removed_by_aif360(X, y)}
    for level in (0.5, 1.0):
        repair = EarthMoverRepair(level, prot_attr="Sensitive", random_state=0)
        tables[f"`EarthMoverRepair({level})`"] = repair.fit_transform(X)
    for title, table in tables.items():
        audit = audit_predictability(table, prot_attr="Sensitive", y=y)
        assert audit.label_from_features
        sex = ", ".join(f"{score.auditor} {score.ber:.3f}" for score in audit.auditors)
        label = audit.label_from_features.ber
        yield f"Repair of Adult: {title}", f"BER of sex: {sex}; of the label: {label:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the public tables")
    parser.add_argument("--runs", type=int, default=200, help="audits of pure noise")
    parser.add_argument("--out", type=Path, help="a CSV file for the results")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    paper, adult = protocol.load("adult", arguments.data), load_dataset("adult")
    checks = [
        *gaussian_groups(rng),
        *interaction(rng),
        *noise(rng, arguments.runs),
        *repeated_people(np.random.default_rng(1), arguments.runs // 2),
        *cost("the paper's Adult", paper.X, paper.y, "Sensitive"),
        *cost("the catalogue's Adult", adult.X, adult.y, list(adult.choice.sensitive)),
    ]
    table = pd.DataFrame([*checks, *repairs(paper.X, paper.y)], columns=["Case", "Result"])
    if arguments.out:
        table.to_csv(arguments.out, index=False)
    print(protocol.markdown(table))


if __name__ == "__main__":
    main()
