"""Places the vessels' walls, by the rule that suits the scan's kind of flow."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from interslice._typing import Float32Array
from interslice.image.box import Box
from interslice.vessels.background import NearBackground
from interslice.vessels.flow_profile import Profile
from interslice.vessels.parameters import WallParameters
from interslice.vessels.pyramid import Field, take_every
from interslice.vessels.scales import ScaleSpace
from interslice.vessels.tiles import compute_in_tiles
from interslice_kernels import ridges
from interslice_kernels.filters import dilate_volume
from interslice_kernels.runtime import DeviceStack, Runtime


class Walls:
    """Measures how deep each voxel lies within a wall. `blurred` is level 1 of the `scales`."""

    def __init__(
        self,
        runtime: Runtime,
        scales: ScaleSpace,
        blurred: Float32Array,
        near: NearBackground,
        profile: Profile,
        parameters: WallParameters,
    ) -> None:
        self._runtime, self._level = runtime, scales.levels[0]
        first, cell = scales.levels[1], scales.blocks.cell
        noise = np.hypot(near.texture.values, parameters.grain * near.grain.values)
        self._noise = Field(np.hypot(noise, scales.fine_floor), cell)
        lowest = ndimage.minimum_filter(take_every(blurred, first.count_cells_in(scales.blocks)), 3)
        self._dips = Field(np.maximum(near.level.values - lowest, 0), cell)

        aspect, shared = self._level.aspect, scales.parameters
        self._radii = self._level.scale_radius(shared.peak_radius)
        self._slice_radii = tuple(
            (np.less_equal(aspect, shared.thick_aspect) * self._radii).tolist()
        )
        # The further off a slice is, the less its peak says of this one.
        across = max(min(shared.thick_aspect / max(aspect), 1) ** 2, parameters.across)
        self._weights = across, parameters.dip

        self._rule = parameters.filled if profile is Profile.FILLED else parameters.laminar
        # A wide vessel vouches for the noise around it too. A laminar wall keeps that out itself.
        self._limit = parameters.score_limit if profile is Profile.FILLED else 0
        self._wide_rule, self._wide = parameters.wide, None
        if profile is Profile.SPEED:
            self._rule = replace(self._rule, noise=parameters.speed_noise)
            self._wide_rule = parameters.wide_speed
        if profile is not Profile.FILLED:
            radii = first.scale_radius(parameters.wide_peak_radius)
            peaks = compute_in_tiles(
                runtime,
                first.shape,
                max(radii),
                lambda box: dilate_volume(runtime, runtime.upload(blurred[box]), radii),
            )
            self._wide = Field(blurred, first.cell), Field(peaks, first.cell)

    def measure(
        self, box: Box, images: ridges.Images, background: DeviceStack, rates: DeviceStack
    ) -> tuple[DeviceStack, DeviceStack]:
        """Return the margin of each voxel in a box and the peak contrast near it, and score it.

        A margin is the contrast above the wall's, as a fraction of that peak. The `rates` of the
        cores become the scores.
        """
        runtime, level = self._runtime, self._level

        def interpolate(field: Field) -> DeviceStack:
            return field.interpolate(runtime, level, box)

        around = ridges.Surroundings(background, interpolate(self._noise))
        peaks = in_slice = dilate_volume(runtime, images.sharp, self._radii)
        if self._slice_radii != self._radii:
            in_slice = dilate_volume(runtime, images.sharp, self._slice_radii)
        margins = ridges.compute_margins(
            runtime,
            images,
            (peaks, in_slice),
            interpolate(self._dips),
            around,
            self._rule,
            self._weights,
        )
        smooth = images.smooth
        if self._wide:  # Slow flow is too faint for a wall at full resolution.
            smooth, wide_peaks = map(interpolate, self._wide)
            coarse, fine = (smooth, wide_peaks), (images.smooth, peaks)
            ridges.widen_margins(runtime, (margins, rates), coarse, fine, around, self._wide_rule)
        ridges.score_voxels(
            runtime, rates, margins, peaks, (images.sharp, smooth), around, self._limit
        )
        return margins, peaks
