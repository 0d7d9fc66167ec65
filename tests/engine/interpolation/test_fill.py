"""The public function `fill`, on labels that are drawn on some slices."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import interslice
from interslice import InputError, Volume
from phantoms import BentTube, dice, imaged, only_slices

K, J, I = np.ogrid[:25, :64, :80]  # noqa: E741


@pytest.fixture(scope="module")
def tube():
    return BentTube()


@pytest.fixture(scope="module")
def keys(tube):
    return only_slices(tube.truth, [3, 21])


def test_the_fill_follows_the_image_where_shapes_alone_cannot(tube, keys):
    labels = interslice.fill(tube.volume, keys).voxels
    blind = interslice.fill(Volume(np.zeros(keys.shape), tube.volume.spacing), keys).voxels
    assert dice(labels[4:21], tube.truth[4:21]) > 0.95
    assert dice(blind[4:21], tube.truth[4:21]) < 0.6
    assert_array_equal(labels[[3, 21]], keys[[3, 21]])
    assert not labels[:3].any()
    assert not labels[22:].any()


@pytest.mark.parametrize(("axis", "order"), [("i", (1, 2, 0)), ("j", (2, 0, 1)), ("k", (0, 2, 1))])
def test_every_axis_gives_the_same_structure_named_or_found(tube, keys, axis, order):
    spacing = np.array(tube.volume.spacing[::-1])[list(order)][::-1]
    turned = Volume(tube.volume.voxels.transpose(order), spacing)
    labels = interslice.fill(turned, keys.transpose(order), axis)
    assert_array_equal(labels, interslice.fill(turned, keys.transpose(order)))
    assert dice(labels, interslice.fill(tube.volume, keys).voxels.transpose(order)) > 0.99


def test_a_large_slice_is_registered_at_half_size_and_still_followed(tube, keys):
    padding = [(0, 0), (131, 100), (97, 130)]
    truth = np.pad(tube.truth, padding)
    assert (
        dice(interslice.fill(imaged(truth), np.pad(keys, padding)).voxels[4:21], truth[4:21]) > 0.94
    )


@pytest.mark.parametrize("value", [0, 7.3, -1000])
def test_equal_keys_on_a_featureless_image_give_a_cylinder(value):
    cylinder = np.broadcast_to(np.hypot(I - 40, J - 30) < 12, (25, 64, 80))
    volume = Volume(np.full(cylinder.shape, value), (0.7, 0.9, 2))
    assert dice(interslice.fill(volume, only_slices(cylinder, [0, 24])), cylinder) > 0.98


@pytest.mark.parametrize("shape", [(5, 1, 1), (5, 1, 9), (4, 3, 2)])
def test_keys_that_cover_tiny_slices_whole(shape):
    full = np.ones(shape, np.uint8)
    volume = Volume(np.random.default_rng(0).random(shape))
    assert_array_equal(interslice.fill(volume, only_slices(full, [0, -1]), "k"), full)


@pytest.mark.parametrize(("gain", "offset"), [(1e-7, 0), (-1, 0), (500, -3e5)])
def test_the_intensity_scale_does_not_matter(tube, keys, gain, offset):
    scaled = Volume(tube.volume.voxels * float(gain) + offset, grid=tube.volume.grid)
    assert dice(interslice.fill(scaled, keys), interslice.fill(tube.volume, keys)) > 0.995


def test_voxels_that_are_not_numbers_do_not_spread(tube, keys):
    voxels = tube.volume.voxels.astype(np.float32)
    voxels[:, :6], voxels[12, 30, 41] = np.nan, np.inf
    labels = interslice.fill(Volume(voxels, grid=tube.volume.grid), keys)
    assert dice(labels.voxels[4:21], tube.truth[4:21]) > 0.95
    assert np.isnan(voxels).any(), "the caller's array must stay as it was"


def test_each_label_is_filled_between_its_own_keys_on_its_own_axis(tube, keys):
    rod = np.broadcast_to(np.hypot((I - 68) * 0.7, (K - 12) * 2.5) < 7, keys.shape)
    drawn = 300 * keys + 4 * only_slices(rod, [10, 30, 50], dimension=1)
    drawn[7, 55:60, 5:10] = 9
    labels = interslice.fill(imaged(tube.truth | rod), drawn)
    assert set(np.unique(labels)) == {0, 4, 9, 300}
    assert dice(labels.voxels[3:22] == 300, tube.truth[3:22]) > 0.95
    assert dice(labels.voxels[:, 10:51] == 4, rod[:, 10:51]) > 0.95
    assert_array_equal(labels.voxels == 9, drawn == 9)
    assert [note[:8] for note in labels.notes] == ["Label 9 ", "Label 4 "]


@pytest.mark.parametrize(("outer", "inner"), [(1, 2), (2, 1)])
def test_a_small_structure_survives_inside_a_large_one(outer, inner):
    radius = np.broadcast_to(np.hypot(I - 40, J - 32), (25, 64, 80))
    drawn = outer * only_slices(radius < 22, [0, 24]) + inner * only_slices(radius < 6, [8, 16])
    labels = interslice.fill(imaged((radius < 22) & (radius >= 6)), drawn).voxels
    assert dice(labels[9:16] == inner, radius[9:16] < 6) > 0.9
    assert_array_equal(labels[drawn > 0], drawn[drawn > 0])


def test_an_exception_in_the_progress_callback_cancels(tube, keys):
    def cancel(done, total):
        raise KeyboardInterrupt(done)

    with pytest.raises(KeyboardInterrupt, match=r"^1$"):
        interslice.fill(tube.volume, keys, progress=cancel)


def test_progress_counts_the_slices_to_fill(tube, keys):
    calls = []
    interslice.fill(tube.volume, keys, progress=lambda *counts: calls.append(counts))
    assert calls == [(n, 17) for n in range(1, 18)]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda scan, keys: interslice.fill(scan, keys, axis="z"), "axis must be"),
        (lambda scan, keys: interslice.fill(scan, keys, axis=0), "axis must be"),
        (lambda scan, keys: interslice.fill(scan, keys.T), "shape"),
        (lambda scan, keys: interslice.fill(scan.voxels[0], keys), "three axes"),
        (lambda scan, keys: Volume(keys[0]), "three axes"),
        (lambda scan, keys: Volume(keys, (1, 0, 1)), "three positive"),
        (lambda scan, keys: Volume(keys, (1, 1)), "three positive"),
        (lambda scan, keys: Volume(keys, (1, np.nan, 1)), "three positive numbers"),
        (lambda scan, keys: Volume(keys * 1j), "real numbers"),
        (lambda scan, keys: Volume(keys * np.nan), "No voxel"),
    ],
)
def test_bad_arguments_are_named(tube, keys, call, cause):
    with pytest.raises(InputError, match=cause):
        call(tube.volume, keys)


@pytest.mark.parametrize("module", ["interslice", "interslice_app.cli"])
def test_importing_loads_no_qt_or_vtk(module):
    script = f"import sys, {module}; print([m for m in sys.modules if 'Qt' in m or 'vtk' in m])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
