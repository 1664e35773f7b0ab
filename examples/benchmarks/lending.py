"""A lender's case on mortgage data: hidden groups, a reference, several attributes, a fixed volume.

The table is split in halves. The learner sees the ten numeric columns and no group. A loan that is
not high-priced is favourable, and 70% are selected. `regulated.py` runs it.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from protocol import timed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from fairrr_plugins.core.notices import OutOfReachWarning
from fairrr_plugins.fairlearn import FairRRClassifier

VOLUME = 0.7
LARGEST = {"race": "White", "ethnicity": "Not Hispanic", "sex": "Male", "age": "Under 62"}
LEARNER = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=15, early_stopping=False)


@dataclass(frozen=True)
class Case:
    strategy: str | None  # None: the learner alone, cut at the volume
    ratio: float
    columns: tuple[str, ...] = ("race",)
    against_largest: bool = True


FOUR = tuple(LARGEST)
CASES = {
    "Unmitigated": Case(None, 0),
    "Each race against White ≥ 0.8, auto": Case("auto", 0.8),
    "Each race against White ≥ 0.8, distilled": Case("distilled", 0.8),
    "Four attributes, separate, ≥ 0.85, auto": Case("auto", 0.85, FOUR),
    "Lowest over highest race ≥ 0.8, weights": Case("weights", 0.8, against_largest=False),
    "Lowest over highest race ≥ 0.75, random": Case("random", 0.75, against_largest=False),
}
SWEEP = {f"Sweep to {r}, auto": Case("auto", r) for r in (0.7, 0.75, 0.85, 0.9, 0.95, 1.0)}


def load(folder: Path) -> pd.DataFrame:
    """The three large races are compared. The 0.6% of another race count as having none given."""
    table = pd.read_parquet(folder / "hmda.parquet")
    return table.assign(race=table["race"].mask(table["race"] == "Other"))


def worst_ratio(rows: pd.DataFrame, decisions: np.ndarray, case: Case) -> float:
    ratios = []
    for column in case.columns:
        rates = pd.Series(decisions, rows.index).groupby(rows[column]).mean()
        top = rates[LARGEST[column]] if case.against_largest else rates.max()
        ratios.append(rates.min() / top)
    return min(ratios)


def run(table: pd.DataFrame, case: Case, seed: int) -> dict[str, Any]:
    train, test = train_test_split(table, test_size=0.5, random_state=seed)
    features = table.columns.difference([*LARGEST, "high_priced"])
    X, y, facts = train[features], 1 - train["high_priced"], {"fits": 1}
    if case.strategy is None:
        model, seconds = timed(partial(LEARNER.fit, X, y))
        cut = np.quantile(model.predict_proba(X)[:, 1], 1 - VOLUME)
        decisions = model.predict_proba(test[features])[:, 1] >= cut
    else:
        model = FairRRClassifier(
            LEARNER,
            min_ratio=case.ratio,
            selection_rate=VOLUME,
            strategy=case.strategy,
            reference={c: LARGEST[c] for c in case.columns} if case.against_largest else None,
            combine="separate",
            missing_group="ignore",
            random_state=seed,
        )
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            groups = train[list(case.columns)]
            _, seconds = timed(partial(model.fit, X, y, sensitive_features=groups))
        decisions = model.predict(test[features]) == 1
        facts = {
            "fits": model.n_fits_,
            "flipped": model.flipped_.mean(),
            "converged": float(model.converged_),
            "out of reach": float(any(w.category is OutOfReachWarning for w in raised)),
        }
    return {
        "ratio": worst_ratio(test, decisions, case),
        "auc": roc_auc_score(1 - test["high_priced"], model.predict_proba(test[features])[:, 1]),
        "selected": decisions.mean(),
        "bad rate": test["high_priced"][decisions].mean(),
        "seconds": seconds,
        **facts,
    }


def summary(table: pd.DataFrame, cases: dict[str, Case], count: int) -> pd.DataFrame:
    rows = []
    for name, case in cases.items():
        runs = pd.DataFrame([run(table, case, seed) for seed in range(count)])
        rows.append({"case": name, "splits": count, **runs.mean(), "most fits": runs["fits"].max()})
    return pd.DataFrame(rows).round(3)
