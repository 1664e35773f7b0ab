"""What `make.py` wrote with release 0.1.0 must keep working."""

import json
import pickle
import pkgutil
import runpy
import shutil
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from packaging.version import Version
from sklearn import clone

from fairrr_plugins import released

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text(encoding="utf-8"))
make = SimpleNamespace(**runpy.run_path(str(HERE / "make.py")))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE, tmp_path / "released"))
    monkeypatch.setenv("FAIRRR_PRIVACY_KEY", make.SECRET)


def keys(value, path=""):
    if isinstance(value, dict):
        return {path}.union(*(keys(item, f"{path}.{name}") for name, item in value.items()))
    return keys(value[0], path) if isinstance(value, list) and value else {path}


@pytest.mark.parametrize("path", [*released.IN_PLACE, *released.MOVED])
def test_a_path_still_leads_to_its_object(path):
    module, _, name = path.rpartition(".")
    assert pkgutil.resolve_name(f"fairrr_plugins.{module}:{name}").__name__ == name


@pytest.mark.parametrize("name", make.RUNS)
def test_a_design_gives_the_same_labels(name):
    assert make.applied(name) == EXPECTED[name]["labels"]


@pytest.mark.parametrize("name", make.RUNS)
def test_a_result_has_every_key(name):
    private = "--label-epsilon 2" * (name == "private")
    now, then = json.loads(make.fairrr(f"{make.RUN} {private} --json")), EXPECTED[name]["result"]
    assert keys(then) - keys(now) == set()
    assert now["rows"].items() >= then["rows"].items()


@pytest.mark.parametrize("name", make.RUNS)
def test_a_script_still_runs(name):
    def words(text):
        return [word for word in text.split() if word.isalpha()]

    now = make.printed(runpy.run_path, f"{name}.py.txt")
    assert words(now) == words(EXPECTED[name]["printed"]) != []


@pytest.mark.skipif(
    any(Version(version(name)) < Version(then) for name, then in EXPECTED["versions"].items()),
    reason="pandas and scikit-learn do not read the pickles of their later versions",
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickles_decide_as_they_did():
    made, table = pickle.loads((HERE / "made.pickle").read_bytes()), pd.read_csv("table.csv")
    assert make.uses(made, table) == EXPECTED["uses"]
    for model in (made["classifier"], made["sampler"], *made["unfitted"]):
        assert repr(clone(model)) == repr(model)
    X = table[["score", "sex"]]
    shipped = made["classifier"].to_sklearn()
    assert (shipped.predict(X) == "yes").tolist() == EXPECTED["uses"]["classifier"]
