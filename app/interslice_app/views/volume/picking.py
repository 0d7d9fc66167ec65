"""Finds the voxel that a click in the 3D view means."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from interslice._typing import Point, Voxel
from interslice.masks.stack import MaskStack, contains
from interslice_app.session.display import Rendering
from interslice_app.session.scan import Scan
from interslice_app.views.volume.camera import Camera
from interslice_app.views.volume.volume_actor import get_layer_depth
from interslice_resources.renderings import RENDERINGS

_OFFSETS = ((0, 0), (3, 0), (-3, 0), (0, 3), (0, -3))  # Pixels, since thin vessels are hard to hit.
_MIN_OPACITY = 0.01
_MIN_TRANSMISSION = 0.05  # A surface is not clicked when less of its light than this gets through.


def pick_structure_voxel(
    camera: Camera, at: Point, structures: Sequence[MaskStack]
) -> Voxel | None:
    """The foremost voxel of any of them."""
    for dx, dy in _OFFSETS:
        ray, _ = camera.ray((at[0] + dx, at[1] + dy))
        hits = [np.flatnonzero(contains(masks, ray))[:1] for masks in structures]
        if hits and len(first := np.concatenate(hits)):
            return _to_voxel(ray[first.min()])
    return None


def pick_scan_voxel(
    camera: Camera, at: Point, scan: Scan, rendering: Rendering, surface: Voxel | None
) -> Voxel | None:
    """The voxel that gives the pixel most of its light, unless the `surface` is seen through it."""
    ray, step = camera.ray(at)
    if rendering.crop:
        low, high = np.flip([rendering.crop.start, rendering.crop.stop], axis=1)
        ray = ray[((ray >= low) & (ray < high)).all(axis=1)]
    if not len(ray):
        return surface
    levels = rendering.levels(scan, scan.volume.voxels[tuple(ray.T[::-1])])
    if rendering.projects:
        return surface or _to_voxel(ray[levels.argmax()])
    values, *_, alphas = np.transpose(RENDERINGS[rendering.preset].rows)
    layers = step * rendering.density / get_layer_depth(scan.volume.grid)
    light = np.cumprod(np.append(1, (1 - np.interp(levels, values, alphas)) ** layers))
    if surface:
        depths = camera.project(np.vstack([surface, ray]).astype(float))[1]
        if light[np.count_nonzero(depths[1:] < depths[0])] > _MIN_TRANSMISSION:
            return surface
    return _to_voxel(ray[np.diff(light).argmin()]) if 1 - light[-1] > _MIN_OPACITY else None


def _to_voxel(row: NDArray[np.intp]) -> Voxel:
    i, j, k = row.tolist()
    return i, j, k
