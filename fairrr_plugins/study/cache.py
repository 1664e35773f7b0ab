"""What a second run need not redo."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Cache:
    """The latest table, split, baseline and audit, each with what it was made from.

    Only the latest of each kind is kept, so memory stays that of one study.
    """

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Hashable, Any]] = {}
        self._lock = threading.RLock()

    def get(self, kind: str, inputs: Hashable, make: Callable[[], T]) -> T:
        """Return the value kept for `inputs`, or else make and keep it."""
        with self._lock:
            if kind not in self._latest or self._latest[kind][0] != inputs:
                self._latest[kind] = (inputs, make())
            return self._latest[kind][1]

    def copy(self) -> "Cache":
        """Return a cache that starts with the same values and then goes its own way."""
        other = Cache()
        with self._lock:
            other._latest = dict(self._latest)
        return other
