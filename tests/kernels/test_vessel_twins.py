"""Each kernel on volumes against its NumPy twin, in the GPU form and every vector width."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from interslice_kernels import filters, orientation, ridges
from interslice_kernels.icm import Icm
from interslice_kernels.prior import Prior, smooth_along
from interslice_kernels.resampling import Sampling, resample_volume
from reference import vessel_twins as twins
from reference.twins import box_means

sizes = pytest.mark.parametrize("shape", [(1, 1, 1), (2, 5, 3), (7, 6, 32), (6, 17, 19)], ids=str)
priors = pytest.mark.parametrize("prior", [Prior(), Prior(1.5, 0.3, 5, 0)], ids=["paper", "axial"])
ELEMENTS = orientation.TENSOR_ROWS, orientation.TENSOR_COLUMNS


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def as_planes(form, channels):
    return form.upload(channels.reshape(-1, *channels.shape[2:]))


def random_frames(shape):
    return twins.packed(twins.frames(noise(*shape, 3, 3, seed=1)))


@sizes
def test_a_blur_keeps_channels_apart(form, shape):
    channels = noise(2, *shape)
    blurred = filters.Blur(form, 1.5, 3).volumes(as_planes(form, channels), shape[0])
    wanted = np.concatenate([twins.blur(each, 1.5, 3) for each in channels])
    assert_allclose(form.download(blurred), wanted, atol=1e-5)


@sizes
def test_dilate(form, shape):
    volume = noise(*shape)
    found = form.download(filters.dilate(form, form.upload(volume), 2))
    assert np.array_equal(found, twins.dilate(volume, 2))


@sizes
@pytest.mark.parametrize("name", ["gradient_tensor", "quadrature_tensor"])
def test_tensors(form, shape, name):
    volume = noise(*shape)
    found = form.download(getattr(orientation, name)(form, form.upload(volume))).reshape(6, *shape)
    assert_allclose(
        np.moveaxis(found, 0, -1), getattr(twins, name)(volume)[..., *ELEMENTS], atol=1e-5
    )


@pytest.mark.parametrize("size", [1e-20, 1, 1e12])
@pytest.mark.parametrize(
    "values", [(1, 2, 3), (0, 1, 1), (0, 0, 1), (-1, 1e-3, 1), (0, 0, 0)], ids=str
)
def test_eigenvectors_also_where_eigenvalues_meet(form, values, size):
    turns = np.linalg.qr(noise(3, 9, 21, 3, 3))[0]
    turns[0, 0, 0] = np.eye(3)
    tensors = turns * values @ np.swapaxes(turns, -1, -2)
    planes = as_planes(form, np.moveaxis(size * tensors[..., *ELEMENTS], -1, 0))
    found = twins.unpacked(form.download(orientation.frames_of(form, planes)).reshape(2, 3, 9, 21))
    for vectors, value in zip(found, values, strict=False):
        assert_allclose((tensors @ vectors[..., None])[..., 0], value * vectors, atol=0.02)
    assert np.abs((found[0] * found[1]).sum(axis=-1)).max() < 0.02


@sizes
@priors
def test_smoothing_along_frames_three_times(form, shape, prior):
    wanted, frames = noise(*shape), random_frames(shape)
    found = smooth_along(form, form.upload(wanted), as_planes(form, frames), prior, 4, 3)
    for _ in range(3):
        wanted = twins.smooth_along(wanted, twins.unpacked(frames), prior, 4)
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
                wanted, sweeps = (
                    twins.icm_sweep(wanted, costs, twins.unpacked(frames), prior, strength),
                    sweeps + 1,
                )
                assert np.array_equal(found, wanted)
            assert np.array_equal(
                found, twins.icm_sweep(found, costs, twins.unpacked(frames), prior, strength)
            )
            icm.strengthen(0.7)
        assert sweeps > 6


@sizes
def test_ridge_cores(form, shape):
    volume, smooth, least, sure = noise(4, *shape) + np.float32([1, 0, 0, 3])[:, None, None, None]
    found = ridges.ridge_cores(form, *map(form.upload, (volume, smooth, least, sure)))
    wanted = twins.ridge_cores(volume, smooth, least, sure, ridges.SHARPNESS, ridges.ROUNDNESS)
    assert np.array_equal(form.download(found), wanted)


@sizes
def test_wall_margin(form, shape):
    (volume, peaks), wall = noise(2, *shape), ridges.Wall(0.3, 0.5, 0.4)
    found = ridges.wall_margin(form, form.upload(volume), form.upload(peaks), wall)
    assert_allclose(form.download(found), twins.wall_margin(volume, peaks, wall), rtol=1e-4)


def test_the_filters_and_the_prior_have_their_known_sizes():
    taps = orientation.quadrature_filters()
    assert_allclose(taps[:, 2, 2, 2], 0.05, atol=1e-3)
    assert_allclose(taps.sum(axis=(1, 2, 3)), 0, atol=1e-9)
    totals = sum(
        twins.weight(twins.unpacked(random_frames((500,))), d, Prior()) for d in twins.OFFSETS
    )
    assert Prior().total == pytest.approx(totals.mean(), rel=0.01)
    assert Prior().total == pytest.approx(12.35, abs=0.05)


@pytest.mark.parametrize("name", ["gradient_tensor", "quadrature_tensor"])
def test_the_first_direction_runs_along_a_slanting_tube(runtime, name):
    axis = np.array([2, -1, 3]) / np.sqrt(14)
    points = np.moveaxis(np.indices((21, 21, 21))[::-1], 0, -1) - 10
    tube = np.exp(-(np.cross(points, axis) ** 2).sum(axis=-1) / 4).astype(np.float32)
    tensors = getattr(orientation, name)(runtime, runtime.upload(tube))
    along = twins.unpacked(runtime.download(orientation.frames_of(runtime, tensors))[10, 10, 10])
    assert abs(along @ axis) > 0.995


@sizes
@pytest.mark.parametrize("boxes", [(1, 2, 2), (-0.375, 0.25, 1)], ids=str)
def test_resampling_a_volume(form, shape, boxes):
    volume = noise(9, 14, 41)
    found = resample_volume(form, form.planes(*shape), form.upload(volume), (Sampling(*boxes),) * 3)
    weights = (box_means(*sides, *boxes) for sides in zip(shape, volume.shape, strict=True))
    wanted = np.einsum("zk,yj,xi,kji->zyx", *weights, volume, optimize=True)
    assert_allclose(form.download(found), wanted, atol=1e-5)


def test_frames_where_they_are_wanted_are_those_of_the_whole(form):
    wanted, tensors = noise(3, 5, 70) > 2, form.upload(noise(18, 5, 70, seed=1))
    some, every = (
        form.download(orientation.frames_of(form, tensors, each)).reshape(2, 3, 5, 70)
        for each in (form.upload(wanted), None)
    )
    assert np.array_equal(some[:, wanted], every[:, wanted])
    assert not some.all()


@sizes
def test_blanking_what_stands_out(form, shape):
    (volume, less, level), out = noise(3, *shape), form.planes(*shape)
    form.launch("stands_out", out, form.upload(volume), form.upload(level), 2.0, 0.3)
    form.launch("blanked_difference", out, form.upload(volume), form.upload(less), 0.5, out)
    wanted = np.where(volume > np.maximum(2 * level, 0.3), 0, volume - 0.5 * less)
    assert_allclose(form.download(out), wanted, atol=1e-6)


@sizes
@pytest.mark.parametrize("border", [(0, 0, 0), (2, 0, 1), (0, 2, 2)], ids=str)
def test_core_levels(form, shape, border):
    given, least, sure = noise(3, *shape), form.planes(*shape), form.planes(*shape)
    form.launch("core_levels", least, sure, *map(form.upload, given), 3.0, 0.5, *border, shape[0])
    wanted = twins.core_levels(*given, 3, 0.5, border)
    assert_allclose([form.download(least), form.download(sure)], wanted, atol=1e-6)


@sizes
@pytest.mark.parametrize("has_slow", [0, 1])
def test_picking_candidates(form, shape, has_slow):
    given = 0.1 + 2 * np.abs(noise(6, *shape))
    planes = list(map(form.upload, given))
    form.launch("pick_candidates", *planes, has_slow, 1.2, 0.6)
    wanted = twins.pick_candidates(*given[:5], given[5] * has_slow, 1.2, 0.6)
    assert_allclose([form.download(each) for each in planes[:2]], wanted, rtol=1e-5)
