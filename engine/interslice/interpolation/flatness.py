"""Finds where a label is flat, which shows the slices that it was drawn on.

A voxel is flat across an axis if the label is one voxel thick there along that axis only.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.chunks import chunks_with_halo
from interslice.image.grid import Axis

# These judge how a file was drawn, and play no part in the fill.
_MIN_FLAT_FRACTION = 0.1  # With more of its voxels flat, a label or a slice is drawn that way.
_MIN_FLAT_VOXELS = 36  # So a label is with this many on a single slice.
_MIN_CROSSING_VOXELS = 4  # A slice needs this many to be a crossing key.
_MIN_THICK_KEY_VOXELS = 64  # With fewer on a slice, a thin rod would pass for adjacent keys.
_MAX_ADJACENT_KEYS = 3  # With more in a row on several axes, a label is a shell and not keys.
_CHUNK_VOXELS = 2**17  # This bounds memory, and lets the search end early.


def find_flat_axes(inside: BoolArray) -> Iterator[Axis]:
    """Yield the axes across which a fair part of a label is flat, or many voxels of one slice.

    Each axis is yielded as soon as it is certain, which for most keys is after their first slice.
    """
    enough, uncertain = _MIN_FLAT_FRACTION * np.count_nonzero(inside), list(Axis)
    for counts in _count_flat_voxels(inside):
        for axis in uncertain.copy():
            if counts[axis].sum() > enough or counts[axis].max() >= _MIN_FLAT_VOXELS:
                uncertain.remove(axis)
                yield axis


def measure_flatness(inside: BoolArray) -> list[float]:
    """Return the fraction of a label that is flat across each axis, the largest first."""
    *_, counts = _count_flat_voxels(inside)
    total = np.count_nonzero(inside)
    return sorted((float(flat.sum() / total) for flat in counts.values()), reverse=True)


def find_flat_slices(inside: BoolArray) -> dict[Axis, BoolArray]:
    """Return, for each axis, which slices are flat enough to have been drawn on."""
    *_, counts = _count_flat_voxels(inside)
    return {
        axis: flat
        >= np.maximum(_MIN_FLAT_FRACTION * _count_by_slice(inside, axis), _MIN_CROSSING_VOXELS)
        for axis, flat in counts.items()
    }


def add_thick_keys(drawn: dict[Axis, BoolArray], rest: BoolArray) -> dict[Axis, BoolArray]:
    """Add the slices that hold the `rest` of a label, where adjacent keys leave nothing flat.

    They lie across the axis that takes the fewest, and are the usual one's unless they are large.
    """
    holding = {axis: _count_by_slice(rest, axis) > 0 for axis in Axis}
    fewest = min(Axis, key=lambda axis: holding[axis].sum())
    is_large = np.count_nonzero(rest) >= _MIN_THICK_KEY_VOXELS * holding[fewest].sum()
    axis = fewest if is_large or drawn[fewest].any() else find_usual_axis(drawn)
    return {**drawn, axis: drawn[axis] | holding[axis]}


def find_usual_axis(drawn: dict[Axis, BoolArray]) -> Axis:
    """Return the axis with the most drawn slices, and k in a tie."""
    return max(Axis, key=lambda axis: (drawn[axis].sum(), axis.number))


def is_solid(inside: BoolArray) -> bool:
    """Return whether a mask is large on more slices in a row than keys are, along every axis."""
    large = (_count_by_slice(inside, axis) >= _MIN_THICK_KEY_VOXELS for axis in Axis)
    return not any(map(are_sparse, large))


def are_sparse(is_drawn: BoolArray) -> bool:
    """Return whether no more than a few slices in a row are drawn."""
    edges = np.flatnonzero(np.diff(is_drawn, prepend=False, append=False))
    return bool((edges[1::2] - edges[::2] <= _MAX_ADJACENT_KEYS).all())


def _count_by_slice(inside: BoolArray, axis: Axis) -> NDArray[np.intp]:
    return np.array([np.count_nonzero(pixels) for pixels in axis.slices(inside)])


def _count_flat_voxels(inside: BoolArray) -> Iterator[dict[Axis, NDArray[np.intp]]]:
    """Yield the number of flat voxels on each slice so far, after each chunk of the label."""
    counts = {axis: np.zeros(inside.shape[axis.dimension], np.intp) for axis in Axis}
    for chunk in chunks_with_halo(len(inside), _CHUNK_VOXELS // inside[0].size + 1, 1):
        slab, own, is_thin = inside[chunk.outer], chunk.inner, {}
        for axis in Axis:
            flags = slab.copy()
            alone, neighbours = axis.slices(flags), axis.slices(slab)
            alone[1:] &= ~neighbours[:-1]
            alone[:-1] &= ~neighbours[1:]
            is_thin[axis] = flags[own]
        for axis in Axis:
            flat = is_thin[axis] & ~is_thin[axis.in_plane[0]] & ~is_thin[axis.in_plane[1]]
            slices = np.unravel_index(np.flatnonzero(flat), flat.shape)[axis.dimension]
            first = chunk.own[0].start if axis is Axis.K else 0
            counts[axis] += np.bincount(slices + first, minlength=len(counts[axis]))
        yield counts
