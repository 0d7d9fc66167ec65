"""Chooses the curves, rulers, boxes and gestures that are painted over a slice."""

import numpy as np

from interslice.curves import Kind
from interslice.planes import Plane
from interslice_app.session.display import Look
from interslice_app.session.state import Session
from interslice_app.tools.base import Pointer
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.annotations import Annotator

_ERASER = "#ff6b6b"


def paint_work(
    annotate: Annotator, session: Session, tools: Toolbox, plane: Plane, hover: Pointer | None
) -> None:
    _paint_curves(annotate, session, tools, plane, hover)
    for ruler in *session.document.rulers, tools.ruler.draft:
        if ruler and ruler.plane == plane and ruler is not tools.ruler.held:
            annotate.ruler(ruler)
    if tools.current is tools.brush:
        brush, start, colour = tools.brush, tools.brush.start, session.structure.colour
        if start and start.plane == plane:
            ink = _ERASER if brush.is_erasing(start) else colour
            annotate.stroke(brush.points, brush.diameter, ink)
        if hover:
            ink = _ERASER if brush.is_erasing(start or hover) else colour
            annotate.brush(hover.screen, brush.diameter, ink)
    x, y = plane.axis.in_plane
    crop = rendering.crop if (rendering := session.shown_rendering) else None
    for box in filter(None, (tools.vessel.box, crop)):
        depth = box[plane.axis.dimension]
        annotate.box(box[x.dimension], box[y.dimension], depth.start <= plane.slice < depth.stop)


def _paint_curves(
    annotate: Annotator, session: Session, tools: Toolbox, plane: Plane, hover: Pointer | None
) -> None:
    tool, active, structures = tools.curve, session.structure, session.document.structures
    is_editing = tools.current is tool and active.is_editable
    for structure in (each for each in structures.values() if each.is_visible):
        editable = structure is active and is_editing
        if (filled := structure.filled.get(plane)) and filled.line is not None:
            annotate.filled_line(filled.line, structure.colour)
        if editable or session.display.look is not Look.TINT or structure.kind is not Kind.REGION:
            for curve in structure.curves.get(plane, ()):
                annotate.curve(curve, structure.colour, editable)
    if is_editing and hover and (handle := tool.handle_at(hover)):
        point = active.curves[plane][handle[0]].points[handle[1]]
        annotate.handles(np.array([point]), active.colour, emphasis=2)
    if tool.draft and tool.draft.plane == plane:
        colour = structures[tool.draft.label].colour
        annotate.draft(tool.draft, colour, hover.point if hover else None)
