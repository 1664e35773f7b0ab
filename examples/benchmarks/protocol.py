"""The protocol that the benchmarks share: public tables, seeded splits and toolkit metrics.

A split holds out 20% of the rows, features are standardised on the training part, and the group
is a feature unless it is hidden. docs/benchmarks.md says where each file in the `--data` folder
comes from.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import false_positive_rate, selection_rate, true_positive_rate
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

TABLES = ("adult", "compas", "bar", "bank", "german", "acs", "hmda")
RATES = {
    "demographic_parity": selection_rate,
    "equal_opportunity": true_positive_rate,
    "predictive_equality": false_positive_rate,
}


@dataclass(frozen=True)
class Rows:
    X: Any
    y: np.ndarray
    groups: np.ndarray


def parser(description: str | None, splits: int) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, required=True, help="folder of the public tables")
    arguments.add_argument("--splits", type=int, default=splits)
    return arguments


def load(name: str, folder: Path, *, hidden: bool = False) -> Rows:
    """One of `TABLES`, with X as a numeric frame. If `hidden`, it lacks the group's columns."""
    table, label, columns = _read(name, folder)
    y, groups = table.pop(label).to_numpy(int), table[columns[0]].to_numpy(int)
    return Rows(pd.get_dummies(table.drop(columns=columns * hidden)).astype(float), y, groups)


def _read(name: str, folder: Path) -> tuple[pd.DataFrame, str, list[str]]:
    """The table, its 0/1 label, and its 0/1 group with any column that spells the group out."""
    if name in ("adult", "compas"):
        return pd.read_csv(folder / f"paper_{name}.csv"), "Label", ["Sensitive"]
    if name == "bar":
        table = pd.read_csv(folder / "law_school_bar.csv")
        return table.assign(race=table["race"] == "White"), "pass_bar", ["race"]
    if name == "bank":
        table = pd.read_csv(folder / "bank-additional.csv", sep=";")
        table = table.assign(marital=table["marital"] == "married", y=table["y"] == "yes")
        return table, "y", ["marital"]
    if name == "german":
        table = pd.read_csv(folder / "german.data", sep=" ", header=None).add_prefix("c")
        return table.assign(older=table["c12"] > 25, c20=table["c20"] == 1), "c20", ["older", "c12"]
    if name == "hmda":
        table = pd.read_parquet(folder / "hmda.parquet").query("race in ['White', 'Black']")
        table = table.assign(race=table["race"] == "White", high_priced=table["high_priced"] == 0)
        return table.drop(columns=["ethnicity", "sex", "age"]), "high_priced", ["race"]
    table = pd.read_parquet(folder / "acs_income.parquet").astype({"RAC1P": "category"})
    return table.assign(SEX=table["SEX"] == 1), "PINCP", ["SEX"]


def at_most(rows: Rows, count: int) -> Rows:
    chosen = np.sort(np.random.default_rng(0).permutation(len(rows.y))[:count])
    return Rows(rows.X.iloc[chosen], rows.y[chosen], rows.groups[chosen])


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(), time.process_time() - start


def splits(rows: Rows, count: int) -> Iterator[tuple[int, Rows, Rows]]:
    """(seed, training rows, test rows) for seeds 0, 1, …"""
    X = np.asarray(rows.X)
    for seed in range(count):
        train, test = train_test_split(np.arange(len(X)), test_size=0.2, random_state=seed)
        scale = StandardScaler().fit(X[train]).transform
        yield (
            seed,
            Rows(scale(X[train]), rows.y[train], rows.groups[train]),
            Rows(scale(X[test]), rows.y[test], rows.groups[test]),
        )


def group_rates(rows: Rows, decisions: np.ndarray, metric: str) -> np.ndarray:
    """Fairlearn's rate for each group; a MetricFrame per split would outlast the fits."""
    members = [rows.groups == group for group in np.unique(rows.groups)]
    return np.array([RATES[metric](rows.y[m], decisions[m]) for m in members])


def gap(rows: Rows, decisions: np.ndarray, metric: str = "demographic_parity") -> float:
    return float(np.ptp(group_rates(rows, decisions, metric)))


def markdown(table: pd.DataFrame) -> str:
    """A table to paste into the docs."""
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
