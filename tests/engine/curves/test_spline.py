"""Splines: the pixels that they enclose, and fitting them to strokes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from skimage.measure import points_in_poly

from drawn import make_curve, star_points
from interslice.curves.contours import trace_outlines
from interslice.curves.polyline import SAMPLES_PER_SPAN, resample_by_arclength, signed_area
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve
from interslice.image.box import Box
from interslice.masks.slice_mask import SliceMask
from phantoms import circle

SEEDS = st.integers(0, 10**6)
SHAPE = (40, 50)


def rasterise_whole(*curves):
    return rasterise(curves, SHAPE).pixels_in(Box.whole(SHAPE))


@given(SEEDS)
def test_a_curve_passes_through_its_points_and_encloses_the_right_pixels(seed):
    curve = make_curve(star_points(seed))
    assert_allclose(curve.outline[::SAMPLES_PER_SPAN], curve.points)
    centres = np.argwhere(np.ones(SHAPE))[:, ::-1]
    assert_array_equal(rasterise_whole(curve).ravel(), points_in_poly(centres, curve.outline))


@given(SEEDS, st.sampled_from([0.2, 0.9]))
def test_a_fitted_curve_follows_the_stroke_with_few_points(seed, tolerance):
    stroke = make_curve(star_points(seed)).outline
    curve = Curve.fit(stroke, tolerance)
    length = np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum()
    assert (
        np.sum(rasterise_whole(curve) ^ rasterise_whole(make_curve(stroke)))
        < 0.7 * tolerance * length
    )
    assert len(curve.points) < 40


@given(SEEDS)
def test_an_open_fit_follows_its_stroke_from_end_to_end(seed):
    random = np.random.default_rng(seed)
    stroke = circle(0, 0, random.uniform(5, 60))[: random.integers(2, 50)] * random.uniform(1, 2, 2)
    curve = Curve.fit(stroke, 0.4, closed=False)
    assert_allclose(curve.outline[[0, -1]], stroke[[0, -1]], atol=1e-9)
    assert KDTree(resample_by_arclength(curve.outline, 0.05)).query(stroke)[0].max() < 0.6
    assert len(curve.points) < 25


@pytest.mark.parametrize("points", [[(3, 3)] * 3, [(3, 3), (9, 3), (20, 3)], [(-9, -9)] * 4])
def test_degenerate_curves_enclose_nothing(points):
    assert not rasterise_whole(make_curve(points)).any()
    assert not rasterise_whole(Curve.fit(np.array(points, float), 0.5)).any()


def test_going_round_twice_leaves_no_hole_but_a_hole_does():
    once, hole = circle(25, 20, 12.2, 12), make_curve(circle(25, 20, 5.2, 12), hole=True)
    assert_array_equal(
        rasterise_whole(make_curve([*once, *once])), rasterise_whole(make_curve(once))
    )
    ring = rasterise_whole(make_curve(once), hole)
    assert ring.sum() == pytest.approx(np.pi * (12.2**2 - 5.2**2), rel=0.03)
    signs = [np.sign(signed_area(line)) for line in trace_outlines(SliceMask.from_pixels(ring))]
    assert sorted(signs) == [-1, 1]
