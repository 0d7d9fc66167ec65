"""No way of writing loses a scan, an edit, or a file that is read-only."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import interslice
from angiograms import torus
from commands import status
from interslice import OutputError, Volume
from interslice.io import load

SCAN = np.random.default_rng(0).integers(0, 999, (12, 32, 32)).astype(np.int16)
KEYS = np.zeros(SCAN.shape, np.uint8)
KEYS[[2, 9], 8:20, 8:20], KEYS[[2, 9], 22:28, 8:20] = 1, 2


@pytest.fixture(autouse=True)
def image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    interslice.save(Volume(SCAN), "scan.nii")
    return interslice.load("scan.nii")


def fill_keys(image, keys=KEYS):
    return interslice.fill(image, keys, method="shape")


RESULTS = {
    "fill": fill_keys,
    "mask": lambda image: fill_keys(image).structures[1].mask,
    "vessels": interslice.segment_vessels,
    "array": lambda image: Volume(KEYS, grid=image.grid),
    "fill of a filtered scan": lambda image: fill_keys(Volume(SCAN // 2, grid=image.grid)),
}


@pytest.mark.parametrize("write", [interslice.save, interslice.export])
@pytest.mark.parametrize("result", RESULTS)
def test_labels_never_replace_their_scan(image, write, result):
    Path("link.nii").symlink_to("scan.nii")
    for name in "scan.nii", "link.nii":
        with pytest.raises(OutputError, match="the scan that these labels were made on"):
            write(RESULTS[result](image), name)
    assert_array_equal(interslice.load("scan.nii"), SCAN)


def test_a_volume_may_still_replace_its_own_original(image):
    interslice.save(Volume(SCAN // 2, grid=image.grid), "scan.nii")
    interslice.save(Volume(KEYS), "labels.nii")
    labels = interslice.load_labels("labels.nii")
    interslice.save(labels, "labels.nii")
    interslice.save(Volume(KEYS == 1, grid=labels.grid), "labels.nii")
    assert_array_equal(interslice.load("scan.nii"), SCAN // 2)
    assert_array_equal(interslice.load("labels.nii"), KEYS == 1)


def test_an_edit_of_the_voxels_reaches_every_output(image):
    labels = fill_keys(image)
    before = labels.structures[2]
    labels.voxels[6:, :21] = 0
    labels.voxels[0, :2, :3] = 7
    wanted = labels.voxels.copy()
    for name in "a.nii", "a.seg.nrrd":
        for write in interslice.save, interslice.export:
            write(labels, name)
            assert_array_equal(interslice.load_labels(name), wanted)
    assert {row.label: row.voxels for row in interslice.stats(labels)} == {1: 576, 2: 576, 7: 6}
    assert labels.structures[1].mesh.volume == pytest.approx(576, rel=0.02)
    assert labels.structures[2].doubt == before.doubt
    labels.voxels = wanted * (wanted == 7)
    assert list(labels.structures) == [7]


def test_an_edit_of_the_vessels_reaches_their_measures_and_their_mesh():
    vessels = interslice.segment_vessels(torus().volume)
    assert (vessels.trees, vessels.mesh.pieces) == (1, 1)
    middle = vessels.shape[2] // 2
    vessels.voxels[..., middle - 3 : middle + 3] = 0
    assert (vessels.trees, vessels.mesh.pieces) == (2, 2)
    assert vessels.millilitres == interslice.stats(vessels)[0].volume_ml


@pytest.mark.parametrize("name", ["a.nii", "a.seg.nrrd", "a_label2.stl"])
def test_a_read_only_file_is_not_replaced_even_by_force(name, capsys):
    interslice.save(Volume(KEYS), "keys.nii")
    Path(name).write_text("final")
    Path(name).chmod(0o444)
    assert status("export", "keys.nii", "-o", name.replace("_label2", ""), "--force") == 2
    assert "read-only" in capsys.readouterr().err
    assert Path(name).read_text() == "final"
    assert not Path("a_label1.stl").exists()


def test_a_command_that_is_told_to_end_leaves_no_half_written_file(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    assert status("convert", "scan.nii", "-o", "b.nii.gz") == 128 + signal.SIGTERM
    assert [file.name for file in Path().iterdir()] == ["scan.nii"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_what_a_kill_left_half_written_goes_with_a_later_write(image):
    old, young = (Path(f".interslice-{letter * 16}.part") for letter in "ab")
    old.touch()
    young.touch()
    os.utime(old, (0, 0))
    load.write_volume(image, Path("b.nii"))
    assert (old.exists(), young.exists()) == (False, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_the_output_gives_one_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "interslice_app", "info", "scan.nii"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "interslice: The output could not be written: No space left on device.\n"
