"""A small picture of a volume that has not been read."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from interslice.image.grid import Axis
from interslice.image.volume import Volume
from interslice.io.info import VolumeInfo
from interslice_app.display.orientation import View, ViewAxes
from interslice_app.display.window_level import auto_window_level


def thumbnail(entry: VolumeInfo, side: int) -> NDArray[np.uint8]:
    """Its middle slice as the window would show it, in a square."""
    middle = Volume(entry.middle_slice()[None])
    shades = auto_window_level(middle).shades(middle.voxels[0].astype(np.float32), entry.inverted)
    axes = next(e for e in (ViewAxes.of(entry.grid, view) for view in View) if e.through is Axis.K)
    pixels = 255 * axes.upright(np.clip(shades, 0, 1))
    extent = np.array([entry.grid.count(e) * entry.grid.step(e) for e in (axes.across, axes.down)])
    wide, tall = np.maximum(side * extent / extent.max(), 1).astype(int).tolist()
    picture = Image.fromarray(pixels.astype(np.uint8)).resize((wide, tall))
    return np.array(ImageOps.pad(picture, (side, side)))
