"""Adds, moves and deletes a region's clicks and scribbles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from interslice._typing import BoolArray
from interslice.curves.spline import Kind
from interslice.masks.slice_mask import EMPTY_MASK
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click, rasterise_clicks
from interslice.model.contradictions import (
    find_contradicted,
    find_cut_off,
    trim_clicks,
    yield_to_voxels,
)
from interslice.model.structure import Structure
from interslice_app.display.number_format import format_index
from interslice_app.session.edit_curves import commit_structure
from interslice_app.session.editor import describe_approval
from interslice_app.session.session import Session


def find_obstacle(structure: Structure) -> str:
    """Return why a structure takes no clicks, or else an empty string."""
    if structure.kind is not Kind.REGION:
        return f"A {structure.kind} takes no clicks. Press 1, and drag its points instead."
    if structure.keys:
        return ""
    if structure.is_empty:
        return f"Clicks correct a fill. Press 1, and draw a curve around {structure.name} first."
    return f"{structure.name} has no fill for clicks to correct. Press 7 for the brush."


def add_click(session: Session, label: int, click: Click, replaced: Click | None = None) -> None:
    """Add a click, in the place of `replaced` and of the earlier ones that it contradicts.

    Where it contradicts a key, an end or an approved slice it is left out, with a message.
    """
    structure, problem = session.editor.document.structures[label], ""
    parts: tuple[Click, ...] = (click,)
    if conflicts := list(_find_conflicts(structure, click)):
        is_refused = np.any([voxels for voxels, _ in conflicts], axis=0)
        parts, problem = trim_clicks(parts, lambda _: is_refused), conflicts[0][1]
    if not parts:
        session.status.show(problem)
        return
    sides = (rasterise_clicks(parts, click.plane.axis, is_inside) for is_inside in (True, False))
    kept = yield_to_voxels(
        (old for old in structure.clicks if old not in (replaced, *parts)), *sides
    )
    is_extended = structure.is_extended or len(structure.keys) == 1
    clicked = replace(structure, clicks=kept + parts, is_extended=is_extended)
    if clicked.drawing == structure.drawing:
        session.status.show("That is marked already.")
        return
    clicked = clicked.with_gaps(session.grid)
    is_moved = replaced and replaced.is_inside == click.is_inside
    side = "inside" if click.is_inside else "outside"
    commit_structure(session, "move click" if is_moved else f"click {side}", clicked)
    if problem:
        session.status.show(f"Part of that was left out. {problem}")
    elif is_extended == structure.is_extended and not any(
        click.touches(gap.axis, gap.first, gap.last) for gap in clicked.gaps
    ):
        session.status.show("Nothing is filled there, so that click changes nothing for now.")


def delete_clicks(session: Session, plane: SliceIndex, unwanted: list[Click]) -> None:
    """Delete some of the selected structure's clicks, at which the user points on `plane`."""
    structure = session.editor.structure
    if not session.editor.check_editable(structure.label, plane):
        return
    kept = tuple(click for click in structure.clicks if click not in unwanted)
    commit_structure(
        session, "delete click", replace(structure, clicks=kept).with_gaps(session.grid)
    )


def _find_conflicts(structure: Structure, click: Click) -> Iterator[tuple[BoolArray, str]]:
    """Yield which of a click's voxels contradict each stronger mark, and what to say of that."""
    clear = dict.fromkeys(structure.ends | structure.blanks, EMPTY_MASK)
    for plane, mask in {**clear, **structure.keys, **structure.approved}.items():
        if (voxels := find_contradicted(click, plane, mask)).any():
            yield voxels, _describe_conflict(structure, plane)
    if (voxels := find_cut_off(click, structure.keys.keys(), clear.keys())).any():
        yield voxels, "That lies past an end. Press E on the end's slice to take that back."


def _describe_conflict(structure: Structure, plane: SliceIndex) -> str:
    if plane in structure.approved:
        return describe_approval(plane)
    name = format_index(*plane)
    if plane in structure.keys:
        return f"The curve on slice {name} says otherwise. Press 1, and stroke over it there."
    return f"Slice {name} is marked as clear of the structure. Press E there to take that back."
