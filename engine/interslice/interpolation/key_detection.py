"""Finds the key slices in a label volume that is drawn on some slices only."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from interslice._typing import BoolArray
from interslice.chunks import chunks_with_halo
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.interpolation.keyed_runs import has_unfilled_gaps
from interslice.interpolation.specks import are_specks, describe_place
from interslice.masks.label_regions import Cropped, find_label_regions
from interslice.masks.placement import reorient_to_grid
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, from_array, reslice, to_array
from interslice.segmentation import Segment, Segmentation

# These judge how a file was drawn, and play no part in the fill. A voxel is flat across an axis if
# the label is one voxel thick there along that axis only.
_MIN_FLAT_FRACTION = 0.1  # With more of its voxels flat, a label is drawn across that axis.
_MIN_FLAT_VOXELS = 36  # So it is with this many on a single slice.
_MAX_FINISHED_FLAT_FRACTION = 0.3  # With more, a label cannot be finished.
_CHUNK_VOXELS = 2**17  # This bounds memory, and lets the search end early.


class DrawnLabel(NamedTuple):
    """What a label holds: its keys, the `voxels` that are finished or stray, and its blanks."""

    keys: MaskStack
    voxels: MaskStack
    blanks: frozenset[SliceIndex] = frozenset()


def find_keys(
    keys: Volume, grid: Grid, axis: Axis | None, slices: Collection[SliceIndex] | None = None
) -> dict[int, DrawnLabel]:
    """Return what each label holds on `grid`. Without `slices`, the drawn ones are found."""
    regions = _find_regions(keys, grid)
    if not regions:
        raise InputError("The keys are empty: every voxel is 0. Draw on one or more slices.")
    if slices is not None:
        return _read_named_slices(regions, slices, grid)
    found, likely_axes = {}, {}
    for label, crop in regions.items():
        box, inside = crop()
        if _is_finished(inside, grid, axis):
            found[label] = DrawnLabel({}, from_array(box, inside, Axis.K))
        elif axis is None:
            likely_axes[label] = list(_find_likely_axes(inside))
        else:
            likely_axes[label] = [axis] if axis in _find_likely_axes(inside) else []
    if axis and not any(likely_axes.values()):
        others = {other for label in likely_axes for other in _find_flat_axes(regions[label]()[1])}
        if len(others) == 1:
            raise InputError(f"The keys are drawn on slices along {others.pop()}, not {axis}.")
    certain = {axes[0] for axes in likely_axes.values() if len(axes) == 1}
    for label, likely in likely_axes.items():
        box, inside = regions[label]()
        own_axis = axis or _choose_axis(label, inside, likely, certain)
        found[label] = DrawnLabel(from_array(box, inside, own_axis), {})
    return {label: found[label] for label in regions}


def _read_named_slices(
    regions: Mapping[int, Callable[[], Cropped]], slices: Collection[SliceIndex], grid: Grid
) -> dict[int, DrawnLabel]:
    """Take each label's pixels on these slices as its keys. Whatever else it has must be specks."""
    found, misplaced = {}, []
    for label, crop in regions.items():
        box, inside = crop()
        keys, rest = _take_slices((box, inside), slices)
        others = from_array(box, rest, Axis.K)
        if keys and are_specks(others):
            found[label] = DrawnLabel(keys, others, frozenset(slices) - keys.keys())
            continue
        misplaced.append(
            InputError(
                f"Label {label} has voxels on none of the named slices, such as at "
                f"{describe_place(others)}. Name every slice that is drawn, or clear the others."
            )
        )
        if not _is_finished(inside, grid, None):
            raise misplaced[-1]
        found[label] = DrawnLabel({}, from_array(box, inside, Axis.K))
    if len(misplaced) == len(regions):
        raise misplaced[0]
    return found


def _take_slices(region: Cropped, slices: Collection[SliceIndex]) -> tuple[MaskStack, BoolArray]:
    """Return a label's masks on those of the slices that it reaches, and the rest of it."""
    box, inside = region
    keys, rest = {}, inside.copy()
    for plane in sorted(slices):
        axis, (x, y) = plane.axis, plane.axis.in_plane
        if 0 <= (n := plane.slice - box[axis.dimension].start) < inside.shape[axis.dimension]:
            top, left = box[y.dimension].start, box[x.dimension].start
            keys[plane] = SliceMask.from_pixels(axis.slices(inside)[n], top, left)
            axis.slices(rest)[n] = False
    return {plane: mask for plane, mask in keys.items() if mask.area}, rest


def _find_regions(keys: Volume, grid: Grid) -> dict[int, Callable[[], Cropped]]:
    """Return for each label a function that crops it, so that only one is in memory at a time."""
    if not (isinstance(keys, Segmentation) and keys.grid.matches(grid)):
        return find_label_regions(reorient_to_grid(keys, grid, "keys"), "keys")
    return {
        label: partial(to_array, _get_drawn_masks(segment))
        for label, segment in keys.structures.items()
        if any(mask.area for mask in segment.masks.values())
    }


def _get_drawn_masks(segment: Segment) -> MaskStack:
    """Return a segment's masks, without the slices to which an import has widened its contours."""
    imported = segment.structure.provenance
    if not (imported and imported.keys and segment.is_unedited):
        return segment.masks
    masks = reslice(next(iter(imported.keys)).axis, segment.masks)
    return {plane: mask for plane, mask in masks.items() if plane in imported.keys} or masks


def _is_finished(inside: BoolArray, grid: Grid, named: Axis | None) -> bool:
    """Return whether a label is solid, and has no gap that is waiting to be filled."""
    axes = dict.fromkeys([named or Axis.K, *Axis])
    if any(has_unfilled_gaps(inside, axis, grid, axis is named) for axis in axes):
        return False
    return not any(_find_flat_axes(inside, _MAX_FINISHED_FLAT_FRACTION, inside.size + 1))


def _choose_axis(label: int, inside: BoolArray, likely: list[Axis], certain: set[Axis]) -> Axis:
    """Choose among a label's `likely` axes, or raise an error if that would be a guess.

    A label that is too small to show its own axis follows the `certain` ones, if they all agree.
    """
    if len(likely) < 2:
        return likely[0] if likely else Axis.K
    if len(certain) == 1 and certain <= set(likely) and not any(_find_flat_axes(inside)):
        return next(iter(certain))
    raise InputError(
        f"Label {label} could be drawn on slices along {' or '.join(sorted(likely))}. "
        "Draw it along one axis, or name the axis."
    )


def _find_likely_axes(inside: BoolArray) -> Iterator[Axis]:
    """Yield the axes across which a label lies flat or, failing that, skips slices."""
    is_flat = False
    for axis in _find_flat_axes(inside):
        is_flat = True
        yield axis
    if not is_flat:
        yield from (axis for axis in Axis if not axis.slices(inside).any(axis=(1, 2)).all())


def _find_flat_axes(
    inside: BoolArray, fraction: float = _MIN_FLAT_FRACTION, voxels: int = _MIN_FLAT_VOXELS
) -> Iterator[Axis]:
    """Yield the axes across which this fraction of a label is flat, or so many voxels of a slice.

    Each axis is yielded as soon as it is certain, which for most keys is after their first slice.
    """
    counts = {axis: np.zeros(inside.shape[axis.dimension], int) for axis in Axis}
    enough = fraction * np.count_nonzero(inside)
    for chunk in chunks_with_halo(len(inside), _CHUNK_VOXELS // inside[0].size + 1, 1):
        slab, own, is_thin = inside[chunk.outer], chunk.inner, {}
        for axis in Axis:
            flags = slab.copy()
            alone, neighbours = axis.slices(flags), axis.slices(slab)
            alone[1:] &= ~neighbours[:-1]
            alone[:-1] &= ~neighbours[1:]
            is_thin[axis] = flags[own]
        for axis in list(counts):
            flat = is_thin[axis] & ~is_thin[axis.in_plane[0]] & ~is_thin[axis.in_plane[1]]
            slices = np.unravel_index(np.flatnonzero(flat), flat.shape)[axis.dimension]
            first = chunk.own[0].start if axis is Axis.K else 0
            counts[axis] += np.bincount(slices + first, minlength=len(counts[axis]))
            if counts[axis].sum() > enough or counts[axis].max() >= voxels:
                del counts[axis]
                yield axis
