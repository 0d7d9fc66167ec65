"""Takes out of earlier clicks what a later mark contradicts, so that the later one holds."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, contains
from interslice.model.clicks import Click
from interslice.model.region_gaps import choose_main_axis


def trim_clicks(
    clicks: Iterable[Click], find_unwanted: Callable[[Click], BoolArray]
) -> tuple[Click, ...]:
    """Return the clicks without those of their `voxels` that `find_unwanted` marks.

    A scribble that loses its middle becomes two. One that loses nothing stays as it is.
    """
    trimmed: list[Click] = []
    for click in clicks:
        if not (is_unwanted := find_unwanted(click)).any():
            trimmed.append(click)
        elif len(kept := click.voxels[~is_unwanted]):
            jumps = np.flatnonzero(np.abs(np.diff(kept, axis=0)).max(axis=1) > 1) + 1
            trimmed += [part for run in np.split(kept, jumps) for part in _retrace(click, run)]
    return tuple(trimmed)


def yield_to_voxels(
    clicks: Iterable[Click], inside: MaskStack, outside: MaskStack
) -> tuple[Click, ...]:
    """Return the clicks without what contradicts these voxels, which are inside and outside."""
    return trim_clicks(
        clicks, lambda click: contains(outside if click.is_inside else inside, click.voxels)
    )


def yield_to_key(clicks: Iterable[Click], plane: SliceIndex, key: SliceMask) -> tuple[Click, ...]:
    """Return the clicks without what contradicts a slice that is drawn whole."""
    return trim_clicks(clicks, lambda click: find_contradicted(click, plane, key))


def find_contradicted(click: Click, plane: SliceIndex, key: SliceMask) -> BoolArray:
    """Return which of a click's `voxels` lie on a slice that is drawn whole, and disagree."""
    is_wrong: BoolArray = click.voxels[:, plane.axis.number] == plane.slice
    if is_wrong.any():
        is_wrong &= contains({plane: key}, click.voxels) != click.is_inside
    return is_wrong


def find_cut_off(
    click: Click, keys: Collection[SliceIndex], clear: Collection[SliceIndex]
) -> BoolArray:
    """Return which `voxels` of an inside click no key's fill can reach, for the `clear` slices."""
    axis = choose_main_axis(keys)
    bounds = sorted(plane.slice for plane in (*keys, *clear) if plane.axis is axis)
    is_key = np.array([False, *((axis, number) in keys for number in bounds), False])
    numbers = click.voxels[:, axis.number]
    below, above = np.searchsorted(bounds, numbers, "right"), np.searchsorted(bounds, numbers) + 1
    return np.array(~(is_key[below] | is_key[above]) & click.is_inside)


def _retrace(click: Click, voxels: NDArray[np.intp]) -> Iterator[Click]:
    """Yield scribbles that touch just these voxels, each of which is next to the one before."""
    points = click.plane.axis.to_slice_points(voxels).astype(float).tolist()
    part = replace(click, points=tuple((x, y) for x, y in points))
    if np.array_equal(part.voxels, voxels):
        yield part
    else:  # A diagonal step has grazed a third voxel at their corner.
        for half in np.array_split(voxels, 2):
            yield from _retrace(click, half)
