"""The part of a scan that is searched, in a form that is the same whatever its units."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray, Float32Array
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.volume import Volume
from interslice.masks.dilation import dilate, erode
from interslice.vessels.options import Preset, VesselOptions
from interslice.vessels.padding import measured
from interslice.vessels.pyramid import layers

# Either needs about 7 GB at its limit.
MAX_VOXELS = {Preset.DEFAULT: 600_000_000, Preset.PUBLISHED: 70_000_000}
_CONTEXT = 24  # Voxels around a crop box, from which its background is learnt too.
_ISOLATED_MARGIN = 4
# What is past the range is blurred into its neighbours: surely by one voxel, and maybe by two more.
_BLUR, _RIM = 1, 2
_BELOW_RANGE = 1 / 8
_PEELED_LAYERS, _BRIGHT_LAYER = 3, 0.25
_SAMPLE_VOXELS = 300_000


class NoVesselsError(Exception):
    """The result is empty, for the reason given."""


@dataclass(frozen=True, eq=False)
class SearchRoi:
    """Its values run from 0 to 1 over the voxels `inside`, and vessels are high.

    A value times `unit`, plus `zero`, is an intensity. Vessels may lie only where `allowed`.
    `too_bright` is what was left out for being past the range.
    """

    box: Box
    spacing: tuple[float, float, float]
    voxels: NDArray[Any]
    inside: BoolArray
    allowed: BoolArray
    too_bright: BoolArray | None
    zero: float
    unit: float
    is_isolated: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.inside.shape

    def values(self, index: Any) -> Float32Array:
        """They are worked out when needed, since keeping them would take four bytes a voxel."""
        voxels = self.voxels[index]
        values = voxels.astype(np.promote_types(voxels.dtype, np.float32))
        # In the values' own precision, so that the top becomes exactly 1.
        zero, top = np.array([self.zero, self.zero + self.unit], values.dtype)
        np.clip(values, min(zero, top), max(zero, top), out=values)
        values -= zero
        values /= top - zero or 1
        return np.asarray(values, np.float32)

    @cached_property
    def sample(self) -> Float32Array:
        return self.values(self.sampled)

    def sampled_in(self, box: Box) -> tuple[NDArray[np.intp], tuple[NDArray[np.intp], ...]]:
        """The numbers of the samples within a box, and where they lie from its corner."""
        first, last = self.sampled[0].searchsorted([box[0].start, box[0].stop])
        z, y, x = (at[first:last] - side.start for at, side in zip(self.sampled, box, strict=True))
        height, width = box.shape[1:]
        within = np.flatnonzero((y >= 0) & (y < height) & (x >= 0) & (x < width))
        return first + within, (z[within], y[within], x[within])

    def dithered(self, sample: Float32Array) -> NDArray[Any]:
        """Spread whole numbers over their step, or they would comb a histogram."""
        steps = np.diff(np.unique(self.sample))
        step = 0 if self.is_isolated or not len(steps) else steps.min()
        return sample + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(sample))

    def is_rim(self, indices: NDArray[np.intp]) -> BoolArray:
        """Which voxels lie beside what is past the range, as the marrow of a bone does."""
        if self.too_bright is None:
            return np.zeros(len(indices), bool)
        return dilate(self.too_bright, _RIM).take(indices)

    @cached_property
    def sampled(self) -> tuple[NDArray[np.intp], ...]:
        """The z, y and x of an even subset of the voxels inside, in order."""
        stride = math.ceil(np.count_nonzero(self.inside) / _SAMPLE_VOXELS)
        while math.gcd(stride, math.prod(self.shape[1:])) > 1:
            stride += 1
        flat = stride * np.flatnonzero(self.inside.ravel()[::stride])
        rows = flat // self.shape[2]
        z = rows // self.shape[1]
        return z, rows - z * self.shape[1], flat - rows * self.shape[2]


def make_search_roi(
    volume: Volume, options: VesselOptions, mask: BoolArray | None, crop: Box | None
) -> SearchRoi:
    """Nothing outside `mask` is looked at. What is just outside `crop` is, but is never vessel."""
    inside, floor = measured(volume.voxels, options.dark)
    if mask is not None:
        inside &= mask
        if around := Box.around(inside):
            around = around.grow(1, volume.shape)
            inside[around] = _peeled(inside[around], volume.voxels[around], options.dark)
    if crop is not None:
        inside &= _filled(crop.grow(_CONTEXT, volume.shape), volume.shape)
    box = Box.around(inside if floor is None else inside & (volume.voxels != floor))
    if box is None:
        raise NoVesselsError("The region holds nothing but padding or blank background.")
    if floor is not None:
        box = box.grow(_ISOLATED_MARGIN, volume.shape)
    voxels, inside = volume.voxels[box], np.ascontiguousarray(inside[box])
    if voxels.size > (limit := MAX_VOXELS[options.preset]):
        raise InputError(
            f"The region to search spans {voxels.size:,} voxels, past the limit of "
            f"{limit:,}. Give a smaller mask or box."
        )
    allowed, too_bright = inside, None
    if floor is not None:
        allowed = allowed & (voxels != floor)
    if crop is not None:
        allowed = allowed & _filled(crop.relative_to(box), voxels.shape)
    if options.intensity_range:
        low, high = options.intensity_range
        past = inside & (voxels < low if options.dark else voxels > high)
        too_bright = dilate(_clustered(past), _BLUR)
        inside &= ~too_bright
        allowed = allowed & inside & (voxels >= low) & (voxels <= high)
    if not allowed.any():
        raise NoVesselsError("No voxel of the region is within the intensity range.")
    zero, top = _ends(voxels, inside, options)
    if zero == top:
        raise NoVesselsError("Every voxel of the region has the same value.")
    is_isolated = floor is not None and zero == floor
    return SearchRoi(
        box, volume.spacing, voxels, inside, allowed, too_bright, zero, top - zero, is_isolated
    )


def _peeled(inside: BoolArray, voxels: NDArray[Any], dark: bool) -> BoolArray:
    """Drop outer layers that are bright all round, as where a lung's mask takes in the pleura."""
    deep = erode(inside, _PEELED_LAYERS)
    if not deep.any():
        return inside
    limit = np.quantile(voxels[deep], 0.05 if dark else 0.95)
    for _ in range(_PEELED_LAYERS):
        inner = erode(inside)
        layer = voxels[inside & ~inner]
        if np.count_nonzero(layer < limit if dark else layer > limit) <= _BRIGHT_LAYER * layer.size:
            break
        inside = inner
    return inside


def _clustered(flags: BoolArray) -> BoolArray:
    """Those in a run of three, which noise seldom makes."""
    runs = (dilate(erode(flags, axes=[axis]), axes=[axis]) for axis in range(3))
    return reduce(np.logical_or, runs)


def _ends(voxels: NDArray[Any], inside: BoolArray, options: VesselOptions) -> tuple[float, float]:
    """The intensities that become 0 and 1."""
    parts = (voxels[each][inside[each]] for each in layers(voxels.shape))
    sign = -1 if options.dark else 1
    ends = [float(end) for part in parts if part.size for end in (part.min(), part.max())]
    zero, top = (min(ends), max(ends))[::sign]
    if options.intensity_range:
        nearest, furthest = options.intensity_range[::sign]
        top = sign * min(sign * top, sign * furthest)
        # Far below the range all is alike, or the edges of fat and air would pass for noise.
        zero = sign * max(sign * zero, sign * (nearest - _BELOW_RANGE * (top - nearest)))
    return zero, top


def _filled(box: Box, shape: tuple[int, ...]) -> BoolArray:
    flags = np.zeros(shape, bool)
    flags[tuple(slice(max(side.start, 0), max(side.stop, 0)) for side in box)] = True
    return flags
