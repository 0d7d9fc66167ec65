"""Masks that are saved as pictures, with a colour for each structure."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_COLOURS = 255
_BLACK, _WHITE = 0x000000, 0xFFFFFF


class ColourCode(NamedTuple):
    """The labels that the colours of a mask stand for.

    `labels` are 0 in the background. Label n has `colours[n - 1]`, as red, green and blue.
    """

    labels: NDArray[np.uint8]
    colours: list[tuple[int, ...]]


def find_colour_code(voxels: NDArray[Any]) -> ColourCode | None:
    """Number the colours of an array [k, j, i, channel], or return None if there are too many.

    The background is black or white, or else the commonest colour. The labels are in order from
    red to blue.
    """
    maximum = 255 if voxels.dtype.itemsize == 1 else max(float(voxels[..., :3].max()), 1e-30)
    counts: dict[int, int] = {}
    for pixels in voxels:
        histogram = np.unique(_encode_colours(pixels, maximum), return_counts=True)
        for code, count in zip(*histogram, strict=True):
            counts[int(code)] = counts.get(int(code), 0) + int(count)
            if len(counts) > MAX_COLOURS:
                return None
    background = max(counts.keys() & {_BLACK, _WHITE} or counts, key=counts.__getitem__)
    codes, foreground = sorted(counts), sorted(counts.keys() - {background}, reverse=True)
    by_label = [background, *foreground]
    lookup = np.array([by_label.index(code) for code in codes], np.uint8)
    labels = [lookup[np.searchsorted(codes, _encode_colours(pixels, maximum))] for pixels in voxels]
    return ColourCode(np.array(labels), [tuple(code.to_bytes(3)) for code in foreground])


def _encode_colours(pixels: NDArray[Any], maximum: float) -> NDArray[np.uint32]:
    """Return each pixel's colour as 0xRRGGBB, where a channel's `maximum` becomes 255."""
    channels = pixels[..., :3]
    if channels.dtype != np.uint8:
        channels = np.clip(np.nan_to_num(channels * (255 / maximum)), 0, 255).round()
    red, green, blue = np.moveaxis(channels.astype(np.uint32), -1, 0)
    return np.asarray(red << 16 | green << 8 | blue)
