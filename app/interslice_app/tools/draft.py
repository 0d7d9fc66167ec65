"""A curve that is still being drawn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from interslice._typing import Float64Array, Point
from interslice.curves.spline import Curve, Kind
from interslice.editing.livewire import LiveWire
from interslice.masks.stack import SliceIndex
from interslice_app.session.gestures import Sketch
from interslice_app.session.session import Session
from interslice_app.tools.pointer import Pointer
from interslice_app.tools.shapes import (
    Compound,
    Handles,
    Polyline,
    Shape,
    Spline,
)

_FIT_RANGE = (0.2, 0.9)  # Voxels. Within this range, a stroke is kept to _FIT_PIXELS on screen.
_FIT_PIXELS = 1.3
_LEAST_POINTS = {Kind.REGION: 3, Kind.SHEET: 2, Kind.TRACK: 1}
_SNAP_PIXELS, _ANCHOR_PIXELS = 8, 36
_LEAST_SNAP, _WIRE_TOLERANCE = 3, 0.4  # Voxels.


@dataclass
class Draft:
    """`by_clicks` is settled when the button first comes up."""

    label: int
    kind: Kind
    start: Pointer
    points: list[Point]
    by_clicks: bool = False

    @staticmethod
    def resumed(session: Session, sketch: Sketch) -> "Draft":
        """The button is up by now, so a stroke becomes points that can be clicked on from."""
        start = Pointer(sketch.plane, sketch.points[0], (0, 0), sketch.scale, sketch.subtract)
        plain = Draft(sketch.label, sketch.kind, start, [])
        draft = WireDraft.on(session, start) if sketch.snaps else plain
        draft.points = list(sketch.points)
        if not sketch.by_clicks:
            draft.points = draft.anchors()
        draft.by_clicks = True
        return draft

    @property
    def plane(self) -> SliceIndex:
        return self.start.plane

    @property
    def is_enough(self) -> bool:
        return len(self.points) >= _LEAST_POINTS[self.kind]

    @property
    def tolerance(self) -> float:
        return float(np.clip(_FIT_PIXELS / max(self.start.scale), *_FIT_RANGE))

    def sketch(self) -> Sketch:
        start, snaps = self.start, isinstance(self, WireDraft)
        place = self.plane, tuple(self.points), start.scale
        return Sketch(self.label, self.kind, *place, self.by_clicks, start.ctrl, snaps)

    def anchors(self) -> list[Point]:
        """Few points, through which a spline follows the stroke so far."""
        if self.kind is Kind.TRACK or len(set(self.points)) == 1:
            return self.points[-1:]
        return list(Curve.fit(self.line(), self.tolerance, closed=False).points)

    def line(self) -> Float64Array:
        """The stroke so far."""
        return np.array(self.points)

    def curve(self) -> Curve:
        closed = self.kind is Kind.REGION
        hole = closed and self.start.ctrl
        if self.kind is Kind.TRACK:
            return Curve((self.points[-1],), closed=False)
        if self.by_clicks:
            return Curve(tuple(self.points), hole, closed)
        return Curve.fit(self.line(), self.tolerance, hole, closed)

    def list_shapes(self, colour: str, mouse: Point | None) -> Iterator[Shape]:
        """Yield what shows the draft. The point that a click would finish it on stands out."""
        if self.by_clicks:
            curve = self.curve()
            yield Spline(curve, colour)
            yield Handles(curve.points, colour)
            yield Handles((self.points[0 if curve.closed else -1],), colour, emphasis=2)
        else:
            points = self.points[-1:] if self.kind is Kind.TRACK else self.points
            yield Polyline(np.array(points), colour)


@dataclass
class WireDraft(Draft):
    """Its points are anchors, joined along edges. A drag drops one every so often."""

    wire: LiveWire = field(kw_only=True)

    @staticmethod
    def on(session: Session, start: Pointer) -> "WireDraft":
        """Edges are those of the picture, so the contrast says which ones count."""
        pixels = start.plane.axis.slices(session.scan.volume.voxels)[start.plane.slice]
        wire = LiveWire(np.clip(session.view.window_level.shades(pixels.astype(np.float32)), 0, 1))
        return WireDraft(
            session.editor.structure.label, Kind.REGION, start, [start.point], wire=wire
        )

    def anchors(self, *more: Point) -> list[Point]:
        points, scale = [*self.points, *more], self.start.scale
        kept = points if self.by_clicks else points[:1]
        for point in points[len(kept) :]:
            apart = math.hypot(*(np.subtract(point, kept[-1]) * scale))
            if apart > _ANCHOR_PIXELS or point is points[-1]:
                kept.append(point)
        reach = max(_SNAP_PIXELS / max(scale), _LEAST_SNAP)
        return [self.wire.snapped(each, reach) for each in kept]

    def line(self, *more: Point) -> Float64Array:
        """`more` is where the mouse is."""
        return self.wire.through(self.anchors(*more), closed=False)

    def curve(self) -> Curve:
        line = self.wire.through(self.anchors(), closed=True)
        return Curve.fit(line, _WIRE_TOLERANCE, self.start.ctrl)

    def list_shapes(self, colour: str, mouse: Point | None) -> Iterator[Shape]:
        ahead = [mouse] if mouse and self.by_clicks else []
        anchors = tuple(self.anchors())
        yield Polyline(self.line(*ahead), colour)
        yield Handles(anchors, colour)
        yield Handles(anchors[:1], colour, emphasis=2)


@dataclass(frozen=True)
class DraftShape(Compound):
    """A draft on screen. `draft` is a copy that never changes, and `mouse` is on its slice."""

    draft: Draft
    colour: str
    mouse: Point | None

    def make_parts(self) -> Iterator[Shape]:
        return self.draft.list_shapes(self.colour, self.mouse)
