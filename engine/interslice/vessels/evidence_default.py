"""The default preset's evidence: the voxels that lie within a wall, and that a core vouches for."""

import numpy as np
from scipy import ndimage

from interslice._typing import BoolArray
from interslice.chunks import Chunk
from interslice.image.box import Box
from interslice.image.quantiles import median
from interslice.image.wall import WallDepths
from interslice.progress import Steps
from interslice.vessels.background import estimate_far_background, estimate_near_background
from interslice.vessels.cores import Cores
from interslice.vessels.evidence import Candidates, Evidence, search_progress
from interslice.vessels.flow_profile import is_laminar
from interslice.vessels.mixture import Histogram, Mixture, fit_mixture
from interslice.vessels.options import MixtureKind, VesselOptions
from interslice.vessels.orientation import Orientation
from interslice.vessels.pyramid import Field, take_every
from interslice.vessels.roi import NoVesselsError, SearchRoi
from interslice.vessels.scales import ScaleSpace
from interslice.vessels.tiles import compute_in_tiles, split_into_tiles, spread_onto
from interslice_kernels import ridges
from interslice_kernels.filters import dilate_volume
from interslice_kernels.gaps import fill_gaps
from interslice_kernels.runtime import DeviceStack, Runtime

# The fraction of the time that has passed after each stage, for the progress bar.
_SCALED, _CORED, _ORIENTED = 0.1, 0.25, 0.35
FORCE = False
_MIXTURE_SAMPLES = 50_000


def gather_default_evidence(
    runtime: Runtime, roi: SearchRoi, options: VesselOptions
) -> Steps[Evidence]:
    parameters = options.parameters
    scales = ScaleSpace(roi, parameters.scales)
    if scales.peak <= 0:
        raise NoVesselsError("Nothing in the region stands out from its surroundings.")
    yield search_progress(_SCALED)
    far = estimate_far_background(runtime, scales, parameters.background)
    cores = Cores(runtime, scales, far, parameters.cores)
    cores.near = estimate_near_background(
        runtime, scales, far, cores.blurred, cores.mark_vessel_blocks()
    )
    yield search_progress(_CORED)
    mixture = _fit_mixture(roi, scales, cores, options)
    finest = _FinestLevel(runtime, roi, scales, cores, options)
    runtime.release()

    tiles = split_into_tiles(runtime, roi.shape, finest.halo)
    tiles = [tile for tile in tiles if roi.allowed[tile.own].any()]
    for done, tile in enumerate(tiles):
        yield search_progress(_ORIENTED + (1 - _ORIENTED) * done / len(tiles))
        finest.collect(tile)
    runtime.release()
    parts, walls = finest.parts, finest.walls
    del scales, cores, finest
    indices, depths = (np.concatenate(column) for column in zip(*walls, strict=True))
    order = indices.argsort(kind="stable")
    wall = WallDepths(indices[order], depths[order])
    return Evidence.from_parts(roi, options, mixture, parts, wall=wall)


def _fit_mixture(
    roi: SearchRoi, scales: ScaleSpace, cores: Cores, options: VesselOptions
) -> Mixture:
    """Fit a mixture to the image as it would be if its background and its noise were even."""
    parameters, near = options.parameters.mixture, cores.near
    inside = np.flatnonzero(take_every(roi.inside, scales.blocks.cell))
    if not len(inside):
        raise NoVesselsError("The region is too small to tell vessels from noise.")
    if len(inside) > _MIXTURE_SAMPLES:
        inside = np.random.default_rng(0).choice(inside, _MIXTURE_SAMPLES)
    blocks = np.unravel_index(inside, scales.blocks.shape)
    values = roi.dither(roi.values(tuple(np.multiply(blocks, np.c_[[*scales.blocks.cell]]))))
    level = near.level.values[blocks]
    noise = np.hypot(near.grain.values[blocks], options.parameters.cores.floor * scales.peak)
    evened = median(level) + (values - level) * (median(noise) / noise)
    evened = evened[evened <= max(1, median(evened))]
    histogram = Histogram.from_values(evened, parameters.bins)
    kind = MixtureKind.GU if options.mixture is MixtureKind.AUTO else options.mixture
    return fit_mixture(histogram, kind, parameters)


class _FinestLevel:
    """Scores the region's own voxels and finds their walls, one tile at a time."""

    def __init__(
        self,
        runtime: Runtime,
        roi: SearchRoi,
        scales: ScaleSpace,
        cores: Cores,
        options: VesselOptions,
    ) -> None:
        self._runtime, self._roi, self._scales, self._cores = runtime, roi, scales, cores
        self._parameters = parameters = options.parameters
        self._level, walls = scales.levels[0], parameters.walls
        self._orientation = Orientation(runtime, scales, cores, options)
        self._clutter = cores.add_floor(
            Field(
                parameters.cores.texture * cores.near.texture.values
                + parameters.cores.grain * cores.near.grain.values
                + parameters.cores.fine_roughness
                * spread_onto(runtime, cores._far.roughness, scales.blocks),
                scales.blocks.cell,
            ),
            0,
        )
        near = cores.near
        noise = np.hypot(near.texture.values, walls.grain * near.grain.values)
        self._noise = Field(np.hypot(noise, np.float32(walls.floor * scales.peak)), near.level.cell)
        lowest = ndimage.minimum_filter(
            take_every(cores.blurred, scales.levels[1].count_cells_in(scales.blocks)), 3
        )
        self._dips = Field(np.maximum(near.level.values - lowest, 0), near.level.cell)
        self.halo = 1 + max(parameters.smoothing.passes + walls.peak_radius, cores.halo)
        self.parts: list[Candidates] = []
        self.walls = []
        self._rule, self._wide = walls.filled, None
        self.lam = is_laminar(roi, scales, near, parameters.profile)
        if options.mixture is MixtureKind.MGU or (self.lam if FORCE is None else FORCE):
            self._rule, first = walls.laminar, scales.levels[1]
            radii = first.scale_radius(walls.wide_peak_radius)
            peaks = compute_in_tiles(
                runtime,
                first.shape,
                walls.wide_peak_radius,
                lambda box: dilate_volume(runtime, runtime.upload(cores.blurred[box]), radii),
            )
            self._wide = Field(cores.blurred, first.cell), Field(peaks, first.cell)

    def collect(self, tile: Chunk) -> None:
        """Add the tile's candidates to `parts`, and the voxels beside their wall to `walls`."""
        roi, runtime = self._roi, self._runtime
        scores, depths, peaks = (
            runtime.download(part, wait=False) for part in self._score(tile.outer)
        )
        runtime.finish()
        min_score = self._parameters.growth.min_score / self._parameters.sensitivity.max_gain
        is_candidate = (depths > 0) & (scores > min_score) & roi.allowed[tile.outer]

        if roi.example:
            is_candidate &= peaks > self._parameters.walls.min_level * self._scales.peak

        points = _list_points(is_candidate[tile.inner])
        frames = self._orientation.look_up(points, tile.own)
        levels = peaks[tile.inner][points] / np.float32(self._scales.peak)
        indices = tile.own.flat_indices(points, roi.shape)
        self.parts.append(Candidates(indices, scores[tile.inner][points], levels, frames))

        points = _list_points(_mark_boundary(is_candidate)[tile.inner])
        beside = np.clip(depths[tile.inner][points] * np.float32(1.8), -1, 1)
        self.walls.append((roi.to_scan_indices(tile.own, points), beside))

    def _score(self, box: Box) -> tuple[DeviceStack, DeviceStack, DeviceStack]:
        """Return each voxel's score, its depth within the wall, and the peak contrast near it."""
        runtime, level, cores = self._runtime, self._level, self._cores
        walls = self._parameters.walls

        def interpolate(field: Field) -> DeviceStack:
            return field.interpolate(runtime, level, box)

        background, image = (
            interpolate(cores.near.level),
            runtime.upload(self._roi.values_inside(box)),
        )
        if self._scales.has_gaps:
            fill_gaps(runtime, image, background)
        sharp, smooth = self._orientation.smooth(image, box), cores.blur(level, image)
        del image
        around = ridges.Surroundings(background, interpolate(self._clutter))
        rates, curvatures = cores.rate(level, box, smooth, sharp, around)

        around = ridges.Surroundings(background, interpolate(self._noise))
        peaks = dilate_volume(runtime, sharp, level.scale_radius(walls.peak_radius))
        slice_peaks, radii = peaks, level.scale_radius(walls.peak_radius)
        if max(level.aspect) >= walls.thick_aspect:
            radii = [
                radius * (size < walls.thick_aspect) for radius, size in zip(radii, level.aspect)
            ]
            slice_peaks = dilate_volume(runtime, sharp, radii)
        margins = ridges.compute_margins(
            runtime,
            (sharp, smooth),
            curvatures,
            peaks,
            slice_peaks,
            interpolate(self._dips),
            around,
            self._rule,
        )
        if self._wide:
            smooth, wide_peaks = map(interpolate, self._wide)
            ridges.widen_margins(runtime, margins, (smooth, wide_peaks), peaks, around, walls.wide)
        ridges.score_voxels(runtime, rates, margins, peaks, (sharp, smooth), around)
        return rates, margins, peaks


def _list_points(flags: BoolArray):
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
