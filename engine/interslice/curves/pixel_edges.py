"""Outlines that run along the edges of a mask's pixels, so that they enclose exactly those."""

import numpy as np
from scipy import ndimage

from interslice._typing import BoolArray, Float64Array
from interslice.masks.slice_mask import SliceMask

# Right, down, left and up, as steps of (y, x). Each is a right turn from the one before.
_STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])


def edge_outlines(mask: SliceMask) -> list[Float64Array]:
    """One polygon of (x, y) corners for each island. A slit of no width leads to each hole.

    Readers disagree on whether a polygon within another is a hole. On a slit they all agree.
    """
    inside = np.pad(mask.pixels(), 2)
    # Around each corner of the pixels, clockwise from the upper left.
    a, b, c, d = inside[:-1, :-1], inside[:-1, 1:], inside[1:, 1:], inside[1:, :-1]
    leaves = np.array([c & ~b, d & ~c, a & ~d, b & ~a])  # With the inside on the right.
    _cut_slits(leaves, inside)
    headings, y, x = np.nonzero(leaves)
    numbers = np.zeros(leaves.shape, np.int32)
    numbers[headings, y, x] = range(len(headings))
    ahead = y + _STEPS[headings, 0], x + _STEPS[headings, 1]
    turned = (headings - 1) % 4
    for choice in headings, (headings + 1) % 4:  # Right before straight on, and that before left.
        turned = np.where(leaves[choice, *ahead], choice, turned)
    corners = np.column_stack([ahead[1] + mask.box.left, ahead[0] + mask.box.top]) - 1.5
    is_corner = turned != headings
    return [corners[loop][is_corner[loop]] for loop in _loops(numbers[turned, *ahead].tolist())]


def _cut_slits(leaves: BoolArray, inside: BoolArray) -> None:
    """From each hole's first pixel straight up, to an outline that starts higher."""
    gaps, _ = ndimage.label(~inside, np.ones((3, 3)))
    for number, (rows, columns) in enumerate(ndimage.find_objects(gaps)[1:], 2):
        y = rows.start - 1
        x = columns.start + int(np.argmax(gaps[rows.start, columns] == number)) - 1
        while inside[y, x] and inside[y, x + 1]:
            leaves[3, y, x] = leaves[1, y - 1, x] = True
            y -= 1


def _loops(following: list[int]) -> list[list[int]]:
    loops, is_used = [], [False] * len(following)
    for edge in range(len(following)):
        loop = []
        while not is_used[edge]:
            is_used[edge] = True
            loop.append(edge)
            edge = following[edge]
        if loop:
            loops.append(loop)
    return loops
