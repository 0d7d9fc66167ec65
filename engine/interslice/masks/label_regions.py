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

_FEW_LABELS = 8
_VOXELS_AT_ONCE = 2**20

Cropped = tuple[Box, BoolArray]
"""A bounding box, and the voxels there."""


def find_label_regions(voxels: NDArray[Any], noun: str) -> dict[int, Callable[[], Cropped]]:
    """A way to crop each label, so that only one at a time takes memory. `noun` is plural."""
    swapped = f"Are the image and the {noun} swapped?"
    boxes = []
    present, labels = np.flatnonzero(voxels.any(axis=(1, 2))), np.zeros(0, voxels.dtype)
    for part in chunk_slices(len(present), _VOXELS_AT_ONCE // voxels[0].size):
        values, corners = _runs(voxels, present[part])
        labels = np.union1d(labels, values)
        if labels[0] < 0 or labels[-1] > MAX_LABEL or (labels != np.round(labels)).any():
            raise InputError(
                f"Labels must be whole numbers from 0 to {MAX_LABEL}, and the {noun} hold others. "
                + swapped
            )
        if labels.size > MAX_LABELS:
            raise InputError(
                f"The {noun} hold {labels.size} different values or more, past the limit of "
                f"{MAX_LABELS}. " + swapped
            )
        boxes.append(_around(values, corners))
    if labels.size > _FEW_LABELS and _is_speckled(voxels):
        raise InputError(f"The {noun} look like a scan. {swapped}")
    if not boxes:
        return {}
    labels, corners = _around(*map(np.concatenate, zip(*boxes, strict=True)))
    return {
        int(label): partial(_cropped, voxels, label, box)
        for label, box in zip(labels, corners.tolist(), strict=True)
    }


def _runs(voxels: NDArray[Any], slices: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The value of each labelled run along a row, with its least [k, j, i] and minus its end."""
    part = voxels[slices]
    flat, is_start = part.ravel(), np.ones(part.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=is_start[1:-1])
    is_start[:: part.shape[2]] = True
    starts = np.flatnonzero(is_start)
    runs = np.flatnonzero(flat[starts[:-1]])
    n, j, i = np.unravel_index(starts[runs], part.shape)
    k, end = slices[n], i + starts[runs + 1] - starts[runs]
    return flat[starts[runs]], np.column_stack([k, j, i, -1 - k, -1 - j, -end])


def _around(values: NDArray[Any], corners: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    order = values.argsort(kind="stable")
    labels, firsts = np.unique(values[order], return_index=True)
    return labels, np.minimum.reduceat(corners[order], firsts)


def _cropped(voxels: NDArray[Any], label: object, corners: list[int]) -> Cropped:
    box = Box.between(corners[:3], np.negative(corners[3:]))
    return box, voxels[box] == label


def _is_speckled(voxels: NDArray[Any]) -> bool:
    """Whether, along every axis, a third of the labelled voxels border another label."""
    for axis in reversed(Axis):
        slices = axis.slices(voxels)
        changes = sum(
            np.count_nonzero((this != following) & (this != 0) & (following != 0))
            for this, following in pairwise(slices)
        )
        if 3 * changes < np.count_nonzero(slices[:-1]):
            return False
    return True
