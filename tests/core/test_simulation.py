"""A quick run of the benchmark that counts false certificates and intervals that cover."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "examples" / "benchmarks"
ROWS = ["independent rows", "weights", "people"]


@pytest.fixture(scope="module")
def simulation():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        return runpy.run_path(str(FOLDER / "simulation.py"))


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "runs"), [*zip(ROWS, (1000, 1000, 200), strict=True)])
@pytest.mark.parametrize("metric", ["demographic_parity", "equalized_odds"])
def test_intervals_cover_a_true_gap_of_zero(simulation, rows, runs, metric):
    covered = simulation["coverage"](simulation["DRAWS"][rows], (0.3, 0.3), metric, runs)
    assert min(covered.values()) >= 0.94


@pytest.mark.parametrize("rows", ROWS)
def test_a_gap_just_past_delta_is_seldom_certified(simulation, rows):
    assert simulation["false_at_the_edge"](simulation["DRAWS"][rows], 200) <= 0.05


@pytest.mark.slow
def test_whole_fits_on_repeated_people_give_true_certificates(simulation):
    found = simulation["fitted_certificates"](200, 60, 0.4, 40)
    assert found["certified"] > 0
    assert found["past the bound"] <= 0.05
