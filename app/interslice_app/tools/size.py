"""The size of a round tool, such as the brush."""

import numpy as np

from interslice_app.session.preferences import Preferences
from interslice_app.session.session import Session

SIZE_LIMITS_MM = (1e-6, 100)

_DEFAULT_MM, _DEFAULT_PIXELS = 6, (3, 30)
_RESTORED_PIXELS = (0.5, 200)
_STEP_FACTOR = 1.25


class ToolSize:
    """A diameter in millimetres, which the side panel shows and the keys [ and ] change.

    `title` labels it in the side panel, and `key` is its name in the preferences.
    """

    def __init__(self, session: Session, title: str, key: str) -> None:
        self.title, self.key = title, key
        self._changes, self._pixel = session.changes, min(session.grid.spacing)
        self.set(float(np.clip(_DEFAULT_MM, *np.multiply(_DEFAULT_PIXELS, self._pixel))))

    def set(self, millimetres: float) -> None:
        self.millimetres = float(f"{np.clip(millimetres, *SIZE_LIMITS_MM):.3g}")
        self._changes.mark_work()

    def step(self, direction: int) -> None:
        """Make it one step larger for a `direction` of 1, or smaller for -1."""
        self.set(max(self.millimetres * _STEP_FACTOR**direction, self._pixel / 2))

    def restore(self, saved: Preferences) -> None:
        """Take the saved size if it suits this scan. One from a CT is of no use on microscopy."""
        low, high = (pixels * self._pixel for pixels in _RESTORED_PIXELS)
        self.set(saved.get_number(self.key, self.millimetres, low, high))
