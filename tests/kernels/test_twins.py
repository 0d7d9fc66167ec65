"""Each kernel against its NumPy twin, in the GPU form and every vector width."""

import math
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from interslice_kernels import filters
from interslice_kernels.costs import CostSweeps, Transition
from interslice_kernels.flow import PairRegistration
from interslice_kernels.paths import PathStep
from phantoms import texture
from reference import twins

# Narrower than a vector, exactly whole vectors, and one pixel more.
sizes = pytest.mark.parametrize("shape", [(1, 1), (5, 3), (17, 32), (19, 49)], ids=str)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


@sizes
@pytest.mark.parametrize("sigma", [0.5, 5])
def test_blur_twice_over(form, shape, sigma):
    """The second pass reads the margins that the first one wrote."""
    images = noise(2, *shape)
    planes, scratch = form.upload(images), form.planes(2, *shape)
    for _ in range(2):
        filters.Blur(form, sigma)(planes, planes, scratch)
    assert_allclose(form.download(planes), twins.blur(twins.blur(images, sigma), sigma), atol=1e-5)


@sizes
@pytest.mark.parametrize(("offset", "spread"), [(0, 0), (0, 1), (-15.5, 1), (17, 1), (0, 80)])
def test_warp_by_smooth_far_and_ragged_flows(form, shape, offset, spread):
    images, flows = noise(4, *shape), offset + spread * (noise(4, *shape, seed=1) - 0.5)
    out = form.planes(4, *shape)
    filters.warp(form, out, form.upload(images), form.upload(flows))
    wanted = [twins.warp(image, flows[n // 2 * 2 :][:2]) for n, image in enumerate(images)]
    assert_allclose(form.download(out), wanted, atol=2e-5)


@sizes
@pytest.mark.parametrize("step", [0.5, 2])
def test_resize(form, shape, step):
    images, out = noise(2, 11, 23), form.planes(2, *shape)
    filters.resize(form, out, form.upload(images), step, gain=3)
    assert_allclose(form.download(out), twins.resize(images, shape, step, 3), atol=1e-5)


@sizes
def test_flow_terms_and_update(form, shape):
    pair, warped, flows = noise(2, *shape), noise(2, *shape, seed=1), noise(4, *shape, seed=2)
    terms, updated = form.planes(10, *shape), form.upload(flows)
    form.launch("flow_terms", terms, form.upload(pair), form.upload(warped), count=2)
    form.launch("flow_update", updated, terms, 0.05, count=2)
    for d in (0, 1):
        wanted = twins.flow_terms(pair[1 - d], warped[d])
        assert_allclose(form.download(terms)[5 * d :][:5], wanted, atol=1e-6)
        wanted = twins.flow_update(flows[2 * d :][:2], wanted, 0.05)
        assert_allclose(form.download(updated)[2 * d :][:2], wanted, atol=1e-4)


def test_registration_matches_its_twin_both_ways(form):
    image = 0.2 * texture((70, 90))
    pair = np.array([image[:66, :83], image[2:68, 1:84]])
    flows = PairRegistration(form, 66, 83)(pair)
    assert_allclose(flows[0], twins.register(*pair), atol=0.01)
    assert_allclose(flows[1], twins.register(*pair[::-1]), atol=0.01)


def test_flow_points_from_the_target_into_the_source(form):
    image = 0.2 * texture((140, 140), sigma=3)
    source, target = image[10:130, 10:130], image[6:126, 15:135]
    flows = PairRegistration(form, 120, 120)(np.array([source, target]))[..., 20:-20, 20:-20]
    assert np.abs(flows[0] - np.reshape([5, -4], (2, 1, 1))).max() < 0.1
    assert np.abs(flows[1] - np.reshape([-5, 4], (2, 1, 1))).max() < 0.1


@sizes
@pytest.mark.parametrize("radius", [0, 1, 2, 3, 4, 16])
def test_two_cost_sweeps_over_two_slices(form, shape, radius):
    costs, carried = 30 * noise(2, 2, *shape), noise(2, *shape, seed=1)
    images, flows = noise(3, 2, *shape, seed=2), 3 * noise(2, 2, *shape, seed=3) - 1.5
    sweeps = CostSweeps(form, Transition(1.5, 0.2, radius), costs, images[0], carried)
    for before, now in pairwise(images):
        for n, flow in enumerate(flows):
            warped = [twins.warp(each, flow) for each in (*costs[n], before[n], carried[n])]
            costs[n] = [twins.cost_step(c, warped[2], now[n], 1.5, 0.2, radius) for c in warped[:2]]
            carried[n] = warped[3]
        found = sweeps.advance(now, flows)
        assert_allclose(found[0], costs, atol=1e-3)
        assert_allclose(found[1], carried, atol=1e-4)


@sizes
@pytest.mark.parametrize(
    ("radius", "spread", "squares"),
    [(1, 0, "none"), (2, 0, "around"), (3, 1.5, "around"), (16, math.inf, "around")],
)
def test_path_steps_to_any_point(form, shape, radius, spread, squares):
    cost, images, flows = 3 * noise(*shape), noise(2, *shape, seed=1), noise(2, 2, *shape, seed=2)
    flows, kernel = 4 * flows - 2, (0.9, 0.4, radius)
    points = noise(2, 2, 19, seed=3) * np.float32(shape[::-1])[:, None, None] - 0.5
    step = PathStep(form, Transition(*kernel), cost, images, flows, spread, squares != "none")
    found, origins = step.arrive(points)
    if spread < math.inf:
        cost = cost + twins.blur(twins.path_normaliser(*images, *flows, *kernel), spread)
    for at in np.ndindex(found.shape):
        wanted = twins.path_arrival(points[:, *at], cost, *images, flows[0], *kernel, squares)
        assert -2e-3 < wanted[0] - found[at] < 0.01
        assert_allclose(origins[:, *at], wanted[1], atol=0.1)


def test_refining_around_the_best_pixel_is_as_good_as_trying_every_triangle(runtime):
    shape, kernel = (24, 24), (1, 0.1, 2)
    cost, images = 2 * texture(shape, 1, 3), 0.1 * texture((2, *shape), 2, 3)
    flows, points = np.zeros((2, 2, *shape), np.float32), 3 + 17 * noise(2, 1, 60)
    found = {
        subgrid: PathStep(runtime, Transition(*kernel), cost, images, flows, math.inf, subgrid)
        for subgrid in (True, False)
    }
    best = [
        twins.path_arrival(q, cost, *images, flows[0], *kernel, "all")[0] for q in points[:, 0].T
    ]
    excess = {subgrid: step.arrive(points)[0][0] - best for subgrid, step in found.items()}
    assert excess[True].max() < 0.01
    assert excess[False].mean() > 0.05


def test_the_probabilities_of_a_pixels_steps_add_up_to_one(runtime):
    """With one cheap pixel and no subgrid, each arrival cost is minus the log of a probability."""
    cost, images = np.full((9, 9), 1e4, np.float32), 0.2 * noise(2, 9, 9)
    cost[4, 4], flows = 0, np.zeros((2, 2, 9, 9), np.float32)
    step = PathStep(runtime, Transition(1, 0.1, 2), cost, images, flows, subgrid=False)
    arrivals, _ = step.arrive(np.indices((9, 9), np.float32))
    assert np.exp(-arrivals).sum() == pytest.approx(1, abs=2e-3)


def test_a_stencil_past_the_margin_is_refused(runtime):
    with pytest.raises(ValueError, match="radius"):
        Transition(1, 1, 17)
    with pytest.raises(ValueError, match="reaches past"):
        filters.Blur(runtime, 5.5)
