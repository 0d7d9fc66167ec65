"""Redraws the part of a curve, or of any outline, that a stroke runs over."""

from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Kind
from interslice.editing.splice import is_closed_stroke, splice_stroke
from interslice.editing.vectorise import mask_to_curves
from interslice.image.box import Box
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice_app.session import edit_curves
from interslice_app.session.session import Session
from interslice_app.tools.draft import Draft

_RADIUS_PIXELS = 16


def redraw_part(session: Session, draft: Draft) -> bool:
    """Splice a stroke into the outline that it runs over, and return whether it did."""
    structure = session.editor.document.structures[draft.label]
    plane = draft.plane
    grid = session.grid
    is_stroke = not (draft.by_clicks or draft.start.ctrl) and len(draft.points) > 1
    if not is_stroke or draft.kind is Kind.TRACK or draft.kind is not structure.kind:
        return False
    stroke, shown = draft.make_line(), read_section(structure.masks, grid, plane)
    if draft.kind is Kind.REGION and is_closed_stroke(stroke, shown):
        return False
    x, y = (_RADIUS_PIXELS / scale for scale in draft.start.scale)
    drawn, filled = structure.curves.get(plane, ()), structure.filled.get(plane)
    if filled:
        drawn = filled.curves()
    if curves := splice_stroke(drawn, stroke, (x, y), draft.tolerance):
        edit_curves.set_curves(session, draft.label, plane, curves, "redraw part of curve")
    elif draft.kind is Kind.REGION:
        curves = splice_stroke(
            mask_to_curves(SliceMask.from_pixels(shown)), stroke, (x, y), draft.tolerance
        )
        if curves:
            wanted = rasterise(curves, grid.slice_shape(plane.axis))
            pixels = wanted.pixels_in(Box.whole(shown.shape))
            edit_curves.set_section(session, draft.label, plane, pixels, "redraw part of outline")
    return bool(curves)
