"""Each kernel on volumes against its NumPy twin, in the GPU form and every vector width."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from interslice_kernels import contrasts, filters, orientation, ridges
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
def test_dilate(form, shape):
    volume = noise(*shape)
    found = form.download(filters.dilate(form, form.upload(volume), 2))
    assert np.array_equal(found, twins.dilate(volume, 2))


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
@priors
def test_smoothing_along_frames_three_times(form, shape, prior):
    wanted, frames = noise(*shape), random_frames(shape)
    found = smooth_along(form, form.upload(wanted), as_planes(form, frames), prior, 4, 3)
    for _ in range(3):
        wanted = twins.smooth_along(wanted, twins.unpack(frames), prior, 4)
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


@sizes
def test_ridge_cores(form, shape):
    volumes = noise(4, *shape) + np.float32([1, 0, 0, 3])[:, None, None, None]
    parameters = ridges.RidgeParameters(sharpness=0.8, roundness=0.5)
    found = ridges.find_ridge_cores(form, *map(form.upload, volumes), parameters)
    assert np.array_equal(form.download(found), twins.find_ridge_cores(*volumes, parameters))


@sizes
def test_wall_margin(form, shape):
    (volume, peaks), wall = noise(2, *shape), ridges.Wall(0.3, 0.5, 0.4)
    found = ridges.compute_wall_margin(form, form.upload(volume), form.upload(peaks), wall)
    assert_allclose(
        form.download(found), twins.compute_wall_margin(volume, peaks, *wall), rtol=1e-4
    )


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


def test_frames_where_they_are_wanted_are_those_of_the_whole(form):
    wanted, tensors = noise(3, 5, 70) > 2, form.upload(noise(18, 5, 70, seed=1))
    some, every = (
        form.download(orientation.compute_frames(form, tensors, selection)).reshape(2, 3, 5, 70)
        for selection in (form.upload(wanted), None)
    )
    assert np.array_equal(some[:, wanted], every[:, wanted])
    assert not some.all()


@sizes
def test_blanking_bright_voxels(form, shape):
    (volume, other, level), out = noise(3, *shape), form.planes(*shape)
    contrasts.mark_bright_voxels(form, out, form.upload(volume), form.upload(level), 2, 0.3)
    contrasts.subtract_and_blank(form, out, form.upload(volume), form.upload(other), 0.5, out)
    wanted = np.where(volume > np.maximum(2 * level, 0.3), 0, volume - 0.5 * other)
    assert_allclose(form.download(out), wanted, atol=1e-6)


@sizes
@pytest.mark.parametrize("border", [(0, 0, 0), (2, 0, 1), (0, 2, 2)], ids=str)
def test_core_levels_may_overwrite_their_inputs(form, shape, border):
    volumes = noise(3, *shape)
    deviation, background, rim = map(form.upload, volumes)
    contrasts.compute_core_levels(form, background, rim, deviation, background, rim, 3, 0.5, border)
    wanted = twins.compute_core_levels(*volumes, 3, 0.5, border)
    assert_allclose([form.download(background), form.download(rim)], wanted, atol=1e-6)


@sizes
@pytest.mark.parametrize("has_slow_flow", [False, True])
def test_picking_candidates(form, shape, has_slow_flow):
    volumes = 0.1 + 2 * np.abs(noise(6, *shape))
    scores, margins, smooth, near, *slow_flow = map(form.upload, volumes)
    if not has_slow_flow:
        slow_flow, volumes[5] = [], 0
    contrasts.pick_candidates(form, scores, margins, smooth, near, slow_flow, 1.2, 0.6)
    wanted = twins.pick_candidates(*volumes, 1.2, 0.6)
    assert_allclose([form.download(scores), form.download(margins)], wanted, rtol=1e-5)
