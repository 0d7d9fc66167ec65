import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import interslice
from angiograms import jaccard, torus
from dicom_files import ring, series_on, write_rtstruct, write_series
from landmarks import grid_of
from phantoms import BentTube, only_slices


def examples(page, language):
    text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_the_curve_file_example_gives_one_structure_of_each_kind():
    (example,) = examples("curves.md", "json")
    labels = interslice.fill(BentTube().volume, json.loads(example))
    assert [each.kind for each in labels.structures.values()] == ["region", "sheet", "track"]
    assert set(labels.voxels[10].ravel()) == {0, 1, 2, 3}


@pytest.mark.parametrize("number", [0, 1, 2])
def test_the_python_examples_fill_the_middle_slice(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tube = BentTube()
    keys = interslice.Volume(only_slices(tube.truth, [3, 21]), grid=tube.volume.grid)
    interslice.save(tube.volume, "sample.nii.gz")
    interslice.save(keys, "keys.nii.gz")
    names = {}
    exec(examples("python.md", "python")[number], names)
    assert names["labels"].voxels[10].sum() > 250


def test_the_python_example_for_vessels_writes_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = torus()
    interslice.save(case.volume, "angiogram.nii.gz")
    exec(examples("python.md", "python")[3], {})
    assert jaccard(interslice.load("vessels.nii.gz"), case.truth) > 0.9


def test_the_python_example_for_files_writes_dicom_and_meshes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = grid_of(np.diag([-1, -1, 1]))
    write_series(series := series_on(grid), Path("ct"))
    write_rtstruct("rtstruct.dcm", series, {"tumour": [ring(grid, k, 7) for k in (5, 6, 7)]})
    exec(examples("python.md", "python")[4], {})
    assert interslice.load_labels("seg.dcm").structures[2].name == "tumour"
    assert Path("organs.stl").stat().st_size > 5000


def test_the_project_format_can_be_read_as_it_is_described(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parent / "files/saved/version1.interslice", "work.interslice")
    exec(examples("projects.md", "python")[0], names := {})
    structures = interslice.load_labels("work.interslice").structures
    assert list(names["masks"]) == list(structures)
    for label, mask in names["masks"].items():
        assert np.array_equal(mask, structures[label].mask)
