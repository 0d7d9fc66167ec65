"""Reads key slices out of a label volume that is drawn on some slices only."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice.errors import InputError
from interslice.grid import Axis, Grid
from interslice.masks import Bools, SliceMask
from interslice.planes import Masks, Plane
from interslice.volume import Volume

MAX_LABELS = 1000
MAX_LABEL = 2**31 - 1
_LATTICE_TOLERANCE = 0.25  # Voxels.
_ROUNDING_MM = 0.0006
_LARGEST_ROUNDING = 0.003  # Of a step.
_SHEET_SHARE = 0.1
_SHEET_VOXELS = 36
_FEW_LABELS = 8


def find_keys(keys: Volume, grid: Grid, axis: Axis | None) -> dict[int, Masks]:
    """Each label's key slices on `grid`. Without `axis`, each label's own is found."""
    regions = _regions(_placed(keys, grid))
    evident = {label: _likely_axes(inside) for label, (_, inside) in regions.items()}
    agreed = {axes[0] for axes in evident.values() if len(axes) == 1}
    if axis is not None and all(axis not in axes for axes in evident.values()):
        drawn_along = {each for _, inside in regions.values() for each in _sheet_axes(inside)}
        if len(drawn_along) == 1:
            raise InputError(f"The keys are drawn on slices along {drawn_along.pop()}, not {axis}.")
    return {
        label: _key_slices(box, inside, axis or _one_axis(label, inside, evident[label], agreed))
        for label, (box, inside) in regions.items()
    }


def _one_axis(label: int, inside: Bools, likely: list[Axis], agreed: set[Axis]) -> Axis:
    """A label too small to show its own axis follows the others, if they agree."""
    if len(likely) < 2:
        return likely[0] if likely else Axis.K
    if len(agreed) == 1 and agreed <= set(likely) and not _sheet_axes(inside):
        return next(iter(agreed))
    raise InputError(
        f"Label {label} could be drawn on slices along {' or '.join(likely)}. "
        "Draw it along one axis, or name the axis."
    )


def _placed(keys: Volume, grid: Grid) -> NDArray[Any]:
    """The key voxels on `grid`. Their own grid may be flipped, transposed or cropped."""
    to_image = (np.linalg.inv(grid.affine) @ keys.affine)[[2, 1, 0]][:, [2, 1, 0, 3]]
    turn = np.round(to_image[:, :3])
    corners = np.array(list(np.ndindex(2, 2, 2))) * (np.array(keys.shape) - 1)
    shift = np.round(to_image[:, 3])
    drift = to_image[:, :3] - turn
    # Steps that a header gives to three decimals add up to a drift that is not real.
    rounding = min(_ROUNDING_MM / min(grid.spacing), _LARGEST_ROUNDING)
    error = corners @ np.where(np.abs(drift) > rounding, drift, 0).T + to_image[:, 3] - shift
    if not np.array_equal(turn @ turn.T, np.eye(3)) or np.abs(error).max() > _LATTICE_TOLERANCE:
        raise InputError(
            "The keys' voxels do not line up with the image's: their spacing, direction or "
            "origin differs. Save the keys with the geometry of this image."
        )
    turned = keys.voxels.transpose(np.abs(turn).argmax(axis=1))
    turned = np.flip(turned, tuple(np.flatnonzero(turn.sum(axis=1) < 0)))
    start = (corners @ turn.T + shift).min(axis=0).astype(int)
    if turned.shape == grid.shape and not start.any():
        return turned
    low = np.clip(start, 0, grid.shape)
    high = np.clip(start + turned.shape, low, grid.shape)
    overlap = turned[tuple(map(slice, low - start, high - start))]
    if np.count_nonzero(overlap) < np.count_nonzero(turned):
        raise InputError("The keys reach outside the image. Were they drawn on another one?")
    placed = np.zeros(grid.shape, turned.dtype)
    placed[tuple(map(slice, low, high))] = overlap
    return placed


def _regions(voxels: NDArray[Any]) -> dict[int, tuple[tuple[slice, ...], Bools]]:
    """Each label's bounding box and its voxels there."""
    drawn = voxels != 0
    labels, ranks = np.unique(voxels[drawn], return_inverse=True)
    if labels.size == 0:
        raise InputError("The keys are empty: every voxel is 0. Draw on two or more slices.")
    if labels[0] < 0 or labels[-1] > MAX_LABEL or (labels != np.round(labels)).any():
        raise InputError(
            f"Labels must be whole numbers from 0 to {MAX_LABEL}, and the keys hold others. "
            "Are the image and the keys swapped?"
        )
    if labels.size > MAX_LABELS:
        raise InputError(
            f"The keys hold {labels.size} different values, past the limit of {MAX_LABELS} labels. "
            "Are the image and the keys swapped?"
        )
    if labels.size > _FEW_LABELS and _is_speckled(voxels):
        raise InputError(
            "The keys look like a scan, not labels. Are the image and the keys swapped?"
        )
    ranked = np.zeros(voxels.shape, np.uint16)
    ranked[drawn] = ranks + 1
    return {
        int(label): (box, voxels[box] == label)
        for label, box in zip(labels, ndimage.find_objects(ranked), strict=True)
    }


def _is_speckled(voxels: NDArray[Any]) -> bool:
    """Whether, along every axis, a third of the labelled voxels border another label."""
    for axis in Axis:
        these, following = axis.slices(voxels)[:-1], axis.slices(voxels)[1:]
        changes = np.count_nonzero((these != following) & (these != 0) & (following != 0))
        if 3 * changes < np.count_nonzero(these):
            return False
    return True


def _likely_axes(inside: Bools) -> list[Axis]:
    """The axes across which a label lies in sheets or, failing that, skips slices."""
    return _sheet_axes(inside) or [
        axis for axis in Axis if not axis.slices(inside).any(axis=(1, 2)).all()
    ]


def _sheet_axes(inside: Bools) -> list[Axis]:
    """The axes across which a fair share of a label, or of one slice, is one voxel thick."""
    alone = {}
    for axis in Axis:
        alone[axis] = inside.copy()
        these, every = axis.slices(alone[axis]), axis.slices(inside)
        these[1:] &= ~every[:-1]
        these[:-1] &= ~every[1:]
    enough = _SHEET_SHARE * np.count_nonzero(inside)
    axes = []
    for axis in Axis:
        sheet = alone[axis] & ~alone[axis.in_plane[0]] & ~alone[axis.in_plane[1]]
        per_slice = np.count_nonzero(axis.slices(sheet), axis=(1, 2))
        if per_slice.sum() > enough or per_slice.max() >= _SHEET_VOXELS:
            axes.append(axis)
    return axes


def _key_slices(box: tuple[slice, ...], inside: Bools, axis: Axis) -> Masks:
    first, left, top = (box[each.dimension].start for each in (axis, *axis.in_plane))
    return {
        Plane(axis, first + n): SliceMask.of(pixels, top, left)
        for n, pixels in enumerate(axis.slices(inside))
        if pixels.any()
    }
