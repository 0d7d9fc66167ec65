"""The region of interest (ROI): the part of a scan that is searched for vessels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.grid import Grid
from interslice.image.volume import Volume
from interslice.masks.dilation import dilate, erode
from interslice.vessels.example import Example
from interslice.vessels.guidance import Guidance
from interslice.vessels.options import Preset, VesselOptions
from interslice.vessels.padding import find_measured_voxels
from interslice.vessels.parameters import RoiParameters
from interslice.vessels.pyramid import slab_slices

MAX_VOXELS = {Preset.DEFAULT: 600_000_000, Preset.PUBLISHED: 70_000_000}
"""The largest box that each preset searches. Either needs about 7 GB at its limit."""

_SAMPLE_VOXELS = 300_000  # It bounds the time that statistics of the whole region take.


class NoVesselsError(Exception):
    """Ends a search whose result must be empty. The message tells the user why."""


@dataclass(frozen=True, eq=False)
class SearchRoi:
    """The part of a scan that is searched, in a form that does not depend on its units.

    All arrays cover `box` of the `grid`. The voxels `inside` are looked at, and vessels may lie
    only in those that are `allowed`. `excess` was left out as bone or as past the range, and its
    rim is `rim_width` voxels wide. `is_isolated` says that the background was blanked already.
    `example` is the clicked vessel that set the limits of the values, if one did.

    `values` run from 0 to 1 inside the region, and are high in vessels, even dark ones. A value
    times `unit`, plus `zero`, is an intensity of the scan.
    """

    box: Box
    grid: Grid
    voxels: NDArray[Any]
    inside: BoolArray
    allowed: BoolArray
    excess: BoolArray | None
    rim_width: int
    zero: float
    unit: float
    is_isolated: bool
    example: Example | None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.inside.shape

    def values(self, index: Any) -> Float32Array:
        """Return `voxels[index]`, scaled. Keeping all the values would take four bytes a voxel."""
        voxels = self.voxels[index]
        values = voxels.astype(np.promote_types(voxels.dtype, np.float32))
        # The limits have the values' own precision, so that the top becomes exactly 1.
        zero, top = np.array([self.zero, self.zero + self.unit], values.dtype)
        np.clip(values, min(zero, top), max(zero, top), out=values)
        values -= zero
        values /= top - zero or 1
        return np.asarray(values, np.float32)

    def values_inside(self, index: Any) -> Float32Array:
        """Return `values(index)`, with NaN outside the region."""
        values, inside = self.values(index), self.inside[index]
        return values if inside.all() else np.where(inside, values, np.float32("nan"))

    def sample(self) -> Float32Array:
        """Return the values of an evenly spread sample of the voxels inside."""
        stride = math.ceil(np.count_nonzero(self.inside) / _SAMPLE_VOXELS)
        while math.gcd(stride, math.prod(self.shape[1:])) > 1:  # Or it would miss whole columns.
            stride += 1
        flat = stride * np.flatnonzero(self.inside.ravel()[::stride])
        return self.values(np.unravel_index(flat, self.shape))

    def dither(self, sample: Float32Array) -> NDArray[Any]:
        """Spread a sample over the step between intensities, or its histogram would be a comb."""
        steps = np.diff(np.unique(sample))
        step = 0 if self.is_isolated or not len(steps) else steps.min()
        return sample + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(sample))

    def to_scan_indices(self, box: Box, points: Sequence[NDArray[np.intp]]) -> NDArray[np.intp]:
        """Return the flat indices in the scan of these voxels of a box of the region."""
        return box.shift(self.box.start).flat_indices(points, self.grid.shape)

    def is_rim(self, indices: NDArray[np.intp]) -> BoolArray:
        """Return which of these flat indices lie beside `excess`, as the marrow of a bone does."""
        if self.excess is None:
            return np.zeros(len(indices), bool)
        return dilate(self.excess, self.rim_width).take(indices)


def make_search_roi(volume: Volume, options: VesselOptions, guidance: Guidance) -> SearchRoi:
    """Return the region to search, which leaves out padding, bone and what is past the range."""
    mask, crop, within, bone, example = guidance
    parameters = options.parameters.roi
    inside, blank = find_measured_voxels(volume.voxels, options.dark, options.parameters.padding)
    if mask is not None:
        inside &= mask
        if box := Box.around(inside):
            box = box.grow(1, volume.shape)
            inside[box] = _peel_bright_wall(
                inside[box], volume.voxels[box], options.dark, parameters
            )
    if crop is not None:
        width = 0 if options.preset is Preset.PUBLISHED else parameters.wide_context
        margins = np.divide(width, volume.spacing[::-1]).clip(
            parameters.context, parameters.max_context
        )
        inside &= _make_box_mask(
            crop.grow(margins.astype(int).tolist(), volume.shape), volume.shape
        )

    box = Box.around(inside if blank is None else inside & (volume.voxels != blank))
    if box is None:
        raise NoVesselsError("The region holds nothing but padding or blank background.")
    if blank is not None:
        box = box.grow(parameters.isolated_margin, volume.shape)
    voxels, inside = volume.voxels[box], np.ascontiguousarray(inside[box])
    if voxels.size > (limit := MAX_VOXELS[options.preset]):
        raise InputError(
            f"The region to search spans {voxels.size:,} voxels, past the limit of "
            f"{limit:,}. Give a smaller mask or box."
        )

    allowed, excess = inside, None
    if blank is not None:
        allowed = allowed & (voxels != blank)
    if within is not None:
        allowed = allowed & within[box]
    if crop is not None:
        allowed = allowed & _make_box_mask(crop.relative_to(box), voxels.shape)
    if bone is not None:
        excess = bone[box]
        inside &= ~excess
        allowed = allowed & inside
    if options.intensity_range:
        low, high = options.intensity_range
        is_past = inside & (voxels < low if options.dark else voxels > high)
        excess = dilate(_keep_runs_of_three(is_past), parameters.excess_margin)
        inside &= ~excess
        allowed = allowed & inside & (voxels >= low) & (voxels <= high)
    if not allowed.any():
        raise NoVesselsError("No voxel of the region is within the intensity range.")

    zero, top = _find_intensity_limits(voxels, inside, options, example)
    if zero == top:
        raise NoVesselsError("Every voxel of the region has the same value.")
    return SearchRoi(
        box=box,
        grid=volume.grid,
        voxels=voxels,
        inside=inside,
        allowed=allowed,
        excess=excess,
        rim_width=parameters.rim_width,
        zero=zero,
        unit=top - zero,
        example=example,
        is_isolated=blank is not None and zero == blank,
    )


def _peel_bright_wall(
    mask: BoolArray, voxels: NDArray[Any], dark: bool, parameters: RoiParameters
) -> BoolArray:
    """Drop a mask's outer layers if they are bright all round, as where a lung's has the pleura."""
    interior = erode(mask, parameters.peel_layers)
    if not interior.any():
        return mask
    tail = parameters.peel_tail
    limit = np.quantile(voxels[interior], tail if dark else 1 - tail)
    for _ in range(parameters.peel_layers):
        peeled = erode(mask)
        layer = voxels[mask & ~peeled]
        bright_count = np.count_nonzero(layer < limit if dark else layer > limit)
        if bright_count <= parameters.peel_fraction * layer.size:
            break
        mask = peeled
    return mask


def _keep_runs_of_three(mask: BoolArray) -> BoolArray:
    """Return the voxels of a mask that lie three in a row, which noise seldom does."""
    runs = (dilate(erode(mask, axes=[axis]), axes=[axis]) for axis in range(3))
    return reduce(np.logical_or, runs)


def _find_intensity_limits(
    voxels: NDArray[Any], inside: BoolArray, options: VesselOptions, example: Example | None
) -> tuple[float, float]:
    """Return the intensities that become 0 and 1. For dark vessels the first is the higher."""
    slabs = (voxels[slab][inside[slab]] for slab in slab_slices(voxels.shape))
    extremes = [float(value) for slab in slabs if slab.size for value in (slab.min(), slab.max())]
    sign = -1 if options.dark else 1
    zero, top = (min(extremes), max(extremes))[::sign]
    if not (ends := options.intensity_range or (example and example.intensity_range)):
        return zero, top
    faintest, strongest = ends[::sign]
    top = sign * min(sign * top, sign * strongest)
    # Far below the range all is alike, or the edges of fat and air would pass for noise.
    parameters, is_published = options.parameters, options.preset is Preset.PUBLISHED
    below = (parameters.published if is_published else parameters.roi).below_range
    floor = example.tissue if example else faintest - below * (top - faintest)
    zero = sign * max(sign * zero, sign * floor)
    return zero, top


def _make_box_mask(box: Box, shape: tuple[int, ...]) -> BoolArray:
    """Return a mask of this shape that is true in a box, which may reach beyond it."""
    mask = np.zeros(shape, bool)
    mask[Box.between(np.maximum(box.start, 0), np.maximum(box.stop, 0))] = True
    return mask
