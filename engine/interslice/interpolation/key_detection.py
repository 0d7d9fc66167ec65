"""Reads key slices out of a label volume that is drawn on some slices only."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from interslice._typing import BoolArray
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.interpolation.open_gaps import has_open_gaps
from interslice.masks.label_regions import Cropped, find_label_regions
from interslice.masks.placement import reorient_to_grid
from interslice.masks.stack import MaskStack, from_array, reslice, to_array
from interslice.segmentation import Segment, Segmentation

_SHEET_SHARE, _UNFINISHED_SHARE = 0.1, 0.3
_SHEET_VOXELS = 36
_VOXELS_AT_ONCE = 2**17


class Drawn(NamedTuple):
    """A label's key slices or, if it is finished already, its `voxels`."""

    keys: MaskStack
    voxels: MaskStack


def find_keys(keys: Volume, grid: Grid, axis: Axis | None) -> dict[int, Drawn]:
    """What each label holds on `grid`. Without `axis`, each label's own is found."""
    regions = _regions(keys, grid)
    if not regions:
        raise InputError("The keys are empty: every voxel is 0. Draw on two or more slices.")
    found, evident = {}, {}
    for label, crop in regions.items():
        box, inside = crop()
        if _is_finished(inside, grid, axis):
            found[label] = Drawn({}, from_array(box, inside, Axis.K))
        elif axis is None:
            evident[label] = list(_likely_axes(inside))
        else:
            evident[label] = [axis] * (axis in _likely_axes(inside))
    if axis and not any(evident.values()):
        drawn_along = {each for label in evident for each in _sheet_axes(regions[label]()[1])}
        if len(drawn_along) == 1:
            raise InputError(f"The keys are drawn on slices along {drawn_along.pop()}, not {axis}.")
    agreed = {axes[0] for axes in evident.values() if len(axes) == 1}
    for label, likely in evident.items():
        box, inside = regions[label]()
        found[label] = Drawn(
            from_array(box, inside, axis or _one_axis(label, inside, likely, agreed)), {}
        )
    return {label: found[label] for label in regions}


def _regions(keys: Volume, grid: Grid) -> dict[int, Callable[[], Cropped]]:
    if not (isinstance(keys, Segmentation) and keys.grid.matches(grid)):
        return find_label_regions(reorient_to_grid(keys, grid, "keys"), "keys")
    return {
        label: partial(to_array, _as_drawn(each))
        for label, each in keys.structures.items()
        if any(mask.area for mask in each.masks.values())
    }


def _as_drawn(segment: Segment) -> MaskStack:
    """Contours that were widened to slabs on a guess are taken on their own slices."""
    imported = segment.structure.imported
    if not (imported and imported.keys and segment.is_unedited):
        return segment.masks
    masks = reslice(next(iter(imported.keys)).axis, segment.masks)
    return {plane: mask for plane, mask in masks.items() if plane in imported.keys} or masks


def _is_finished(inside: BoolArray, grid: Grid, named: Axis | None) -> bool:
    """Solid, and with no gap that is waiting to be filled."""
    axes = dict.fromkeys([named or Axis.K, *Axis])
    if any(has_open_gaps(inside, each, grid, each is named) for each in axes):
        return False
    return not any(_sheet_axes(inside, _UNFINISHED_SHARE, inside.size + 1))


def _one_axis(label: int, inside: BoolArray, likely: list[Axis], agreed: set[Axis]) -> Axis:
    """A label too small to show its own axis follows the others, if they agree."""
    if len(likely) < 2:
        return likely[0] if likely else Axis.K
    if len(agreed) == 1 and agreed <= set(likely) and not any(_sheet_axes(inside)):
        return next(iter(agreed))
    raise InputError(
        f"Label {label} could be drawn on slices along {' or '.join(sorted(likely))}. "
        "Draw it along one axis, or name the axis."
    )


def _likely_axes(inside: BoolArray) -> Iterator[Axis]:
    """The axes across which a label lies in sheets or, failing that, skips slices."""
    axis = None
    for axis in _sheet_axes(inside):
        yield axis
    if axis is None:
        yield from (each for each in Axis if not each.slices(inside).any(axis=(1, 2)).all())


def _sheet_axes(
    inside: BoolArray, share: float = _SHEET_SHARE, voxels: int = _SHEET_VOXELS
) -> Iterator[Axis]:
    """The axes across which that share of a label, or those voxels of a slice, are one thick.

    Each comes as soon as it is sure, which for most keys is after their first slice.
    """
    counts = {axis: np.zeros(inside.shape[axis.dimension], int) for axis in Axis}
    enough, step = share * np.count_nonzero(inside), _VOXELS_AT_ONCE // inside[0].size + 1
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
            if counts[axis].sum() > enough or counts[axis].max() >= voxels:
                del counts[axis]
                yield axis
