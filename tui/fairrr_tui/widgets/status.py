"""The line that says what the app is working on."""

from __future__ import annotations

import time
from collections.abc import Callable

from textual.content import Content
from textual.widget import Widget

from fairrr_tui.jobs import Job, Jobs
from fairrr_tui.text import plain

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
TICK = 0.15


class StatusLine(Widget):
    """Shows the running job's progress, and otherwise a hint."""

    def __init__(self, jobs: Jobs, hint: Callable[[], str] = str) -> None:
        super().__init__()
        self._jobs = jobs
        self._hint = hint
        self._shown = Content()

    def on_mount(self) -> None:
        self.set_interval(TICK, self._tick)

    def render(self) -> Content:
        return self._shown

    def _line(self) -> Content:
        if self._jobs.pending:
            return _describe(self._jobs.pending[0], self.size.width)
        return Content.styled(self._hint(), "dim")

    def _tick(self) -> None:
        if (line := self._line()) != self._shown:
            self._shown = line
            self.refresh()


def _describe(job: Job, width: int) -> Content:
    seconds = time.monotonic() - job.started
    details = []
    if (progress := job.progress) is not None:
        details.append(progress.stage)
        if progress.n_fits:
            details.append(f"fit {progress.n_fits}")
        if progress.disparity is not None:
            details.append(f"gap {progress.disparity:.3f}")
    frame = SPINNER[int(seconds / TICK) % len(SPINNER)]
    title = Content.styled(f"{frame} {job.title}", "bold $text-accent")
    doing = Content(" · ").join([title, *map(plain, details)])
    end = f" · {seconds:.0f} s · Esc cancels"
    return doing.truncate(max(width - len(end), 1), ellipsis=True) + end
