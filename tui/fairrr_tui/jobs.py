"""Slow work, done off the thread that answers keys."""

from __future__ import annotations

import asyncio
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from fairrr_plugins.core.notices import Progress

T = TypeVar("T")
Report = Callable[["Progress"], bool]


class JobFailed(Exception):
    """A job raised. The message is fit to show."""


@dataclass(eq=False)
class Job:
    """One piece of work, as the status line sees it."""

    title: str
    started: float = field(default_factory=time.monotonic)
    progress: Progress | None = None
    abandoned: bool = False

    def report(self, progress: Progress) -> bool:
        """Take note of the progress, and answer whether the work should stop."""
        self.progress = progress
        return self.abandoned


class Jobs:
    """A queue of jobs on one thread.

    A caller that is cancelled while it awaits `run` never sees the outcome, so a stale result
    cannot reach the screen. The work itself stops at its next report.
    """

    def __init__(self) -> None:
        # One thread: a cancelled fit ends before its successor touches what they share.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="fairrr")
        self.pending: list[Job] = []
        self.working = False

    async def run(self, title: str, work: Callable[[Report], T]) -> T:
        """Return `work(report)`, or raise `JobFailed`."""
        job = Job(title)
        self.pending.append(job)
        try:
            return await asyncio.wrap_future(self._thread.submit(self._perform, work, job.report))
        finally:
            job.abandoned = True
            self.pending.remove(job)

    def close(self) -> None:
        """Abandon every job, without waiting for the fit in progress."""
        for job in self.pending:
            job.abandoned = True
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _perform(self, work: Callable[[Report], T], report: Report) -> T:
        self.working = True
        try:
            return _guarded(work, report)
        finally:
            self.working = False


def _guarded(work: Callable[[Report], T], report: Report) -> T:
    from joblib import parallel_config

    try:
        # joblib cannot start processes while Textual holds the standard streams.
        # Results carry their own warnings, so the raised copies are not needed.
        with parallel_config(backend="threading"), warnings.catch_warnings(action="ignore"):
            return work(report)
    except (ValueError, TypeError, OSError, ImportError) as error:
        raise JobFailed(str(error)) from error
    except (Exception, SystemExit) as error:  # A user's learner may raise anything.
        raise JobFailed(f"{type(error).__name__}: {error}") from error
