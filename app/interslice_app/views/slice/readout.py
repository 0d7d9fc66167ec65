"""The words and numbers on a slice view: what is under the pointer, and lengths."""

import math

import numpy as np

from interslice._typing import Voxel
from interslice.image.grid import Axis
from interslice_app.display.number_format import format_index
from interslice_app.session.scan import Scan


def describe_voxel(scan: Scan, voxel: Voxel, names: list[str]) -> list[str]:
    """Return the lines that give a voxel's value, structures, place in space and indices."""
    volume = scan.volume
    if not volume.grid.contains(voxel):
        return []
    value = volume.voxels[voxel[::-1]].item()
    shown = f"{value:.6g}" if isinstance(value, float) else str(value)
    lines = [" · ".join([f"{shown} HU" if scan.is_ct else shown, *names[:3]])]
    if volume.grid.is_oriented:
        decimals = max(1, -math.floor(math.log10(min(volume.spacing))))
        place = zip(("LR", "PA", "IS"), volume.grid.to_ras(np.array(voxel, float)), strict=True)
        lines += [
            "  ".join(f"{letters[int(mm >= 0)]} {abs(mm):.{decimals}f}" for letters, mm in place)
        ]
        lines[-1] += " mm"
    return [*lines, "Voxel " + ", ".join(map(format_index, Axis, voxel))]


def format_length(millimetres: float) -> str:
    if millimetres >= 1 or not millimetres:
        return f"{millimetres:.1f} mm"
    return f"{millimetres * 1e3:.3g} µm" if millimetres >= 1e-3 else f"{millimetres * 1e6:.3g} nm"


def round_length(maximum: float) -> float:
    """Return the longest of 1, 2 or 5 times a power of ten that is no longer than `maximum`."""
    power = 10.0 ** math.floor(math.log10(maximum))
    return max(factor * power for factor in (0.5, 1, 2, 5) if factor * power <= maximum)
