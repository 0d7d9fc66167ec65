"""The tool that corrects a fill with clicks and scribbles, inside the structure or outside it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from interslice._typing import Float64Array, Point
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click
from interslice_app.session import edit_clicks
from interslice_app.session.session import Session
from interslice_app.tools.base import Hidden, Tool
from interslice_app.tools.pointed_click import find_click, list_clicks, list_points
from interslice_app.tools.pointer import CLICK_PIXELS, Pointer
from interslice_app.tools.shapes import Shape, cut_click

_MIN_STEP = 1  # The least distance between a scribble's points, in the slice's pixels.


@dataclass
class _Press:
    """The way of the mouse since the button went down, and the mark that it went down on."""

    label: int
    start: Pointer
    held: Click | None
    points: list[Point]
    is_drag: bool = False

    @property
    def moved(self) -> Click | None:
        """The mark that is being dragged. With Ctrl, a drag always scribbles."""
        return self.held if self.is_drag and not self.start.ctrl else None


class ClickTool(Tool):
    """Marks voxels as inside the selected region or, while Ctrl is held, as outside it.

    A drag scribbles, or moves the mark that it starts on. Either enters the document when the
    button comes up.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._press: _Press | None = None

    @property
    def start(self) -> Pointer | None:
        return self._press.start if self._press else None

    @property
    def hint(self) -> str:
        structure = self.session.editor.structure
        if obstacle := edit_clicks.find_obstacle(structure):
            return obstacle
        if structure.clicks:
            return (
                "Click what is missing, or Ctrl+click what is too much. Drag a mark, or Delete it."
            )
        return f"Click or scribble on what {structure.name} misses. Hold Ctrl for what is too much."

    def hides(self, item: Hidden) -> bool:
        return self._press is not None and item is self._press.moved

    def list_shapes(self, plane: SliceIndex, hover: Pointer | None) -> Iterator[Shape]:
        if self._press and self._press.start.plane == plane:
            yield from cut_click(self._make_click(self._press), plane)
        elif hover and (click := find_click(self.session.editor.structure, hover)):
            yield from (replace(mark, emphasis=1.6) for mark in cut_click(click, plane))

    def press(self, pointer: Pointer) -> None:
        session, structure = self.session, self.session.editor.structure
        if obstacle := edit_clicks.find_obstacle(structure):
            session.status.show(obstacle)
        elif not session.grid.contains(pointer.voxel):
            session.status.show("That lies outside the scan.")
        elif session.editor.check_editable(structure.label, pointer.plane):
            held = find_click(structure, pointer)
            # A scribble that only crosses this slice is moved in its own view.
            if held and len(list_points(held, pointer.plane)) < len(held.voxels):
                held = None
            self._press = _Press(structure.label, pointer, held, [pointer.point])

    def drag(self, pointer: Pointer) -> None:
        if press := self._press:
            press.is_drag |= math.dist(press.start.screen, pointer.screen) > CLICK_PIXELS
            if press.moved or math.dist(press.points[-1], pointer.point) >= _MIN_STEP:
                press.points.append(pointer.point)

    def release(self, pointer: Pointer) -> None:
        self.drag(pointer)
        self.finish()

    def finish(self) -> None:
        press = self._press
        if not (self.cancel() and press):
            return
        click, held = self._make_click(press), press.held
        # A click on a mark of the other side turns it over, even if it misses by a voxel.
        is_turned = (
            held
            and len(held.points) == len(click.points) == 1
            and held.is_inside != click.is_inside
        )
        edit_clicks.add_click(self.session, press.label, click, held if is_turned else press.moved)

    def cancel(self) -> bool:
        press, self._press = self._press, None
        self.session.changes.mark_work()
        return press is not None

    def delete(self) -> None:
        """Delete the mark under the pointer, or else all that touch that slice."""
        structure, pointer = self.session.editor.structure, self.pointed
        if self.cancel():
            return
        on_slice = list_clicks(structure, self.pointed_plane)
        if on_slice and not (pointer and find_click(structure, pointer)):
            edit_clicks.delete_clicks(self.session, self.pointed_plane, on_slice)
        else:
            super().delete()

    def _make_click(self, press: _Press) -> Click:
        """Return the mark that the gesture would leave now, kept within the scan."""
        plane, is_inside = press.start.plane, not press.start.ctrl
        points = np.array(press.points if press.is_drag else press.points[:1])
        if moved := press.moved:
            line = plane.axis.to_slice_points(moved.plane.to_voxel_points(np.array(moved.points)))
            points, is_inside = line + points[-1] - points[0], moved.is_inside
        last = np.subtract(self.session.grid.slice_shape(plane.axis)[::-1], 1)
        return Click(plane, _to_points(np.clip(points, 0, last)), is_inside)


def _to_points(line: Float64Array) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in line.tolist())
