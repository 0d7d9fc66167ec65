"""Operations on a whole 3D mask: Boolean ones, margins, smoothing, holes and islands.

Each returns its result as slices across k.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice._typing import BoolArray, Float32Array, Float64Array
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.masks.sections import subtract
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, from_array, reslice, to_array, union

MAX_MARGIN_MM, MAX_SMOOTHING_MM = 100, 30
_MAX_RADIUS = 500  # In voxels along an axis. A margin on microscopy would otherwise never finish.
_FWHM_PER_SIGMA = 2.355
_MIN_THRESHOLD, _MAX_THRESHOLD = 0.3, 0.7  # The range in which a blurred mask is thresholded.


def boolean_union(first: MaskStack, second: MaskStack) -> MaskStack:
    return union(reslice(Axis.K, first), reslice(Axis.K, second))


def boolean_difference(first: MaskStack, second: MaskStack, grid: Grid) -> MaskStack:
    return subtract(reslice(Axis.K, first), reslice(Axis.K, second), grid)


def boolean_intersection(first: MaskStack, second: MaskStack, grid: Grid) -> MaskStack:
    return boolean_difference(first, boolean_difference(first, second, grid), grid)


def add_margin(masks: MaskStack, millimetres: float, grid: Grid) -> MaskStack:
    """Dilate by a ball of this radius, or erode by one if the margin is negative."""
    radius, steps = abs(millimetres), grid.spacing[::-1]
    # Along an axis it reaches the nearest whole voxel, so 5 mm is two slices of 3 mm and not one.
    radii = _check_radii([math.floor(radius / step + 0.5) for step in steps], radius)
    costs = [
        np.minimum(np.arange(count + 1) * step / (radius or 1), 1).astype(np.float32) ** 2
        for count, step in zip(radii, steps, strict=True)
    ]
    if millimetres > 0:
        box, inside = _to_padded_array(masks, radii, grid)
        return from_array(box, _dilate_by_ball(inside, costs), Axis.K)
    box, inside = to_array(masks)
    outside = _dilate_by_ball(~np.pad(inside, 1), costs)
    return from_array(box, ~outside[1:-1, 1:-1, 1:-1], Axis.K)


def smooth_mask(masks: MaskStack, millimetres: float, grid: Grid) -> MaskStack:
    """Blur with a Gaussian of this full width at half maximum, and threshold the result.

    The threshold is chosen to keep the volume as nearly as possible.
    """
    sigmas = millimetres / _FWHM_PER_SIGMA / np.array(grid.spacing[::-1])
    box, inside = _to_padded_array(masks, _check_radii(np.ceil(sigmas).tolist(), millimetres), grid)
    blurred = ndimage.gaussian_filter(inside.astype(np.float32), sigmas, mode="nearest", truncate=3)
    shortfall = np.count_nonzero(inside) - np.count_nonzero(blurred > _MAX_THRESHOLD)
    edge = np.sort(blurred[(blurred > _MIN_THRESHOLD) & (blurred <= _MAX_THRESHOLD)])[::-1]
    # The voxels of a flat wall share one value, so only some counts of voxels can be added.
    counts = np.flatnonzero(np.diff(edge, prepend=np.inf, append=-np.inf))
    added = counts[np.abs(counts - shortfall).argmin()]
    smoothed = blurred >= edge[added - 1] if added else blurred > _MAX_THRESHOLD
    return from_array(box, smoothed, Axis.K)


def fill_holes(masks: MaskStack, axis: Axis | None = None) -> MaskStack:
    """Fill closed cavities or, with an `axis`, all that is enclosed on each slice across it."""
    box, inside = to_array(masks)
    neighbours = ndimage.generate_binary_structure(3, 1)
    if axis:
        axis.slices(neighbours)[[0, 2]] = False
    background, _ = ndimage.label(~np.pad(inside, 1), neighbours)
    # The component that holds a slice's padded corner is the outside.
    slices = (axis or Axis.K).slices(background)
    slices[slices == slices[:, :1, :1]] = -1
    return from_array(box, background[1:-1, 1:-1, 1:-1] >= 0, Axis.K)


def keep_largest_island(masks: MaskStack) -> MaskStack:
    box, islands, sizes = _label_islands(masks)
    return from_array(box, islands == sizes.argmax(), Axis.K)


def remove_small_islands(masks: MaskStack, millilitres: float, grid: Grid) -> MaskStack:
    """Remove the islands whose volume is less than `millilitres`."""
    box, islands, sizes = _label_islands(masks)
    return from_array(box, (sizes >= max(millilitres / grid.millilitres(1), 1))[islands], Axis.K)


def select_island(masks: MaskStack, voxel: Sequence[int], keeps: bool) -> MaskStack:
    """Keep only the island that holds the voxel (i, j, k) if `keeps`, or else remove only that."""
    box, islands, _ = _label_islands(masks)
    index = np.subtract(voxel[::-1], box.start)
    is_in_box = ((index >= 0) & (index < box.shape)).all()
    if not (is_in_box and (selected := islands[tuple(index)])):
        raise InputError("The structure is no longer there. Click it again.")
    return from_array(box, (islands > 0) & ((islands == selected) == keeps), Axis.K)


def filter_voxels(masks: MaskStack, is_kept: Callable[[Float64Array], BoolArray]) -> MaskStack:
    """Keep the voxels that pass `is_kept`, which is called with rows of (i, j, k)."""
    kept = {}
    for plane, mask in reslice(Axis.K, masks).items():
        pixels, corner = mask.pixels(), np.array([mask.box.left, mask.box.top], float)
        pixels[pixels] = is_kept(plane.to_voxel_points(np.argwhere(pixels)[:, ::-1] + corner))
        kept[plane] = SliceMask.from_pixels(pixels, mask.box.top, mask.box.left)
    return reslice(Axis.K, kept)


def _label_islands(masks: MaskStack) -> tuple[Box, NDArray[np.signedinteger], NDArray[np.intp]]:
    """Return the bounding box, the number of each voxel's island, and the size of each island.

    Voxels must share a face to be joined, as they must to hold together in a 3D print.
    """
    box, inside = to_array(masks)
    islands, _ = ndimage.label(inside)
    return box, islands, np.bincount(islands[inside], minlength=1)


def _check_radii(radii: Sequence[float], millimetres: float) -> list[int]:
    """Return radii in voxels as whole numbers, or refuse the size that they were computed from."""
    if max(radii) > _MAX_RADIUS:
        raise InputError(f"{millimetres:g} mm is past the limit of {_MAX_RADIUS} voxels.")
    return [int(radius) for radius in radii]


def _to_padded_array(masks: MaskStack, padding: Sequence[int], grid: Grid) -> tuple[Box, BoolArray]:
    """Return the result of `to_array` with padding on each axis, as far as the grid reaches."""
    box, inside = to_array(masks)
    padded_box = box.grow(padding, grid.shape)
    padded = np.zeros(padded_box.shape, bool)
    padded[box.relative_to(padded_box)] = inside
    return padded_box, padded


def _dilate_by_ball(inside: BoolArray, costs: Sequence[Float32Array]) -> BoolArray:
    """Return the voxels that can be reached from `inside` at a total cost of at most 1.

    `costs[axis][n]` is the cost of n steps along an axis, which is their squared length in radii.
    """
    dilated = np.zeros_like(inside)
    for k in np.flatnonzero(inside.any(axis=(1, 2))).tolist():
        totals = np.where(inside[k], np.float32(0), np.float32(np.inf))
        totals = _spread_costs(_spread_costs(totals.T.copy(), costs[2]).T.copy(), costs[1])
        for n in range(max(k - len(costs[0]) + 1, 0), min(k + len(costs[0]), len(inside))):
            dilated[n] |= totals <= 1 + 1e-5 - costs[0][abs(n - k)]
    return dilated


def _spread_costs(totals: Float32Array, costs: Float32Array) -> Float32Array:
    """Return each pixel's lowest total when steps along the first axis are also allowed."""
    lowest = totals.copy()
    for steps, cost in enumerate(costs[1 : len(totals)], 1):
        moved = totals + cost
        np.minimum(lowest[steps:], moved[:-steps], out=lowest[steps:])
        np.minimum(lowest[:-steps], moved[steps:], out=lowest[:-steps])
    return lowest
