"""The tool of the search for vessels."""

import math
from collections.abc import Iterator

import numpy as np

from interslice._typing import Voxel
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.masks.stack import SliceIndex
from interslice_app.session.session import Session
from interslice_app.session.vessel_search import VesselSearch, start_search
from interslice_app.tools.base import Hidden, Tool
from interslice_app.tools.hints import choose_vessel_hint
from interslice_app.tools.pointer import Click3D, Pointer
from interslice_app.tools.shapes import BoxOutline, Shape

_DRAG_PIXELS = 10
_MIN_BOX = 4  # Voxels.


class VesselTool(Tool):
    """Chooses a tree by a click, and the box to search in by a drag.

    A click `keeps` a tree or removes it, and with Ctrl does the other.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.keeps = True
        self._start: Pointer | None = None
        self._dragged: Box | None = None

    @property
    def hint(self) -> str:
        if self._dragged:
            return "Let go to search in this box. A drag in another view sets its depth."
        return choose_vessel_hint(self._search, self.keeps) if self._search else ""

    def activate(self, variant: str) -> None:
        super().activate(variant)
        start_search(self.session)

    @property
    def fits_mode(self) -> bool:
        return self._search is not None

    def hides(self, item: Hidden) -> bool:
        return self._dragged is not None and isinstance(item, Box)

    def list_shapes(self, plane: SliceIndex, hover: Pointer | None) -> Iterator[Shape]:
        if self._dragged:
            yield BoxOutline.on(plane, self._dragged)

    @property
    def _search(self) -> VesselSearch | None:
        """The search, unless it has just ended and the toolbox has yet to change the tool."""
        mode = self.session.mode
        return mode if isinstance(mode, VesselSearch) else None

    def press(self, pointer: Pointer) -> None:
        self._start, self._dragged = pointer, None

    def double_click(self, pointer: Pointer) -> None:
        """Do nothing, since the first click has done the work."""

    def drag(self, pointer: Pointer) -> None:
        start = self._start
        if start and (self._dragged or math.dist(start.screen, pointer.screen) > _DRAG_PIXELS):
            self._dragged = self._make_box(start, pointer)
            self.session.changes.mark_work()

    def release(self, pointer: Pointer) -> None:
        start, box, search = self._start, self._dragged, self._search
        self.cancel()
        if not (start and search):
            return
        if box is None:
            self._choose_tree(start.voxel, start.ctrl)
        elif (box.shape >= np.minimum(_MIN_BOX, self.session.grid.shape)).all():
            search.change(crop=box)
        else:
            self.session.status.show("That box is too small, or lies outside the scan.")

    def click_3d(self, click: Click3D) -> None:
        super().click_3d(click)
        if voxel := click.pick_preview():
            self._choose_tree(voxel, click.ctrl)

    def _choose_tree(self, voxel: Voxel, reverses: bool) -> None:
        search = self._search
        if not (search and self.session.grid.contains(voxel)):
            return
        if search.wants_example:
            search.learn_from(voxel)
        else:
            search.choose(voxel, self.keeps != reverses)

    def cancel(self) -> bool:
        dragged, self._start, self._dragged = self._dragged, None, None
        self.session.changes.mark_work()
        return dragged is not None

    def _make_box(self, start: Pointer, end: Pointer) -> Box:
        """Return the box between two corners on a slice. Its depth stays as it was."""
        grid = self.session.grid
        box = self._dragged or self.session.mode.crop_box or Box.whole(grid.shape)
        axes: tuple[Axis, Axis] = start.plane.axis.in_plane
        for axis, *ends in zip(axes, start.point, end.point, strict=True):
            low, high = np.clip(
                [math.ceil(min(ends)), math.floor(max(ends)) + 1], 0, grid.count(axis)
            )
            box = box.with_side(axis.dimension, int(low), int(high))
        return box
