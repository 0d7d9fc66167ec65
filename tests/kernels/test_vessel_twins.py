"""Each kernel on volumes against its NumPy twin, in the GPU form and every vector width."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from interslice_kernels import filters, gaps, orientation, ridges
from interslice_kernels.icm import Icm
from interslice_kernels.prior import Prior, smooth_along
from interslice_kernels.resampling import Sampling, resample_volume
from reference import vessel_twins as twins
from reference.twins import box_means

sizes = pytest.mark.parametrize("shape", [(1, 1, 1), (2, 5, 3), (7, 6, 32), (6, 17, 19)], ids=str)
priors = pytest.mark.parametrize("prior", [Prior(), Prior(1.5, 0.3, 5, 0)], ids=["paper", "axial"])
ELEMENTS = orientation.TENSOR_ROWS, orientation.TENSOR_COLUMNS
TENSOR_TWINS = {
    orientation.compute_gradient_tensor: twins.compute_gradient_tensor,
    orientation.compute_quadrature_tensor: twins.compute_quadrature_tensor,
}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def as_planes(form, channels):
    return form.upload(channels.reshape(-1, *channels.shape[2:]))


def random_frames(shape):
    return twins.pack(twins.compute_frames(noise(*shape, 3, 3, seed=1)))


@sizes
def test_a_blur_keeps_channels_apart(form, shape):
    channels = noise(2, *shape)
    blurred = filters.Blur(form, 1.5, 3).volumes(as_planes(form, channels), shape[0])
    wanted = np.concatenate([twins.blur(channel, 1.5, 3) for channel in channels])
    assert_allclose(form.download(blurred), wanted, atol=1e-5)


@sizes
@pytest.mark.parametrize("radii", [(2, 2, 2), (0, 3, 1), (1, 0, 7)], ids=str)
def test_dilating_each_axis_by_its_own_radius(form, shape, radii):
    volume = noise(*shape)
    found = form.download(filters.dilate_volume(form, form.upload(volume), radii))
    wanted = ndimage.maximum_filter(volume, 2 * np.array(radii) + 1, mode="nearest")
    assert np.array_equal(found, wanted)


@sizes
def test_blurring_each_axis_by_its_own_sigma(form, shape):
    volume, sigmas = noise(*shape), (0.3, 1.6, 0.7)
    found = form.download(filters.blur_volume(form, form.upload(volume), sigmas, 3))
    assert_allclose(found, twins.blur(volume, sigmas, (1, 3, 2)), atol=1e-5)


@sizes
@pytest.mark.parametrize("launch", TENSOR_TWINS)
def test_tensors(form, shape, launch):
    volume, parameters = noise(*shape), orientation.TensorParameters(0.8, 1.3, 0.9, 1.8, 1.2)
    found = form.download(launch(form, form.upload(volume), parameters)).reshape(6, *shape)
    wanted = TENSOR_TWINS[launch](volume, parameters)[..., *ELEMENTS]
    assert_allclose(np.moveaxis(found, 0, -1), wanted, atol=1e-5)


@pytest.mark.parametrize("size", [1e-20, 1, 1e12])
@pytest.mark.parametrize(
    "values", [(1, 2, 3), (0, 1, 1), (0, 0, 1), (-1, 1e-3, 1), (0, 0, 0)], ids=str
)
def test_eigenvectors_also_where_eigenvalues_meet(form, values, size):
    rotations = np.linalg.qr(noise(3, 9, 21, 3, 3))[0]
    rotations[0, 0, 0] = np.eye(3)
    tensors = rotations * values @ np.swapaxes(rotations, -1, -2)
    planes = as_planes(form, np.moveaxis(size * tensors[..., *ELEMENTS], -1, 0))
    found = twins.unpack(
        form.download(orientation.compute_frames(form, planes)).reshape(2, 3, 9, 21)
    )
    for vectors, value in zip(found, values, strict=False):
        assert_allclose((tensors @ vectors[..., None])[..., 0], value * vectors, atol=0.02)
    assert np.abs((found[0] * found[1]).sum(axis=-1)).max() < 0.02


@sizes
@pytest.mark.parametrize("cell", [(1, 1, 1), (2, 2, 2), (1, 2, 2), (2, 2, 1)], ids=str)
def test_smoothing_along_axes_three_times(form, shape, cell):
    wanted, prior = noise(*shape), Prior(1.3, beta1=2)
    axes = random_frames(-(-np.array(shape) // cell))[0]
    found = smooth_along(form, form.upload(wanted), form.upload(axes), cell, prior, 3)
    for _ in range(3):
        wanted = twins.smooth_along(wanted, twins.unpack(axes), cell, prior)
    assert_allclose(form.download(found), wanted, atol=1e-4)


@priors
@pytest.mark.parametrize("largest_buffer", [2**20, 5000, 1700], ids=["whole", "slabs", "slices"])
def test_icm_on_woken_candidates_equals_whole_sweeps(form, monkeypatch, prior, largest_buffer):
    monkeypatch.setattr(form, "largest_buffer", largest_buffer)
    shape = 13, 14, 15
    costs, frames = 4 + 2.5 * noise(*shape), random_frames(shape)
    costs[noise(*shape, seed=2) > 1] = np.inf
    indices = np.flatnonzero(np.isfinite(costs))
    icm = Icm(form, shape, indices, frames.reshape(2, -1).T[indices], prior)
    for _ in range(2):  # A second start forgets the first.
        icm.start(costs.ravel()[indices], 0.4)
        found, wanted, sweeps = np.zeros(shape, bool), np.zeros(shape, bool), 0
        for strength in 0.4, 0.7:
            while len(joined := icm.sweep()):
                found.ravel()[indices[joined]] = True
                wanted = twins.icm_sweep(wanted, costs, twins.unpack(frames), prior, strength)
                sweeps += 1
                assert np.array_equal(found, wanted)
            assert np.array_equal(
                found, twins.icm_sweep(found, costs, twins.unpack(frames), prior, strength)
            )
            icm.strengthen(0.7)
        assert sweeps > 6


def test_the_filters_and_the_prior_have_their_known_sizes():
    taps = orientation.design_quadrature_filters()
    assert_allclose(taps[:, 2, 2, 2], 0.05, atol=1e-3)
    assert_allclose(taps.sum(axis=(1, 2, 3)), 0, atol=1e-9)
    totals = sum(
        twins.weigh_neighbour(twins.unpack(random_frames((500,))), offset, Prior())
        for offset in twins.OFFSETS
    )
    assert Prior().total == pytest.approx(totals.mean(), rel=0.01)
    assert Prior().total == pytest.approx(12.35, abs=0.05)


@pytest.mark.parametrize("launch", TENSOR_TWINS)
def test_the_first_direction_runs_along_a_slanting_tube(runtime, launch):
    axis = np.array([2, -1, 3]) / np.sqrt(14)
    points = np.moveaxis(np.indices((21, 21, 21))[::-1], 0, -1) - 10
    tube = np.exp(-(np.cross(points, axis) ** 2).sum(axis=-1) / 4).astype(np.float32)
    tensors = launch(runtime, runtime.upload(tube))
    along = twins.unpack(runtime.download(orientation.compute_frames(runtime, tensors))[10, 10, 10])
    assert abs(along @ axis) > 0.995


@sizes
@pytest.mark.parametrize("sampling", [(1, 2, 2), (-0.375, 0.25, 1)], ids=str)
def test_resampling_a_volume(form, shape, sampling):
    volume = noise(9, 14, 41)
    found = resample_volume(
        form, form.planes(*shape), form.upload(volume), (Sampling(*sampling),) * 3
    )
    weights = (box_means(*sides, *sampling) for sides in zip(shape, volume.shape, strict=True))
    wanted = np.einsum("zk,yj,xi,kji->zyx", *weights, volume, optimize=True)
    assert_allclose(form.download(found), wanted, atol=1e-5)


@sizes
@pytest.mark.parametrize("tube_gain", [0, 3])
def test_rating_cores(form, shape, tube_gain):
    (rates, smooth, lumen, background), clutter = noise(4, *shape), 0.2 + noise(*shape, seed=1) ** 2
    rule, aspect = ridges.CoreRule(tube_gain, 0.2, 0.5, 4), (2, 0.8, 1.1)
    found, *images = map(form.upload, (rates, smooth, lumen))
    around = ridges.Surroundings(form.upload(background), form.upload(clutter))
    curvatures = ridges.rate_cores(form, found, *images, around, rule, aspect)
    wanted = twins.rate_cores(rates, smooth, lumen, background, clutter, rule, aspect)
    assert_allclose([form.download(found), form.download(curvatures)], wanted, 2e-3, 2e-3)


@sizes
@pytest.mark.parametrize("limit", [0, 1.5])
def test_margins_are_measured_widened_and_scaled(form, shape, limit):
    volumes = noise(8, *shape)
    volumes[7] = 0.1 + volumes[7] ** 2
    sharp, smooth, curvatures, peaks, in_slice, dips, *around = stacks = [
        *map(form.upload, volumes)
    ]
    around, rule, wide = (
        ridges.Surroundings(*around),
        ridges.WallRule(gap=1),
        ridges.WideWallRule(score=2),
    )
    images = ridges.Images(dips, sharp, smooth, curvatures)
    margins = ridges.compute_margins(
        form, images, (peaks, in_slice), dips, around, rule, (0.3, 0.6)
    )
    wanted = twins.compute_margins(volumes[5], *volumes, rule, (0.3, 0.6))
    assert_allclose(form.download(margins), wanted, atol=1e-5)

    rates = form.upload(volumes[5] ** 2)
    ridges.widen_margins(
        form, (margins, rates), (curvatures, in_slice), (smooth, peaks), around, wide
    )
    wanted = twins.widen_margins(wanted, volumes[5] ** 2, *volumes[[2, 4, 1, 3, 6, 7]], wide)
    assert_allclose([form.download(margins), form.download(rates)], wanted, 1e-4, 1e-5)

    ridges.score_voxels(form, rates, margins, peaks, stacks[:2], around, limit)
    wanted = twins.score_voxels(*wanted[::-1], *volumes[[3, 0, 1, 6, 7]], limit)
    assert_allclose([*map(form.download, (rates, margins, peaks))], wanted, 1e-4, 1e-4)


@sizes
@pytest.mark.parametrize("unknown", [0, 0.4, 0.97, 1])
def test_medians_leave_out_gaps_which_can_be_filled(form, shape, unknown):
    volume, fallback = noise(2, *shape)
    volume[np.random.default_rng(1).random(shape) < unknown] = np.nan
    stack = form.upload(volume)
    medians = form.download(gaps.take_medians(form, stack))
    assert_allclose(medians, twins.take_medians(volume), atol=1e-6)
    gaps.fill_gaps(form, stack, form.upload(fallback))
    assert np.array_equal(form.download(stack), np.where(np.isnan(volume), fallback, volume))
