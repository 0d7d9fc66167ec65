"""The default preset's evidence: the voxels that lie within a wall, and that a core vouches for."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from interslice._typing import BoolArray
from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice.image.wall import WallDepths
from interslice.progress import Steps
from interslice.vessels.background import estimate_far_background, estimate_near_background
from interslice.vessels.cores import Cores
from interslice.vessels.even_mixture import fit_even_mixture
from interslice.vessels.evidence import Candidates, Evidence, search_progress
from interslice.vessels.flow_profile import Profile
from interslice.vessels.options import VesselOptions
from interslice.vessels.orientation import Orientation
from interslice.vessels.pyramid import Field
from interslice.vessels.roi import NoVesselsError, SearchRoi
from interslice.vessels.scales import ScaleSpace
from interslice.vessels.tiles import split_into_tiles
from interslice.vessels.walls import Walls
from interslice_kernels.gaps import fill_gaps
from interslice_kernels.ridges import Images, Surroundings
from interslice_kernels.runtime import DeviceStack, Runtime

# The fraction of the time that has passed after each stage, for the progress bar.
_SCALED, _CORED, _WALLED, _PREPARED = 0.1, 0.2, 0.3, 0.4
_DEPTH_PER_MARGIN = 1.6  # The widest margin of a filled vessel then just fits a depth's range.


def gather_default_evidence(
    runtime: Runtime, roi: SearchRoi, options: VesselOptions
) -> Steps[Evidence]:
    scales = ScaleSpace(roi, options.parameters.scales, options.parameters.background.far_span)
    if scales.peak <= 0:
        raise NoVesselsError("Nothing in the region stands out from its surroundings.")
    analysis = _Analysis(runtime, roi, scales, options)
    yield from analysis.prepare()
    runtime.release()

    tiles = split_into_tiles(runtime, roi.shape, analysis.halo)
    tiles = [tile for tile in tiles if roi.allowed[tile.own].any()]
    parts, walls, mixture = [], [], analysis.mixture
    for done, tile in enumerate(tiles):
        yield search_progress(_PREPARED + (1 - _PREPARED) * done / len(tiles))
        candidates, wall = analysis.collect(tile)
        parts.append(candidates)
        walls.append(wall)
    del scales, analysis  # Merging takes memory of its own.
    runtime.release()
    return Evidence.from_parts(roi, options, mixture, parts, wall=_merge_walls(walls))


class _Analysis:
    """Works down from the coarsest level, and then judges the region's voxels tile by tile."""

    def __init__(
        self, runtime: Runtime, roi: SearchRoi, scales: ScaleSpace, options: VesselOptions
    ) -> None:
        self._runtime, self._roi, self._scales, self._options = runtime, roi, scales, options
        self._parameters = options.parameters

    def prepare(self) -> Steps[None]:
        """Do the work of the levels above 0, which leaves the `mixture` and the tiles' `halo`."""
        runtime, roi, scales, options = self._runtime, self._roi, self._scales, self._options
        parameters = options.parameters
        yield search_progress(_SCALED)
        far = estimate_far_background(runtime, scales, parameters.background)
        self._cores = cores = Cores(runtime, scales, far, parameters.cores)
        yield search_progress(_CORED)
        near = estimate_near_background(
            runtime, scales, far, cores.blurred, cores.mark_vessel_blocks()
        )
        self._clutter = cores.measure_finest_clutter(near)
        self.mixture, profile = fit_even_mixture(roi, scales, near, options)
        if profile is not Profile.FILLED:  # So low a wall would take the bright side of any step.
            higher = Field(ndimage.maximum_filter(near.level.values, 3), near.level.cell)
            near = near._replace(level=higher)
        self._background = near.level
        self._walls = Walls(runtime, scales, cores.blurred, near, profile, parameters.walls)
        # On thick slices, each array of level 1 takes a byte for each voxel.
        del near, cores.blurred
        runtime.release()
        yield search_progress(_WALLED)
        self._orientation = Orientation(runtime, scales, cores, options)
        scales.drop_arrays()
        passes, reach = parameters.smoothing.passes, parameters.cores.reach
        # One more voxel tells where the wall runs at a tile's edge.
        self.halo = 1 + max(passes + max(parameters.scales.peak_radius, 1 + reach), cores.halo)

    def collect(self, tile: Chunk) -> tuple[Candidates, WallDepths]:
        """Return a tile's candidates, and the depths of the voxels on both sides of their wall."""
        roi, parameters, peak = self._roi, self._parameters, np.float32(self._scales.peak)
        stacks = self._judge(tile.outer)
        scores, margins, peaks = (self._runtime.download(stack, wait=False) for stack in stacks)
        self._runtime.finish()
        is_candidate = scores > parameters.growth.min_score / parameters.sensitivity.max_gain
        is_candidate &= (margins > 0) & roi.allowed[tile.outer]
        if roi.example:
            is_candidate &= peaks > parameters.seed.min_level * peak

        points = _list_points(is_candidate[tile.inner])
        candidates = Candidates(
            tile.own.flat_indices(points, roi.shape),
            scores[tile.inner][points],
            peaks[tile.inner][points] / peak,
            self._orientation.look_up(points, tile.own),
        )
        points = _list_points(_mark_boundary(is_candidate)[tile.inner])
        depths = np.clip(np.float32(_DEPTH_PER_MARGIN) * margins[tile.inner][points], -1, 1)
        return candidates, WallDepths(roi.to_scan_indices(tile.own, points), depths)

    def _judge(self, box: Box) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """Return each voxel's score, its margin over the wall, and the peak contrast near it."""
        runtime, level, cores = self._runtime, self._scales.levels[0], self._cores
        background = self._background.interpolate(runtime, level, box)
        image = runtime.upload(self._roi.values_inside(box))
        if self._scales.has_gaps:
            fill_gaps(runtime, image, background)
        sharp, smooth = self._orientation.smooth(image, box), cores.blur(level, image)
        around = Surroundings(background, self._clutter.interpolate(runtime, level, box))
        rates, curvatures = cores.rate(level, box, smooth, sharp, around)
        del around
        return rates, *self._walls.measure(
            box, Images(image, sharp, smooth, curvatures), background, rates
        )


def _list_points(flags: BoolArray) -> tuple[NDArray[np.intp], ...]:
    return np.unravel_index(np.flatnonzero(flags), flags.shape)


def _mark_boundary(mask: BoolArray) -> BoolArray:
    """Return the voxels that differ from one of the six that share a face with them."""
    marks = np.zeros_like(mask)
    for axis in range(3):
        along, marked = mask.swapaxes(0, axis), marks.swapaxes(0, axis)
        differs = along[1:] != along[:-1]
        marked[1:] |= differs
        marked[:-1] |= differs
    return marks


def _merge_walls(parts: list[WallDepths]) -> WallDepths:
    """Join the walls of all tiles. This empties `parts`, to free their memory early."""
    indices = np.concatenate([part.indices for part in parts])
    depths = np.concatenate([part.depths for part in parts])
    parts.clear()
    order = indices.argsort(kind="stable")
    return WallDepths(indices[order], depths[order])
