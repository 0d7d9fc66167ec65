"""What is known of each voxel that could be vessel, from which any sensitivity's result follows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice.progress import Progress
from interslice.vessels.mixture import Mixture
from interslice.vessels.options import Tensor, VesselOptions
from interslice.vessels.roi import SearchRoi
from interslice_kernels import orientation
from interslice_kernels.runtime import DeviceStack, Runtime

LEAST_PROOF = 3
"""How many scores beyond noise show that a region holds something."""


def search_progress(fraction: float) -> Progress:
    return Progress.from_fraction("Finding vessels", fraction)


class Candidates(NamedTuple):
    """Voxels by ascending flat index in the region.

    A score counts deviations of the noise above the background. A margin is over 1 inside a wall.
    """

    indices: NDArray[np.intp]
    scores: Float32Array
    margins: Float32Array
    frames: Float32Array

    @staticmethod
    def of(
        chosen: BoolArray,
        box: Box,
        region: SearchRoi,
        scores: Float32Array,
        margins: Float32Array,
        frames: Float32Array,
    ) -> "Candidates":
        """From arrays over a `box` of the region. `frames` has the two channels first."""
        at = np.unravel_index(np.flatnonzero(chosen), chosen.shape)
        indices = box.flat_indices(at, region.shape)
        return Candidates(
            indices, scores[at], margins[at], np.column_stack([each[at] for each in frames])
        )

    @staticmethod
    def joined(parts: list["Candidates"]) -> "Candidates":
        """Empties `parts`, so that they take no memory beside the result."""
        columns = list(zip(*parts, strict=True))
        parts.clear()
        order = np.concatenate(columns[0]).argsort(kind="stable")
        return Candidates(*(np.concatenate(columns.pop(0))[order] for _ in Candidates._fields))


@dataclass(frozen=True, eq=False)
class Evidence:
    """The mixture is of values that are intensities when multiplied by `unit`, plus `zero`."""

    box: Box
    shape: tuple[int, ...]
    size: int
    is_isolated: bool
    zero: float
    unit: float
    options: VesselOptions
    mixture: Mixture
    candidates: Candidates
    is_rim: BoolArray
    is_textured: bool = False
    """Whether scores rise and fall with tissue, into which the prior would seep by degrees."""

    @staticmethod
    def of(
        region: SearchRoi, options: VesselOptions, mixture: Mixture, parts: list[Candidates]
    ) -> "Evidence":
        candidates = Candidates.joined(parts)
        size = int(np.count_nonzero(region.inside))
        frame = region.box, region.shape, size, region.is_isolated
        is_rim = region.is_rim(candidates.indices)
        return Evidence(*frame, region.zero, region.unit, options, mixture, candidates, is_rim)


def beyond_noise(count: int) -> float:
    """A score that noise does not reach in `count` voxels, even if correlated and skewed."""
    return math.sqrt(2 * math.log(count)) + 1.7


def only_noise(dark: bool) -> str:
    return f"No {'dark' if dark else 'bright'} structure stands out from the noise."


def frames_of(
    runtime: Runtime, volume: DeviceStack, tensor: Tensor, wanted: DeviceStack | None = None
) -> DeviceStack:
    is_gradient = tensor is Tensor.GRADIENT
    tensors = orientation.gradient_tensor if is_gradient else orientation.quadrature_tensor
    return orientation.frames_of(runtime, tensors(runtime, volume), wanted)


def own_frames(runtime: Runtime, frames: DeviceStack, tile: Chunk) -> Float32Array:
    """The two channels of the tile's own part."""
    both = runtime.download(frames)
    return both.reshape(2, -1, *both.shape[1:])[:, *tile.inner]
