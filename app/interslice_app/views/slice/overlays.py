"""Chooses the curves, rulers, boxes and gestures that are painted over a slice."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Concatenate, NamedTuple, ParamSpec

from interslice.curves.spline import Kind
from interslice.masks.stack import SliceIndex
from interslice_app.session.display import OverlayStyle
from interslice_app.session.session import Session
from interslice_app.tools.base import Pointer
from interslice_app.tools.toolbox import Toolbox
from interslice_app.views.slice.painter import SlicePainter

_ERASER = "#ff6b6b"
P = ParamSpec("P")


class OverlayItem(NamedTuple):
    """A call of an annotator. Its arguments never change, so equal marks need no repainting."""

    method: Callable[..., None]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def paint(self, annotate: SlicePainter) -> None:
        self.method(annotate, *self.arguments, **self.keywords)


def mark(
    method: Callable[Concatenate[SlicePainter, P], None], *arguments: P.args, **keywords: P.kwargs
) -> OverlayItem:
    return OverlayItem(method, arguments, keywords)


def work_marks(
    session: Session, tools: Toolbox, plane: SliceIndex, hover: Pointer | None
) -> Iterator[OverlayItem]:
    yield from _curve_marks(session, tools, plane, hover)
    for ruler in *session.editor.document.rulers, tools.ruler.draft:
        if ruler and ruler.plane == plane and ruler is not tools.ruler.held:
            yield mark(SlicePainter.ruler, ruler)
    if tools.current is tools.brush:
        brush, start, colour = tools.brush, tools.brush.start, session.editor.structure.colour
        if start and start.plane == plane:
            ink = _ERASER if brush.is_erasing(start) else colour
            yield mark(SlicePainter.stroke, list(brush.points), brush.diameter, ink)
        if hover:
            ink = _ERASER if brush.is_erasing(start or hover) else colour
            yield mark(SlicePainter.brush, hover.screen, brush.diameter, ink)
    x, y = plane.axis.in_plane
    crop = rendering.crop if (rendering := session.view.shown_rendering) else None
    for box in filter(None, (tools.vessel.box, crop)):
        depth = box[plane.axis.dimension]
        is_on_slice = depth.start <= plane.slice < depth.stop
        yield mark(SlicePainter.box, box[x.dimension], box[y.dimension], is_on_slice)


def _curve_marks(
    session: Session, tools: Toolbox, plane: SliceIndex, hover: Pointer | None
) -> Iterator[OverlayItem]:
    tool, active, structures = (
        tools.curve,
        session.editor.structure,
        session.editor.document.structures,
    )
    is_editing = tools.current is tool and active.is_editable
    for structure in (each for each in structures.values() if each.is_visible):
        editable = structure is active and is_editing
        if (filled := structure.filled.get(plane)) and filled.line is not None:
            yield mark(SlicePainter.filled_line, filled, structure.colour)
        if (
            editable
            or session.view.display.overlay_style is not OverlayStyle.TINT
            or structure.kind is not Kind.REGION
        ):
            for curve in structure.curves.get(plane, ()):
                yield mark(SlicePainter.curve, curve, structure.colour, editable)
    if is_editing and hover and (handle := tool.handle_at(hover)):
        point = active.curves[plane][handle[0]].points[handle[1]]
        yield mark(SlicePainter.handles, [point], active.colour, emphasis=2)
    if tool.draft and tool.draft.plane == plane:
        draft = replace(tool.draft, points=list(tool.draft.points))
        colour = structures[draft.label].colour
        yield mark(SlicePainter.draft, draft, colour, hover.point if hover else None)
