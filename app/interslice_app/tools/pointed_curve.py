"""Finds the curve under the mouse, and deletes it."""

import numpy as np

from interslice.curves.polyline import SAMPLES_PER_SPAN
from interslice.curves.spline import Curve
from interslice.masks.stack import SliceIndex
from interslice.model.structure import Structure
from interslice_app.display.number_format import format_index
from interslice_app.session import edit_curves
from interslice_app.session.editor import Editor
from interslice_app.session.session import Session
from interslice_app.tools.pointer import GRAB_PIXELS, Pointer


def find_span(curves: tuple[Curve, ...], pointer: Pointer, radius: float) -> tuple[int, int] | None:
    """Return the index of the nearest curve, and of its last point before the mouse.

    Only curves within `radius` screen pixels count.
    """
    spans = []
    for index, curve in enumerate(curves):
        start = (curve.outline - pointer.point) * pointer.scale
        along = np.diff(start, axis=0, append=start[:1] if curve.closed else start[-1:])
        fraction = -(start * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12)
        distances = np.linalg.norm(start + np.clip(fraction, 0, 1)[:, None] * along, axis=1)
        if distances.min() < radius:
            spans.append((distances.min(), index, int(distances.argmin()) // SAMPLES_PER_SPAN))
    return min(spans)[1:] if spans else None


def delete_pointed_curve(session: Session, plane: SliceIndex, pointer: Pointer | None) -> None:
    """Delete the curve under the mouse, or else all of the selected structure's on that slice."""
    editor = session.editor
    structure, index = (pointer and _find_curve(editor, pointer)) or (editor.structure, None)
    curves = structure.curves.get(plane, ())
    if not curves:
        session.status.show(f"{structure.name} has no curve on slice {format_index(*plane)}.")
    elif editor.check_editable(structure.label, plane):
        kept = () if index is None else curves[:index] + curves[index + 1 :]
        kept = () if all(curve.hole for curve in kept) else kept
        edit_curves.set_curves(session, structure.label, plane, kept, "delete curve")


def _find_curve(editor: Editor, pointer: Pointer) -> tuple[Structure, int] | None:
    """Return the curve under the mouse: the selected structure's, or else the one on top."""
    for structure in editor.structure, *reversed(editor.document.drawn_structures):
        span = find_span(structure.curves.get(pointer.plane, ()), pointer, GRAB_PIXELS)
        if span and structure.is_visible:
            return structure, span[0]
    return None
