"""Outlines of images and masks, as closed polygons of (x, y) points."""

from itertools import pairwise

import numpy as np
from skimage.measure import find_contours

from interslice._typing import BoolArray, Float32Array, Float64Array
from interslice.masks.slice_mask import SliceMask

# These are the tables of marching squares. A cell's code has a bit for each of its corners, in
# reading order. A cell has a second edge only where opposite corners are set, and those are joined.
_N, _E, _S, _W = (0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)
_FIRST_EDGES = np.array(
    [
        *((_N, _N), (_W, _N), (_N, _E), (_W, _E), (_W, _S), (_N, _S), (_W, _N), (_S, _E)),
        *((_S, _E), (_N, _E), (_N, _S), (_W, _S), (_W, _E), (_N, _E), (_W, _N), (_N, _N)),
    ]
)
_SECOND_EDGES = {6: np.array([_S, _E]), 9: np.array([_W, _S])}


def trace_zero_contours(field: Float32Array) -> list[Float64Array]:
    """Trace the outlines of `field < 0`, closed along the image's edge.

    The outline of a hole has a negative signed area.
    """
    padded = np.abs(np.pad(field, 1, "edge")) + np.float32(1e-6)
    padded[1:-1, 1:-1] = field
    return [line[:-1, ::-1] - 1 for line in find_contours(padded, 0, positive_orientation="high")]


def find_zero_crossings(fields: Float32Array, inside: BoolArray) -> list[Float64Array]:
    """Return, for each of a stack of fields, the points where it crosses zero between two pixels.

    They lie on its outlines in no order, and are much quicker to find than the outlines are.
    `inside` must be `fields < 0`.
    """
    depth, height, width = inside.shape
    changes = np.zeros((depth, 2, height, width), bool)
    np.not_equal(inside[..., 1:], inside[..., :-1], out=changes[:, 0, :, :-1])
    np.not_equal(inside[:, 1:], inside[:, :-1], out=changes[:, 1, :-1])
    k, down, y, x = np.unravel_index(np.flatnonzero(changes), changes.shape)
    here, there = fields[k, y, x], fields[k, y + down, x + 1 - down]
    fraction, points = here / (here - there), np.empty((len(k), 2))
    points[:, 0], points[:, 1] = x + fraction * (1 - down), y + fraction * down
    ends = np.searchsorted(k, np.arange(depth + 1)).tolist()
    return [points[start:end] for start, end in pairwise(ends)]


def trace_outlines(mask: SliceMask) -> list[Float64Array]:
    """Trace the outlines of a mask, half way between the centres of set and unset pixels."""
    if not mask.area:
        return []
    field = np.where(mask.pixels(), np.float32(-1), np.float32(1))
    return [line + np.array([mask.box.left, mask.box.top]) for line in trace_zero_contours(field)]


def find_outline_segments(mask: SliceMask) -> Float64Array:
    """Return the line segments of a mask's outlines in no order, as [segment, end] of (x, y)."""
    height, width = mask.box.shape
    pitch = width + 2
    padded = np.zeros((height + 2, pitch), np.uint8)
    padded[1:-1, 1:-1] = mask.pixels()
    flat = padded.ravel()
    pairs = flat[:-1] + 2 * flat[1:]
    codes = pairs[:-pitch] + 4 * pairs[pitch:]
    cells = np.flatnonzero(codes - np.uint8(1) < 14)  # Codes 0 and 15 have no edge.
    codes, (y, x) = codes[cells], np.divmod(cells, pitch)
    corners = np.column_stack([x + (mask.box.left - 1.0), y + (mask.box.top - 1.0)])[:, None]
    edges: Float64Array = corners + _FIRST_EDGES.take(codes, 0)
    for code, edge in _SECOND_EDGES.items():
        if code in codes.tobytes():
            edges = np.concatenate([edges, corners[codes == code] + edge])
    return edges
