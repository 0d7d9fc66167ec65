"""Finds the selected structure's clicks on a slice, and the one under the mouse."""

from interslice._typing import Float64Array
from interslice.masks.stack import SliceIndex
from interslice.model.clicks import Click
from interslice.model.structure import Structure
from interslice_app.tools.pointer import Pointer


def list_clicks(structure: Structure, plane: SliceIndex) -> list[Click]:
    """Return the clicks and scribbles that touch a slice, in whichever view they were made."""
    axis, number = plane
    return [click for click in structure.clicks if click.touches(axis, number - 1, number + 1)]


def list_points(click: Click, plane: SliceIndex) -> Float64Array:
    """Return the (x, y) of a click's voxels on a slice."""
    on_slice = click.voxels[click.voxels[:, plane.axis.number] == plane.slice]
    return plane.axis.to_slice_points(on_slice).astype(float)


def find_click(structure: Structure, pointer: Pointer) -> Click | None:
    """Return the click or the scribble that the mouse is on, or the nearest of several."""
    distances = {
        click: pointer.measure_to(list_points(click, pointer.plane)).min()
        for click in list_clicks(structure, pointer.plane)
    }
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest and distances[nearest] <= pointer.reach else None
