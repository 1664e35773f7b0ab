"""The ways that a new user takes through the app, by keyboard and again by mouse."""

import hashlib
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from scipy.special import expit
from typer.testing import CliRunner

from fairrr_plugins.report.formats import decimal, percent, points
from fairrr_plugins.study import run
from fairrr_tui.__main__ import launch
from fairrr_tui.app import FairRRApp

pytestmark = pytest.mark.slow
SMALL, LARGE = (80, 24), (140, 40)
HANDS = pytest.mark.parametrize(("mouse", "size"), [(False, SMALL), (True, LARGE)])
OTHER_HANDS = pytest.mark.parametrize(("mouse", "size"), [(False, LARGE), (True, SMALL)])


class Hand:
    """Does each thing with the keys, or with the mouse alone."""

    def __init__(self, user, mouse):
        self.user, self.mouse = user, mouse

    async def does(self, keys, *words):
        if not self.mouse:
            await self.user.presses(*keys)
        for word in words if self.mouse else ():
            await self.user.clicks(*([word] if isinstance(word, str) else word))

    async def gives(self, column, role, moves=(), value=None):
        await self.user.sees("Such as")
        await self.does([*column, "enter", *moves, "enter"], (f"│ {column} ", 2), (f"{role}  ", 1))
        if value:
            name, place = value
            await self.does([*["down"] * place, "enter"], (f" {name}  ", 1), "Done")


@pytest.fixture
def court(settings):
    """Two large races and two tiny ones, an outcome, and a risk score in words."""
    rng = np.random.default_rng(1)
    race = rng.choice(["Black", "White", "Asian", "Native"], 1500, p=[0.53, 0.44, 0.02, 0.01])
    priors = rng.poisson(2 + 1.5 * (race == "Black"))
    again = rng.random(1500) < expit(0.7 * (priors - 3))
    risk = pd.cut(priors + rng.normal(size=1500), [-9, 3, 5, 99], labels=["Low", "Medium", "High"])
    frame = pd.DataFrame({"race": race, "priors": priors, "risk": risk})
    frame.assign(again=np.where(again, "back", "free")).to_csv("court.csv", index=False)
    return frame


@pytest.fixture
def loans(settings):
    """Race and sex are often missing, and income stands in for race."""
    rng = np.random.default_rng(2)
    race, sex = rng.choice(["white", "black"], 2000), rng.choice(["male", "female"], 2000)
    income, debt = rng.normal(size=2000) + (race == "white"), rng.normal(size=2000)
    dear = rng.random(2000) < expit(debt - 1.5 * income)
    frame = pd.DataFrame({"price": np.where(dear, "dear", "fair"), "race": race, "sex": sex})
    frame[["race", "sex"]] = frame[["race", "sex"]].mask(rng.random((2000, 2)) < 0.2)
    frame.assign(income=income.round(2), debt=debt.round(2)).to_parquet("loans.parquet")


@HANDS
async def test_from_the_first_screen_to_an_export_and_back(start, settings, frame, mouse, size):
    async with start(size=size) as user:
        hand = Hand(user, mouse)
        await user.sees("Open a file", "adult")
        await hand.does(["enter"], "Open a file…")
        await user.sees("hiring.csv")
        await hand.does([*"hiring.csv", "enter"], "hiring.csv")
        await hand.gives("hired", "Outcome", value=("yes", 1))
        await hand.gives("sex", "Group")
        rates = (frame["hired"] == "yes").groupby(frame["sex"]).mean()
        await user.sees(percent(rates["F"]), percent(rates["M"]), decimal(rates["F"] / rates["M"]))
        await hand.does(["ctrl+r"], "Fit a fairer model")
        await user.gets_result()
        assert user.session.question.target, "A target is preselected."
        await hand.does(["t", "end", *["up"] * 3, "enter"], _target(user), "Within 2 points")
        await user.until(lambda: user.settings.delta == 0.02)

        expected = run(settings, delta=0.02)
        gaps = (points(each.disparity, False) for each in (expected.before, expected.after))
        await user.sees(
            "'hired'",
            expected.verdict.headline,
            " → ".join(gaps).replace(" points →", " →"),
            percent(max(cell.actual for cell in expected.flips)),
            expected.audit.after.finding,
        )

        await hand.does(["e"], "Export")
        await hand.does([*["up"] * 3, "space", "ctrl+s"], "Add a column", "Write")
        await user.sees("Wrote the report")
        await hand.does(["escape", "q"], "Close", "Quit")
    written = pd.read_csv("hiring-fair.csv")
    changed = written["hired"] != frame["hired"]
    assert changed.any()
    assert changed.tolist() == written["fairrr_flipped"].astype(bool).tolist()
    digest = hashlib.sha256(Path("hiring-fair.csv").read_bytes()).hexdigest()
    assert digest in Path("hiring-report.html").read_text(encoding="utf-8")
    assert _opened_by(user.app.farewell()) == user.session.question

    async with start(size=size) as again:
        await again.sees("Recent")
        await Hand(again, mouse).does(["down", "enter"], "hiring.csv")
        assert (await again.gets_result()).verdict == expected.verdict


@OTHER_HANDS
async def test_one_race_against_another_among_tiny_ones(start, court, mouse, size):
    columns = {"label": "again", "favorable": "free", "sensitive": "race", "drop": "risk"}
    async with start("court.csv", size, **columns, delta=0.05) as user:
        hand = Hand(user, mouse)
        await user.gets_result()
        await user.sees("Leave out the small groups", "of the time")  # The audit adds steps.
        await hand.does(["n", "down", "enter"], "Next:", ("Leave out the small groups  ", 1))
        await hand.does(["g"], "Groups")
        await hand.does(["enter", *"Wh", "enter", "ctrl+s"], "none", "White", "Apply")
        await user.until(lambda: user.settings.reference == "White")
        evidence = await user.gets_result()
        expected = run(
            "court.csv", **columns, delta=0.05, only=["Black", "White"], reference="White"
        )
        assert evidence.verdict == expected.verdict
        await user.sees("below that of 'White'")


@HANDS
async def test_a_score_in_words_is_audited_and_nothing_is_fitted(start, court, gate, mouse, size):
    rates = (court["risk"] == "Low").groupby(court["race"]).mean()
    async with start("court.csv", size) as user:
        hand = Hand(user, mouse)
        await hand.gives("risk", "Outcome", value=("Low", 0))
        await hand.gives("race", "Group")
        await hand.does(["ctrl+k"], "Check my decisions")
        evidence = await user.gets_result()
        await user.sees("the decisions in 'risk'", decimal(rates.min() / rates.max()))
        assert evidence.verdict.tone != "good"
        assert "Trade-off" not in user.screen
        await hand.does(["4"], "4 Audit")
        await user.sees("priors")
        await hand.does(["e"], "Export")
        await hand.does(["enter"], "Write")
        await user.sees("Wrote the report")
    assert not gate.waiting.is_set()
    assert _opened_by(user.app.farewell()) == user.session.question


@OTHER_HANDS
async def test_the_lenders_case(start, loans, mouse, size):
    async with start("loans.parquet", size) as user:
        hand = Hand(user, mouse)
        await hand.gives("price", "Outcome", value=("fair", 0))
        for column in ("race", "sex"):
            first = column == "race"
            await hand.gives(column, "Hidden group", ["down"] if first else ["up", "up"])
        await user.sees("Leave rows with no group unmeasured")
        await hand.does(["ctrl+n", "enter"], "Next:", "Leave rows with no group unmeasured  ")
        await hand.does(["ctrl+g"], "Groups")
        await hand.does(["enter", *"wh", "enter"], ("Reference, race", 24), "white")
        await hand.does(["down", "enter", "m", "a", "enter"], ("Reference, sex", 24), (" male ", 1))
        await hand.does(["down", "enter", "end", "enter"], "crossed", "separate")
        await hand.does(["down", "down", "enter", "end", "enter"], "random", "auto")
        await hand.does(["ctrl+s"], "Apply")
        await hand.does(["ctrl+r"], "Fit a fairer model")
        assert "does not see the group" in (await user.gets_result()).scope
        await user.sees("separately")
    assert user.settings.changed() == {
        "label": "price",
        "favorable": ("fair",),
        "sensitive": ("race", "sex"),
        "drop": ("race", "sex"),
        "reference": (("race", "white"), ("sex", "male")),
        "combine": "separate",
        "strategy": "auto",
        "missing_group": "ignore",
        "min_ratio": 0.8,
    }


@HANDS
async def test_adult_is_understood_from_the_first_view(start, mouse, size):
    async with start(size=size) as user:
        await Hand(user, mouse).does(["down", "enter"], "adult")
        verdict = (await user.gets_result()).verdict
        expected = run(user.settings)
        assert verdict.tone in ("good", "expected")
        await user.sees(
            "'income' = '>50K'",
            verdict.change,
            verdict.certainty,
            expected.audit.after.finding,
            *(percent(cell.actual) for cell in expected.flips if cell.flipped),
            *_bars(expected),
        )


async def test_caveats_push_nothing_out_of_the_first_view(start, court):
    columns = {"label": "again", "favorable": "free", "sensitive": "race", "drop": "risk"}
    async with start("court.csv", SMALL, **columns, delta=0.05, only=["Black", "White"]) as user:
        evidence = await user.gets_result()
        expected = run(user.settings)
        assert evidence.verdict.caveats
        await user.sees(
            *evidence.verdict.caveats,
            evidence.verdict.certainty,
            evidence.flips_line,
            expected.audit.after.finding,
            *_bars(expected),
        )


async def test_the_command_in_view_gives_the_figures_in_view(start, settings):
    from fairrr_plugins.cli.app import app as cli

    async with start(settings) as user:
        evidence = await user.gets_result()
        await user.presses("p", "c")
        command = user.app.clipboard
        await user.presses("right", "c")
        compile(user.app.clipboard, "script.py", "exec")
    record = json.loads(CliRunner().invoke(cli, [*shlex.split(command)[1:], "--json"]).stdout)
    assert record["after"]["disparity"] == pytest.approx(evidence.point.disparity)


def _bars(result):
    """Each group's line of the chart, without its bars."""
    for old, new in zip(result.before.groups, result.after.groups, strict=True):
        rates = (percent(each.selection_rate, False) for each in (old, new))
        yield " ".join((old.name, *rates))


def _target(user):
    return "Four-fifths rule" if user.settings.min_ratio else "Within 5 points"


def _opened_by(farewell):
    """The question that the printed command opens the app on."""
    opened, command = [], typer.Typer()
    command.command()(launch)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FairRRApp, "run", lambda app: opened.append(app.session.question))
        outcome = CliRunner().invoke(command, shlex.split(farewell.splitlines()[1])[1:])
    assert outcome.exit_code == 0, outcome.output
    return opened[0]
