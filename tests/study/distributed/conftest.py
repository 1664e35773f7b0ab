import json
from types import SimpleNamespace

import numpy as np
import pytest

from fairrr_plugins.cli import main
from fairrr_plugins.data.synthetic import generate
from fairrr_plugins.study.distributed.cluster import local_cluster


@pytest.fixture(scope="package")
def address():
    """A real scheduler, with its worker in this process so that it starts at once."""
    with local_cluster(n_workers=1, processes=False, protocol="tcp://") as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def fairrr(capsys, address):
    """Run the command on that cluster, or with `scheduler=None` on none."""

    def run(*arguments, scheduler=address):
        with pytest.raises(SystemExit) as end:
            main([*map(str, arguments), *(["--scheduler", scheduler] if scheduler else [])])
        out, err = capsys.readouterr()
        record = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(code=end.value.code, out=out, err=err, json=record)

    return run


@pytest.fixture(scope="package")
def rows():
    table = generate(6_000, seed=2)
    return table.assign(
        label=np.where(table.label, "yes", "no"),
        group=np.where(table.group, "m", "f"),
        id=np.arange(len(table)) * 3,
    )


@pytest.fixture(scope="package")
def write():
    def write(table, folder, files=3, **options):
        folder.mkdir(parents=True, exist_ok=True)
        for number, at in enumerate(np.array_split(np.arange(len(table)), files)):
            table.iloc[at].to_parquet(folder / f"part.{number}.parquet", index=False, **options)
        return folder

    return write


@pytest.fixture(scope="package")
def snapshot():
    def snapshot(folder):
        return {
            str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")
        }

    return snapshot


@pytest.fixture(scope="package")
def design(rows, write, address, tmp_path_factory):
    """The path of a design for `rows`."""
    from fairrr_plugins.data.options import Choice
    from fairrr_plugins.study import Settings
    from fairrr_plugins.study.distributed.experiment import run_on_folder

    home = tmp_path_factory.mktemp("design")
    choice = Choice("label", ("yes",), ("group",))
    settings = Settings(str(write(rows, home / "in")), choice=choice, delta=0.03, key="id")
    run_on_folder(settings, save_design=home / "design.json", scheduler=address)
    return home / "design.json"
