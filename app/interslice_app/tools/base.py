"""What every tool is given and must answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from interslice.curves import Point
from interslice.grid import Doubles
from interslice.planes import Plane
from interslice_app.session.state import Session


@dataclass(frozen=True)
class Pointer:
    """`point` is on the slice; `scale` is screen pixels per slice pixel along its x and y."""

    plane: Plane
    point: Point
    screen: Point
    scale: Point
    subtract: bool = False

    def pixels_to(self, points: Doubles) -> Doubles:
        """Distances on screen."""
        distances: Doubles = np.linalg.norm((points - self.point) * self.scale, axis=-1)
        return distances


class Tool(ABC):
    def __init__(self, session: Session) -> None:
        self.session = session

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
