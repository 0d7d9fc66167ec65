"""Turns a structure's voxels into curves that enclose exactly those voxels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from interslice._typing import Float64Array
from interslice.curves.contours import mask_outlines
from interslice.curves.polyline import spline
from interslice.curves.rasterise import fill_polygon
from interslice.curves.spline import Curve, signed_area, sort_outer_first
from interslice.errors import InputError
from interslice.image.grid import Axis
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex, reslice
from interslice.model.curve_json import MAX_POINTS
from interslice.model.structure import Structure

MAX_CURVES = 10_000
_FIRST_SPAN = 24  # Pixels.
_SMOOTHING, _LEEWAY = 1.5, 0.4
_TOO_INTRICATE = "This structure is too intricate to edit as curves. Draw on it as it is."


def convert_to_curves(structure: Structure, axis: Axis) -> Iterator[Structure | None]:
    """Yield None for each slice, and last the structure with a key on each.

    The empty slices between are marked as ends, so nothing is filled until those are taken away.
    """
    keys, curves, count = reslice(axis, structure.masks), {}, 0
    for plane, mask in keys.items():
        curves[plane] = mask_to_curves(mask)
        count += len(curves[plane])
        if count > MAX_CURVES:
            raise InputError(_TOO_INTRICATE)
        yield None
    gaps = [(m, n) for (_, m), (_, n) in pairwise(sorted(keys)) if n - m > 1]
    ends = frozenset(SliceIndex(axis, end) for m, n in gaps for end in (m + 1, n - 1))
    yield replace(structure, curves=curves, keys=keys, ends=ends, voxels={}, filled={}).with_gaps()


def mask_to_curves(mask: SliceMask) -> tuple[Curve, ...]:
    return tuple(
        Curve(tuple((x, y) for x, y in _needed(line).tolist()), hole=signed_area(line) < 0)
        for line in sort_outer_first(mask_outlines(mask))
    )


def _needed(line: Float64Array) -> Float64Array:
    """Few of an outline's points, through which a spline encloses the same pixels."""
    low = np.floor(line.min(axis=0)) - _FIRST_SPAN // 2
    width, height = (np.ceil(line.max(axis=0)) - low).astype(int) + _FIRST_SPAN // 2
    wanted, nearest = fill_polygon(line - low, width, height), KDTree(line - low)
    count = max(len(line) // _FIRST_SPAN, 4)
    chosen = np.unique(np.arange(count) * len(line) // count)
    smooth = _smoothed(line)
    while len(chosen) <= MAX_POINTS:
        wrong = np.argwhere(
            fill_polygon(spline(smooth[chosen], True) - low, width, height) != wanted
        )
        if not len(wrong):
            return np.array(smooth[chosen])
        if len(chosen) == len(line):
            return line
        near = np.unique(nearest.query(wrong[:, ::-1])[1])
        spans = np.searchsorted(chosen, near, "right")
        # One point for each span at fault, amid its faults.
        added = [e[len(e) // 2] for e in np.split(near, np.flatnonzero(np.diff(spans)) + 1)]
        if not np.setdiff1d(added, chosen).size:
            free = np.setdiff1d(range(len(line)), chosen)
            added = free[KDTree(line[free]).query(line[near])[1]].tolist()
        chosen = np.union1d(chosen, added)
    raise InputError(_TOO_INTRICATE)


def _smoothed(line: Float64Array) -> Float64Array:
    """Without the pixels' steps, yet with each point still between its own two pixels."""
    blurred = ndimage.gaussian_filter1d(line, _SMOOTHING, 0, mode="wrap")
    moves = np.clip(blurred - line, -_LEEWAY, _LEEWAY) * (line % 1 != 0)
    return np.array((line + moves).round(2))
