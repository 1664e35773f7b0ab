import json
from contextlib import nullcontext
from types import SimpleNamespace

import dask
import numpy as np
import pytest

from fairrr_plugins.cli import main
from fairrr_plugins.data.synthetic import generate


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture
def no_cluster(monkeypatch):
    """Folders run on the scheduler of this thread, for tests that are not about a cluster."""
    for module in ("running", "writing"):
        monkeypatch.setattr(f"fairrr_plugins.dask.{module}.connected", lambda *_: nullcontext())


@pytest.fixture
def fairrr(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main([*map(str, arguments)])
        out, err = capsys.readouterr()
        record = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(code=end.value.code, out=out, err=err, json=record)

    return run


def spelt(rows, keys):
    words = {"label": np.where(rows.label, "yes", "no"), "group": np.where(rows.group, "m", "f")}
    return rows.assign(**words, id=keys)


@pytest.fixture(scope="session")
def table():
    """Text labels and groups, and a key that is not the position."""
    return spelt(generate(6_000, seed=1), np.random.default_rng(0).permutation(6_000) * 7)


@pytest.fixture(scope="session")
def rows():
    """The same, in order of key."""
    return spelt(generate(6_000, seed=2), np.arange(6_000) * 3)


@pytest.fixture(scope="session")
def write():
    def write(table, folder, files=2, **options):
        folder.mkdir(parents=True, exist_ok=True)
        for number, at in enumerate(np.array_split(np.arange(len(table)), files)):
            table.iloc[at].to_parquet(folder / f"part.{number}.parquet", index=False, **options)
        return folder

    return write


@pytest.fixture(scope="session")
def snapshot():
    def snapshot(folder):
        return {
            str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")
        }

    return snapshot


@pytest.fixture(scope="session")
def saved(rows, write, tmp_path_factory):
    """The path of a design for `rows`, from a run on a folder."""
    from fairrr_plugins.dask.running import run_on_folder
    from fairrr_plugins.study import Settings

    home = tmp_path_factory.mktemp("design")
    columns = {"label": "label", "favorable": "yes", "sensitive": "group", "key": "id"}
    settings = Settings.of(write(rows, home / "in"), **columns, delta=0.03)
    with pytest.MonkeyPatch.context() as patch, dask.config.set(scheduler="sync"):
        patch.setattr("fairrr_plugins.dask.running.connected", lambda *_: nullcontext())
        run_on_folder(settings, save_design=home / "design.json")
    return home / "design.json"
