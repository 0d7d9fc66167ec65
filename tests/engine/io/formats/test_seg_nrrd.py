"""3D Slicer's .seg.nrrd, judged by slicerio and SimpleITK."""

import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import slicerio
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import interslice
from interslice import Segmentation, Volume
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.io.formats import seg_nrrd
from interslice.masks.stack import from_array
from interslice.model.document import Document
from interslice.model.structure import Structure
from landmarks import AXIS_ORDERS, grid_of, labels_on

GRID = grid_of(AXIS_ORDERS[6])
IMAGE = Volume(np.zeros(GRID.shape, np.int16), grid=GRID)
LABELS = labels_on(GRID)
WHOLE = Box.whole(GRID.shape)
SHELL = ndimage.binary_dilation(LABELS.voxels == 1, iterations=2)
NAMES = "../Leber: Müller 肺", "=1+1", "a\\nb"
DATA = np.random.default_rng(0).integers(0, 120, (6, 10, 7)).astype(np.uint16)


def make_overlapping():
    """Return structures with awkward names, one within another, and the voxels of each."""
    insides = {1: LABELS.voxels == 1, 4: SHELL, 300: LABELS.voxels == 300}
    structures = {
        label: Structure(label, name, "#ff8001", voxels=from_array(WHOLE, inside, Axis.K))
        for (label, inside), name in zip(insides.items(), NAMES, strict=True)
    }
    return Segmentation(Document(structures), GRID), insides


def test_slicer_reads_names_colours_and_overlap(tmp_path):
    labels, insides = make_overlapping()
    interslice.export(labels, path := tmp_path / "a.seg.nrrd")
    theirs, image = slicerio.read_segmentation(str(path)), sitk.ReadImage(path)
    assert_allclose(theirs["ijkToLPS"], np.diag([-1, -1, 1, 1]) @ GRID.affine)
    assert len(theirs["voxels"]) == 2
    for n, (segment, inside) in enumerate(zip(theirs["segments"], insides.values(), strict=True)):
        assert_array_equal(segment["labelValue"] == theirs["voxels"][segment["layer"]].T, inside)
        assert_allclose(segment["color"], (1, 128 / 255, 1 / 255), atol=1e-5)
        ijk = np.argwhere(inside)[:, ::-1]
        assert segment["extent"] == np.ravel([ijk.min(axis=0), ijk.max(axis=0)], "F").tolist()
        assert image.GetMetaData(f"Segment{n}_Name") == NAMES[n]
    back = interslice.load_labels(path).structures
    assert [(segment.name, segment.colour) for segment in back.values()] == [
        (name, (255, 128, 1)) for name in NAMES
    ]
    for label, inside in insides.items():
        assert_array_equal(back[label].mask, inside)


@pytest.mark.parametrize("is_old", [False, True])
def test_slicers_own_files_are_cropped_and_reuse_a_value_in_each_layer(tmp_path, is_old):
    layers = np.array([LABELS.voxels == 1, SHELL], np.uint8)[:, 2:-1, 3:-2, 5:]
    header = {
        "space": "right-anterior-superior",
        "kinds": ["list", *["domain"] * 3],
        "space directions": [[np.nan] * 3, *GRID.affine[:3, :3].T],
        "space origin": GRID.to_ras([5, 3, 2]),
    }
    for n in 0, 1:
        header |= {f"Segment{n}_ID": f"S{n}", f"Segment{n}_Name": f"part {n}"}
        header |= {} if is_old else {f"Segment{n}_Layer": n, f"Segment{n}_LabelValue": 1}
    nrrd.write(str(tmp_path / "a.nrrd"), layers.transpose(0, 3, 2, 1), header)
    found = interslice.load_labels(tmp_path / "a.nrrd", IMAGE).structures
    assert {label: segment.name for label, segment in found.items()} == {1: "part 0", 2: "part 1"}
    assert_array_equal(found[1].mask, LABELS.voxels == 1)
    assert_array_equal(found[2].mask, SHELL)


def test_layers_past_the_limit_of_a_volume_are_read_or_else_not_written(tmp_path, monkeypatch):
    nested = {"version": 2, "structures": [{"voxels": [[0, 5, 5, n]]} for n in (1, 2, 3)]}
    labels = interslice.fill(Volume(DATA), nested)
    monkeypatch.setattr(interslice.image.volume, "MAX_VOXELS", 2 * DATA.size)
    interslice.export(labels, path := tmp_path / "a.seg.nrrd")
    assert [row.voxels for row in interslice.stats(path)] == [1, 2, 3]
    monkeypatch.setattr(seg_nrrd, "MAX_LAYERED_VOXELS", 2 * DATA.size)
    with pytest.raises(interslice.OutputError, match="past the limit"):
        interslice.export(labels, path)
