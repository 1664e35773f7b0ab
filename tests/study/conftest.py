import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairrr_plugins.options import Choice
from fairrr_plugins.study import Settings, run


def make_loans(rows=1500, seed=0):
    """Past decisions that favour one group, under names that markup would mangle."""
    rng = np.random.default_rng(seed)
    first = rng.random(rows) < 0.55
    income, debt = rng.normal(0.6 * first, 1), rng.normal(size=rows)
    chance = expit(2 * income - debt + first - 0.9)
    return pd.DataFrame(
        {
            "id": [f"k{seed}-{row}" for row in range(rows)],
            "a[/b]": income.round(3),
            "=1+1": np.where(rng.random(rows) < 0.03, np.nan, debt.round(3)),
            "it's $HOME": rng.choice(["north", "south", "west"], rows),
            "<script>": np.where(first, "<b>one</b>", "$two_$"),
            "outcome": np.where(rng.random(rows) < chance, "approved", "refused"),
        }
    )


@pytest.fixture(scope="session")
def loans():
    return make_loans


@pytest.fixture(scope="session")
def settings_for():
    def save(frame, path, **changes):
        frame.to_csv(path, index=False)
        choice = Choice("outcome", ("approved",), ("<script>",))
        return Settings.of(path, **{"choice": choice, "key": "id", "delta": 0.03, **changes})

    return save


@pytest.fixture(scope="session")
def settings(tmp_path_factory, settings_for):
    return settings_for(make_loans(), tmp_path_factory.mktemp("data") / "past loans.csv")


@pytest.fixture(scope="session")
def result(settings):
    return run(settings)


@pytest.fixture
def own_model(tmp_path, monkeypatch):
    """Write a module into a new current folder, and return the name of its `make`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(source):
        (tmp_path / "own_model.py").write_text(source)
        return "own_model:make"

    yield write
    sys.modules.pop("own_model", None)
