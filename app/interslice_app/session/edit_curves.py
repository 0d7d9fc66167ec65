"""Edits to what is drawn in one structure: its curves, its ends and how they are filled."""

from dataclasses import replace
from typing import Any

from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve, Kind
from interslice.editing.vectorise import mask_to_curves
from interslice.errors import InputError
from interslice.masks.sections import subtract
from interslice.masks.stack import MaskStack, SliceIndex, interior_point
from interslice.model.structure import Structure
from interslice_app.session.session import Session

_REDRAW_DICE = 0.5


def set_curves(
    session: Session, label: int, plane: SliceIndex, curves: tuple[Curve, ...], action: str | None
) -> None:
    """Replace the curves on a slice. With no `action`, this continues the last undo step."""
    commit_structure(
        session,
        action,
        session.editor.document.structures[label].with_curves(plane, curves, session.grid),
    )
    session.scheduler.precompute(plane)


def commit_structure(session: Session, action: str | None, structure: Structure) -> None:
    """Put a changed structure into the document, as one undo step.

    When a region gets its first key, the crosshair goes inside it, so that the other views show it.
    """
    before = session.editor.document.structures[structure.label]
    if structure is not before:
        session.editor.commit(
            action, session.editor.document.with_structure(structure).without_dangling_cuts()
        )
    if before.is_empty and structure.keys and structure.kind is Kind.REGION:
        session.view.set_cursor(
            session.view.axis,
            {
                **interior_point(structure.keys),
                session.view.axis: session.view.cursor[session.view.axis],
            },
        )


def configure(session: Session, action: str, **changes: Any) -> None:
    """Change fields of the selected structure that its voxels depend on."""
    changed = replace(session.editor.structure, **changes).with_gaps(session.grid)
    if changed.drawing != session.editor.structure.drawing:
        session.editor.commit(action, session.editor.document.with_structure(changed))


def _erase(session: Session, label: int, masks: MaskStack) -> bool:
    """Remove some of a structure's accepted voxels, and return whether there were any."""
    structure = session.editor.document.structures[label]
    remaining = subtract(structure.voxels, masks, session.grid)
    if remaining == structure.voxels:
        return False
    document = session.editor.document.with_structure(replace(structure, voxels=remaining))
    return session.editor.commit("erase", document.without_dangling_cuts())


def can_take_outline(session: Session) -> bool:
    is_filled = session.view.plane in session.editor.structure.filled
    return is_filled or session.offered_prediction is not None


def take_outline(session: Session) -> None:
    """Make a key of the filled or the predicted outline on this slice."""
    if filled := session.editor.structure.filled.get(session.view.plane):
        if curves := filled.curves():
            set_curves(
                session,
                session.editor.structure.label,
                session.view.plane,
                curves,
                "edit filled slice",
            )
        else:
            session.status.show("The fill is empty here. Draw the curve yourself.")
    elif prediction := session.offered_prediction:
        set_curves(
            session,
            session.editor.structure.label,
            session.view.plane,
            prediction.curves(),
            "take predicted outline",
        )


def toggle_end(session: Session) -> None:
    """Mark the slice in view as the first one clear of the structure, or remove that mark."""
    structure, plane = session.editor.structure, session.view.plane
    if structure.kind is not Kind.REGION:
        session.status.show(f"A {structure.kind} ends on the last slice that you draw it on.")
    elif plane in structure.curves:
        session.status.show(
            "There is a curve here. Mark the first slice that is clear of the structure."
        )
    elif plane.axis not in structure.axes:
        session.status.show("Draw the structure on a slice in this view first.")
    else:
        action = "remove end" if plane in structure.ends else "mark end"
        configure(session, action, ends=structure.ends ^ {plane})


def add_curve(session: Session, label: int, plane: SliceIndex, curve: Curve) -> None:
    """Add a newly drawn curve to a structure, or say in the status bar why that cannot be done."""
    structure = session.editor.document.structures[label]
    try:
        structure.check_can_add(plane, curve)
    except InputError as error:
        session.status.show(error.problem)
        return
    if curve.closed:
        _add_closed(session, label, plane, curve)
    elif rasterise([curve], session.grid.slice_shape(plane.axis)).area:
        set_curves(session, label, plane, (curve,), f"draw {curve.kind}")
    else:
        session.status.show("That lies outside the scan.")


def _add_closed(session: Session, label: int, plane: SliceIndex, curve: Curve) -> None:
    """Add a closed curve or a hole. One that mostly repeats a curve on its slice replaces it."""
    structure = session.editor.document.structures[label]
    curves, filled = structure.curves.get(plane, ()), structure.filled.get(plane)
    if curve.hole and filled and filled.mask:
        curves = mask_to_curves(filled.mask)
    shape = session.grid.slice_shape(plane.axis)
    *old, new = (rasterise([replace(drawn, hole=False)], shape) for drawn in (*curves, curve))
    if not new.area:
        session.status.show("That curve encloses no voxel. Draw all the way round the structure.")
        return
    if curve.hole and _erase(session, label, {plane: new}):
        if curves:
            set_curves(session, label, plane, (*curves, curve), None)
        return
    if curve.hole and not curves:
        session.status.show("Ctrl cuts a hole, and there is nothing there to cut it in.")
        return
    for index, mask in enumerate(old):
        if new.dice(mask) > _REDRAW_DICE and curves[index].hole == curve.hole:
            set_curves(session, label, plane, replace_curve(curves, index, curve), "redraw curve")
            return
    set_curves(session, label, plane, (*curves, curve), "draw curve")


def replace_curve(curves: tuple[Curve, ...], index: int, curve: Curve) -> tuple[Curve, ...]:
    """Return the curves with the one at `index` replaced."""
    return (*curves[:index], curve, *curves[index + 1 :])
