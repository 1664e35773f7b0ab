import dask
import numpy as np
import pytest

from fairrr_plugins.data.synthetic import generate


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture(scope="session")
def table():
    """Text labels and groups, and a key that is not the position."""
    rows = generate(6_000, seed=1)
    return rows.assign(
        label=np.where(rows.label, "yes", "no"),
        group=np.where(rows.group, "m", "f"),
        id=np.random.default_rng(0).permutation(len(rows)) * 7,
    )
