"""The downloaded entries run through the toolkits' loaders, with the download replaced."""

import socket
import subprocess
import sys
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from fairrr_plugins.data import load_dataset
from fairrr_plugins.data.catalogue.listing import CATALOGUE

ROWS = 60


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRRR_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("FAIRRR_ACCEPT_MEPS_TERMS", raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("went online"))
    return tmp_path


def cycle(*values):
    return np.resize(np.array(values), ROWS)


def openml(monkeypatch, home, module, features, target):
    def fetch(*, data_home, **_):
        assert data_home == str(home)
        frame = pd.concat([features, target], axis=1)
        return Bunch(data=features, target=target, frame=frame, feature_names=list(features))

    monkeypatch.setattr(f"{module}.fetch_openml", fetch)


def counts(data):
    return data.sensitive_features.value_counts().to_dict()


def test_the_listing_imports_nothing_heavy():
    code = (
        "import sys, fairrr_plugins.data.catalogue.listing, fairrr_plugins.data.io.formats, "
        "fairrr_plugins.data.io.atomic; print({'pandas', 'sklearn', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "favorable", "groups"),
    [
        ("adult", 11_687, {"Male": 32_650, "Female": 16_192}),
        ("german", 700, {"age > 25": 810, "age <= 25": 190}),
        ("ricci", 56, {"White": 68, "not White": 50}),
    ],
)
def test_the_offline_entries_have_their_published_counts(name, favorable, groups):
    data = load_dataset(name)
    assert (data.y.sum(), counts(data)) == (favorable, groups)
    assert data.notes == ()
    assert ("among them as 'group (age)'" in data.description) == (name == "german")
    assert CATALOGUE[name].offline


def test_a_users_choice_replaces_the_entrys():
    assert counts(load_dataset("german", sensitive="sex")) == {"male": 690, "female": 310}
    assert set(counts(load_dataset("german", cuts={"age": 40}))) == {"age <= 40", "age > 40"}
    assert counts(load_dataset("ricci", sensitive="race"))["Hispanic"] == 23
    assert load_dataset("ricci", favorable="no").y.sum() == 62
    with pytest.raises(ValueError, match="favorable"):
        load_dataset("ricci", label="position")
    with pytest.raises(ValueError, match="only be set for 'synthetic'"):
        load_dataset("ricci", seed=1)


def test_compas(home):
    raw = {
        "id": range(ROWS),
        "sex": cycle("Male", "Female"),
        "age_cat": cycle("Less than 25", "25 - 45", "Greater than 45"),
        "race": cycle("Caucasian", "African-American", "Other"),
        "c_charge_degree": cycle("M", "F"),
        "c_charge_desc": cycle("Battery", None),
        "two_year_recid": cycle(1, 0, 0, 0),
    }
    numbers = ["age", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count"]
    raw |= dict.fromkeys([*numbers, "days_b_screening_arrest", "is_recid", "score_text"], 0)
    pd.DataFrame(raw).to_csv(home / "compas-scores-two-years.csv", index=False)
    data = load_dataset("compas")
    assert data.y.tolist() == cycle(0, 1, 1, 1).tolist()
    assert counts(data) == {"Caucasian": 20, "not Caucasian": 40}
    assert "is_recid" not in data.X


def test_bank(monkeypatch, home):
    features = pd.DataFrame({f"V{n}": cycle(1, 2) for n in range(1, 17)}).assign(
        V1=cycle(24, 25, 60, 61),
        V4=pd.Categorical(cycle("primary", "secondary", "tertiary", "unknown")),
    )
    target = pd.Series(cycle("1", "1", "2"), name="Class", dtype="category")
    openml(monkeypatch, home, "aif360.sklearn.datasets.openml_datasets", features, target)
    data = load_dataset("bank")
    assert data.y.tolist() == cycle(0, 0, 1).tolist()
    assert (data.sensitive_features == "25-60").tolist() == cycle(0, 1, 1, 0).tolist()
    assert "duration" not in data.X


def test_law_school(monkeypatch, home):
    grades = np.arange(ROWS) ** 2 / 100
    raw = pd.DataFrame({"lsat": range(ROWS), "ugpa": 3.0, "zfygpa": grades}).assign(
        race="x", race1=cycle("white", "black"), gender=cycle("male", "male", "female")
    )
    (home / "lsac.sas7bdat").touch()
    monkeypatch.setattr(pd, "read_sas", lambda *_, **__: raw)
    data = load_dataset("law_school")
    assert data.y.tolist() == (grades > grades.mean())[data.X["lsat"]].tolist()
    assert (counts(data), data.privileged) == ({"white": 30, "black": 30}, "white")


def test_meps(monkeypatch):
    def fetch(panel, *, accept_terms, data_home):
        assert (panel, accept_terms) == (19, True)
        race = pd.CategoricalIndex(cycle("White", "Non-White"), name="RACE")
        X = pd.DataFrame({"REGION": pd.Categorical(cycle(1.0, 2.0, 3.0)), "RACE": race}, index=race)
        visits = pd.Categorical(cycle(">= 10 Visits", "< 10 Visits", "< 10 Visits"))
        return X, pd.Series(visits, index=race), pd.Series(1.0, index=race)

    with pytest.raises(ValueError, match="terms of use"):
        load_dataset("meps")
    monkeypatch.setenv("FAIRRR_ACCEPT_MEPS_TERMS", "1")
    monkeypatch.setattr("aif360.sklearn.datasets.fetch_meps", fetch)
    data = load_dataset("meps")
    assert data.y.tolist() == cycle(1, 0, 0).tolist()
    assert counts(data) == {"White": 30, "Non-White": 30}
    assert data.X["REGION"][:2].tolist() == ["1", "2"]


def test_acs_income(monkeypatch, home):
    names = ["AGEP", "COW", "SCHL", "MAR", "OCCP", "POBP", "RELP", "WKHP", "SEX", "RAC1P", "ST"]
    features = pd.DataFrame({name: cycle(1.0, 2.0) for name in names})
    income = pd.Series(cycle(50_000.0, 50_001.0, 9.0), name="PINCP")
    openml(monkeypatch, home, "fairlearn.datasets._fetch_acs_income", features, income)
    data = load_dataset("acs_income")
    assert data.y.tolist() == cycle(0, 1, 0).tolist()
    assert data.sensitive_features[:2].tolist() == ["Male", "Female"]
    assert list(data.X.select_dtypes("number")) == ["AGEP", "SCHL", "WKHP"]


def test_credit_card(monkeypatch, home):
    features = pd.DataFrame({f"x{n}": cycle(1, 2) for n in range(1, 24)})
    target = pd.Series(cycle("1", "0", "0"), name="y", dtype="category")
    openml(monkeypatch, home, "fairlearn.datasets._fetch_credit_card", features, target)
    data = load_dataset("credit_card")
    assert data.y.tolist() == cycle(0, 1, 1).tolist()
    assert counts(data) == {"Male": 30, "Female": 30}


def test_diabetes_hospital(monkeypatch, home):
    target = pd.Series(cycle(1, 0, 0, 0), name="readmit_30_days")
    race = pd.Categorical(cycle("Caucasian", "AfricanAmerican", "Unknown"))
    features = pd.DataFrame({"race": race, "readmitted": target, "readmit_binary": target})
    openml(monkeypatch, home, "fairlearn.datasets._fetch_diabetes_hospital", features, target)
    data = load_dataset("diabetes_hospital")
    assert (data.y.tolist(), list(data.X)) == (target.tolist(), ["race"])
    assert counts(data) == {"Caucasian": 20, "not Caucasian": 40}


@pytest.mark.parametrize("failure", [URLError("no route"), SystemExit(1), KeyError("column")])
def test_a_failed_download_says_what_to_do(monkeypatch, failure):
    def fetch(**_):
        raise failure

    monkeypatch.setattr("fairlearn.datasets.fetch_credit_card", fetch)
    with pytest.raises(ValueError, match=r"FAIRRR_DATA_HOME.*offline: adult"):
        load_dataset("credit_card")
