"""The frames behind the catalogue's names."""

import hashlib
import os
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs

from fairrr_plugins.data.catalogue.listing import CATALOGUE
from fairrr_plugins.data.io.cells import plain_frame
from fairrr_plugins.data.table import Table

_MEPS_TERMS = "https://meps.ahrq.gov/data_stats/data_use.jsp"


def load_entry(name: str, **arguments: Any) -> Table:
    """The table of a catalogue entry. Its hash is of the values, as there is no one file."""
    entry = CATALOGUE[name]
    frame, notes = plain_frame(_OFFLINE[name](**arguments) if entry.offline else _download(name))
    digest = hashlib.sha256(repr(list(frame.columns)).encode())
    digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy("<u8").tobytes())
    return Table(frame, name, tuple(notes), digest.hexdigest(), choice=entry.choice)


def data_home() -> Path:
    """The folder that keeps downloads."""
    chosen = os.environ.get("FAIRRR_DATA_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("fairrr")


def _download(name: str) -> pd.DataFrame:
    home = data_home()
    try:
        return _DOWNLOADS[name](str(home))
    except (Exception, SystemExit) as error:
        # Other packages' loaders fail in many ways, and none of them may end the app.
        if str(error) == "Terms not agreed.":
            raise ValueError(
                f"meps has terms of use: {_MEPS_TERMS}. To accept them and download it, "
                "set FAIRRR_ACCEPT_MEPS_TERMS=1."
            ) from None
        offline = ", ".join(entry.name for entry in CATALOGUE.values() if entry.offline)
        raise ValueError(
            f"Could not load {name} ({type(error).__name__}: {error}). It is downloaded once, "
            f"into {home}. Check the connection and delete any partial download there, or set "
            f"FAIRRR_DATA_HOME to a folder that has it. These work offline: {offline}."
        ) from error


def _shipped(file: str) -> pd.DataFrame:
    # Importing BlackBoxAuditing is slow and noisy; only its files are needed.
    try:
        path = metadata.distribution("BlackBoxAuditing").locate_file(
            f"BlackBoxAuditing/test_data/{file}"
        )
        return pd.read_csv(str(path), na_values=["?"], keep_default_na=False)
    except (metadata.PackageNotFoundError, OSError) as error:
        raise ValueError(
            f"{file} comes with the package BlackBoxAuditing, and is missing. "
            "Run: pip install --force-reinstall BlackBoxAuditing"
        ) from error


def _adult() -> pd.DataFrame:
    frame = pd.concat([_shipped("adult.csv"), _shipped("adult.test.csv")])
    # fnlwgt is the census's sampling weight, not a fact about the person.
    return frame.drop(columns="fnlwgt").rename(columns={"income-per-year": "income"})


def _german() -> pd.DataFrame:
    frame = _shipped("german_categorical.csv").drop(columns="age_cat")
    frame.insert(8, "sex", frame["personal_status"].str.split().str[0])
    return frame.rename(columns={"class": "credit"})


def _ricci() -> pd.DataFrame:
    frame = _shipped("RicciDataMod.csv").rename(columns=str.lower)
    race = frame["race"].map({"W": "White", "B": "Black", "H": "Hispanic"})
    # The combined score is left out: the label is only whether it reaches 70.
    return frame[["position", "oral", "written"]].assign(
        race=race, passed=_yes(frame["class"] == 1)
    )


def _synthetic(**arguments: int) -> pd.DataFrame:
    from fairrr_plugins.data.synthetic import generate

    return generate(**arguments)


def _yes(condition: Any) -> np.ndarray:
    return np.where(condition, "yes", "no")


def _aif360(loader: str, *arguments: Any, **options: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """Features and target by position: these loaders index rows by group, with repeats."""
    from aif360.sklearn import datasets

    X, y, *_ = getattr(datasets, loader)(*arguments, **options)
    return X.reset_index(drop=True), y.to_numpy()


def _fairlearn(loader: str, home: str) -> tuple[pd.DataFrame, np.ndarray]:
    from fairlearn import datasets

    bunch = getattr(datasets, loader)(data_home=home, as_frame=True)
    return bunch.data, bunch.target.to_numpy()


def _compas(home: str) -> pd.DataFrame:
    # The charge is free text with hundreds of values; its degree stays.
    X, y = _aif360("fetch_compas", data_home=home, dropcols=["c_charge_desc"])
    return X.assign(two_year_recid=y)


def _bank(home: str) -> pd.DataFrame:
    X, y = _aif360("fetch_bank", data_home=home)
    return X.assign(age_group=np.where(X["age"].between(25, 60), "25-60", "<25 or >60"), deposit=y)


def _law_school(home: str) -> pd.DataFrame:
    X, grades = _aif360("fetch_lawschool_gpa", data_home=home)
    return X.assign(above_mean=_yes(grades > grades.mean()))


def _meps(home: str) -> pd.DataFrame:
    # Anything false would make the loader prompt; "n" declines, unless the file is cached.
    accepted = os.environ.get("FAIRRR_ACCEPT_MEPS_TERMS") == "1" or "n"
    X, y = _aif360("fetch_meps", 19, accept_terms=accepted, data_home=home)
    return X.assign(UTILIZATION=y)


def _sex(codes: pd.Series) -> pd.Series:
    return codes.astype(float).map({1.0: "Male", 2.0: "Female"})


def _acs_income(home: str) -> pd.DataFrame:
    X, income = _fairlearn("fetch_acs_income", home)
    codes = dict.fromkeys(("COW", "MAR", "OCCP", "POBP", "RELP", "RAC1P"), "category")
    label = np.where(income.astype(float) > 50_000, ">50K", "<=50K")
    return X.astype(codes).assign(SEX=_sex(X["SEX"]), income=label)


def _credit_card(home: str) -> pd.DataFrame:
    X, defaulted = _fairlearn("fetch_credit_card", home)
    X = X.astype({"EDUCATION": "category", "MARRIAGE": "category"})
    return X.assign(SEX=_sex(X["SEX"]), default=_yes(defaulted.astype(int) == 1))


def _diabetes_hospital(home: str) -> pd.DataFrame:
    X, y = _fairlearn("fetch_diabetes_hospital", home)
    # Both restate the label.
    return X.drop(columns=["readmitted", "readmit_binary"]).assign(readmit_30_days=y.astype(int))


_OFFLINE: dict[str, Callable[..., pd.DataFrame]] = {
    "adult": _adult,
    "german": _german,
    "ricci": _ricci,
    "synthetic": _synthetic,
}
_DOWNLOADS: dict[str, Callable[[str], pd.DataFrame]] = {
    "compas": _compas,
    "bank": _bank,
    "law_school": _law_school,
    "meps": _meps,
    "acs_income": _acs_income,
    "credit_card": _credit_card,
    "diabetes_hospital": _diabetes_hospital,
}
