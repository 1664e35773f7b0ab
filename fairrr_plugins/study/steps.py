"""What to try next, as changes of the settings. Importing this loads neither NumPy nor pandas."""

from dataclasses import dataclass
from typing import Any

from fairrr_plugins.study.settings import Settings


@dataclass(frozen=True)
class Step:
    """A change of the settings, and the reason for it."""

    kind: str
    title: str
    reason: str
    changes: tuple[tuple[str, Any], ...]

    def apply(self, settings: Settings) -> Settings:
        """Return the settings with the step taken."""
        return Settings.of(settings, **dict(self.changes))


def _target(title: str, reason: str, **target: float) -> Step:
    changes = {"delta": None, "min_ratio": None, "t": None, **target}
    return Step("target", title, reason, tuple(changes.items()))


#: The usual targets.
PRESETS = (
    _target("Four-fifths rule", "No group's rate is under 80% of another's.", min_ratio=0.8),
    _target("Within 5 points", "The groups' rates differ by 5 points at most.", delta=0.05),
    _target("Within 2 points", "The groups' rates differ by 2 points at most.", delta=0.02),
)
