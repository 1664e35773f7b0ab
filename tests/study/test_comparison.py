import json
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pandas as pd
import pytest

from fairrr_plugins.core.notices import Cancelled
from fairrr_plugins.methods.registry import METHODS
from fairrr_plugins.methods.trainers import TRAINERS
from fairrr_plugins.options import Choice
from fairrr_plugins.study import Settings, compare, run


def write_people(path, rows, seed=0, holes=0):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    skill = rng.normal(size=rows) + 0.5 * male
    pd.DataFrame(
        {
            "skill": skill.round(4),
            "town": rng.choice(["x", "y", None], rows),
            "sex": np.where(np.arange(rows) < holes, None, np.where(male, "m", "f")),
            "hired": np.where(2 * skill + male + rng.normal(size=rows) > 1.5, "yes", "no"),
        }
    ).to_csv(path, index=False)
    return path


def settings_for(path, **options):
    choice = Choice(label="hired", favorable=("yes",), sensitive=("sex",))
    return Settings(str(path), choice=choice, delta=0.05, **options)


@pytest.fixture(scope="module")
def hiring(tmp_path_factory):
    return settings_for(write_people(tmp_path_factory.mktemp("first") / "people.csv", 500))


@pytest.fixture(scope="module")
def two_splits(hiring):
    return compare(hiring, ["fairrr", "real_rows"], seeds=2)


def test_every_method_narrows_the_gap_even_with_rows_that_have_no_group(tmp_path):
    pytest.importorskip("cvxpy")
    first = write_people(tmp_path / "first.csv", 1500, holes=20)
    second = write_people(tmp_path / "second.csv", 3000, seed=1, holes=20)
    settings = settings_for(first, missing_group="ignore", test_size=0.5)
    names = [name for name in METHODS if name != "tabfairgan"]
    comparison = compare(settings, names, extra=second, seeds=1)
    table = comparison.table
    assert (list(table.index), list(TRAINERS)) == (names, list(METHODS))
    assert not table.note.any()
    assert (table.disparity.iloc[1:] < table.disparity["none"] - 0.1).all()
    assert (table.accuracy > comparison.constant_accuracy + 0.1).all()
    assert not any("two tables" in warning for warning in comparison.warnings)


def test_the_figures_are_those_of_run_on_the_same_seeds(hiring, two_splits):
    results = [run(replace(hiring, seed=seed), audit=False) for seed in (0, 1)]
    for method, stage in (("none", "before"), ("fairrr", "after")):
        gaps = [getattr(result, stage).disparity.value for result in results]
        row = two_splits.table.loc[method]
        assert (row.disparity, row.disparity_sd) == pytest.approx(
            (np.mean(gaps), np.std(gaps, ddof=1))
        )


def test_a_metric_frame_per_method_that_ran(two_splits):
    frames = two_splits.metric_frames
    assert list(frames) == ["none", "fairrr"]
    assert list(frames["none"].by_group.index) == ["f", "m"]
    assert frames["fairrr"].overall["accuracy"] == pytest.approx(
        two_splits.table.accuracy["fairrr"]
    )
    gap = frames["none"].difference()["selection_rate"]
    assert gap == pytest.approx(two_splits.table.disparity["none"])


def test_its_forms_agree(two_splits):
    written = json.loads(json.dumps(two_splits.to_dict(), allow_nan=False))
    fair = written["methods"][1]
    assert two_splits.grid().rows[1][1].startswith(f"{fair['accuracy']['mean']:.3f} ± ")
    assert "needs a second table" in two_splits.grid().note
    lines = {line.get_label(): line.get_xydata() for line in two_splits.plot().axes[0].lines}
    assert lines[fair["title"]].tolist() == [[fair["disparity"]["mean"], fair["accuracy"]["mean"]]]
    with pytest.raises(FrozenInstanceError):
        two_splits.seeds = 3


def test_a_failure_is_a_row_and_the_rest_go_on(hiring, monkeypatch):
    monkeypatch.setitem(sys.modules, "tabfairgan.main", None)
    methods = ["tabfairgan", "exponentiated_gradient", "fair_sampling"]
    rows = compare(hiring, methods, model="neighbors", seeds=1).rows
    assert [row.failed for row in rows] == [False, True, True, False]
    assert 'pip install ".[tabfairgan]"' in rows[1].note
    assert "takes no sample_weight" in rows[2].note


def test_a_setting_that_a_method_cannot_follow_is_noted(hiring):
    comparison = compare(hiring, "threshold_optimizer", delta=None, min_ratio=0.8, seeds=1)
    assert "aimed at 0" in comparison.rows[1].note
    assert "Ratio" in comparison.grid().columns


def test_the_same_table_twice_is_a_warning(hiring):
    comparison = compare(hiring, "none", extra=hiring.data, seeds=1)
    assert [row.method for row in comparison.rows] == ["none", "real_rows"]
    assert "held-out rows" in comparison.warnings[0]


def test_cancelling_inside_a_method_is_not_a_failure(hiring):
    with pytest.raises(Cancelled):
        compare(hiring, "fawos", callback=lambda step: step.n_fits == 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "seeds must be"),
        ({"methods": ["smote"]}, "got 'smote'"),
        ({"extra": "absent.csv"}, "second table"),
    ],
)
def test_bad_input_names_its_cause(hiring, options, message):
    with pytest.raises(ValueError, match=message):
        compare(hiring, **options)
