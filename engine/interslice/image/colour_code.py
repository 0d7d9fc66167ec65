"""Masks that are saved as pictures, with a colour for each structure."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_COLOURS = 255


class ColourCode(NamedTuple):
    """`labels` are 0 in the background. Label n has `colours[n - 1]`, as red, green and blue."""

    labels: NDArray[np.uint8]
    colours: list[tuple[int, ...]]


def find_colour_code(voxels: NDArray[Any]) -> ColourCode | None:
    """For [k, j, i, channel], or None if there are too many colours for a mask.

    The background is black or white, or else the commonest colour. Labels go from red to blue.
    """
    top = 255 if voxels.dtype.itemsize == 1 else max(float(voxels[..., :3].max()), 1e-30)
    counts: dict[int, int] = {}
    for pixels in voxels:
        for code, count in zip(*np.unique(_codes(pixels, top), return_counts=True), strict=True):
            counts[int(code)] = counts.get(int(code), 0) + int(count)
            if len(counts) > MAX_COLOURS:
                return None
    background = max(counts.keys() & {0, 0xFFFFFF} or counts, key=counts.__getitem__)
    codes, known = sorted(counts.keys() - {background}, reverse=True), sorted(counts)
    numbers = np.array([0 if e == background else codes.index(e) + 1 for e in known], np.uint8)
    labels = np.array([numbers[np.searchsorted(known, _codes(e, top))] for e in voxels])
    return ColourCode(labels, [tuple(code.to_bytes(3)) for code in codes])


def _codes(pixels: NDArray[Any], top: float) -> NDArray[np.uint32]:
    """Each pixel's colour as 0xRRGGBB."""
    channels = pixels[..., :3]
    if channels.dtype != np.uint8:
        channels = np.clip(np.nan_to_num(channels * (255 / top)), 0, 255).round()
    red, green, blue = np.moveaxis(channels.astype(np.uint32), -1, 0)
    return np.asarray(red << 16 | green << 8 | blue)
