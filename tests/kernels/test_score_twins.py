"""Each kernel that scores a gap against its NumPy twin, in the GPU form and every vector width."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from interslice_kernels import appearance, scores
from interslice_kernels.appearance import AppearanceModel, Samples
from interslice_kernels.costs import DOWN, STATE, UP, Sweep
from interslice_kernels.filters import Blur
from interslice_kernels.scores import CUT, LEVEL, SHAPE
from interslice_kernels.selftest.inputs import JOIN, SLOPES, SMOOTHING, WEIGHTS
from reference import score_twins as twins

sizes = pytest.mark.parametrize("shape", [(1, 1), (5, 3), (17, 32), (19, 49)], ids=str)
LIMITS, BIN_SIGMA, PSEUDOCOUNT = (-0.2, 1.3), 0.7, 0.005


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@sizes
def test_ranks_also_among_ties_and_outliers(form, shape):
    planes = noise(4, *shape)
    planes[1], planes[2], planes[3] = planes[1].round(), 7, np.exp(9 * planes[3])
    size = planes[0].size
    ranks = np.tile([0, 1, size // 3, size // 2, size], (4, 1))
    levels = scores.select_ranks(form, form.upload(planes), np.arange(4)[:, None], ranks)
    wanted = [[twins.select_rank(plane, rank) for rank in ranks[0]] for plane in planes]
    assert_array_equal(form.read(levels, np.size(wanted)), np.ravel(wanted))


def test_each_cut_covers_its_number_of_pixels_of_its_own_shape(runtime):
    shapes = noise(SHAPE.count, 2, 9, 11)
    areas = {"inside": [5, 9], "surround": [30, 41], "shape": [7, 60]}
    found = scores.find_cuts(runtime, runtime.upload(list(shapes)), **areas)
    cuts = runtime.read(found, 2 * CUT.count * LEVEL.count).reshape(2, CUT.count, LEVEL.count)
    for name, channel in ("inside", "carried"), ("surround", "carried"), ("shape", "static"):
        covered = shapes[SHAPE.index(channel)] <= twins.read_cut(cuts, name)
        assert covered.sum(axis=(1, 2)).tolist() == areas[name]


def check_log_ratios(form, images, samples, inside, around):
    """Learn from all four planes but the second, in two parts, and compare with the twin."""
    model = AppearanceModel(form, LIMITS, Blur(form, BIN_SIGMA), PSEUDOCOUNT)
    for part in range(1), range(2, 4):
        model.learn(form.upload(images), part, samples)
    inside[1] = around[1] = False
    wanted = twins.compute_log_ratios(images, inside, around, LIMITS, BIN_SIGMA, PSEUDOCOUNT)
    assert_allclose(form.download(model.compute_log_ratios(form.upload(images))), wanted, atol=1e-4)


@sizes
def test_appearance_is_learnt_up_to_the_cuts(form, shape):
    images, shapes = 0.5 + 0.5 * noise(2, 4, *shape)
    cuts = 0.5 * noise(4, CUT.count, LEVEL.count, seed=1)
    inside = shapes <= twins.read_cut(cuts, "inside")
    around = ~inside & (shapes <= twins.read_cut(cuts, "surround"))
    samples = Samples.from_cuts(form.upload(shapes), form.constants(cuts))
    check_log_ratios(form, images, samples, inside, around)


@sizes
def test_appearance_is_learnt_around_a_belief(form, shape):
    images, belief = 0.5 + 0.5 * noise(4, *shape), noise(4, *shape, seed=1) - 1.5
    inside = belief > 0
    around = ~inside & ndimage.maximum_filter(inside, (1, 5, 5))
    samples = Samples.from_belief(form, form.upload(belief), 2)
    check_log_ratios(form, images, samples, inside, around)


@sizes
def test_slopes_across_an_outline(form, shape):
    images, distances = noise(3, *shape), 6 * noise(2, *shape, seed=1)
    judged = {1: (form.upload(images), 2)}
    found = appearance.sum_outline_slopes(form, form.upload(distances), judged, **SLOPES)
    assert not found[0].any()
    wanted = twins.sum_outline_slopes(images[2], distances[1], **SLOPES)
    assert_allclose(found[1], wanted, 1e-4, 1e-6)


@sizes
def test_diffusion(form, either_way, shape):
    belief, images = noise(5, *shape), 0.1 * noise(5, *shape, seed=1)
    options = {"rounds": 3, "anchor": 0.1, "across": 2.0, "edge": 0.08}
    found = appearance.diffuse(form, form.upload(belief), form.upload(images), **options)
    assert_allclose(form.download(found), twins.diffuse(belief, images, **options), atol=1e-5)


@sizes
@pytest.mark.parametrize("is_rigid", [False, True])
def test_joining_two_sweeps(form, shape, is_rigid):
    options = JOIN | {"is_rigid": is_rigid}
    states, keys = 30 * noise(2, 4, STATE.count, *shape), noise(2, *shape, seed=1)
    for name in "inside_cost", "outside_cost":
        states[:, :, STATE.index(name)] **= 2
    up, down = (Sweep(form, direction, 4, shape) for direction in (UP, DOWN))
    up.states, down.states = (form.upload(list(slices)) for slices in states)
    *planes, tallies = scores.join_sweeps(form, up, down, form.upload(keys), **options)
    wanted = twins.join_sweeps(states, keys, **options)
    for found, twin in zip([*map(form.download, planes), tallies], wanted, strict=True):
        assert_allclose(found, twin, atol=1e-5)


@sizes
@pytest.mark.parametrize("depth", [3, 9])
def test_weighing_the_terms(form, shape, depth):
    *log_ratios, intensities = 3 * noise(4, depth, *shape)
    shapes, biases = 3 * noise(SHAPE.count * depth, *shape, seed=3), noise(depth, seed=1)
    cuts = noise(depth, CUT.count, LEVEL.count, seed=2)
    levels = LEVEL.columns(cuts[:, CUT.index("shape")])
    levels["next"][:] = levels["value"] + np.resize([0.2, np.inf], depth)
    min_cost, blurred, minimum = map(form.upload, log_ratios)
    joined = scores.JoinedSweeps(min_cost, minimum, form.upload(shapes), None)
    rest = form.upload(intensities), form.constants(cuts), WEIGHTS, biases
    found, belief = map(form.download, scores.weigh_terms(form, joined, blurred, *rest))
    wanted = twins.weigh_terms(log_ratios, shapes, intensities, cuts, WEIGHTS, biases)
    assert_allclose(found[1:-1], wanted[0], atol=2e-5)
    assert_allclose(belief, wanted[1], atol=1e-5)


@sizes
def test_refining_the_scores(form, shape):
    first, belief, diffused, ratios = noise(4, 3, *shape)
    found, terms = form.upload(first), map(form.upload, (belief, diffused, ratios))
    scores.refine_scores(form, found, *terms, diffusion_weight=1.4, appearance_weight=0.3)
    wanted = first + 1.4 * (belief - diffused) + 0.3 * ratios
    assert_allclose(form.download(found), wanted, atol=1e-5)


@sizes
def test_smoothing_the_scores(form, shape):
    first, belief = noise(2, 4, *shape)
    inputs = form.planes(4, *shape), form.upload(first), form.upload(belief)
    found = form.download(scores.smooth_scores(form, *inputs, **SMOOTHING))
    assert_allclose(found, twins.smooth_scores(first, belief, **SMOOTHING), atol=1e-5)


@sizes
def test_a_penalty_on_no_excess_on_some_and_on_too_much(form, shape):
    planes = 0.1 * noise(3, *shape) + np.float32([1, -2, -9])[:, None, None]
    areas, out = np.full(3, planes[0].size // 2 + 1), form.planes(3, *shape)
    scores.penalise_area(form, out, form.upload(planes), areas, penalty=0.5, max_excess=3)
    assert_allclose(form.download(out), twins.penalise_area(planes, areas, 0.5, 3), atol=1e-5)


@sizes
def test_doubts(form, shape):
    planes = noise(3, *shape) * np.float32([1, 100, 0])[:, None, None] + 0.5
    found = scores.estimate_doubt(form, form.upload(planes), 2.0)
    form.finish()
    assert_allclose(found, [twins.estimate_doubt(plane, 2) for plane in planes], atol=1e-5)
