"""From a file to a report, as a newcomer would go."""

import json
import re
import runpy
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from fairrr_plugins.cli.app import app as cli
from fairrr_plugins.data.options import Choice
from fairrr_plugins.study import Settings, run


async def test_from_the_first_screen_to_a_table_a_report_and_a_design(start, settings, frame):
    async with start() as user:
        await user.sees("Open a file", "adult")
        await user.presses("enter")
        await user.sees("hiring.csv")
        await user.presses("down", "enter")
        await user.sees("800 rows, 4 columns", "Which column holds the outcome")
        await user.presses("enter")
        await user.sees("Which values are good")
        await user.presses("down", "enter", "tab", "down", "enter")
        await user.sees("'yes' is favourable", "Groups by 'sex'")
        await user.presses("r")
        await user.sees("δ = 0", "Gap", "→")
        assert user.app.session.settings == replace(settings, delta=None)

        await user.presses("e")
        await user.sees("hiring-fair.csv")
        await user.fills(**{"want-design": True, "mark": True})
        await user.presses("enter")
        await user.sees("Wrote the report")

    written = pd.read_csv("hiring-fair.csv")
    changed = written["hired"] != frame["hired"]
    assert changed.any()
    assert changed.tolist() == written["fairrr_flipped"].astype(bool).tolist()
    assert written[["sex", "age", "score"]].equals(frame[["sex", "age", "score"]])
    assert "format_version" in json.loads(Path("hiring-design.json").read_text())
    assert "BER" in Path("hiring-report.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::UserWarning")
async def test_the_command_and_the_python_give_the_figures_in_view(start, settings, capsys):
    async with start(settings) as user:
        await user.sees("→")
        first_view = user.screen
        await user.presses("p")
        await user.sees("fairrr run")
        await user.presses("c")
        command = user.app.clipboard
        await user.presses("right")
        await user.sees("import")
        await user.presses("c")
        Path("script.py").write_text(user.app.clipboard, encoding="utf-8")

    runpy.run_path("script.py")
    printed = capsys.readouterr().out
    for name in ("gap", "accuracy"):
        before, after = map(float, re.findall(rf"{name} (\d\.\d+)", printed))
        assert f"{before:.3f} → {after:.3f}" in first_view

    record = json.loads(CliRunner().invoke(cli, [*shlex.split(command)[1:], "--json"]).stdout)
    for name in ("disparity", "accuracy"):
        assert f"{record['before'][name]:.3f} → {record['after'][name]:.3f}" in first_view
    assert run(settings, audit=False).verdict.text in first_view
    assert "Flips" in first_view
    assert "Audit" in first_view


@pytest.mark.parametrize(
    ("size", "theme", "no_color"),
    [((80, 24), "textual-dark", True), ((140, 40), "textual-light", False)],
)
async def test_every_tab_shows_its_evidence(start, settings, monkeypatch, size, theme, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    async with start(settings, size) as user:
        user.app.theme = theme
        user.app.session.contest = replace(user.app.session.contest, methods=("fairrr",), seeds=1)
        for key, texts in {
            "1": ("Accuracy", "Before", "After"),
            "2": ("Estimate gap", "Measured gap", "Accuracy against δ", "0.0 0.1 0.2"),
            "3": ("Designed", "Actual", "Old label"),
            "4": ("Predictable below ε", "BER alone"),
            "5": ("Unmitigated", "FairRR, random"),
            "?": ("percentage points",),
        }.items():
            await user.presses(key)
            await user.sees(*texts)


async def test_the_mouse_reaches_tabs_tiles_and_keys(start, settings):
    async def click(text):
        y, line = next((y, line) for y, line in enumerate(user.lines) if text in line)
        await user.pilot.click(offset=(line.index(text), y))

    async with start(settings) as user:
        await user.sees("of labels")
        await click("of labels")
        await user.sees("Old label")
        await click("Result")
        await user.sees("of labels")
        await click("Settings")
        await user.sees("Selection rate")
        await click("›")
        await click("Apply")
        await user.sees("equal opportunity, δ = 0.05")


async def test_flipped_rows_come_a_page_at_a_time_to_the_last(start, settings):
    async with start(settings, delta=0.0) as user:
        await user.presses("3")
        await user.sees("Old label")
        flipped = user.app.session.known("result").flipped
        rows = user.app.screen.query_one("Rows")
        assert rows.row_count < len(flipped)
        while rows.row_count < len(flipped):
            await user.presses("ctrl+end")
        assert rows.get_row_at(len(flipped) - 1)[0].plain == str(flipped[-1] + 1)


@pytest.mark.parametrize("run_key", ["enter", "r"])
async def test_a_numeric_group_is_cut_and_a_mistyped_cut_is_named(start, settings, run_key):
    async with start(settings, choice=Choice("HIRED", ("Yes",))) as user:
        await user.sees("Which columns hold the groups")
        await user.presses("tab", "tab", "down", "down", "enter")
        await user.sees("Split age at", "18 to 69")
        await user.presses("x")
        await user.sees("got 'age=x'")
        await user.presses("backspace", "2", "5")
        await user.sees("age <= 25")
        await user.presses(run_key)
        await user.sees("Trade-off")
        assert user.app.session.settings.choice.cuts == (("age", 25.0),)


async def test_names_that_look_like_markup_stay_text(start, settings, frame):
    odd = frame.rename(columns={"hired": "a[/b]", "sex": "<script>", "age": "=1+1"})
    odd["<script>"] = odd["<script>"].map({"F": "w[kg]", "M": "[/]\x1b[2J"})
    Path("[").mkdir()
    odd.to_csv("[/b].csv", index=False)
    choice = Choice("a[/b]", ("yes",), ("<script>",))
    async with start(Settings("[/b].csv", choice=choice), (140, 40)) as user:
        for key, texts in {
            "1": ("w[kg]",),
            "end": ("w[kg]", "a[/b]"),
            "3": ("w[kg]", "=1+1"),
            "4": ("w[kg]", "=1+1"),
            "c": ("● a[/b]", "■ <script>", "w[kg] ("),
        }.items():
            await user.presses(key)
            await user.sees(*texts)
            assert "\x1b" not in user.screen
        await user.presses("o", "o")
        await user.sees("Open a table", "b].csv")
