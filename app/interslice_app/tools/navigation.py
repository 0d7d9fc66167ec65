"""Tools that change what is shown, and not the document."""

from interslice_app.display.window_level import WindowLevel
from interslice_app.session.session import Session
from interslice_app.tools.base import Tool
from interslice_app.tools.pointer import Pointer

_PIXELS_PER_DOUBLING = 150
_PIXELS_PER_WIDTH = 300
_WIDTH_RANGE = 1000


class CrosshairTool(Tool):
    """Moves the crosshair, and with it the other views."""

    @property
    def hint(self) -> str:
        return f"Click to move the other views to a point. {self.session.mode.return_hint}"

    def press(self, pointer: Pointer) -> None:
        axis = pointer.plane.axis
        self.session.view.set_cursor(
            axis, dict(zip(axis.in_plane, map(round, pointer.point), strict=True))
        )

    def drag(self, pointer: Pointer) -> None:
        self.press(pointer)


class ContrastTool(Tool):
    """Sets the window's width by a sideways drag, and its level by one up or down."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pressed_at, self._window_level = (0.0, 0.0), session.view.window_level

    @property
    def hint(self) -> str:
        way_back = self.session.mode.return_hint
        return f"Drag sideways for contrast, and up or down for brightness. {way_back}"

    def press(self, pointer: Pointer) -> None:
        self._pressed_at, self._window_level = pointer.screen, self.session.view.window_level

    def drag(self, pointer: Pointer) -> None:
        dx, dy = pointer.screen[0] - self._pressed_at[0], pointer.screen[1] - self._pressed_at[1]
        level, width = self._window_level
        automatic = self.session.scan.window_level.width
        new_width = width * 2 ** (dx / _PIXELS_PER_DOUBLING)
        new_width = min(max(new_width, automatic / _WIDTH_RANGE), automatic * _WIDTH_RANGE)
        self.session.view.set_window_level(
            WindowLevel(level + dy * width / _PIXELS_PER_WIDTH, new_width)
        )
