from dataclasses import replace

import numpy as np
import pytest

from fairrr_plugins.study.figures import Truth, measure, measure_constant
from fairrr_plugins.study.results import Figure
from fairrr_plugins.study.verdict import judge, levelling_down, near_constant, unmeasured

METRIC = "demographic_parity"
ROWS = 1000
TRUTH = Truth(np.tile(np.arange(ROWS) < 400, 2), np.repeat([0, 1], ROWS), ("a", "b"))


def selecting(*rates, truth=TRUTH, metric=METRIC):
    return measure(truth, np.concatenate([np.arange(ROWS) < r * ROWS for r in rates]), metric)


@pytest.mark.parametrize(
    ("rates", "delta", "min_ratio", "status", "words"),
    [
        ((0.4, 0.39), 0.1, None, "holds", "whole interval"),
        ((0.4, 0.35), 0.05, None, "holds", "may miss"),
        ((0.4, 0.34), 0.05, None, "within noise", "does not hold"),
        ((0.4, 0.2), 0.05, None, "misses", "does not hold"),
        ((0.4, 0.33), None, 0.8, "holds", "ratio is 0.825"),
        ((0.4, 0.31), None, 0.8, "within noise", "does not hold"),
        ((0.4, 0.2), None, 0.8, "misses", "does not hold"),
        ((0, 0), None, 0.8, "misses", "undefined"),
        ((0.4, 0.2), None, None, "no target", "gap is 0.200"),
    ],
)
def test_the_verdict(rates, delta, min_ratio, status, words):
    verdict = judge(selecting(*rates), delta, min_ratio, "these rows")
    assert verdict.status == status
    assert words in verdict.text


def test_a_miss_is_never_rounded_to_the_target():
    figures = replace(selecting(0.4, 0.4), disparity=Figure(0.0203, 0.0, 0.04))
    assert "the gap is 0.02030" in judge(figures, 0.02, None, "these rows").text


def test_a_very_wide_interval_is_no_comfort():
    figures = replace(selecting(0.4, 0.4), disparity=Figure(1.0, 0.0, 1.0))
    verdict = judge(figures, 0.02, None, "these rows")
    assert verdict.status == "too few rows" and "too few rows" in verdict.text


def test_a_tiny_group_does_not_hide_a_clear_miss_among_the_others():
    figures = replace(selecting(0.4, 0.2), disparity=Figure(0.5, 0.0, 0.9))
    figures = replace(figures, large_group_disparity=Figure(0.2, 0.15, 0.25))
    assert judge(figures, 0.02, None, "these rows").status == "misses"


def test_levelling_down_is_when_no_group_gains():
    before = selecting(0.4, 0.2)
    assert list(levelling_down(before, selecting(0.2, 0.2)))
    assert not list(levelling_down(before, selecting(0.3, 0.3)))


def test_near_constant_decisions_are_named():
    constant = measure_constant(TRUTH, False, METRIC)
    assert "99.6%" in next(near_constant(selecting(0.996, 0.996), constant, "rows"))
    assert not list(near_constant(selecting(0.4, 0.4), constant, "rows"))


def test_a_group_that_the_gap_leaves_out_is_named():
    truth = replace(TRUTH, labels=TRUTH.labels & (TRUTH.codes == 0))
    figures = selecting(0.4, 0.2, truth=truth, metric="equal_opportunity")
    assert "'b'" in next(unmeasured(figures, "equal_opportunity", "rows"))
    assert judge(figures, 0.5, None, "these rows").status == "misses"
