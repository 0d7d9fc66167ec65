"""Generates an abdominal CT, with two curves on its liver."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from interslice._typing import BoolArray, Float32Array
from interslice.curves.contours import trace_outlines
from interslice.curves.polyline import signed_area
from interslice.curves.spline import Curve
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.colours import default_colour
from interslice.model.structure import Structure

_SHAPE = (88, 184, 240)
_SPACING = (1.5, 1.5, 2.5)
_KEY_SLICES = (26, 76)
_NOISE = 14  # In Hounsfield units, roughly as it is after smoothing.

_Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Sample:
    """The sample scan, with the true mask of its `liver`, and a `structure` drawn on two slices."""

    volume: Volume
    liver: BoolArray
    structure: Structure


def make_sample() -> Sample:
    """Generate the sample. It is the same every time."""
    random = np.random.default_rng(0)
    hounsfield, liver = _Abdomen(random).paint()
    hounsfield += _NOISE / 0.4 * random.standard_normal(_SHAPE, np.float32)
    voxels = ndimage.gaussian_filter(hounsfield, (0.4, 0.7, 0.7)).round().astype(np.int16)
    affine = np.diag([*_SPACING, 1])
    affine[:3, 3] = -(np.array(_SHAPE[::-1]) - 1) / 2 * _SPACING
    volume = Volume(voxels, grid=Grid(_SHAPE, affine))
    structure = Structure(1, "Liver", default_colour(1))
    for k in _KEY_SLICES:
        outline = max(trace_outlines(SliceMask.from_pixels(liver[k])), key=signed_area)
        curve = Curve.fit(outline, tolerance=0.7)
        structure = structure.with_curves(SliceIndex(Axis.K, k), (curve,), volume.grid)
    return Sample(volume, liver, structure)


class _Abdomen:
    """Paints organs as gently swaying ellipsoids.

    Coordinates are millimetres from the centre, with x to the right, y forward and z up.
    """

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        z, y, x = (
            ((index - (count - 1) / 2) * step).astype(np.float32)
            for index, count, step in zip(
                np.ogrid[: _SHAPE[0], : _SHAPE[1], : _SHAPE[2]], _SHAPE, _SPACING[::-1], strict=True
            )
        )
        self._x = x + 3 * np.sin(z / 31)
        self._y = y + 3 * np.sin(z / 37 + 2)
        self._z = z
        self._image = np.full(_SHAPE, -1000, np.float32)

    def paint(self) -> tuple[Float32Array, BoolArray]:
        """Return the scan in Hounsfield units, and the mask of the liver."""
        image, x, y, z = self._image, self._x, self._y, self._z
        girth = (np.abs(x / (152 + z / 18)) ** 2.4 + np.abs(y / (112 + z / 25)) ** 2.4) ** (1 / 2.4)
        image[girth < 1.08] = 10  # Skin.
        image[girth < 1.065] = -105  # Fat.
        image[girth < 0.98] = 50  # Muscle.
        cavity = (girth < 0.87) & (self._ellipsoid((0, -88, 0), (52, 66, 900)) > 1)
        image[cavity] = -95
        self._paint_bowel(cavity)
        liver = self._paint_organs(cavity)
        self._paint_bones(girth)
        return image, liver

    def _ellipsoid(self, centre: _Triple, radii: _Triple, lean: float = 0) -> Float32Array:
        """Return the squared distance from an ellipsoid's centre, scaled to 1 at its surface.

        Its x moves by `lean` for each millimetre of z.
        """
        x, y, z = self._x - centre[0], self._y - centre[1], self._z - centre[2]
        distance: Float32Array = (
            ((x - lean * z) / radii[0]) ** 2 + (z / radii[2]) ** 2 + (y / radii[1]) ** 2
        )
        return distance

    def _paint_bowel(self, cavity: BoolArray) -> None:
        for _ in range(14):
            x, y, z = self._random.uniform((-105, 15, -110), (70, 70, -35))
            loop = self._ellipsoid((x, y, z), (15, 13, 34), self._random.uniform(-0.8, 0.8))
            self._image[cavity & (loop < 1)] = 75
            self._image[cavity & (loop < 0.55)] = self._random.choice([15, 15, 30, -700])

    def _paint_organs(self, cavity: BoolArray) -> BoolArray:
        """Paint the stomach, spleen, kidneys, lungs, liver and vessels. Return the liver."""
        image = self._image
        stomach = self._ellipsoid((-72, 38, 38), (38, 36, 56), lean=-0.25)
        image[cavity & (stomach < 1)] = 70
        image[cavity & (stomach < 0.72)] = 8
        image[(stomach < 0.72) & (self._y > 56)] = -850
        image[cavity & (self._ellipsoid((-100, -42, 42), (26, 44, 48), lean=0.2) < 1)] = 125

        lobes = (
            self._ellipsoid((88, 0, 28), (58, 84, 88), -0.16),
            self._ellipsoid((18, 54, 48), (70, 30, 44)),
        )
        blend = sum(1 / (lobe * lobe * lobe + 1e-6) for lobe in lobes)
        liver = cavity & (blend > 1) & (stomach > 1.2)
        for side, height in ((1, -52), (-1, -36)):
            kidney = self._ellipsoid((side * 66, -44, height), (25, 28, 54), lean=-0.15 * side)
            hilum = self._ellipsoid((side * 50, -33, height), (17, 11, 22))
            liver &= kidney > 1.4
            image[(kidney < 1) & (hilum > 1)] = 175
            image[(kidney < 0.5) & (hilum > 1)] = 120
            lung = self._ellipsoid((side * 78, -5, 215), (110, 170, 125))
            image[cavity & (lung < 1) & ~liver & (np.abs(self._x) > 34)] = -830
        image[liver] = 105
        for _ in range(9):
            x, y, z = self._random.uniform((45, -40, 10), (105, 55, 60))
            vein = self._ellipsoid((x, y, z), (4.5, 3, 36), self._random.uniform(-1.2, 1.2))
            image[liver & (vein < 1)] = 160
        image[self._ellipsoid((-13, -6, 0), (12, 12, 900)) < 1] = 235  # The aorta.
        image[(self._ellipsoid((19, -4, 0), (13, 10, 900)) < 1) & ~liver] = 140  # The vena cava.
        mask: BoolArray = liver
        return mask

    def _paint_bones(self, girth: Float32Array) -> None:
        """Paint the spine and the ribs. `girth` is about 1 at the body's wall."""
        image, x, y, z = self._image, self._x, self._y, self._z
        level = (z + 200) % 32
        body = self._ellipsoid((0, -43, 0), (21, 17, 900)) * (1 + 0.2 * np.sin(level * np.pi / 25))
        image[body < 1] = 85
        image[(body < 1) & (level < 25)] = 620
        image[(body < 0.7) & (level < 25)] = 260
        canal = self._ellipsoid((0, -69, 0), (9, 8, 900))
        spinous = self._ellipsoid((0, -89, 0), (4, 13, 900))
        transverse = self._ellipsoid((0, -73, 0), (32, 4, 900))
        image[((canal < 2.4) | (spinous < 1) | (transverse < 1)) & (abs(level - 11) < 8)] = 560
        image[canal < 1] = 30
        along_rib = z + 0.42 * (y + 100)
        rib = ((girth - 0.915) / 0.03) ** 2 + (((along_rib + 205) % 32 - 16) / 6.5) ** 2
        image[(rib < 1) & (along_rib > -20) & (abs(x) > 30) & (y < 75)] = 680
