"""The part of a scan that is searched, in a form that is the same whatever its units."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.masks import Bools
from interslice.planes import bounds
from interslice.vessels.boxes import Index, grown, moved
from interslice.vessels.morphology import dilated, eroded
from interslice.vessels.options import Options, Preset
from interslice.vessels.padding import measured
from interslice.volume import Volume
from interslice_kernels.runtime import Floats

# Either needs about 7 GB at its limit.
MAX_VOXELS = {Preset.DEFAULT: 180_000_000, Preset.PUBLISHED: 70_000_000}
_CONTEXT = 24  # Voxels around a crop box, from which its background is learnt too.
_ISOLATED_MARGIN = 4
# What is past the range is blurred into its neighbours: surely by one voxel, and maybe by two more.
_BLUR, _RIM = 1, 2
_BELOW_RANGE = 1 / 8
_PEELED_LAYERS, _BRIGHT_LAYER = 3, 0.25
_SAMPLE_VOXELS = 600_000


class NoVesselsError(Exception):
    """The result is empty, for the reason given."""


@dataclass(frozen=True, eq=False)
class Region:
    """`values` run from 0 to 1 over the voxels `inside`, and vessels are high.

    A value times `unit`, plus `zero`, is an intensity. Vessels may lie only where `allowed`.
    `too_bright` is what was left out for being past the range.
    """

    box: Index
    spacing: tuple[float, float, float]
    values: Floats
    inside: Bools
    allowed: Bools
    too_bright: Bools | None
    zero: float
    unit: float
    is_isolated: bool

    def sample(self, of: Floats) -> Floats:
        """An even subset of the voxels inside."""
        return of.ravel()[self.sampled]

    def dithered(self, sample: Floats) -> NDArray[Any]:
        """Spread whole numbers over their step, or they would comb a histogram."""
        steps = np.diff(np.unique(self.sample(self.values)))
        step = 0 if self.is_isolated or not len(steps) else steps.min()
        return sample + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(sample))

    def is_rim(self, indices: NDArray[np.intp]) -> Bools:
        """Which voxels lie beside what is past the range, as the marrow of a bone does."""
        if self.too_bright is None:
            return np.zeros(len(indices), bool)
        return dilated(self.too_bright, _RIM).take(indices)

    @cached_property
    def sampled(self) -> NDArray[np.intp]:
        stride = math.ceil(np.count_nonzero(self.inside) / _SAMPLE_VOXELS)
        while math.gcd(stride, math.prod(self.values.shape[1:])) > 1:
            stride += 1
        return stride * np.flatnonzero(self.inside.ravel()[::stride])


def region_of(volume: Volume, options: Options, mask: Bools | None, crop: Index | None) -> Region:
    """Nothing outside `mask` is looked at. What is just outside `crop` is, but is never vessel."""
    inside, floor = measured(volume.voxels, options.dark)
    if mask is not None:
        inside &= mask
        if around := bounds(inside):
            around = grown(around, 1, volume.shape)
            inside[around] = _peeled(inside[around], volume.voxels[around], options.dark)
    if crop is not None:
        inside &= _filled(grown(crop, _CONTEXT, volume.shape), volume.shape)
    box = bounds(inside if floor is None else inside & (volume.voxels != floor))
    if box is None:
        raise NoVesselsError("The region holds nothing but padding or blank background.")
    if floor is not None:
        box = grown(box, _ISOLATED_MARGIN, volume.shape)
    voxels, inside = volume.voxels[box], np.ascontiguousarray(inside[box])
    if voxels.size > (limit := MAX_VOXELS[options.preset]):
        raise InputError(
            f"The region to search spans {voxels.size:,} voxels, past the limit of "
            f"{limit:,}. Give a smaller mask or box."
        )
    allowed, too_bright = inside.copy(), None
    if floor is not None:
        allowed &= voxels != floor
    if crop is not None:
        allowed &= _filled(moved(crop, box, -1), voxels.shape)
    if options.intensity_range:
        low, high = options.intensity_range
        past = inside & (voxels < low if options.dark else voxels > high)
        too_bright = dilated(_clustered(past), _BLUR)
        inside &= ~too_bright
        allowed &= inside & (voxels >= low) & (voxels <= high)
    if not allowed.any():
        raise NoVesselsError("No voxel of the region is within the intensity range.")
    zero, top = _ends(voxels, inside, options)
    if zero == top:
        raise NoVesselsError("Every voxel of the region has the same value.")
    values = np.empty(voxels.shape, np.float32)
    for plane, source in zip(values, voxels, strict=True):
        plane[:] = np.clip((source - np.float64(zero)) / (top - zero), 0, 1)
    is_isolated = floor is not None and zero == floor
    return Region(
        box, volume.spacing, values, inside, allowed, too_bright, zero, top - zero, is_isolated
    )


def _peeled(inside: Bools, voxels: NDArray[Any], dark: bool) -> Bools:
    """Drop outer layers that are bright all round, as where a lung's mask takes in the pleura."""
    deep = eroded(inside, _PEELED_LAYERS)
    if not deep.any():
        return inside
    limit = np.quantile(voxels[deep], 0.05 if dark else 0.95)
    for _ in range(_PEELED_LAYERS):
        inner = eroded(inside)
        layer = voxels[inside & ~inner]
        if np.count_nonzero(layer < limit if dark else layer > limit) <= _BRIGHT_LAYER * layer.size:
            break
        inside = inner
    return inside


def _clustered(flags: Bools) -> Bools:
    """Those in a run of three, which noise seldom makes."""
    runs = (dilated(eroded(flags, axes=[axis]), axes=[axis]) for axis in range(3))
    return reduce(np.logical_or, runs)


def _ends(voxels: NDArray[Any], inside: Bools, options: Options) -> tuple[float, float]:
    """The intensities that become 0 and 1."""
    present, sign = voxels[inside], -1 if options.dark else 1
    zero, top = (float(present.min()), float(present.max()))[::sign]
    if options.intensity_range:
        nearest, furthest = options.intensity_range[::sign]
        top = sign * min(sign * top, sign * furthest)
        # Far below the range all is alike, or the edges of fat and air would pass for noise.
        zero = sign * max(sign * zero, sign * (nearest - _BELOW_RANGE * (top - nearest)))
    return zero, top


def _filled(box: Index, shape: tuple[int, ...]) -> Bools:
    flags = np.zeros(shape, bool)
    flags[tuple(slice(max(side.start, 0), max(side.stop, 0)) for side in box)] = True
    return flags
