import asyncio
import threading
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fairrr_plugins.data.options import Choice
from fairrr_plugins.estimator.learners import LEARNERS, table_encoder
from fairrr_plugins.study import Settings
from fairrr_tui.app import FairRRApp


class User:
    """Presses keys and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        """What is in view, as running text without the boxes around it."""
        text = " ".join(self.lines).translate(dict.fromkeys(range(0x2500, 0x2590), " "))
        return " ".join(text.split())

    async def sees(self, *texts):
        try:
            async with asyncio.timeout(30):
                while not all(text in self.screen for text in texts):
                    await asyncio.sleep(0.1)  # Each look renders the whole screen.
        except TimeoutError:
            pytest.fail(f"Not all of {texts} are on the screen:\n" + "\n".join(self.lines))

    async def presses(self, *keys):
        for key in keys:  # Each call waits for the screen's messages.
            await self.pilot.press(key)

    async def fills(self, **values):
        if forms := self.app.screen.query("Form"):
            forms.first().texts.update(values)
        else:
            for name, value in values.items():
                self.app.screen.query_one(f"#{name}").value = value
        await self.pilot.pause()

    async def waits(self):
        """Until the app has nothing left to do."""
        await self.pilot.pause()
        while any(not worker.is_finished for worker in self.app.workers):
            await asyncio.sleep(0.02)
        await self.pilot.pause()


@pytest.fixture
def start(few_trees, monkeypatch):
    # After a key, Pilot waits up to two seconds for the process to use under 5% of a core. On a
    # slow machine, timers and the threads that Dask's tests leave behind use more than that.
    monkeypatch.setattr("textual._wait.SLEEP_IDLE", 0.005)

    @asynccontextmanager
    async def start(settings=None, size=(80, 24), **changes):
        app = FairRRApp(settings and replace(settings, **changes))
        async with app.run_test(size=size) as pilot:
            yield User(pilot)

    return start


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    sex = rng.choice(["F", "M"], 800)
    score = rng.normal(size=800) + (sex == "M")
    hired = np.where(score + rng.normal(size=800) > 0.8, "yes", "no")
    age = rng.integers(18, 70, 800)
    return pd.DataFrame({"hired": hired, "sex": sex, "age": age, "score": score.round(1)})


@pytest.fixture
def settings(frame, tmp_path, monkeypatch):
    """For hiring.csv in the current folder, which is empty otherwise."""
    monkeypatch.chdir(tmp_path)
    frame.to_csv("hiring.csv", index=False)
    return Settings("hiring.csv", choice=Choice("hired", ("yes",), ("sex",)), delta=0.05)


@pytest.fixture
def gate(monkeypatch):
    """Makes each fit of the default learner wait until `gate.open` is set."""

    class Gated(LogisticRegression):
        open, entered, fits = threading.Event(), threading.Event(), 0

        def fit(self, X, y, sample_weight=None):
            Gated.fits += 1
            Gated.entered.set()
            assert Gated.open.wait(60)
            return super().fit(X, y, sample_weight)

    monkeypatch.setitem(LEARNERS, "logistic", lambda: make_pipeline(table_encoder(), Gated()))
    yield Gated
    Gated.open.set()
