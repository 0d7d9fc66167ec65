"""The evidence on each voxel that could be vessel, from which any sensitivity's result follows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice.image.grid import Grid
from interslice.image.wall import WallDepths
from interslice.progress import Progress
from interslice.vessels.mixture import Mixture
from interslice.vessels.options import Tensor, VesselOptions
from interslice.vessels.roi import SearchRoi
from interslice_kernels import orientation
from interslice_kernels.runtime import DeviceStack, Runtime


class Candidates(NamedTuple):
    """The voxels that could be vessel, by ascending flat index in the region.

    A score says how far a voxel stands out, in standard deviations of its background. A level is
    the contrast of its vessel, over that of the brightest ones. A frame is the local orientation,
    as two packed directions.
    """

    indices: NDArray[np.intp]
    scores: Float32Array
    levels: Float32Array
    frames: Float32Array

    @staticmethod
    def merge(parts: list["Candidates"]) -> "Candidates":
        """Join the candidates of all tiles. This empties `parts`, to free their memory early."""
        columns = list(zip(*parts, strict=True))
        parts.clear()
        order = np.concatenate(columns[0]).argsort(kind="stable")
        return Candidates(*(np.concatenate(columns.pop(0))[order] for _ in Candidates._fields))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that ICM needs to grow the vessels, without the image itself.

    `box` is the region's place in the `grid`. `inside` marks its `roi_size` voxels there, unless
    they fill the box. `intensity_range` was given, or learnt from a click. A value of the mixture,
    times `unit` and plus `zero`, is an intensity of the scan. `is_rim` marks the candidates beside
    bone, or beside what is past a given range, and `max_rim_fraction` limits a tree's share.
    """

    box: Box
    grid: Grid
    inside: BoolArray | None
    roi_size: int
    is_isolated: bool
    intensity_range: tuple[float, float] | None
    zero: float
    unit: float
    options: VesselOptions
    mixture: Mixture
    candidates: Candidates
    is_rim: BoolArray
    max_rim_fraction: float
    is_textured: bool
    """Whether the scores rise and fall with tissue, into which the prior would seep by degrees."""
    wall: WallDepths | None

    @staticmethod
    def from_parts(
        roi: SearchRoi,
        options: VesselOptions,
        mixture: Mixture,
        parts: list[Candidates],
        is_textured: bool = False,
        wall: WallDepths | None = None,
    ) -> "Evidence":
        candidates, trees = Candidates.merge(parts), options.parameters.trees
        return Evidence(
            box=roi.box,
            grid=roi.grid,
            inside=None if roi.inside.all() else roi.inside,
            intensity_range=roi.example.intensity_range if roi.example else options.intensity_range,
            roi_size=int(np.count_nonzero(roi.inside)),
            is_isolated=roi.is_isolated,
            zero=roi.zero,
            unit=roi.unit,
            options=options,
            mixture=mixture,
            candidates=candidates,
            is_rim=roi.is_rim(candidates.indices),
            max_rim_fraction=trees.max_bone_fraction
            if roi.example and options.seeds
            else trees.max_rim_fraction,
            is_textured=is_textured,
            wall=wall,
        )

    def to_scan_indices(self, members: NDArray[Any] | slice) -> NDArray[np.intp]:
        """Return the flat indices in the scan of some of the candidates."""
        indices = self.candidates.indices[members]
        if self.box.shape == self.grid.shape:
            return indices
        (_, height, width), (_, rows, columns) = self.box.shape, self.grid.shape
        first = np.ravel_multi_index(self.box.start, self.grid.shape)
        lines = indices // width
        return np.asarray(
            indices
            + first
            + lines * (columns - width)
            + lines // height * ((rows - height) * columns)
        )

    def is_inside(self, indices: NDArray[np.intp]) -> BoolArray:
        """Return which flat indices in the scan are in the region. All must lie in its box."""
        if self.inside is None:
            return np.ones(len(indices), bool)
        points = np.transpose(np.unravel_index(indices, self.grid.shape)) - self.box.start
        return np.asarray(self.inside[*points.T])


def search_progress(fraction: float) -> Progress:
    return Progress.from_fraction("Finding vessels", fraction)


def only_noise_note(dark: bool) -> str:
    return f"No {'dark' if dark else 'bright'} structure stands out from the noise."


def estimate_frames(runtime: Runtime, volume: DeviceStack, options: VesselOptions) -> DeviceStack:
    """Return the local orientation of a volume."""
    if options.effective_tensor is Tensor.GRADIENT:
        tensors = orientation.compute_gradient_tensor(runtime, volume, options.parameters.tensor)
    else:
        tensors = orientation.compute_quadrature_tensor(runtime, volume, options.parameters.tensor)
    return orientation.compute_frames(runtime, tensors)


def download_frames(runtime: Runtime, frames: DeviceStack, tile: Chunk) -> Float32Array:
    """Return the frames of a tile without its halo, with their two channels first."""
    channels = runtime.download(frames)
    return channels.reshape(2, -1, *channels.shape[1:])[:, *tile.inner]
