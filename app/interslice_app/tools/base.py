"""What every tool is given and must answer."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from interslice._typing import Float64Array, Point, Voxel
from interslice.masks.stack import SliceIndex
from interslice_app.session.gestures import Gesture
from interslice_app.session.session import Session

GRAB_PIXELS, CLICK_PIXELS = 7, 5


@dataclass(frozen=True)
class Pointer:
    """`point` is on the slice; `scale` is screen pixels per slice pixel along its x and y."""

    plane: SliceIndex
    point: Point
    screen: Point
    scale: Point
    ctrl: bool = False

    @property
    def voxel(self) -> Voxel:
        """It may lie outside the scan."""
        indices = [math.floor(each + 0.5) for each in self.point]
        indices.insert(self.plane.axis.number, self.plane.slice)
        i, j, k = indices
        return i, j, k

    def pixels_to(self, points: Float64Array) -> Float64Array:
        """Distances on screen."""
        distances: Float64Array = np.linalg.norm((points - self.point) * self.scale, axis=-1)
        return distances


class Tool(ABC):
    """`name` is that of its command. `hover` is the mouse over a slice, while it is in hand."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.hover: Pointer | None = None

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def start(self) -> Pointer | None:
        """Where the gesture under way began, if it changes the document."""
        return None

    @property
    def gesture(self) -> Gesture | None:
        return Gesture() if self.start else None

    @property
    def pointed(self) -> Pointer | None:
        """`hover`, on the slice that its view shows by now."""
        hover = self.hover
        return hover and replace(hover, plane=self.session.view.get_plane(hover.plane.axis))

    @property
    def pointed_plane(self) -> SliceIndex:
        """The slice under the mouse, or else that of the active view."""
        return pointer.plane if (pointer := self.pointed) else self.session.view.plane

    @property
    @abstractmethod
    def hint(self) -> str: ...

    @abstractmethod
    def press(self, pointer: Pointer) -> None: ...

    @abstractmethod
    def drag(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)

    def double_click(self, pointer: Pointer) -> None:
        self.press(pointer)

    def finish(self) -> None:
        """End any gesture, and keep what it drew."""
        self.cancel()

    def cancel(self) -> bool:
        """Abandon the gesture under way. Returns whether there was one."""
        return False

    def step_back(self) -> bool:
        """Undo within the gesture under way. Returns whether there was one."""
        return self.cancel()
