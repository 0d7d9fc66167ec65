"""Draws curves, freehand or point by point, and edits them."""

from dataclasses import dataclass, replace

import numpy as np

from interslice.curves.polyline import SAMPLES_PER_SPAN
from interslice.curves.spline import Curve, Kind
from interslice.masks.stack import SliceIndex
from interslice.model.structure import Structure
from interslice_app.display.number_format import index_text
from interslice_app.session import edit_curves
from interslice_app.session.gestures import Gesture
from interslice_app.session.session import Session
from interslice_app.tools.base import CLICK_PIXELS, GRAB_PIXELS, Pointer, Tool
from interslice_app.tools.draft import Draft, WireDraft
from interslice_app.tools.hints import choose_drawing_hint
from interslice_app.tools.redraw import redraw_part


@dataclass
class _Grab:
    """`step` is the undo step that it has made, once the point has moved."""

    label: int
    start: Pointer
    curves: tuple[Curve, ...]
    curve: int
    point: int
    step: int | None = None


class CurveTool(Tool):
    """Draws the `kind` of curve that it is set to, and edits any. One that `snaps` is a wire."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.kind, self.snaps = Kind.REGION, False
        self.draft: Draft | None = None
        self._grab: _Grab | None = None
        self._is_placing = False

    @property
    def name(self) -> str:
        return "wire" if self.snaps and self.kind is Kind.REGION else self.kind

    @property
    def start(self) -> Pointer | None:
        gesture = self.draft or self._grab
        return gesture.start if gesture else None

    @property
    def gesture(self) -> Gesture | None:
        if self.draft:
            return Gesture(sketch=self.draft.sketch())
        return Gesture(moves_point=True) if self._grab else None

    @property
    def hint(self) -> str:
        if self._grab:
            return "Let go to keep the point there, or press Esc to put it back."
        if not self.draft and self.name == "wire" and self.session.editor.structure.is_empty:
            return "Click on the structure's edge, move along it, and click where the wire fits."
        if not self.draft:
            return choose_drawing_hint(self.session, self.kind)
        if self.kind is not Kind.REGION:
            clicking = "Click more points. Double-click or press Enter to finish; Esc cancels."
            return clicking if self.draft.by_clicks else "Let go to finish."
        if self.draft.by_clicks:
            return "Click more points. Click the first one or press Enter to close; Esc cancels."
        return "Follow the edge all the way round, and let go to close the curve."

    def handle_at(self, pointer: Pointer) -> tuple[int, int] | None:
        """The curve and the point of it that a press would grab."""
        nearest = [
            (distance, n, point)
            for n, curve in enumerate(self._curves(pointer.plane))
            for point, distance in enumerate(pointer.pixels_to(np.array(curve.points)))
            if distance < GRAB_PIXELS
        ]
        return min(nearest)[1:] if nearest and not self.draft else None

    def press(self, pointer: Pointer) -> None:
        if self.draft and self.draft.plane != pointer.plane:
            self.finish()
        if self.draft:
            last = self.draft.points[0 if self.kind is Kind.REGION else -1]
            if pointer.pixels_to(np.array(last)) < GRAB_PIXELS and self.draft.is_enough:
                self.finish()
            else:
                self.draft.points.append(pointer.point)
                self._is_placing = True
        elif not self.session.editor.check_editable(self.session.editor.structure.label):
            return
        elif handle := self.handle_at(pointer):
            label = self.session.editor.structure.label
            self._grab = _Grab(label, pointer, self._curves(pointer.plane), *handle)
        elif self.name == "wire":
            self.draft = WireDraft.on(self.session, pointer)
        else:
            self.draft = Draft(
                self.session.editor.structure.label, self.kind, pointer, [pointer.point]
            )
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
            is_stroke = draft.start.pixels_to(np.array(draft.points)).max() > CLICK_PIXELS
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

    def confirm(self) -> None:
        """Enter: finish the curve being drawn, or else take the outline on the slice."""
        if self.draft:
            self.finish()
        elif not self._grab:
            edit_curves.take_outline(self.session)

    def finish(self) -> None:
        draft, self.draft, self._grab, self._is_placing = self.draft, None, None, False
        if draft is None:
            return
        self.session.changes.mark_work()
        if not redraw_part(self.session, draft) and draft.is_enough:
            edit_curves.add_curve(self.session, draft.label, draft.plane, draft.curve())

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

    def delete(self) -> None:
        """Delete the curve under the pointer, or else the selected structure's on that slice."""
        if self.step_back():
            return
        session, plane = self.session, self.pointed_plane
        structure, doomed = self._pointed_curve() or (session.editor.structure, None)
        curves = structure.curves.get(plane, ())
        if not curves:
            session.status.show(f"{structure.name} has no curve on slice {index_text(*plane)}.")
        elif session.editor.check_editable(structure.label):
            kept = () if doomed is None else curves[:doomed] + curves[doomed + 1 :]
            kept = () if all(curve.hole for curve in kept) else kept
            edit_curves.set_curves(session, structure.label, plane, kept, "delete curve")

    def _pointed_curve(self) -> tuple[Structure, int] | None:
        """The selected structure's comes first, and then whichever is painted on top."""
        if pointer := self.pointed:
            for each in (
                self.session.editor.structure,
                *reversed(self.session.editor.document.drawn),
            ):
                hit = _span_at(each.curves.get(pointer.plane, ()), pointer, GRAB_PIXELS)
                if hit and each.is_visible:
                    return each, hit[0]
        return None

    def _curves(self, plane: SliceIndex) -> tuple[Curve, ...]:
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
        curves = self._curves(pointer.plane)
        if not (hit := _span_at(curves, pointer, CLICK_PIXELS)):
            return False
        n, before = hit
        points = (*curves[n].points[: before + 1], pointer.point, *curves[n].points[before + 1 :])
        curves = edit_curves.replace_curve(curves, n, replace(curves[n], points=points))
        edit_curves.set_curves(
            self.session, self.session.editor.structure.label, pointer.plane, curves, "add point"
        )
        return True


def _span_at(curves: tuple[Curve, ...], pointer: Pointer, reach: float) -> tuple[int, int] | None:
    """The nearest curve within `reach` on screen, and the point of it that precedes that place."""
    spans = []
    for n, curve in enumerate(curves):
        start = (curve.outline - pointer.point) * pointer.scale
        along = np.diff(start, axis=0, append=start[:1] if curve.closed else start[-1:])
        fraction = -(start * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12)
        distances = np.linalg.norm(start + np.clip(fraction, 0, 1)[:, None] * along, axis=1)
        if distances.min() < reach:
            spans.append((distances.min(), n, int(distances.argmin()) // SAMPLES_PER_SPAN))
    return min(spans)[1:] if spans else None
