"""Paints and erases with a round brush."""

import numpy as np

from interslice._typing import Point
from interslice.curves.spline import Kind
from interslice.editing.paint import brush_footprint, replace_section
from interslice.errors import InputError
from interslice.masks.sections import read_section
from interslice_app.session import edit_curves
from interslice_app.session.session import Session
from interslice_app.tools.base import Pointer, Tool

DIAMETERS = (1e-6, 100)
"""The least and the most, in millimetres."""

_USUAL_MM, _USUAL_PIXELS = 6, (3, 30)
_SIZE_STEP = 1.25


class BrushTool(Tool):
    """It paints, unless it `erases` or Ctrl is held. A stroke counts when the button comes up."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.erases = False
        pixel = min(session.grid.spacing)
        self.resize(float(np.clip(_USUAL_MM, *np.multiply(_USUAL_PIXELS, pixel))))
        self.points: list[Point] = []
        self._start: Pointer | None = None
        self._label = 0

    @property
    def name(self) -> str:
        return "eraser" if self.erases else "brush"

    @property
    def start(self) -> Pointer | None:
        return self._start

    @property
    def hint(self) -> str:
        name = self.session.editor.structure.name
        doing = f"erase from {name}" if self.erases else f"paint {name}, or hold Ctrl to erase"
        return f"Drag to {doing}. [ and ] change the size."

    def is_erasing(self, pointer: Pointer) -> bool:
        return self.erases or pointer.ctrl

    def resize(self, diameter: float) -> None:
        self.diameter = float(f"{np.clip(diameter, *DIAMETERS):.3g}")
        self.session.changes.mark_work()

    def step(self, direction: int) -> None:
        self.resize(max(self.diameter * _SIZE_STEP**direction, min(self.session.grid.spacing) / 2))

    def press(self, pointer: Pointer) -> None:
        structure = self.session.editor.structure
        if structure.kind is not Kind.REGION:
            self.session.status.show(
                f"A {structure.kind} cannot be painted. Drag its points instead."
            )
        elif self.session.editor.check_editable(structure.label):
            self._start, self._label, self.points = pointer, structure.label, [pointer.point]

    def drag(self, pointer: Pointer) -> None:
        if self._start:
            self.points.append(pointer.point)

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.finish()

    def finish(self) -> None:
        start, session, grid = self._start, self.session, self.session.grid
        if not (self.cancel() and start):
            return
        structure, plane = session.editor.document.structures[self._label], start.plane
        stroke = brush_footprint(np.array(self.points), self.diameter, plane.axis, grid)
        pixels = read_section(structure.masks, grid, plane)
        pixels[stroke] = not (is_erasing := self.is_erasing(start))
        try:
            painted = replace_section(structure, plane, pixels, grid)
        except InputError as error:
            session.status.show(str(error))
            return
        edit_curves.commit_structure(session, "erase" if is_erasing else "paint", painted)
        if plane in painted.keys:
            session.scheduler.precompute(plane)

    def cancel(self) -> bool:
        start, self._start = self._start, None
        self.session.changes.mark_work()
        return start is not None
