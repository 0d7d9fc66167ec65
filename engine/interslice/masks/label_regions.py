"""Finds the labels of a label volume, and where each lies, without a copy of the volume."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray
from interslice.chunks import chunk_slices
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.masks.labelmap import MAX_LABEL, MAX_LABELS

_FEW_LABELS = 8  # A volume with no more values than this is never taken for a scan.
_CHUNK_VOXELS = 2**20

Cropped = tuple[Box, BoolArray]
"""A bounding box, and the mask within it."""


def find_label_regions(voxels: NDArray[Any], noun: str) -> dict[int, Callable[[], Cropped]]:
    """Return, for each label, a function that crops its mask out of `voxels`.

    Only the label in hand then takes memory. Values that cannot be labels raise an `InputError`,
    which calls them by the plural `noun`.
    """
    advice = f"Are the image and the {noun} swapped?"
    chunk_bounds = []
    labelled_slices, labels = np.flatnonzero(voxels.any(axis=(1, 2))), np.zeros(0, voxels.dtype)
    for chunk in chunk_slices(len(labelled_slices), _CHUNK_VOXELS // voxels[0].size):
        values, bounds = _find_runs(voxels, labelled_slices[chunk])
        labels = np.union1d(labels, values)
        if labels[0] < 0 or labels[-1] > MAX_LABEL or (labels != np.round(labels)).any():
            raise InputError(
                f"Labels must be whole numbers from 0 to {MAX_LABEL}, and the {noun} hold others. "
                + advice
            )
        if labels.size > MAX_LABELS:
            raise InputError(
                f"The {noun} hold {labels.size} different values or more, past the limit of "
                f"{MAX_LABELS}. " + advice
            )
        chunk_bounds.append(_merge_bounds(values, bounds))
    if labels.size > _FEW_LABELS and _is_speckled(voxels):
        raise InputError(f"The {noun} look like a scan. {advice}")
    if not chunk_bounds:
        return {}
    labels, bounds = _merge_bounds(*map(np.concatenate, zip(*chunk_bounds, strict=True)))
    return {
        int(label): partial(_crop_label, voxels, label, Box.between(row[:3], -row[3:]))
        for label, row in zip(labels, bounds, strict=True)
    }


def _find_runs(
    voxels: NDArray[Any], slices: NDArray[np.intp]
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the value and the bounds of each run of one label along a row of these slices.

    Bounds are the start of a box followed by minus its stop, so that one minimum merges boxes.
    """
    chunk = voxels[slices]
    flat, is_start = chunk.ravel(), np.ones(chunk.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=is_start[1:-1])
    is_start[:: chunk.shape[2]] = True
    starts = np.flatnonzero(is_start)
    runs = np.flatnonzero(flat[starts[:-1]])
    n, j, i = np.unravel_index(starts[runs], chunk.shape)
    k, stop = slices[n], i + starts[runs + 1] - starts[runs]
    return flat[starts[runs]], np.column_stack([k, j, i, -1 - k, -1 - j, -stop])


def _merge_bounds(
    values: NDArray[Any], bounds: NDArray[np.intp]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each distinct value, and the bounds around all those that it was listed with."""
    order = values.argsort(kind="stable")
    labels, firsts = np.unique(values[order], return_index=True)
    return labels, np.minimum.reduceat(bounds[order], firsts)


def _crop_label(voxels: NDArray[Any], label: object, box: Box) -> Cropped:
    return box, voxels[box] == label


def _is_speckled(voxels: NDArray[Any]) -> bool:
    """Return whether, along every axis, a third of the labelled voxels border another label."""
    for axis in reversed(Axis):
        slices = axis.slices(voxels)
        changes = sum(
            np.count_nonzero((current != following) & (current != 0) & (following != 0))
            for current, following in pairwise(slices)
        )
        if 3 * changes < np.count_nonzero(slices[:-1]):
            return False
    return True
