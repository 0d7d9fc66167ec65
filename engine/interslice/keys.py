"""Reads key slices out of a label volume that is drawn on some slices only."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from interslice.errors import InputError
from interslice.grid import Axis, Grid
from interslice.label_boxes import Cropped, regions_of
from interslice.masks import Bools
from interslice.placement import placed
from interslice.planes import Masks, cropped_union, sliced
from interslice.segmentation import Segmentation
from interslice.volume import Volume

_SHEET_SHARE = 0.1
_SHEET_VOXELS = 36
_VOXELS_AT_ONCE = 2**17


def find_keys(keys: Volume, grid: Grid, axis: Axis | None) -> dict[int, Masks]:
    """Each label's key slices on `grid`. Without `axis`, each label's own is found."""
    regions: dict[int, Callable[[], Cropped]]
    if isinstance(keys, Segmentation) and keys.grid.matches(grid):
        regions = {
            label: partial(cropped_union, each.masks)
            for label, each in keys.structures.items()
            if any(mask.area for mask in each.masks.values())
        }
    else:
        regions = regions_of(placed(keys, grid, "keys"), "keys")
    if not regions:
        raise InputError("The keys are empty: every voxel is 0. Draw on two or more slices.")
    if axis is None:
        evident = {label: list(_likely_axes(crop()[1])) for label, crop in regions.items()}
        agreed = {axes[0] for axes in evident.values() if len(axes) == 1}
        return {
            label: sliced(
                *(cropped := crop()), _one_axis(label, cropped[1], evident[label], agreed)
            )
            for label, crop in regions.items()
        }
    found, is_likely = {}, False
    for label, crop in regions.items():
        box, inside = crop()
        found[label] = sliced(box, inside, axis)
        is_likely = is_likely or axis in _likely_axes(inside)
    if not is_likely:
        drawn_along = {each for crop in regions.values() for each in _sheet_axes(crop()[1])}
        if len(drawn_along) == 1:
            raise InputError(f"The keys are drawn on slices along {drawn_along.pop()}, not {axis}.")
    return found


def _one_axis(label: int, inside: Bools, likely: list[Axis], agreed: set[Axis]) -> Axis:
    """A label too small to show its own axis follows the others, if they agree."""
    if len(likely) < 2:
        return likely[0] if likely else Axis.K
    if len(agreed) == 1 and agreed <= set(likely) and not any(_sheet_axes(inside)):
        return next(iter(agreed))
    raise InputError(
        f"Label {label} could be drawn on slices along {' or '.join(sorted(likely))}. "
        "Draw it along one axis, or name the axis."
    )


def _likely_axes(inside: Bools) -> Iterator[Axis]:
    """The axes across which a label lies in sheets or, failing that, skips slices."""
    axis = None
    for axis in _sheet_axes(inside):
        yield axis
    if axis is None:
        yield from (each for each in Axis if not each.slices(inside).any(axis=(1, 2)).all())


def _sheet_axes(inside: Bools) -> Iterator[Axis]:
    """The axes across which a fair share of a label, or of one slice, is one voxel thick.

    Each comes as soon as it is sure, which for most keys is after their first slice.
    """
    counts = {axis: np.zeros(inside.shape[axis.dimension], int) for axis in Axis}
    enough, step = _SHEET_SHARE * np.count_nonzero(inside), _VOXELS_AT_ONCE // inside[0].size + 1
    for first in range(0, len(inside), step):
        alone, before = {}, min(first, 1)
        slab = inside[first - before : first + step + 1]
        for axis in Axis:
            flags = slab.copy()
            these, every = axis.slices(flags), axis.slices(slab)
            these[1:] &= ~every[:-1]
            these[:-1] &= ~every[1:]
            alone[axis] = flags[before : before + step]
        for axis in list(counts):
            sheet = alone[axis] & ~alone[axis.in_plane[0]] & ~alone[axis.in_plane[1]]
            at = np.unravel_index(np.flatnonzero(sheet), sheet.shape)[axis.dimension]
            counts[axis] += np.bincount(at + first * (axis is Axis.K), minlength=len(counts[axis]))
            if counts[axis].sum() > enough or counts[axis].max() >= _SHEET_VOXELS:
                del counts[axis]
                yield axis
