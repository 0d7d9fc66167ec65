"""Finds the key slices in a label volume that is drawn on some slices only."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from interslice._typing import BoolArray
from interslice.errors import InputError
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.interpolation.flatness import (
    add_thick_keys,
    are_sparse,
    find_flat_axes,
    find_flat_slices,
    find_usual_axis,
    is_solid,
    measure_flatness,
)
from interslice.interpolation.keyed_runs import has_unfilled_gaps
from interslice.interpolation.shared_slices import find_blanks
from interslice.interpolation.specks import are_specks, describe_place, split_specks, split_strays
from interslice.masks.label_regions import Cropped, find_label_regions
from interslice.masks.placement import reorient_to_grid
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, from_array, reslice, to_array
from interslice.segmentation import Segment, Segmentation

# A label cannot be finished with a larger fraction flat across one axis, or across each of two.
_MAX_FINISHED_FLATNESS = 0.3, 0.15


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
    found = _find_drawn_slices(regions, grid, axis)
    blanks = find_blanks({label: drawn.keys for label, drawn in found.items()})
    return {label: found[label]._replace(blanks=blanks[label]) for label in regions}


def _find_drawn_slices(
    regions: Mapping[int, Callable[[], Cropped]], grid: Grid, axis: Axis | None
) -> dict[int, DrawnLabel]:
    """Divide each label into keys and other voxels. Without `axis`, its own axis is found."""
    found, likely_axes = {}, {}
    for label, crop in regions.items():
        box, inside = crop()
        crossing = _read_crossing_keys((box, inside), grid, axis)
        if not (crossing and _leave_gaps(crossing.keys)) and _is_finished(inside, grid, axis):
            found[label] = DrawnLabel({}, from_array(box, inside, Axis.K))
        elif crossing:
            found[label] = crossing
        elif axis is None:
            likely_axes[label] = list(_find_likely_axes(inside))
        else:
            likely_axes[label] = [axis] if axis in _find_likely_axes(inside) else []
    if axis and not any(likely_axes.values()):
        others = {other for label in likely_axes for other in find_flat_axes(regions[label]()[1])}
        if len(others) == 1:
            raise InputError(f"The keys are drawn on slices along {others.pop()}, not {axis}.")
    certain = {axes[0] for axes in likely_axes.values() if len(axes) == 1}
    for label, likely in likely_axes.items():
        box, inside = regions[label]()
        own_axis = axis or _choose_axis(label, inside, likely, certain)
        keys, strays = split_strays(from_array(box, inside, own_axis), grid)
        found[label] = DrawnLabel(keys, reslice(Axis.K, strays))
    return found


def _read_crossing_keys(region: Cropped, grid: Grid, named: Axis | None) -> DrawnLabel | None:
    """Return a label's keys if they lie across several axes, and otherwise None."""
    box, inside = region
    # A key across another axis would reach many slices in a row.
    likely = named or Axis.K
    is_used = np.asarray(likely.slices(inside).any(axis=(1, 2)))
    if are_sparse(is_used) and next(find_flat_axes(inside), None) is likely:
        return None

    def list_slices(drawn: Mapping[Axis, BoolArray]) -> list[SliceIndex]:
        return [
            SliceIndex(axis, box[axis.dimension].start + n)
            for axis, is_drawn in drawn.items()
            for n in np.flatnonzero(is_drawn).tolist()
        ]

    drawn = find_flat_slices(inside)
    if not (slices := list_slices(drawn)):
        return None
    keys, rest = _take_slices(region, slices)
    if not are_specks(rest):
        if is_solid(rest):
            return None
        drawn = add_thick_keys(drawn, split_specks(rest)[0])
        keys, rest = _take_slices(region, list_slices(drawn))
    if len({plane.axis for plane in keys}) < 2 or not all(map(are_sparse, drawn.values())):
        return None
    if rest.any():  # A tip is too small to be flat, and can lie only on an outer slice.
        usual = find_usual_axis(drawn)
        drawn[usual][[0, -1]] |= usual.slices(rest)[[0, -1]].any(axis=(1, 2))
        parallel, _ = _take_slices(region, list_slices({usual: drawn[usual]}))
        keys, rest = _take_slices(region, {*keys, *split_strays(parallel, grid)[0]})
    return DrawnLabel(keys, from_array(box, rest, Axis.K))


def _leave_gaps(keys: MaskStack) -> bool:
    """Return whether two parallel keys have slices between them."""
    return any(a.axis is b.axis and b.slice - a.slice > 1 for a, b in pairwise(sorted(keys)))


def _read_named_slices(
    regions: Mapping[int, Callable[[], Cropped]], slices: Collection[SliceIndex], grid: Grid
) -> dict[int, DrawnLabel]:
    """Take each label's pixels on these slices as its keys. Whatever else it has must be specks."""
    found, misplaced = {}, []
    for label, crop in regions.items():
        box, inside = crop()
        keys, rest = _take_slices((box, inside), slices)
        others = from_array(box, rest, Axis.K)
        if keys and are_specks(rest):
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
    return bool(np.less_equal(measure_flatness(inside)[:2], _MAX_FINISHED_FLATNESS).all())


def _choose_axis(label: int, inside: BoolArray, likely: list[Axis], certain: set[Axis]) -> Axis:
    """Choose among a label's `likely` axes, or raise an error if that would be a guess.

    A label that is too small to show its own axis follows the `certain` ones, if they all agree.
    """
    if len(likely) < 2:
        return likely[0] if likely else Axis.K
    if len(certain) == 1 and certain <= set(likely) and not any(find_flat_axes(inside)):
        return next(iter(certain))
    raise InputError(
        f"Label {label} could be drawn on slices along {' or '.join(sorted(likely))}. "
        "Name the slices that are drawn, or name the axis."
    )


def _find_likely_axes(inside: BoolArray) -> Iterator[Axis]:
    """Yield the axes across which a label lies flat or, failing that, skips slices."""
    is_flat = False
    for axis in find_flat_axes(inside):
        is_flat = True
        yield axis
    if not is_flat:
        yield from (axis for axis in Axis if not axis.slices(inside).any(axis=(1, 2)).all())
