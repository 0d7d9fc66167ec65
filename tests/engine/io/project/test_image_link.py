"""How a project finds its image without naming it, and on scans that 0.7.0 read otherwise."""

import shutil
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import interslice
from dicom_files import MARKER, make_series, write_series
from interslice import OutputError, Volume
from interslice.image.grid import Grid
from interslice.io.project import project_file
from interslice.io.project.image_link import ImageLink
from interslice.progress import run_steps
from phantoms import loop_curve
from projects import members_of, rewrite

SCAN = np.random.default_rng(0).integers(0, 999, (8, 20, 24)).astype(np.uint16)
CURVES = {"structures": [{"curves": [loop_curve(8, 9, k, 5) for k in (1, 6)]}]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(image, path):
    """Save a project with one filled structure on `image`, and return its voxels."""
    labels = interslice.fill(image, CURVES, method="shape")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    project_file.ProjectWriter().write(
        project_file.Project(labels.document, image.grid, ImageLink.from_volume(image)), Path(path)
    )
    return labels.voxels


def search(path):
    saved = project_file.read_project(Path(path))
    return run_steps(saved.image.search(saved.grid))


def forget_images(own_home):
    """Make this user's record of images as empty as another computer's."""
    shutil.rmtree(own_home / "state")


@pytest.fixture(params=["dicom", "nifti"])
def scan(request):
    write_series(make_series(SCAN), path := Path("study", MARKER, f"{MARKER}_scan"))
    if request.param == "nifti":
        interslice.convert(path, path.with_suffix(".nii"))
        shutil.rmtree(path)
        path = path.with_suffix(".nii")
    save(interslice.load(path), "study/work/p.interslice")
    return path


def test_it_names_no_folder_or_file_of_its_scan(scan):
    assert not any(
        MARKER.encode() in content for content in members_of("study/work/p.interslice").values()
    )


def test_its_own_computer_finds_the_scan_from_anywhere(scan):
    shutil.move("study/work/p.interslice", "p.interslice")
    Path("a/b").mkdir(parents=True)
    shutil.move("p.interslice", "a/b")
    assert search("a/b/p.interslice").volume.source.path == scan.resolve()


def test_a_copy_of_both_uses_its_own_scan_on_any_computer(scan, own_home):
    shutil.copytree("study", "copy")
    for _ in range(2):
        assert Path("copy").resolve() in search("copy/work/p.interslice").volume.source.path.parents
        shutil.rmtree(own_home / "state", ignore_errors=True)


def test_another_computer_finds_a_scan_beside_it_and_takes_no_other(scan, own_home):
    forget_images(own_home)
    Path("mail").mkdir()
    shutil.move("study/work/p.interslice", "mail")
    write_series(make_series(SCAN + 1), Path("mail/other"))
    assert search("mail/p.interslice") == (
        None,
        "Its image is not beside it, and this computer has not seen it.",
    )
    scan.rename(renamed := Path("mail", "renamed" + scan.suffix))
    assert_array_equal(search("mail/p.interslice").volume, SCAN)
    if renamed.is_file():
        with pytest.raises(OutputError, match="the scan that these labels were made on"):
            interslice.export("mail/p.interslice", renamed)


def with_no_transform():
    image = nib.Nifti1Image(SCAN.T, None)
    image.header.set_zooms((0.5, 0.7, 2))
    nib.save(image, "a.nii")
    header = interslice.info("a.nii")[0].grid.header
    return "a.nii", Volume(SCAN, grid=Grid(SCAN.shape, nib.load("a.nii").affine, header, False))


def in_nanometres():
    header = {"space": "RAS", "space directions": np.eye(3) * 8, "space units": ["nanometer"] * 3}
    nrrd.write("a.nrrd", SCAN.T, header)
    return "a.nrrd", Volume(SCAN, (8, 8, 8))


def calibrated():
    fields = {
        "axes": "ZYX",
        "unit": "um",
        "zunit": "nm",
        "spacing": 50,
        "cf": 0,
        "c0": -32768,
        "c1": 1,
    }
    tifffile.imwrite("a.tif", SCAN, imagej=True, metadata=fields)
    affine = np.diag([-1e-3, -1e-3, 0.05, 1])
    return "a.tif", Volume(SCAN, grid=Grid(SCAN.shape, affine, None, False, False))


def in_two_passes():
    write_series(series := make_series(SCAN), Path("a"))
    as_one = interslice.load("a")
    for n, data in enumerate(series):
        data.AcquisitionNumber, data.SliceThickness = 1 + n % 2, 5
    write_series(series, Path("a"))
    assert len(interslice.info("a")) == 2
    return "a", as_one


@pytest.mark.parametrize("make", [with_no_transform, in_nanometres, calibrated, in_two_passes])
def test_work_saved_by_0_7_0_opens_whole_where_the_scan_is_now_read_otherwise(make):
    """Each `make` writes a scan, and returns its name and the volume that 0.7.0 made of it."""
    name, as_it_was = make()
    wanted = save(as_it_was, "p.interslice")
    rewrite(
        "p.interslice",
        "project.json",
        lambda index: (index["image"].pop("route"), index["image"].update(path=name)),
    )
    match = search("p.interslice")
    assert not match.problem
    labels = interslice.load_labels("p.interslice", match.volume)
    assert_array_equal(labels, wanted)
    assert len(labels.document.structures[1].curves) == 2
    curves = CURVES | {"affine": as_it_was.affine.tolist()}
    assert_array_equal(
        interslice.fill(match.volume, curves, method="shape").voxels[1::5], wanted[1::5]
    )
    if make is with_no_transform:
        assert_allclose(interslice.load_labels("p.interslice").affine, match.volume.affine)
