"""Measures lengths on a slice."""

import math
from dataclasses import replace

import numpy as np

from interslice.curves.polyline import resample_by_arclength
from interslice.masks.stack import SliceIndex
from interslice.model.document import Ruler
from interslice_app.session.session import Session
from interslice_app.tools.base import CLICK_PIXELS, GRAB_PIXELS, Pointer, Tool


class RulerTool(Tool):
    """`draft` is the ruler being dragged, which takes the place of the one that is `held`."""

    name = "ruler"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.draft: Ruler | None = None
        self.held: Ruler | None = None
        self._start: Pointer | None = None

    @property
    def start(self) -> Pointer | None:
        return self._start

    @property
    def hint(self) -> str:
        if self.on_slice(self.session.view.plane):
            return "Drag an end to adjust a ruler. Delete removes the one under the pointer."
        return "Drag across a slice to measure a length or a diameter."

    def on_slice(self, plane: SliceIndex) -> list[Ruler]:
        return [each for each in self.session.editor.document.rulers if each.plane == plane]

    def press(self, pointer: Pointer) -> None:
        self._start, self.held = pointer, None
        self.draft = Ruler(pointer.plane, pointer.point, pointer.point)
        for ruler in self.on_slice(pointer.plane):
            for fixed, free in (ruler.start, ruler.end), (ruler.end, ruler.start):
                if pointer.pixels_to(np.array(free)) < GRAB_PIXELS:
                    self.held, self.draft = ruler, Ruler(ruler.plane, fixed, free)

    def drag(self, pointer: Pointer) -> None:
        if self.draft:
            self.draft = self.draft._replace(end=pointer.point)

    def release(self, pointer: Pointer) -> None:
        start, held = self._start, self.held
        if start and math.dist(start.screen, pointer.screen) > (0 if held else CLICK_PIXELS):
            self.drag(pointer)
            assert self.draft
            rulers = [each for each in self.session.editor.document.rulers if each is not held]
            self._put("move ruler" if held else "measure", [*rulers, self.draft])
        self.cancel()

    def cancel(self) -> bool:
        draft, self.draft, self.held, self._start = self.draft, None, None, None
        self.session.changes.mark_work()
        return draft is not None

    def delete(self) -> None:
        """Delete the ruler under the pointer, or else all on that slice."""
        doomed = self.on_slice(self.pointed_plane)
        if hover := self.pointed:
            lines = {
                each: resample_by_arclength(np.array([each.start, each.end]), 1 / max(hover.scale))
                for each in doomed
            }
            near = [each for each in doomed if hover.pixels_to(lines[each]).min() < GRAB_PIXELS]
            doomed = near[-1:] or doomed
        if not self.cancel() and doomed:
            self._put(
                "delete ruler", [e for e in self.session.editor.document.rulers if e not in doomed]
            )

    def _put(self, action: str, rulers: list[Ruler]) -> None:
        self.session.editor.commit(
            action, replace(self.session.editor.document, rulers=tuple(rulers))
        )
