"""Finds the cores of vessels at every scale, from the coarsest down.

A core vouches for the voxels around it, in proportion to how bright they are beside its own lumen.
That is kept as a *rate*: a voxel's contrast, times the rate, is the square of its score.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from interslice._typing import Float32Array
from interslice.image.box import Box
from interslice.vessels.background import (
    estimate_far_background,
    estimate_near_background,
    spread_onto,
)
from interslice.vessels.parameters import VesselParameters
from interslice.vessels.pyramid import Field, Level
from interslice.vessels.scales import ScaleSpace
from interslice.vessels.tiles import compute_in_tiles
from interslice_kernels.filters import blur_volume, dilate_volume
from interslice_kernels.gaps import fill_gaps
from interslice_kernels.ridges import Surroundings, rate_cores
from interslice_kernels.runtime import DeviceStack, Runtime

BLUR_RADIUS = 3
"""How far the blur at each level reaches, in its cells."""


class Cores:
    """The cores of the levels above 0, and the background that they leave.

    `rates` are on level 1, as is the `blurred` image. `near` is the background of level 0.
    """

    def __init__(self, runtime: Runtime, scales: ScaleSpace, parameters: VesselParameters) -> None:
        self._runtime, self._scales, self._parameters = runtime, scales, parameters
        self._far = estimate_far_background(runtime, scales, parameters.background)
        self.halo = BLUR_RADIUS + 1 + parameters.cores.reach
        self.rates = Field(np.zeros((1, 1, 1), np.float32), scales.levels[-1].cell)
        for n in range(len(scales.levels) - 1, 1, -1):
            self._descend_to(n, partial(self._rate_wide_cores, n))
        self._estimate_near_background()
        self._descend_to(1, self._rate_first_level)

    def measure_clutter(self, n: int) -> Field:
        """Return what the cores of level 0 or 1 must stand out from."""
        weights = self._parameters.cores.fine if n == 0 else self._parameters.cores.middle
        spread = weights.texture * self.near.texture.values + weights.grain * self.near.grain.values
        spread += weights.roughness * self._roughness
        return self._add_floor(Field(spread, self.near.level.cell), n)

    def rate(
        self,
        level: Level,
        box: Box,
        smooth: DeviceStack,
        bright: DeviceStack,
        around: Surroundings,
        plain: Surroundings | None = None,
    ) -> tuple[DeviceStack, DeviceStack]:
        """Return the rates in a box of the next finer level, and the curvature across its cores.

        A core's lumen is the highest of `bright` beside it. What stands out from the `plain`
        surroundings is a core whatever its shape.
        """
        runtime, parameters = self._runtime, self._parameters.cores
        rates = self.rates.interpolate(runtime, level, box)
        lumen = dilate_volume(runtime, bright, (1, 1, 1))
        aspect = np.minimum(level.aspect, parameters.max_aspect).tolist()
        if plain:
            any_shape = replace(parameters.rule, tube_gain=0, max_score=parameters.max_plain_score)
            rate_cores(runtime, rates, smooth, lumen, plain, any_shape, aspect)
        ridges = rate_cores(runtime, rates, smooth, lumen, around, parameters.rule, aspect)
        return dilate_volume(runtime, rates, level.scale_radius(parameters.reach)), ridges

    def blur(self, level: Level, volume: DeviceStack) -> DeviceStack:
        sigmas = level.scale_sigma(self._parameters.cores.sigma)
        return blur_volume(self._runtime, volume, sigmas, BLUR_RADIUS)

    def upload_filled(self, values: Float32Array, level: Level, box: Box) -> DeviceStack:
        """Upload a box of a level, with the far background in place of what is not known."""
        volume = self._runtime.upload(values[box])
        if self._scales.has_gaps:
            fill_gaps(self._runtime, volume, self._far.level.interpolate(self._runtime, level, box))
        return volume

    def _descend_to(self, n: int, rate_box) -> None:
        level = self._scales.levels[n]
        self.rates = Field(
            compute_in_tiles(self._runtime, level.shape, self.halo, rate_box), level.cell
        )

    def _add_floor(self, spread: Field, n: int) -> Field:
        """Keep a quiet background from making cores of haze. A wider vessel must be brighter."""
        parameters = self._parameters.cores
        floor = parameters.floor * parameters.floor_growth**n * self._scales.peak
        return Field(np.hypot(spread.values, np.float32(floor)), spread.cell)

    def _interpolate(self, level: Level, box: Box, *fields: Field) -> Surroundings:
        return Surroundings(*(field.interpolate(self._runtime, level, box) for field in fields))

    def _rate_wide_cores(self, n: int, box: Box) -> DeviceStack:
        scales, (far_level, roughness) = self._scales, self._far
        level, weight = scales.levels[n], self._parameters.cores.wide_roughness
        clutter = self._add_floor(Field(weight * roughness.values, roughness.cell), n)
        smooth = self.blur(level, self.upload_filled(scales.means[n], level, box))
        bright = self.upload_filled(scales.maxima[n], level, box)
        around = self._interpolate(level, box, far_level, clutter)
        return self.rate(level, box, smooth, bright, around)[0]

    def _estimate_near_background(self) -> None:
        runtime, scales, parameters = self._runtime, self._scales, self._parameters.cores
        level, roughness = scales.levels[1], self._far.roughness
        self.blurred = compute_in_tiles(
            runtime,
            level.shape,
            BLUR_RADIUS,
            lambda box: self.blur(level, self.upload_filled(scales.means[1], level, box)),
        )
        unit = np.hypot(
            parameters.plain_roughness * roughness.values, parameters.plain_floor * scales.peak
        )
        unit = np.minimum(unit, parameters.plain_ceiling * scales.peak)
        self._plain_unit = Field(unit.astype(np.float32), roughness.cell)

        far_level = spread_onto(runtime, self._far.level, scales.blocks)
        contrast, limit = scales.maxima[2] - far_level, self._parameters.background.vessel_score
        is_vessel = contrast * self.rates.values > limit**2
        is_vessel |= contrast > limit * spread_onto(runtime, self._plain_unit, scales.blocks)
        self.near = estimate_near_background(runtime, scales, self.blurred, is_vessel, far_level)
        self._roughness = spread_onto(runtime, roughness, scales.blocks)
        self._clutter = self.measure_clutter(1)

    def _rate_first_level(self, box: Box) -> DeviceStack:
        level = self._scales.levels[1]
        smooth = self._runtime.upload(self.blurred[box])
        bright = self.upload_filled(self._scales.means[1], level, box)
        around = self._interpolate(level, box, self.near.level, self._clutter)
        plain = self._interpolate(level, box, self._far.level, self._plain_unit)
        return self.rate(level, box, smooth, bright, around, plain)[0]
