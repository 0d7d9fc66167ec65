"""The tool that cuts a part off the selected structure in the 3D view."""

from collections.abc import Callable
from functools import partial

import numpy as np

from interslice._typing import BoolArray, Float64Array, Point
from interslice.curves.rasterise import fill_polygon
from interslice.masks import morphology
from interslice_app.session.gestures import Gesture
from interslice_app.session.operation_queue import Operation
from interslice_app.session.session import Session
from interslice_app.tools.navigation import CrosshairTool

_BEYOND = 2000  # Pixels. A loop may leave the view, and this much of it counts.


class ScissorsTool(CrosshairTool):
    """`loop` is on the 3D view's screen. In a slice, a click moves the crosshair."""

    name = "scissors"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.loop: list[Point] = []

    @property
    def gesture(self) -> Gesture | None:
        return Gesture() if self.loop else None

    @property
    def hint(self) -> str:
        return (
            f"In 3D, draw around what to cut from {self.session.editor.structure.name}. "
            "Ctrl keeps only that. Shift and drag turns the view."
        )

    def cut(self, project: Callable[[Float64Array], Float64Array], keeps_inside: bool) -> None:
        """Cut through the whole depth. `project` takes voxels to the screen."""
        loop = np.clip(np.array(self.loop), -_BEYOND, 2 * _BEYOND)
        if not self.cancel() or len(loop) < 3:
            return
        corner = np.floor(loop.min(axis=0)) - 1
        size = (np.ceil(loop.max(axis=0)) - corner + 2).astype(int)
        inside = fill_polygon(loop - corner, *size)

        def is_kept(voxels: Float64Array) -> BoolArray:
            x, y = np.clip(np.rint(project(voxels) - corner), 0, size - 1).astype(int).T
            return np.asarray(inside[y, x] == keeps_inside)

        apply = partial(morphology.filter_voxels, is_kept=is_kept)
        self.session.operations.submit(
            Operation("cut", (self.session.editor.structure.label,), apply)
        )

    def cancel(self) -> bool:
        loop, self.loop = self.loop, []
        self.session.changes.mark_work()
        return bool(loop)
