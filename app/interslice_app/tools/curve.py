"""The tool that draws curves, freehand or point by point, and edits them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from interslice.curves.spline import Curve, Kind
from interslice.masks.stack import SliceIndex
from interslice_app.session import edit_curves
from interslice_app.session.gestures import Gesture, Sketch
from interslice_app.session.session import Session
from interslice_app.tools.base import Hidden, Tool
from interslice_app.tools.draft import Draft, DraftShape, WireDraft
from interslice_app.tools.hints import choose_drawing_hint
from interslice_app.tools.pointed_curve import find_span
from interslice_app.tools.pointer import CLICK_PIXELS, GRAB_PIXELS, Pointer
from interslice_app.tools.redraw import redraw_part
from interslice_app.tools.shapes import Handles, Shape, Spline

_WIRE = "wire"


@dataclass
class _Grab:
    """A point that is being dragged, by its indices in `curves`.

    `step` is the undo step that the drag has made, once the point has moved.
    """

    label: int
    start: Pointer
    curves: tuple[Curve, ...]
    curve: int
    point: int
    step: int | None = None


class CurveTool(Tool):
    """Draws the kind of curve that its variant names, and edits curves of any kind.

    The variant "wire" draws a region that snaps to edges. `draft` is the curve being drawn.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.activate(Kind.REGION)
        self._followed: object = None
        self.draft: Draft | None = None
        self._grab: _Grab | None = None
        self._is_placing = False

    @property
    def kind(self) -> Kind:
        """The kind of curve that a new stroke draws."""
        return Kind.REGION if self.variant == _WIRE else Kind(self.variant)

    def activate(self, variant: str) -> None:
        super().activate(variant)
        self._region_variant = _WIRE if variant == _WIRE else Kind.REGION

    def follow_selection(self) -> None:
        """Draw the kind of curve that a newly selected structure is made of."""
        structure = self.session.editor.structure
        selected = structure.label, None if structure.is_empty else structure.kind
        if selected != self._followed and not self.draft:
            self._followed = selected
            if not structure.is_empty:
                is_region = structure.kind is Kind.REGION
                self.variant = self._region_variant if is_region else structure.kind

    def resume_sketch(self, sketch: Sketch) -> None:
        self.activate(_WIRE if sketch.snaps else sketch.kind)
        self.draft = Draft.from_sketch(self.session, sketch)

    @property
    def start(self) -> Pointer | None:
        gesture = self.draft or self._grab
        return gesture.start if gesture else None

    @property
    def gesture(self) -> Gesture | None:
        if self.draft:
            return Gesture(sketch=self.draft.to_sketch())
        return Gesture(moves_point=True) if self._grab else None

    @property
    def hint(self) -> str:
        if self._grab:
            return "Let go to keep the point there, or press Esc to put it back."
        if not self.draft and self.variant == _WIRE and self.session.editor.structure.is_empty:
            return "Click on the structure's edge, move along it, and click where the wire fits."
        if not self.draft:
            return choose_drawing_hint(self.session, self.kind)
        if self.kind is not Kind.REGION:
            clicking = "Click more points. Double-click or press Enter to finish; Esc cancels."
            return clicking if self.draft.by_clicks else "Let go to finish."
        if self.draft.by_clicks:
            return "Click more points. Click the first one or press Enter to close; Esc cancels."
        return "Follow the edge all the way round, and let go to close the curve."

    def hides(self, item: Hidden) -> bool:
        selected = self.session.editor.structure
        return item is selected and selected.is_editable

    def list_shapes(self, plane: SliceIndex, hover: Pointer | None) -> Iterator[Shape]:
        editor = self.session.editor
        structure, curves = editor.structure, self._get_curves(plane)
        if structure.is_editable:
            for curve in curves:
                yield Spline(curve, structure.colour)
                if plane not in structure.approved:
                    yield Handles(curve.points, structure.colour)
            if hover and plane not in structure.approved and (handle := self._find_handle(hover)):
                yield Handles((curves[handle[0]].points[handle[1]],), structure.colour, emphasis=2)
        if self.draft and self.draft.plane == plane:
            copy = replace(self.draft, points=list(self.draft.points))
            colour = editor.document.structures[copy.label].colour
            yield DraftShape(copy, colour, hover.point if hover else None)

    def _find_handle(self, pointer: Pointer) -> tuple[int, int] | None:
        """Return the indices of the curve and of its point that a press would grab."""
        nearest = [
            (distance, index, point)
            for index, curve in enumerate(self._get_curves(pointer.plane))
            for point, distance in enumerate(pointer.measure_to(np.array(curve.points)))
            if distance < GRAB_PIXELS
        ]
        return min(nearest)[1:] if nearest and not self.draft else None

    def press(self, pointer: Pointer) -> None:
        if self.draft and self.draft.plane != pointer.plane:
            self.finish()
        label = self.session.editor.structure.label
        if self.draft:
            last = self.draft.points[0 if self.kind is Kind.REGION else -1]
            if pointer.measure_to(np.array(last)) < GRAB_PIXELS and self.draft.is_enough:
                self.finish()
            else:
                self.draft.points.append(pointer.point)
                self._is_placing = True
        elif not self.session.editor.check_editable(label, pointer.plane):
            return
        elif handle := self._find_handle(pointer):
            self._grab = _Grab(label, pointer, self._get_curves(pointer.plane), *handle)
        elif self.variant == _WIRE:
            self.draft = WireDraft.begin(self.session, pointer)
        else:
            self.draft = Draft(label, self.kind, pointer, [pointer.point])
        self.session.changes.mark_work()

    def drag(self, pointer: Pointer) -> None:
        if self._grab:
            self._move_point(self._grab, pointer)
        elif self.draft and self._is_placing:
            self.draft.points[-1] = pointer.point
        elif self.draft and not self.draft.by_clicks:
            self.draft.points.append(pointer.point)
        self.session.changes.mark_work()

    def release(self, pointer: Pointer) -> None:
        draft, self._grab, self._is_placing = self.draft, None, False
        if draft and not draft.by_clicks:
            is_stroke = draft.start.measure_to(np.array(draft.points)).max() > CLICK_PIXELS
            if is_stroke or draft.kind is Kind.TRACK:
                self.finish()
            elif self._insert_point(draft.start):
                self.draft = None
            else:
                draft.points, draft.by_clicks = draft.points[:1], True
        self.session.changes.mark_work()

    def double_click(self, pointer: Pointer) -> None:
        if self.draft and self.draft.is_enough:
            self.finish()

    @property
    def can_confirm(self) -> bool:
        return self.draft is not None or super().can_confirm

    def confirm(self) -> None:
        """Finish the curve being drawn, or else take the outline on the slice."""
        if self.draft:
            self.finish()
        elif not self._grab:
            super().confirm()

    def finish(self) -> None:
        draft, self.draft, self._grab, self._is_placing = self.draft, None, None, False
        if draft is None:
            return
        self.session.changes.mark_work()
        if not redraw_part(self.session, draft) and draft.is_enough:
            edit_curves.add_curve(self.session, draft.label, draft.plane, draft.make_curve())

    def cancel(self) -> bool:
        draft, grab = self.draft, self._grab
        self.draft, self._grab, self._is_placing = None, None, False
        if grab:
            self.session.editor.retract(grab.step)
        self.session.changes.mark_work()
        return bool(draft or grab)

    def step_back(self) -> bool:
        if self.draft and self.draft.by_clicks and len(self.draft.points) > 1:
            self.draft.points.pop()
            self._is_placing = False
            self.session.changes.mark_work()
            return True
        return self.cancel()

    @property
    def can_delete(self) -> bool:
        return self.draft is not None or super().can_delete

    def delete(self) -> None:
        if not self.step_back():
            super().delete()

    def _get_curves(self, plane: SliceIndex) -> tuple[Curve, ...]:
        return self.session.editor.structure.curves.get(plane, ())

    def _move_point(self, grab: _Grab, pointer: Pointer) -> None:
        if pointer.screen == grab.start.screen and grab.step is None:
            return
        curve = grab.curves[grab.curve]
        x, y = (np.array(curve.points[grab.point]) + pointer.point - grab.start.point).tolist()
        points = (*curve.points[: grab.point], (x, y), *curve.points[grab.point + 1 :])
        curves = edit_curves.replace_curve(grab.curves, grab.curve, replace(curve, points=points))
        history, before = self.session.editor.history, self.session.editor.history.step
        action = None if grab.step == before else "move point"
        edit_curves.set_curves(self.session, grab.label, grab.start.plane, curves, action)
        if history.step != before:
            grab.step = history.step

    def _insert_point(self, pointer: Pointer) -> bool:
        """Add a point to the curve under the mouse, and return whether there is one."""
        curves = self._get_curves(pointer.plane)
        if not (hit := find_span(curves, pointer, CLICK_PIXELS)):
            return False
        index, before = hit
        curve, label = curves[index], self.session.editor.structure.label
        points = (*curve.points[: before + 1], pointer.point, *curve.points[before + 1 :])
        curves = edit_curves.replace_curve(curves, index, replace(curve, points=points))
        edit_curves.set_curves(self.session, label, pointer.plane, curves, "add point")
        return True
