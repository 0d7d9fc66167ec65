"""What can be done to a structure's voxels as a whole. Each returns slices across k."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice._typing import BoolArray, Float64Array
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.sections import subtract
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, from_array, reslice, to_array, union

MAX_MARGIN_MM, MAX_SMOOTHING_MM = 100, 30
_MOST_STEPS = 500  # Voxels along an axis. Margins on microscopy would otherwise never end.
_WIDTH_PER_SIGMA = 2.355
_LEVELS = (0.3, 0.7)


def boolean_union(first: MaskStack, second: MaskStack) -> MaskStack:
    return union(reslice(Axis.K, first), reslice(Axis.K, second))


def boolean_difference(first: MaskStack, second: MaskStack, grid: Grid) -> MaskStack:
    return subtract(reslice(Axis.K, first), reslice(Axis.K, second), grid)


def boolean_intersection(first: MaskStack, second: MaskStack, grid: Grid) -> MaskStack:
    return boolean_difference(first, boolean_difference(first, second, grid), grid)


def add_margin(masks: MaskStack, millimetres: float, grid: Grid) -> MaskStack:
    """Grown by a ball, or shrunk by one if the margin is negative."""
    radius, steps = abs(millimetres), grid.spacing[::-1]
    # Along an axis it reaches the nearest whole voxel, so 5 mm is two slices of 3 mm and not one.
    reaches = _checked([math.floor(radius / step + 0.5) for step in steps], radius)
    costs = [
        np.minimum(np.arange(reach + 1) * step / (radius or 1), 1).astype(np.float32) ** 2
        for reach, step in zip(reaches, steps, strict=True)
    ]
    if millimetres > 0:
        box, inside = _with_room(masks, reaches, grid)
        return from_array(box, _grown(inside, costs), Axis.K)
    box, inside = to_array(masks)
    return from_array(box, ~_grown(~np.pad(inside, 1), costs)[1:-1, 1:-1, 1:-1], Axis.K)


def smooth_mask(masks: MaskStack, millimetres: float, grid: Grid) -> MaskStack:
    """Blurred over that width, and cut at about the level that keeps the volume."""
    sigmas = millimetres / _WIDTH_PER_SIGMA / np.array(grid.spacing[::-1])
    box, inside = _with_room(masks, _checked(np.ceil(sigmas).tolist(), millimetres), grid)
    blurred = ndimage.gaussian_filter(inside.astype(np.float32), sigmas, mode="nearest", truncate=3)
    shortfall = np.count_nonzero(inside) - np.count_nonzero(blurred > _LEVELS[1])
    edge = np.sort(blurred[(blurred > _LEVELS[0]) & (blurred <= _LEVELS[1])])[::-1]
    # Flat walls share one level, so take the step between levels that comes nearest.
    steps = np.flatnonzero(np.diff(edge, prepend=np.inf, append=-np.inf))
    taken = steps[np.abs(steps - shortfall).argmin()]
    return from_array(box, blurred >= edge[taken - 1] if taken else blurred > _LEVELS[1], Axis.K)


def fill_holes(masks: MaskStack, axis: Axis | None = None) -> MaskStack:
    """Fill closed cavities or, with an `axis`, all that is enclosed on a slice across it."""
    box, inside = to_array(masks)
    neighbours = ndimage.generate_binary_structure(3, 1)
    if axis:
        axis.slices(neighbours)[[0, 2]] = False
    parts, _ = ndimage.label(~np.pad(inside, 1), neighbours)
    # On each slice, or in all of them at once, the padding's corner is the outside.
    slices = (axis or Axis.K).slices(parts)
    slices[slices == slices[:, :1, :1]] = -1
    return from_array(box, parts[1:-1, 1:-1, 1:-1] >= 0, Axis.K)


def keep_largest_island(masks: MaskStack) -> MaskStack:
    box, islands, sizes = _islands(masks)
    return from_array(box, islands == sizes.argmax(), Axis.K)


def remove_small_islands(masks: MaskStack, millilitres: float, grid: Grid) -> MaskStack:
    box, islands, sizes = _islands(masks)
    return from_array(box, (sizes >= max(millilitres / grid.millilitres(1), 1))[islands], Axis.K)


def select_island(masks: MaskStack, voxel: Sequence[int], keeps: bool) -> MaskStack:
    """Only the island that holds (i, j, k), or all but that one."""
    box, islands, _ = _islands(masks)
    place = tuple(at - side.start for at, side in zip(voxel[::-1], box, strict=True))
    if (
        not all(0 <= at < n for at, n in zip(place, islands.shape, strict=True))
        or not islands[place]
    ):
        raise InputError("The structure is no longer there. Click it again.")
    return from_array(box, (islands > 0) & ((islands == islands[place]) == keeps), Axis.K)


def filter_voxels(masks: MaskStack, is_kept: Callable[[Float64Array], BoolArray]) -> MaskStack:
    """The voxels that a test of (i, j, k) points passes."""
    kept = {}
    for plane, mask in reslice(Axis.K, masks).items():
        pixels, corner = mask.pixels(), (mask.box.left, mask.box.top)
        pixels[pixels] = is_kept(
            plane.to_voxel_points(np.argwhere(pixels)[:, ::-1] + np.array(corner, float))
        )
        kept[plane] = SliceMask.of(pixels, mask.box.top, mask.box.left)
    return reslice(Axis.K, kept)


def _islands(masks: MaskStack) -> tuple[Box, NDArray[np.signedinteger], NDArray[np.intp]]:
    """Voxels must share a face to be joined, as they must to hold together in a print."""
    box, inside = to_array(masks)
    islands, _ = ndimage.label(inside)
    return box, islands, np.bincount(islands[inside], minlength=1)


def _checked(reaches: Sequence[float], millimetres: float) -> list[int]:
    if max(reaches) > _MOST_STEPS:
        raise InputError(f"{millimetres:g} mm is past the limit of {_MOST_STEPS} voxels.")
    return [int(each) for each in reaches]


def _with_room(masks: MaskStack, room: Sequence[int], grid: Grid) -> tuple[Box, BoolArray]:
    box, inside = to_array(masks)
    wider = box.grow(room, grid.shape)
    pads = [(a.start - b.start, b.stop - a.stop) for a, b in zip(box, wider, strict=True)]
    return wider, np.pad(inside, pads)


def _grown(inside: BoolArray, costs: Sequence[NDArray[np.float32]]) -> BoolArray:
    """All that is reached at a cost of 1. `costs` are those of each number of steps on an axis."""
    grown = np.zeros_like(inside)
    for k in np.flatnonzero(inside.any(axis=(1, 2))).tolist():
        spent = np.where(inside[k], np.float32(0), np.float32(np.inf))
        spent = _spread(_spread(spent.T.copy(), costs[2]).T.copy(), costs[1])
        for n in range(max(k - len(costs[0]) + 1, 0), min(k + len(costs[0]), len(inside))):
            grown[n] |= spent <= 1 + 1e-5 - costs[0][abs(n - k)]
    return grown


def _spread(spent: NDArray[np.float32], costs: NDArray[np.float32]) -> NDArray[np.float32]:
    least = spent.copy()
    for n, cost in enumerate(costs[1 : len(spent)], 1):
        further = spent + cost
        np.minimum(least[n:], further[:-n], out=least[n:])
        np.minimum(least[:-n], further[n:], out=least[:-n])
    return least
