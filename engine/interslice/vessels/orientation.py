"""The direction of the vessels, which is estimated at half resolution, and smoothing along it."""

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array
from interslice.image.box import Box
from interslice.vessels.cores import Cores
from interslice.vessels.evidence import download_frames, estimate_frames
from interslice.vessels.options import VesselOptions
from interslice.vessels.scales import ScaleSpace
from interslice.vessels.tiles import TENSOR_CHANNELS, split_into_tiles
from interslice_kernels.orientation import TENSOR_RADIUS
from interslice_kernels.prior import Prior, smooth_along
from interslice_kernels.runtime import DeviceStack, Runtime


class Orientation:
    """The frames of the orientation tensor on level 1, which serve the voxels of each cell."""

    def __init__(
        self, runtime: Runtime, scales: ScaleSpace, cores: Cores, options: VesselOptions
    ) -> None:
        self._runtime, self._smoothing = runtime, options.parameters.smoothing
        level = scales.levels[1]
        self._cell, self._frames = level.cell, np.empty((2, *level.shape), np.float32)
        for tile in split_into_tiles(runtime, level.shape, TENSOR_RADIUS, TENSOR_CHANNELS):
            image = cores.upload_filled(scales.means[1], level, tile.outer)
            frames = estimate_frames(runtime, image, options)
            self._frames[:, *tile.own] = download_frames(runtime, frames, tile)

    def smooth(self, image: DeviceStack, box: Box) -> DeviceStack:
        """Average the voxels of a box along the vessels. The box starts at even indices."""
        cells = Box.between(
            np.floor_divide(box.start, self._cell), -(-np.array(box.stop) // self._cell)
        )
        axes, smoothing = self._runtime.upload(self._frames[0][cells]), self._smoothing
        prior = Prior(smoothing.distance_sigma, beta1=smoothing.neighbour_weight)
        return smooth_along(self._runtime, image, axes, self._cell, prior, smoothing.passes)

    def look_up(self, points: tuple[NDArray[np.intp], ...], box: Box) -> Float32Array:
        """Return a row of two packed directions for each of these voxels of a box."""
        cells = [
            (along + start) // voxels
            for along, start, voxels in zip(points, box.start, self._cell, strict=True)
        ]
        flat = np.ravel_multi_index(cells, self._frames.shape[1:])
        return np.column_stack([channel.take(flat) for channel in self._frames])
