"""Each kernel that scores a gap against its NumPy twin, in the GPU form and every vector width."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from interslice_kernels import appearance, scores
from interslice_kernels.costs import DOWN, UP, Sweep
from interslice_kernels.filters import Blur
from reference import score_twins as twins

sizes = pytest.mark.parametrize("shape", [(1, 1), (5, 3), (17, 32), (19, 49)], ids=str)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@sizes
def test_ranks_also_among_ties_and_outliers(form, shape):
    planes = noise(4, *shape)
    planes[1], planes[2], planes[3] = planes[1].round(), 7, np.exp(9 * planes[3])
    size = planes[0].size
    ranks = np.tile([0, 1, size // 3, size // 2, size], (4, 1))
    levels = scores.ranked(form, form.upload(planes), np.arange(4)[:, None], ranks)
    wanted = [[twins.ranked(plane, rank) for rank in ranks[0]] for plane in planes]
    assert_array_equal(form.read(levels, 40).reshape(4, 5, 2), wanted)


@sizes
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_looks_are_learnt_from_parts_of_two_stacks(form, shape, sign):
    images, inner, outer = 0.5 + 0.5 * noise(3, 4, *shape)
    levels, learner = 0.5 * noise(4, 6, seed=1), appearance.AppearanceModel(form)
    cuts = appearance.Cuts(form.upload(inner), form.upload(outer), form.constants(levels), 6, sign)
    for part in range(1), range(2, 4):
        learner.learn(form.upload(images), part, cuts)
    within = sign * inner <= levels[:, 0, None, None]
    around = ~within & (sign * outer <= levels[:, 2, None, None])
    within[1] = around[1] = False
    found = form.download(learner.log_ratios(form.upload(images)))
    assert_allclose(found, twins.log_ratios(images, within, around), atol=1e-4)


@sizes
def test_slopes_across_an_outline(form, shape):
    images, distances, bands = noise(3, *shape), 6 * noise(2, *shape, seed=1), (0.6, 2, 7)
    found = appearance.outline_slopes(
        form, form.upload(distances), {1: (form.upload(images), 2)}, bands
    )
    assert_allclose(
        found, [[0] * 4, twins.outline_slopes(images[2], distances[1], *bands)], 1e-4, 1e-6
    )


@sizes
def test_relaxing(form, either_way, shape):
    belief, images, given = noise(5, *shape), 0.1 * noise(5, *shape, seed=1), (3, 0.1, 2.0, 0.08)
    found = appearance.relaxed(form, form.upload(belief), form.upload(images), *given)
    assert_allclose(form.download(found), twins.relaxed(belief, images, *given), atol=1e-5)


@sizes
def test_joining_two_sweeps(form, shape):
    states, keys = 30 * noise(2, 4, 3, *shape), noise(2, *shape, seed=1)
    states[:, :, :2] **= 2
    up, down = (Sweep(form, way, 4, shape) for way in (UP, DOWN))
    up.states, down.states = (form.upload(list(each)) for each in states)
    *planes, tallies = scores.join_sweeps(form, up, down, form.upload(keys), 2, 9, 0.3)
    wanted = twins.join_sweeps(*states.swapaxes(1, 2), keys, np.arange(2, 6) / 9, 0.3)
    for found, twin in zip([*map(form.download, planes), tallies], wanted, strict=True):
        assert_allclose(found, twin, atol=1e-5)


@sizes
@pytest.mark.parametrize("depth", [3, 9])
def test_weighing(form, shape, depth):
    terms, pushes = 3 * noise(6, depth, *shape), noise(depth, seed=1)
    weights, levels = scores.Weights(1.1, 0.7, 0.4, 0.9, 2, 1.3, 0.5), noise(depth, 6, seed=2)
    levels[:, 5] = levels[:, 4] + np.resize([0.2, np.inf], depth)
    agreed, blurred, hopeful, _, _, ratios = map(form.upload, terms)
    joined = scores.Joined(agreed, hopeful, form.upload(list(terms[3:5])), None)
    given = Blur(form, 0.7, 3), form.constants(levels), weights, pushes
    found, belief = map(form.download, scores.weigh(form, joined, blurred, ratios, *given))
    wanted = twins.weigh(*terms, levels[:, 4] + np.resize([0.1, 0.5], depth), weights, pushes)
    assert_allclose(found[1:-1], wanted[0], atol=2e-5)
    assert_allclose(belief, wanted[1], atol=1e-5)


@sizes
def test_refining_and_reining_in(form, shape):
    first, belief, relaxed, ratios = noise(4, 3, *shape)
    planes, out = form.upload(first), form.planes(3, *shape)
    form.launch("refine", planes, *map(form.upload, (belief, relaxed, ratios)), 1.4, 0.3)
    form.launch("rein_in", out, planes, form.constants(np.float32([1, 0, -2, 0, -9, 0])), 0.5, 3.0)
    wanted = first + 1.4 * (belief - relaxed) + 0.3 * ratios + np.reshape([0, 1, 1.5], (3, 1, 1))
    assert_allclose(form.download(out), wanted, atol=1e-5)


@sizes
def test_doubts(form, shape):
    planes = noise(3, *shape) * np.float32([1, 100, 0])[:, None, None] + 0.5
    found = scores.doubts(form, form.upload(planes), 2.0)
    form.finish()
    assert_allclose(found, [twins.doubt(each, 2) for each in planes], atol=1e-5)
