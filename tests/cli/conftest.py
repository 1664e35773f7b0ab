import shlex
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fairrr_plugins.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=800)
    income = rng.normal(group, 1)
    pd.DataFrame(
        {
            "income": income.round(3),
            "=1+1": rng.random(800).round(3),
            "a[/b]": np.array(["[bold]x", "\x1b[2Jy:smile:"])[group],
            "y": np.where(income + rng.normal(size=800) > 0.5, "yes", "no"),
        }
    ).to_csv(tmp_path / "loans.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("FAIRRR_PRIVACY_KEY", raising=False)
    return tmp_path


@pytest.fixture
def fairrr(capsys):
    def call(line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return call
