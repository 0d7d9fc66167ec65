"""Reads key slices out of a label volume that is drawn on some slices only."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice.errors import InputError
from interslice.grid import Axis, Grid
from interslice.masks import Bools
from interslice.placement import placed
from interslice.planes import Masks, cropped_union, sliced
from interslice.segmentation import Segmentation
from interslice.structures import MAX_LABEL
from interslice.volume import Volume

MAX_LABELS = 1000
_SHEET_SHARE = 0.1
_SHEET_VOXELS = 36
_FEW_LABELS = 8


def find_keys(keys: Volume, grid: Grid, axis: Axis | None) -> dict[int, Masks]:
    """Each label's key slices on `grid`. Without `axis`, each label's own is found."""
    if isinstance(keys, Segmentation) and keys.grid.matches(grid):
        every = {label: cropped_union(each.masks) for label, each in keys.structures.items()}
        regions = {label: region for label, region in every.items() if region[1].size}
    else:
        regions = regions_of(placed(keys, grid, "keys"), "keys")
    if not regions:
        raise InputError("The keys are empty: every voxel is 0. Draw on two or more slices.")
    evident = {label: _likely_axes(inside) for label, (_, inside) in regions.items()}
    agreed = {axes[0] for axes in evident.values() if len(axes) == 1}
    if axis is not None and all(axis not in axes for axes in evident.values()):
        drawn_along = {each for _, inside in regions.values() for each in _sheet_axes(inside)}
        if len(drawn_along) == 1:
            raise InputError(f"The keys are drawn on slices along {drawn_along.pop()}, not {axis}.")
    return {
        label: sliced(box, inside, axis or _one_axis(label, inside, evident[label], agreed))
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


def regions_of(voxels: NDArray[Any], noun: str) -> dict[int, tuple[tuple[slice, ...], Bools]]:
    """Each label's bounding box and its voxels there. `noun` is plural."""
    drawn = voxels != 0
    labels, ranks = np.unique(voxels[drawn], return_inverse=True)
    if labels.size == 0:
        return {}
    swapped = f"Are the image and the {noun} swapped?"
    if labels[0] < 0 or labels[-1] > MAX_LABEL or (labels != np.round(labels)).any():
        raise InputError(
            f"Labels must be whole numbers from 0 to {MAX_LABEL}, and the {noun} hold others. "
            + swapped
        )
    if labels.size > MAX_LABELS:
        raise InputError(
            f"The {noun} hold {labels.size} different values, past the limit of {MAX_LABELS}. "
            + swapped
        )
    if labels.size > _FEW_LABELS and _is_speckled(voxels):
        raise InputError(f"The {noun} look like a scan. {swapped}")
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
