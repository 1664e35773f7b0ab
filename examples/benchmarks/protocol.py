"""The protocol that the benchmarks share: public tables, seeded splits and toolkit metrics.

A split holds out 20% of the rows, features are standardised on the training part, and the group
is a feature. docs/benchmarks.md says where each file in the `--data` folder comes from.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import false_positive_rate, selection_rate, true_positive_rate
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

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


def load(name: str, folder: Path) -> Rows:
    """`adult`, `compas`, `bar`, `bank`, `german` or `acs`, with X as a numeric frame."""
    if name in ("adult", "compas"):
        table = pd.read_csv(folder / f"paper_{name}.csv")
        return _rows(table.drop(columns="Label"), table["Label"], table["Sensitive"])
    if name == "bar":
        table = pd.read_csv(folder / "law_school_bar.csv")
        table["race"] = table["race"] == "White"
        return _rows(table.drop(columns="pass_bar"), table["pass_bar"], table["race"])
    if name == "bank":
        table = pd.read_csv(folder / "bank-additional.csv", sep=";")
        table["marital"] = table["marital"] == "married"
        return _rows(table.drop(columns="y"), table["y"] == "yes", table["marital"])
    if name == "german":
        table = pd.read_csv(folder / "german.data", sep=" ", header=None).add_prefix("column ")
        table["older"] = table["column 12"] > 25
        return _rows(table.drop(columns="column 20"), table["column 20"] == 1, table["older"])
    table = pd.read_parquet(folder / "acs_income.parquet").astype({"RAC1P": "category"})
    return _rows(table.drop(columns="PINCP"), table["PINCP"], table["SEX"] == 1)


def _rows(features: pd.DataFrame, y: pd.Series, groups: pd.Series) -> Rows:
    return Rows(pd.get_dummies(features).astype(float), y.to_numpy(int), groups.to_numpy(int))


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
