"""The current settings, and what has been found under them.

The study's modules are imported inside the jobs: scikit-learn takes several times as long to
load as the first screen does.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairrr_plugins.methods.registry import DEFAULT_METHODS
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.settings import Settings
from fairrr_tui.jobs import Jobs, Report

if TYPE_CHECKING:
    from fairrr_plugins.study.comparison_results import Comparison
    from fairrr_plugins.study.results import Curve, Result, Spread


class Stopped(Exception):
    """The awaited work was cancelled, by the user or to make way for other work."""


@dataclass(frozen=True)
class Contest:
    """The arguments of a comparison."""

    methods: tuple[str, ...] = DEFAULT_METHODS
    seeds: int = 5
    extra: str | None = None


class Session:
    """Answers questions about the current settings, doing each piece of work once.

    Every answer is filed under the settings it was made from, and is found only by those.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.contest = Contest()
        self.jobs = Jobs()
        self.cache = Cache()
        self._tasks: dict[tuple[str, Settings], asyncio.Task[Any]] = {}

    def change(self, settings: Settings) -> None:
        """Adopt new settings. If only the target moved, earlier runs stay as measured points."""
        if _untargeted(settings) != _untargeted(self.settings):
            self.forget()
        self.cancel(keep="curve")
        self.settings = settings

    def change_contest(self, contest: Contest) -> None:
        self.cancel(keep="result")
        for key in [key for key in self._tasks if key[0] in ("comparison", "first split")]:
            del self._tasks[key]
        self.contest = contest

    def forget(self) -> None:
        """Drop every answer, so that the next question reads the file and fits afresh."""
        self.cancel()
        self._tasks.clear()

    def cancel(self, keep: str | None = None) -> None:
        """Stop the unfinished work, and let what failed be tried again."""
        for key, task in list(self._tasks.items()):
            if (not task.done() and key[0] != keep) or (task.done() and not _succeeded(task)):
                task.cancel()
                del self._tasks[key]

    def close(self) -> None:
        self.cancel()
        self.jobs.close()

    def known(self, name: str) -> Any:
        """Return an answer that is already there, or None."""
        task = self._tasks.get(self._key(name))
        return task.result() if task and _succeeded(task) else None

    def measured(self) -> list[Result]:
        """Return the finished runs, which differ from the current one in their target alone."""
        tasks = (task for (name, _), task in self._tasks.items() if name == "result")
        return [task.result() for task in tasks if _succeeded(task)]

    async def result(self) -> Result:
        work = self._study("experiment", "run", self.settings, audit=False)
        return await self._once("result", "Running", work)

    async def audited(self) -> Result:
        work = self._study("auditing", "add_audit", await self.result())
        return await self._once("audit", "Auditing", work)

    async def with_proxies(self) -> Result:
        work = self._study("auditing", "add_audit", await self.audited(), proxies=True)
        return await self._once("proxies", "Finding proxies", work)

    async def curve(self) -> Curve:
        work = self._study("curve", "tradeoff_curve", _untargeted(self.settings))
        return await self._once("curve", "Estimating the trade-off", work)

    async def spread(self) -> Spread:
        work = self._study("experiment", "spread", self.settings)
        return await self._once("spread", "Repeating over seeds", work)

    async def comparison(self) -> Comparison:
        work = self._study("comparison", "compare", self.settings, **vars(self.contest))
        return await self._once("comparison", "Comparing methods", work)

    async def first_split(self) -> Comparison:
        """The comparison on one split, to look at while the rest are run."""
        contest = replace(self.contest, seeds=1)
        work = self._study("comparison", "compare", self.settings, **vars(contest))
        return await self._once("first split", "Comparing methods", work)

    def _study(self, module: str, name: str, *args: Any, **options: Any) -> Callable[[Report], Any]:
        def work(report: Report) -> Any:
            function = getattr(import_module(f"fairrr_plugins.study.{module}"), name)
            return function(*args, **options, cache=self.cache, callback=report)

        return work

    def _key(self, name: str) -> tuple[str, Settings]:
        return name, _untargeted(self.settings) if name == "curve" else self.settings

    async def _once(self, name: str, title: str, work: Callable[[Report], Any]) -> Any:
        key = self._key(name)
        if key not in self._tasks:
            # What the user looks at now should not queue behind what they looked at before.
            self.cancel(keep="result")
            self._tasks[key] = asyncio.create_task(self.jobs.run(title, work))
            self._tasks[key].add_done_callback(_succeeded)  # Marks a failure as seen.
        task = self._tasks[key]
        await asyncio.wait([task])  # Unlike `await task`, this lets it outlive the caller.
        if task.cancelled():
            raise Stopped
        return task.result()


def _untargeted(settings: Settings) -> Settings:
    return replace(settings, delta=None, min_ratio=None, t=None)


def _succeeded(task: asyncio.Task[Any]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None
