from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairrr_plugins.study import Settings, run


def make_loans(rows=1200, seed=0):
    """Past decisions that favour one group, under names that markup would mangle."""
    rng = np.random.default_rng(seed)
    first, region = rng.random(rows) < 0.55, rng.integers(6, size=rows)
    income, debt = rng.normal(0.6 * first + 0.1 * region, 1), rng.normal(size=rows)
    chance = expit(2 * income - debt + first - 1.4)
    age = rng.choice(["old", "young"], rows).astype(object)
    return pd.DataFrame(
        {
            "id": [f"k{seed}-{row}" for row in range(rows)],
            "person": rng.integers(rows // 2, size=rows) + seed * rows,
            "day": rng.integers(365, size=rows),
            "a[/b]": income.round(3),
            "=1+1": np.where(rng.random(rows) < 0.03, np.nan, debt.round(3)),
            "it's $HOME": np.array(list("abcdef"))[region],
            "age": np.where(rng.random(rows) < 0.2, None, age),
            "<script>": np.where(first, "<b>one</b>", "$two_$\x1b"),
            "outcome": np.where(rng.random(rows) < chance, "approved", "refused"),
        }
    )


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture(scope="session")
def applicants():
    return make_loans


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "past loans.csv"
    make_loans().to_csv(path, index=False)
    columns = {"label": "outcome", "favorable": "approved", "sensitive": "<script>"}
    return Settings.of(path, **columns, drop="person", key="id", delta=0.03)


@pytest.fixture(scope="session")
def result(settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fairrr_plugins.audit.auditors._TREES", 3)
        return run(settings)


@pytest.fixture(scope="session")
def lender(settings):
    """Two attributes, each against its own reference."""
    references = {"<script>": "<b>one</b>", "age": "old"}
    groups = {"sensitive": list(references), "reference": references, "combine": "separate"}
    return run(settings, audit=False, delta=None, min_ratio=0.85, strategy="auto", **groups)
