import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from skimage.measure import points_in_poly

from interslice.curves.contours import mask_outlines
from interslice.curves.polyline import SAMPLES_PER_SPAN
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve, signed_area
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.interpolation.resampling import Lattice, Resampler
from interslice.masks.labelmap import count_shared_voxels, merge_labels
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.mesh.isosurface import extract_surface
from phantoms import circle

seeds = st.integers(0, 10**6)
SHAPE = (40, 50)


def pixels_of(*curves):
    return rasterise(curves, SHAPE).within(Box.whole(SHAPE))


def through(points, hole=False):
    return Curve(tuple(map(tuple, points)), hole)


def blob(seed):
    """Points of a star-shaped outline that may leave the slice."""
    random = np.random.default_rng(seed)
    return random.uniform(-5, 50, 2) + circle(0, 0, 1, 8) * random.uniform(9, 16, (8, 1))


@given(seeds)
def test_a_curve_passes_through_its_points_and_encloses_the_right_pixels(seed):
    curve = through(blob(seed))
    assert_allclose(curve.outline[::SAMPLES_PER_SPAN], curve.points)
    centres = np.argwhere(np.ones(SHAPE))[:, ::-1]
    assert_array_equal(pixels_of(curve).ravel(), points_in_poly(centres, curve.outline))


@given(seeds, st.sampled_from([0.2, 0.9]))
def test_a_fitted_curve_follows_the_stroke_with_few_points(seed, tolerance):
    stroke = through(blob(seed)).outline
    curve = Curve.fit(stroke, tolerance)
    outside_length = np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum()
    assert np.sum(pixels_of(curve) ^ pixels_of(through(stroke))) < 0.7 * tolerance * outside_length
    assert len(curve.points) < 40


@pytest.mark.parametrize("points", [[(3, 3)] * 3, [(3, 3), (9, 3), (20, 3)], [(-9, -9)] * 4])
def test_degenerate_curves_enclose_nothing(points):
    assert not pixels_of(through(points)).any()
    assert not pixels_of(Curve.fit(np.array(points, float), 0.5)).any()


def test_going_round_twice_leaves_no_hole_but_a_hole_does():
    once, hole = circle(25, 20, 12.2, 12), through(circle(25, 20, 5.2, 12), hole=True)
    assert_array_equal(pixels_of(through([*once, *once])), pixels_of(through(once)))
    ring = pixels_of(through(once), hole)
    assert ring.sum() == pytest.approx(np.pi * (12.2**2 - 5.2**2), rel=0.03)
    assert sorted(np.sign(signed_area(line)) for line in mask_outlines(SliceMask.of(ring))) == [
        -1,
        1,
    ]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_masks_and_outlines_lose_no_pixel(pixels):
    assert_array_equal(SliceMask.of(pixels).within(Box.whole(pixels.shape)), pixels)
    centres = np.argwhere(np.ones(pixels.shape))[:, ::-1]
    depth = sum(points_in_poly(centres, line) * 1 for line in mask_outlines(SliceMask.of(pixels)))
    assert_array_equal(np.zeros(pixels.size) + depth % 2, pixels.ravel())


@given(seeds)
def test_every_view_shows_what_is_exported(seed):
    random, grid = np.random.default_rng(seed), Grid((5, 11, 19), np.eye(4))
    wanted, masks = np.zeros(grid.shape, bool), {}
    for axis in Axis:
        plane = SliceIndex(axis, int(random.integers(grid.count(axis))))
        pixels = random.random(grid.slice_shape(axis)) < 0.1
        masks[plane] = SliceMask.of(pixels)
        axis.slices(wanted)[plane.slice] |= pixels
    assert_array_equal(merge_labels(grid, {1: StructureMask(masks, {})}), wanted)
    assert count_shared_voxels([masks]) == 0
    assert count_shared_voxels([masks] * 3) == wanted.sum()
    for axis in Axis:
        shown = [read_section(masks, grid, SliceIndex(axis, n)) for n in range(grid.count(axis))]
        assert_array_equal(shown, axis.slices(wanted))


@given(st.floats(0.3, 4), st.floats(0.3, 4), st.floats(5, 9))
def test_resampling_keeps_a_ramp_in_place(runtime, step_y, step_x, corner):
    target = Lattice((6, 7), (corner, 2 * corner), (step_y, step_x))
    y, x = np.indices((50, 60))
    points = target.to_slice(np.argwhere(np.ones((6, 7)))[:, ::-1])
    for ramp, wanted in (x, points[:, 0]), (y, points[:, 1]):
        planes = Resampler(runtime, Lattice((50, 60)), target).upload([ramp[None]])
        assert_allclose(runtime.download(planes).ravel(), wanted, atol=0.1)


@pytest.mark.parametrize("handedness", [1, -1])
def test_a_surface_lies_on_its_mask_and_faces_outward(handedness):
    affine = np.array([[0.7 * handedness, 0, 0, 5], [0, 0.9, 0, -8], [0, 0, 2, 30], [0, 0, 0, 1]])
    k, j, i = np.ogrid[:20, :40, :50]
    ball = (0.7 * (i - 22)) ** 2 + (0.9 * (j - 18)) ** 2 + (2 * (k - 9)) ** 2 < 13**2
    masks = {SliceIndex(Axis.K, n): SliceMask.of(each) for n, each in enumerate(ball)}
    surface = extract_surface(masks, Grid(ball.shape, affine))
    assert_allclose(surface.vertices.mean(axis=0), (affine @ [22, 18, 9, 1])[:3], atol=0.1)
    enclosed = np.linalg.det(surface.vertices[surface.triangles]).sum() / 6
    assert enclosed == pytest.approx(ball.sum() * 0.7 * 0.9 * 2, rel=0.03)


@pytest.mark.parametrize("radius", [0.4, 1.1, 2.1])
@pytest.mark.parametrize("body", [0, 12], ids=["alone", "on a ball"])
def test_a_thin_branch_keeps_its_volume_in_a_surface(radius, body):
    k, j, i = np.ogrid[:60, :30, :30]
    branch = np.broadcast_to(np.hypot(i - 15, j - 15) < radius, (60, 30, 30))
    inside = branch | ((k - 13) ** 2 + (j - 15) ** 2 + (i - 15) ** 2 < body**2)
    masks = {SliceIndex(Axis.K, n): SliceMask.of(each) for n, each in enumerate(inside)}
    surface = extract_surface(masks, Grid(inside.shape, np.eye(4)))
    enclosed = np.linalg.det(surface.vertices[surface.triangles]).sum() / 6
    assert enclosed == pytest.approx(inside.sum(), rel=0.02)
    x, y, _ = (surface.vertices[abs(surface.vertices[:, 2] - 45) < 5] - 15).T
    assert np.hypot(x, y).mean() == pytest.approx(np.sqrt(branch[0].sum() / np.pi), abs=0.2)
