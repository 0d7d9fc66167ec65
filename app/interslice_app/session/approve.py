"""Approves slices of the selected region, so that no later edit changes them, and lifts that."""

from collections.abc import Iterable

from interslice.curves.spline import Kind
from interslice.image.grid import Axis
from interslice.masks.sections import SectionReader
from interslice.masks.stack import MaskStack, SliceIndex
from interslice_app.session.session import Session


def toggle_slice(session: Session) -> None:
    """Approve the slice in view, or lift its approval."""
    structure, plane = session.editor.structure, session.view.plane
    if plane in structure.approved:
        _lift(session, {at: mask for at, mask in structure.approved.items() if at != plane})
    elif session.offered_prediction and plane not in structure.filled:
        session.status.show(
            "That dashed outline is only predicted. Take it first, with Enter or W."
        )
    else:
        _approve(session, [plane.slice])


def approve_between_keys(session: Session) -> None:
    """Approve from the key at or before the slice in view up to the next key, both included.

    An end counts as a key. Where there is none, the structure's own extent is the limit.
    """
    structure, here = session.editor.structure, session.view.plane
    extent = _find_extent(structure.masks, here.axis)
    keys = [at.slice for at in (*structure.keys, *structure.ends) if at.axis is here.axis]
    first = max((n for n in keys if n <= here.slice), default=extent.start)
    last = min((n for n in keys if n > here.slice), default=extent.stop - 1)
    if first <= here.slice <= last:
        _approve(session, range(first, last + 1))
    else:
        session.status.show(f"{structure.name} does not reach this slice.")


def approve_all(session: Session) -> None:
    """Approve the active view's slices, from the structure's first to its last."""
    _approve(session, _find_extent(session.editor.structure.masks, session.view.axis))


def lift_all(session: Session) -> None:
    _lift(session, {})


def _approve(session: Session, numbers: Iterable[int]) -> None:
    structure, axis = session.editor.structure, session.view.axis
    if not session.editor.check_editable(structure.label):
        return
    if obstacle := _find_obstacle(session):
        session.status.show(obstacle)
        return
    reader = SectionReader(structure.masks, axis)
    added = {
        SliceIndex(axis, n): reader.at(n) for n in numbers if (axis, n) not in structure.approved
    }
    if not added:
        session.status.show("Those slices are approved already.")
        return
    _commit(session, "approve", {**structure.approved, **added})
    if len(added) > 1:
        session.status.show(f"{len(added)} slices were approved. No later edit changes them.")


def _find_obstacle(session: Session) -> str:
    """Return why the selected structure's slices cannot be approved now, or an empty string."""
    structure = session.editor.structure
    if structure.kind is not Kind.REGION:
        return f"A {structure.kind} has no slices to approve. Lock it to keep it as it is."
    # The approved part would be all that a later fill keeps, and the other part would lose slices.
    if not session.editor.document.is_uncut_region(structure):
        return f"A sheet cuts {structure.name}, so it cannot be approved. Lock it instead."
    return "Let the fill finish first." if structure.unfilled_gaps() else ""


def _lift(session: Session, kept: MaskStack) -> None:
    if session.editor.check_editable(session.editor.structure.label):
        _commit(session, "lift approval", kept)


def _commit(session: Session, action: str, approved: MaskStack) -> None:
    structure = session.editor.structure
    lifted = {at: mask for at, mask in structure.approved.items() if at not in approved}
    document = session.editor.document.with_structure(structure.with_approved(approved))
    session.editor.commit(action, document.without_fills_led_by(lifted).without_dangling_cuts())


def _find_extent(masks: MaskStack, axis: Axis) -> range:
    """Return the slices across `axis` from the first with a voxel to the last."""
    sides = [
        slice(at.slice, at.slice + 1)
        if at.axis is axis
        else mask.box[at.axis.slice_dimension(axis)]
        for at, mask in masks.items()
    ]
    return (
        range(min(side.start for side in sides), max(side.stop for side in sides))
        if sides
        else range(0)
    )
