"""Streams one key's cost fields outward, to predict the outline on slices not yet drawn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Float32Array, Float64Array
from interslice.curves.contours import zero_contours
from interslice.curves.polyline import resample_by_arclength
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve, fit_outlines, signed_area
from interslice.interpolation.parameters import get_transition
from interslice.interpolation.registration import Registration
from interslice.interpolation.resampling import Lattice
from interslice.interpolation.tracing import stream_paths
from interslice.interpolation.workspace import Workspace
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions, Method
from interslice_kernels.costs import DOWN, UP, Sweep, advance
from interslice_kernels.filters import signed_distances

_ROOM_SLICES = 24
_AT_ONCE = 6  # Slices.
_GROWTH = 1.0
_GLOW_PIXELS = 14
_COST_PER_HEAT = 1.5
_SPECK_SHARE = 0.02
_CURVE_TOLERANCE = 0.25  # Of a lattice pixel.


@dataclass(frozen=True, eq=False)
class Prediction:
    """`evidence` lies on `lattice`, and is negative where the structure is predicted.

    `heat` is the same for display: up to 1 inside, 0 on the outline, and falling fast outside.
    """

    plane: SliceIndex
    lattice: Lattice
    evidence: Float32Array
    heat: NDArray[np.float16]

    @cached_property
    def outlines(self) -> list[Float64Array]:
        """Polygons in slice pixels, the largest first, without specks."""
        lines = zero_contours(self.evidence)
        lines.sort(key=lambda line: -abs(signed_area(line)))
        least = _SPECK_SHARE * abs(signed_area(lines[0])) if lines else 0
        return [self.lattice.to_slice(line) for line in lines if abs(signed_area(line)) > least]

    def curves(self) -> tuple[Curve, ...]:
        return fit_outlines(self.outlines, _CURVE_TOLERANCE * min(self.lattice.step))


def predict(
    registration: Registration,
    key: SliceIndex,
    mask: SliceMask,
    direction: int,
    settings: FillOptions,
) -> Iterator[Prediction | None]:
    """Yield slice after slice in `direction` (1 or -1), until the volume or the structure ends.

    None is a chance to stop.
    """
    space = Workspace(registration, key.axis, {key.slice: mask}, _ROOM_SLICES, growth=_GROWTH)
    runtime, route, sweep = space.runtime, _route(space, key, direction), None
    way = UP if direction > 0 else DOWN
    step = max(min(_AT_ONCE, runtime.room(*space.lattice.shape) // 4 - 1), 1)
    for first in range(0, len(route) - 1, step):
        part = route[first : first + step + 1]
        flows = yield from space.flows(part[::direction])
        images = space.intensities(part[::direction])
        before, sweep = sweep, Sweep(runtime, way, len(part), space.lattice.shape)
        if before:
            sweep.resume(before, step if way == UP else 0)
        else:
            sweep.start(space.keys, 0)
        advance(runtime, [sweep], images, flows, get_transition(settings, Method.REGIONS))
        costs = sweep.download()[::direction][1:] + 2
        fields = np.log(costs[:, 0] / costs[:, 1])
        distances = runtime.download(signed_distances(runtime, fields < 0))
        for n, field, distance in zip(part[1:], fields, distances, strict=True):
            yield Prediction(SliceIndex(key.axis, n), space.lattice, field, _heat(field, distance))
            if field.min() >= 0:
                return


def predict_line(
    registration: Registration, key: SliceIndex, curve: Curve, direction: int, settings: FillOptions
) -> Iterator[Prediction]:
    """The same for an open curve or a point. It is hot where paths are cheap, with no outline."""
    mask = rasterise([curve], registration.volume.grid.slice_shape(key.axis))
    space = Workspace(registration, key.axis, {key.slice: mask}, _ROOM_SLICES)
    route, start = _route(space, key, direction), space.lattice.from_slice(curve.outline)
    transition = get_transition(settings, Method.PATHS)
    steps = stream_paths(space, route, resample_by_arclength(start, 0.5), curve.kind, transition)
    for n, (_, cost, *_) in zip(route[1:], steps, strict=True):
        heat = np.maximum(1 - cost / (_COST_PER_HEAT * math.sqrt(abs(n - key.slice))), -1)
        yield Prediction(SliceIndex(key.axis, n), space.lattice, cost + 1, heat.astype(np.float16))


def _route(space: Workspace, key: SliceIndex, direction: int) -> range:
    return range(key.slice, space.slice_count if direction > 0 else -1, direction)


def _heat(field: Float32Array, distance: Float32Array) -> NDArray[np.float16]:
    """Scaled slice by slice, since evidence fades with distance from the key."""
    if field.min() >= 0:
        return np.full(field.shape, -1, np.float16)
    away = np.maximum(distance + 0.5, 0) / _GLOW_PIXELS
    return np.array(field / field.min() - away, np.float16)
