"""What goes wrong gives a message, and the app stays up with the settings kept."""

from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression

from fairrr_plugins.data.options import Choice
from fairrr_plugins.estimator.learners import LEARNERS
from fairrr_plugins.study import Settings


@pytest.mark.parametrize(
    ("name", "content"),
    [("empty.csv", b""), ("cut.parquet", b"PAR1\x15\x04"), ("binary.csv", bytes(range(256)) * 8)],
)
async def test_an_unreadable_file_is_named(start, settings, name, content):
    Path(name).write_bytes(content)
    async with start(Settings(name, delta=0.03)) as user:
        await user.sees(f"✘ Cannot read {name}")
        await user.presses("escape")
        await user.sees("Open a file")
        assert user.app.session.settings.delta == 0.03


async def test_the_layout_of_a_file_can_be_given(start, settings):
    async with start(Settings("hiring.csv")) as user:
        await user.sees("800 rows")
        await user.presses("f")
        await user.fills(header="none")
        await user.presses("enter")
        await user.sees("801 rows", "column_1")


async def test_an_unknown_column_gets_the_nearest_name_and_can_be_mended(start, settings):
    async with start(settings, choice=Choice("hired", ("yes",), ("sexx",))) as user:
        await user.sees("no column 'sexx'", "Did you mean 'sex'?")
        await user.presses("c")
        await user.sees("Which columns hold the groups")
        await user.presses("tab", "tab", "down", "enter", "r")
        await user.sees("δ = 0.05", "→")


async def test_a_learner_that_raises_can_be_swapped(start, settings, monkeypatch):
    class Broken(LogisticRegression):
        def fit(self, X, y):
            raise RuntimeError("out of [/luck]")

    monkeypatch.setitem(LEARNERS, "forest", Broken)
    async with start(settings, model="forest") as user:
        await user.sees("That did not work", "out of [/luck]")
        await user.presses("s")
        await user.fills(model="logistic")
        await user.presses("enter")
        await user.sees("δ = 0.05", "→")


async def test_an_export_never_replaces_the_input_and_asks_before_any_other_file(start, settings):
    original = Path("hiring.csv").read_bytes()
    Path("locked").mkdir(mode=0o555)
    Path("old.csv").write_text("old")
    async with start(settings) as user:
        await user.sees("→")
        await user.presses("e")
        await user.fills(**{"want-report": False})
        for path, message in {
            "hiring.csv": "never overwritten",
            "locked/new.csv": "read-only",
            "old.csv": "Write again to replace",
        }.items():
            await user.fills(table=path)
            await user.presses("ctrl+s")
            await user.sees(message)
        assert Path("old.csv").read_text() == "old"
        await user.presses("ctrl+s")
        await user.sees("Wrote the relabelled table")
    assert Path("hiring.csv").read_bytes() == original
    assert Path("old.csv").read_text().startswith("hired,")


async def test_many_warnings_do_not_hide_what_was_written(start, settings, monkeypatch):
    told = [*["Warning: a small group."] * 40, "Wrote the table."]
    monkeypatch.setattr("fairrr_tui.writing.write", lambda *_: told)
    async with start(settings) as user:
        await user.sees("→")
        await user.presses("e", "enter")
        await user.sees("a small group")
        await user.waits()
        assert "Wrote the table" in user.screen


async def test_many_groups_do_not_hide_a_leak(start, settings, frame):
    teams = [f"the team with the long name, number {row % 6}" for row in range(len(frame))]
    frame.assign(team=teams, started=frame["hired"]).to_csv("hiring.csv", index=False)
    async with start(settings, choice=Choice("hired", ("yes",), ("sex", "team"))) as user:
        await user.presses("c")
        await user.sees("Ready", "'started' may leak")
