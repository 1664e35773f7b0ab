"""Changing the question: every key lands where it should, and no old result passes for new."""

import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from fairrr_plugins.options import OPTIONS, Choice
from fairrr_plugins.study import Settings
from fairrr_tui import roles
from fairrr_tui.app import FairRRApp
from fairrr_tui.dialogs.settings import ELSEWHERE
from fairrr_tui.question import Decisions, Question
from fairrr_tui.widgets.status import describe
from fairrr_tui.worker.process import Job


async def test_keys_in_one_burst_land_where_they_would_one_by_one(start, settings, gate):
    async with start(settings) as user:
        await user.presses(
            *("t", "end", "up", "enter", *"0.8", "enter"),
            *("s", "down", *"95%", "enter"),
            *("f", "down", "enter"),
        )
        changes = {"min_ratio": 0.8, "confidence": 0.95, "metric": "equal_opportunity"}
        assert user.settings == replace(settings, delta=None, **changes)


def test_keys_reach_an_app_that_is_started_as_the_command_starts_it(monkeypatch):
    monkeypatch.setattr("fairrr_tui.worker.process.Worker.start", lambda _: None)
    seen = []

    async def press(pilot):
        await pilot.press("?", "escape", "o")
        while pilot.app.keyboard.busy:
            await asyncio.sleep(0.01)
        seen.append(type(pilot.app.screen).__name__)
        pilot.app.exit()

    app = FairRRApp()
    app.run(headless=True, auto_pilot=press)
    assert (app.return_code, seen) == (0, ["TablePicker"])


async def test_a_number_counts_once_it_is_valid_and_entered(start, settings, gate):
    async with start(settings) as user:
        await user.presses("d", "8", "enter")
        await user.sees("from 0 to 1; got '8'")
        await user.presses(*"0.9", "escape")
        await user.sees("δ ≤ 0.05")
        assert user.settings.delta == 0.05
        await user.presses("d", *"3%", "enter")
        assert user.settings.delta == 0.03


async def test_escape_cancels_as_the_status_line_says_though_a_menu_has_the_focus(
    start, settings, gate
):
    async with start(settings) as user:
        await user.sees("Running", "Esc cancels")
        await user.presses("f", "escape", "escape")
        await user.sees("Cancelled", "before any model")


async def test_the_next_steps_stay_under_the_pointer_when_work_ends(start, settings, gate):
    gate.open.set()
    async with start(settings) as user:
        await user.gets_result()
        await user.sees("of the time", "Next:")
        await user.until(lambda: "Esc cancels" not in user.screen)
        idle = user.finds("Next:")
        gate.open.clear()
        await user.presses("5")
        await user.sees("Esc cancels", "Next:")
        assert user.finds("Next:") == idle


async def test_the_palette_finds_delta_and_changes_the_metric(start, settings, gate):
    async with start(settings) as user:
        await user.presses("ctrl+p", *"delta", "enter", *"0.1", "enter")
        await user.presses("ctrl+p", *"equal opp", "enter")
        assert user.settings == replace(settings, delta=0.1, metric="equal_opportunity")


async def test_an_old_pass_is_marked_as_old_and_cannot_be_exported(start, settings, gate):
    gate.open.set()
    async with start(settings, delta=0.9) as user:
        loose = await user.gets_result()
        await user.sees("✔", loose.flips_line)
        assert "already" in loose.flips_line, "A run that flips nothing says why."
        gate.open.clear()
        await user.presses("d", "0", "enter")
        await asyncio.to_thread(gate.waiting.wait, 60)
        await user.sees("OLD", "Old result", "→")
        assert "✔" not in user.screen
        await user.presses("e")
        await user.sees("There is no result")

        await user.presses("d", *"0.2", "enter")
        gate.open.set()
        await user.gets_result()
        assert "OLD" not in user.screen
        assert [run.shown.question.settings.delta for run in user.session.history] == [0.9, 0.2]


async def test_a_nearly_constant_decision_gets_no_green_mark(start, settings, frame):
    frame.assign(offer=["yes"] * 799 + ["no"]).to_csv("hiring.csv", index=False)
    async with start(settings, decisions=Decisions("offer", ("yes",))) as user:
        verdict = (await user.gets_result()).verdict
        assert verdict.status == "holds"
        await user.sees(*verdict.caveats)
        assert verdict.caveats
        assert "✔" not in user.screen


async def test_a_failed_certificate_is_in_the_first_view(start, settings):
    async with start(settings, confidence=0.95) as user:
        await user.gets_result()
        await user.sees("certificate")
        assert "✔" not in user.screen


async def test_a_result_of_a_file_that_was_edited_is_not_shown_or_exported(start, settings, frame):
    async with start(settings) as user:
        first = await user.gets_result()
        frame[:700].to_csv("hiring.csv", index=False)
        await user.presses("e", "enter")
        await user.sees("changed since this result was shown")
        await user.presses("escape", "d", "enter")
        assert (await user.gets_result()).shown.fingerprint != first.shown.fingerprint


async def test_every_option_of_the_table_has_a_control(start, settings):
    fields = set(ELSEWHERE)
    async with start(settings) as user:
        for keys in (["s"], ["escape", "c", "ctrl+l"]):
            await user.presses(*keys)
            fields |= {field.option.name for field in user.app.screen.query("Field")}
    assert fields == {name for name, option in OPTIONS.items() if option.section}


async def test_options_that_clash_are_named_in_the_apps_words(start, settings, gate):
    async with start(settings, delta=0.0) as user:
        await user.presses("s", "down", *"0.95", "enter")
        await user.sees("“Confidence” cannot be combined with")
        assert "--" not in user.screen


def test_a_hidden_group_is_known_however_it_was_typed():
    choice = Choice(sensitive=("13",), drop=("Column 13", "2"))
    hidden = Question(Settings("rows.data", choice=choice))
    assert hidden.hides_group
    assert hidden.hiding_group(False).settings.choice.drop == ("2",)
    assert Question(Settings("adult")).hiding_group(True).settings.choice.drop == ("sex",)


def test_another_table_keeps_no_column_and_no_secret_of_the_last():
    own = {"label": "y", "key": "id", "reference": "M", "sep": ";", "test": "later.csv"}
    kept = {"delta": 0.1, "model": "forest", "label_epsilon": 2.0}
    first = Question(Settings.of("a.csv", **own, **kept, privacy_random_state="s"), Decisions("d"))
    assert first.about("b.csv") == Question(Settings("b.csv", **kept))


def test_a_learner_never_gets_the_decisions_or_a_reference_of_other_groups():
    settings = Settings.of("a.csv", label="y", favorable="1", sensitive="sex", reference="M")
    question = roles.assign(Question(settings), "d", roles.DECISIONS, decisions=Decisions("d"))
    assert roles.to_fit(question) == Question(Settings.of(settings, drop="d"))
    assert roles.assign(question, "sex", roles.HIDDEN).settings.reference == "M"
    assert roles.assign(question, "race", roles.GROUP).settings.reference is None


def test_a_long_stage_leaves_room_for_the_way_to_cancel():
    line = describe(Job("Comparing", "a long stage " * 9), 78)
    assert line.cell_length == 78
    assert line.plain.endswith("Esc cancels")


@pytest.mark.slow
def test_the_screens_load_no_numerical_library():
    code = (
        "import importlib, pkgutil, sys, fairrr_tui\n"
        "for each in pkgutil.walk_packages(fairrr_tui.__path__, 'fairrr_tui.'):\n"
        "    if each.name.split('.')[-1] not in ('tasks', 'presenting', 'tables', 'plot'):\n"
        "        importlib.import_module(each.name)\n"
        "print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
