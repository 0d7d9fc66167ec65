"""Snapping a rough curve or mask to the image's edge."""

import numpy as np
import pytest

from drawn import make_curve
from interslice import Volume
from interslice.curves.rasterise import rasterise
from interslice.editing.snap import snap_curves, snap_mask
from interslice.image.grid import Axis
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask
from interslice.masks.stack import SliceIndex
from phantoms import circle
from voxels import ball

SHAPE, SPACING, CENTRE = (40, 80, 80), (1, 1, 2), (40, 40, 20)
NOISE = np.random.default_rng(0).normal(0, 10, SHAPE)
MIDDLE = SliceIndex(Axis.K, 20)


def draw_roughly(plane, radius, hole=False):
    """Return a loop around the centre that strays by a tenth of its radius."""
    x, y = (axis.number for axis in plane.axis.in_plane)
    wobble = 1 + 0.1 * np.sin(np.arange(16) * 3 * np.pi / 8)[:, None]
    offsets = circle(0, 0, radius, 16) * wobble / (SPACING[x], SPACING[y])
    return make_curve(offsets + np.array([CENTRE[x], CENTRE[y]]), hole=hole)


@pytest.mark.parametrize("contrast", [100, -100])
@pytest.mark.parametrize("plane", [MIDDLE, SliceIndex(Axis.J, 40)])
def test_a_rough_ring_snaps_to_a_bright_or_a_dark_one_in_any_view(plane, contrast):
    inside = ball(SHAPE, SPACING, 28, CENTRE) & ~ball(SHAPE, SPACING, 13, CENTRE)
    volume, pixels = Volume(contrast * inside + NOISE, SPACING), plane.axis.slices(inside)
    truth, shape = SliceMask.from_pixels(pixels[plane.slice]), pixels.shape[1:]
    drawn = draw_roughly(plane, 28), draw_roughly(plane, 13, hole=True)
    assert truth.dice(rasterise(drawn, shape)) < 0.92
    assert truth.dice(rasterise(snap_curves(volume, plane, drawn), shape)) > 0.975
    assert truth.dice(snap_mask(volume, plane, rasterise(drawn, shape))) > 0.975


def test_a_curve_stays_where_the_image_shows_no_edge():
    drawn, blank = (draw_roughly(MIDDLE, 28),), Volume(np.zeros(SHAPE), SPACING)
    mask = rasterise(drawn, SHAPE[1:])
    assert snap_curves(blank, MIDDLE, drawn) == drawn
    assert snap_mask(blank, MIDDLE, mask) == mask
    assert snap_mask(Volume(NOISE, SPACING), MIDDLE, mask).dice(mask) > 0.98


def test_specks_open_curves_and_empty_masks_stay_as_they_are():
    volume = Volume(NOISE, SPACING)
    curves = make_curve(circle(9, 9, 2, 6)), make_curve([(0, 0), (40, 9), (9, 40)], closed=False)
    assert snap_curves(volume, MIDDLE, curves) == curves
    assert snap_mask(volume, MIDDLE, EMPTY_MASK) == EMPTY_MASK
