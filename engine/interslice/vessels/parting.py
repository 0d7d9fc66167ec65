"""Parts one tree of vessels between inside and outside clicks."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.segmentation import watershed

from interslice._typing import BoolArray
from interslice.image.volume import Volume


class TreeParter:
    """Parts the tree that has these ascending flat `indices` in a scan, where it is narrowest."""

    def __init__(self, indices: NDArray[np.intp], volume: Volume, dark: bool) -> None:
        points = np.array(np.unravel_index(indices, volume.shape))
        self._points = points - points.min(axis=1, keepdims=True) + 1
        self._mask = np.zeros(self._points.max(axis=1) + 2, bool)
        self._mask[tuple(self._points)] = True
        self._depths = np.asarray(ndimage.distance_transform_edt(self._mask, volume.spacing[::-1]))

    def part(self, clicked: NDArray[np.intp], keeps: BoolArray) -> BoolArray:
        """Return which voxels go with the inside clicks. `clicked` are positions in `indices`."""
        markers = np.zeros(self._mask.shape, np.int32)
        markers[tuple(self._points[:, clicked])] = 1 + keeps
        sides = watershed(-self._depths, markers, connectivity=3, mask=self._mask)
        return np.asarray(sides[tuple(self._points)] == 2)
