"""Smooth outlines: they are true to the pixels, and close to the shape that those came from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from interslice.curves.polyline import signed_area
from interslice.curves.rasterise import fill_polygon
from interslice.curves.smooth_outlines import trace_smooth_outlines
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask


@pytest.mark.parametrize("is_fine", [False, True])
@pytest.mark.parametrize("blur", [0, 0.7, 2, 5])
def test_every_centre_stays_on_its_side(blur, is_fine):
    noise = np.random.default_rng(1).normal(size=(12, 40, 50))
    images = ndimage.gaussian_filter(noise, (0, blur / 2, blur))
    images = images > images.std() * np.linspace(-1.5, 1.5, 12)[:, None, None]
    images[3] = False
    outlines = trace_smooth_outlines([SliceMask.from_pixels(image) for image in images], is_fine)
    for image, lines in zip(images, outlines, strict=True):
        depth = sum(np.sign(signed_area(line)) * fill_polygon(line, 50, 40) for line in lines)
        assert_array_equal(np.zeros(image.shape) + depth, image)


@pytest.mark.parametrize("radii", [(8, 8), (40, 40), (60, 20)])
def test_an_ellipse_loses_its_steps(radii):
    y, x = np.ogrid[:100, :140]
    pixels = np.hypot((x - 70.3) / radii[0], (y - 50.6) / radii[1]) < 1
    ((line,),) = trace_smooth_outlines([SliceMask.from_pixels(pixels)])
    normals, steps = (line - (70.3, 50.6)) / np.square(radii), np.gradient(line, axis=0)
    sines = (normals * steps).sum(axis=1) / np.hypot(*normals.T) / np.hypot(*steps.T)
    assert np.degrees(np.sqrt(np.mean(sines**2))) < 4
    assert signed_area(line) == pytest.approx(pixels.sum(), rel=0.01)


@pytest.mark.parametrize("pixels", [np.ones((1, 1)), np.ones((1, 30)), np.ones((2, 2)), np.eye(20)])
def test_thin_parts_keep_their_area(pixels):
    ((line,),) = trace_smooth_outlines([SliceMask.from_pixels(pixels > 0, 5, 9)], is_fine=True)
    assert signed_area(line) == pytest.approx(pixels.sum(), rel=0.3)
    assert_allclose(line.min(axis=0), (8.5, 4.5), atol=0.2)


def test_no_pixels_have_no_outline():
    assert trace_smooth_outlines([EMPTY_MASK]) == [[]]
    assert trace_smooth_outlines([]) == []
