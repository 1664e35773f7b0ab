import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from fairrr_plugins.report import formats
from fairrr_plugins.report.formats import decimal, percent, points
from fairrr_plugins.study import check, compare, tradeoff_curve
from fairrr_plugins.study.results import Applied, Spread

KINDS = (
    *("run", "lender", "check", "facts", "curve", "spread"),
    *("comparison", "applied", "audit", "audit_change"),
)


@pytest.fixture(scope="module")
def results(result, lender, settings):
    again = replace(result, settings=replace(settings, seed=1))
    return {
        "run": result,
        "lender": lender,
        "check": check(settings, "a[/b]", threshold=0.5, metric="equalized_odds", audit=False),
        "facts": result.facts,
        "curve": tradeoff_curve(settings),
        "spread": Spread((result, again)),
        "comparison": compare(settings, "fairrr", seeds=1),
        "applied": Applied(result.train_rows, result.flip_count, result.flips, (), ()),
        "audit": result.audit.after,
        "audit_change": result.audit,
    }


@pytest.mark.parametrize("kind", KINDS)
def test_every_result_shows_itself(results, kind, read_page):
    shown = results[kind]
    assert len(repr(shown)) < 200
    view = read_page(shown._repr_html_())
    assert "table" in view.tags
    assert not view.tags & {"script", "b"}
    assert "mathjax_ignore" in shown._repr_html_()
    assert len(shown.to_frame().select_dtypes("number").columns)
    assert json.dumps(shown.to_dict())
    figure = Figure()
    own, other = figure.subplots(2)
    assert shown.plot(ax=own) is figure
    assert own.has_data()
    assert not other.has_data()


def test_the_frame_has_each_groups_rate_and_ratio_with_intervals(lender):
    young = next(group for group in lender.after.groups if group.name == "young")
    row = lender.to_frame().loc["after", "age", "young"]
    for name in ("selection_rate", "ratio", "gap"):
        figure = getattr(young, name)
        assert list(row[[name, f"{name}_low", f"{name}_high"]]) == list(vars(figure).values())


def test_the_chart_draws_the_rate_that_the_metric_compares(results):
    checked = results["check"]
    groups = checked.figures.groups
    expected = [1 - group.false_negative_rate.value for group in groups]
    expected += [group.false_positive_rate.value for group in groups]
    np.testing.assert_allclose(
        [bar.get_width() for bar in checked.plot().axes[0].patches], expected
    )


def test_dollar_signs_in_a_chart_are_not_mathematics(result):
    assert ">$two_$" in result.plot()._repr_svg_()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (percent(formats.Figure(0.069, 0.061, 0.078)), "6.9% (6.1–7.8)"),
        (points(formats.Figure(0.01, -0.02, 0.04)), "1.0 points (−2.0 to 4.0)"),
        (points(-0.0001), "0.0 points"),
        (decimal(formats.Figure(0.5, 0.5, 0.5)), "0.500"),
        (decimal(float("nan")), "–"),
        (percent(None), "–"),
    ],
)
def test_formats(written, expected):
    assert written == expected
