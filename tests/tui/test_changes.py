"""Changing the settings, and stopping work that is no longer wanted."""

import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from fairrr_plugins.core.notices import Progress
from fairrr_plugins.data.options import Choice, ReadOptions
from fairrr_plugins.study import Settings, run
from fairrr_tui import fields
from fairrr_tui.jobs import Job
from fairrr_tui.widgets.status import _describe

UNUSUAL = Settings(
    "adult",
    ReadOptions(sep=";", header=None, sheet="Two", encoding="cp1252", decimal=","),
    Choice(drop=("SEX", "race")),
    metric="equalized_odds",
    min_ratio=0.8,
    strategy="weights",
    search="bisection",
    cv=3,
    threshold=0.2,
    selection_rate="original",
    confidence=0.95,
    missing_group="group",
    model="models:make",
    seed=7,
    test_size=0.3,
    label_epsilon=2.0,
    privacy_random_state="secret",
    key="id",
)


async def idle(user):
    await asyncio.to_thread(user.app.session.jobs._thread.shutdown)


@pytest.mark.parametrize("settings", [Settings("adult"), UNUSUAL])
def test_the_forms_hold_every_setting(settings):
    blank = Settings(settings.data, choice=settings.choice)
    assert fields.read_settings(blank, fields.settings_texts(settings)) == settings


def test_hiding_and_showing_the_group_leaves_other_dropped_columns():
    shown = fields.read_settings(UNUSUAL, fields.settings_texts(UNUSUAL) | {"sight": "yes"})
    assert shown.choice.drop == ("race",)
    hidden = fields.read_settings(shown, fields.settings_texts(shown) | {"sight": "no"})
    assert hidden.choice.drop == ("race", "sex")


def test_a_hidden_group_is_known_however_it_was_typed():
    hidden = Settings("rows.data", choice=Choice(sensitive=("13",), drop=("Column 13", "2")))
    texts = fields.settings_texts(hidden)
    assert texts["sight"] == "no"
    assert fields.read_settings(hidden, texts | {"sight": "yes"}).choice.drop == ("2",)


async def test_hiding_crossed_and_cut_groups_hides_their_joint_column(start, settings):
    choice = replace(settings.choice, sensitive=("sex", "age"), cuts=(("age", 40.0),))
    async with start(settings, choice=choice) as user:
        await user.sees("sees the group")
        assert "group (sex & age)" in user.app.session.known("result").source.features
        await user.presses("s")
        await user.fills(sight="no")
        await user.presses("enter")
        await user.sees("does not see the group")
        assert user.app.session.known("result").source.features == ("score",)


def test_a_long_stage_leaves_room_for_the_way_to_cancel():
    line = _describe(Job("Comparing", progress=Progress(3, "a long stage " * 9)), 78)
    assert line.cell_length == 78
    assert line.plain.endswith("Esc cancels")


async def test_a_bad_value_is_named_and_a_good_one_runs(start, settings):
    async with start(settings) as user:
        await user.presses("s", "x", "enter")
        await user.sees("from 0 to 1; got 'x'")
        await user.presses("down", "8", "enter")
        await user.sees("at most 1; got '8'")
        await user.presses("left", "full_stop")
        user.app.screen.query_one("Form").go_to("sight")
        await user.presses("right", "enter")
        await user.sees("A ratio of 0.8")
        assert user.app.session.settings.delta is None
        assert not user.app.session.known("result").sees_group


async def test_a_failed_certificate_is_in_the_first_view(start, settings):
    async with start(settings, confidence=0.95) as user:
        await user.sees("→", "sees the group", "Certificate FAILED")


async def test_the_palette_changes_the_metric(start, settings):
    async with start(settings) as user:
        await user.presses("ctrl+p")
        user.app.screen.query_one("Input").value = "equal opp"
        await user.sees("Metric: equal opportunity")
        await user.presses("enter")
        await user.sees("equal opportunity, δ = 0.05", "Share missed")


async def test_the_estimate_follows_the_key_and_the_measurement_follows_it(start, settings, gate):
    gate.open.set()
    expected = run(settings, delta=0.075, audit=False)
    async with start(settings) as user:
        await user.presses("2")
        await user.sees("Measured gap")
        gate.open.clear()
        await user.presses("shift+right")
        estimate = user.app.session.known("curve").at(0.075)
        await user.sees("δ = 0.075", f"Estimate gap {estimate.disparity:.3f}", "Measured …")
        await user.presses("1")
        await user.sees("Fitting the learner")
        assert "→" not in user.screen
        gate.open.set()
        await user.presses("2")
        await user.sees(f"Measured gap {expected.after.disparity.value:.3f}")


async def test_weights_get_no_plot_of_flips(start, settings):
    async with start(settings, strategy="weights") as user:
        await user.presses("2")
        await user.sees("Measured gap", "Accuracy against δ")
        assert "flipped against" not in user.screen


async def test_a_run_that_was_overtaken_never_shows(start, settings, gate):
    async with start(settings) as user:
        await asyncio.to_thread(gate.entered.wait, 60)
        user.app.screen.adopt(replace(settings, delta=0.2))
        gate.open.set()
        while "δ = 0.2 " not in user.screen.partition("Compare")[2]:
            assert "δ = 0.05" not in user.screen
            await asyncio.sleep(0.005)
        assert [result.settings.delta for result in user.app.session.measured()] == [0.2]


@pytest.mark.parametrize("key", ["escape", "q"])
async def test_cancel_and_quit_act_by_the_end_of_the_current_fit(start, settings, gate, key):
    async with start(settings) as user:
        await asyncio.to_thread(gate.entered.wait, 60)
        await user.presses(key)
        if key == "escape":
            await user.sees("Cancelled")
    gate.open.set()
    await idle(user)
    assert gate.fits == 1


async def test_the_spread_over_seeds_comes_on_request(start, settings):
    async with start(settings) as user:
        await user.sees("→")
        await user.presses("v")
        await user.sees("Over 5 seeds", "±")


def test_the_first_screens_load_no_numerical_library():
    modules = "fairrr_tui.__main__, fairrr_tui.app"
    modules += "".join(f", fairrr_tui.screens.{n}" for n in ("home", "workbench", "columns"))
    code = f"import sys, {modules}; print({{'numpy', 'pandas', 'sklearn'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
