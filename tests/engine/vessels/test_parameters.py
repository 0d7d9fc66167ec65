"""The parameters reach the method, and tests/benchmarks/refit.py can fit them."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import interslice
from angiograms import jaccard, laminar_tree, torus
from interslice.progress import run_steps
from interslice.vessels import tiles
from interslice.vessels.options import DEFAULT_SENSITIVITY, VesselOptions
from interslice.vessels.parameters import VesselParameters
from interslice.vessels.search import search
from interslice_kernels.parameters import walk_parameters

DEFAULTS = VesselParameters()


@pytest.fixture
def fitting(monkeypatch):
    """The module through which refit.py scores vessels."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("fitting.vessels")


def write_case(folder, angiogram, **description):
    folder.mkdir()
    interslice.save(angiogram.volume, folder / "image.nii.gz")
    interslice.save(interslice.Volume(angiogram.truth.astype(np.uint8)), folder / "labels.nii.gz")
    (folder / "case.json").write_text(json.dumps(description))
    return folder


def test_every_parameter_has_a_meaning_a_unit_and_a_default_that_is_not_off():
    for name, value, info in walk_parameters(DEFAULTS):
        assert info.meaning.endswith("."), name
        assert info.unit, name
        assert value != info.off or name == "walls.laminar.blur", name


def test_tiles_leave_no_seams_under_filters_wider_than_the_default_ones(runtime, monkeypatch):
    parameters = replace(
        DEFAULTS,
        smoothing=replace(DEFAULTS.smoothing, passes=3),
        cores=replace(DEFAULTS.cores, reach=3),
        scales=replace(DEFAULTS.scales, peak_radius=5),
    )
    volume, options = laminar_tree(shape=(40, 64, 96)).volume, VesselOptions(parameters=parameters)
    whole = run_steps(search(runtime, volume, options, None, None))
    monkeypatch.setattr(tiles, "_MIN_TILE_VOXELS", 20_000)
    tiled = run_steps(search(runtime, volume, options, None, None))
    assert np.array_equal(tiled.evidence.candidates.indices, whole.evidence.candidates.indices)
    indices = whole.solve(DEFAULT_SENSITIVITY).indices
    assert len(indices) > 1000
    assert np.array_equal(tiled.solve(DEFAULT_SENSITIVITY).indices, indices)


@pytest.mark.parametrize("like", [None, [52, 32, 32]])
def test_a_case_scores_as_segment_vessels_does_and_follows_the_parameters(fitting, tmp_path, like):
    ring = torus(radius=3, snr=10)
    case = fitting.load(write_case(tmp_path / "torus_r3", ring, like=like))
    expected = jaccard(interslice.segment_vessels(ring.volume, like=like), ring.truth)
    assert case.score(fitting.DEFAULTS) == expected > 0.3
    never_laminar = replace(DEFAULTS.profile, max_flatness=0)
    assert case.score(replace(DEFAULTS, profile=never_laminar)) < 0.8 * expected


def test_cases_are_grouped_by_source_and_need_labels(fitting, tmp_path):
    ring = torus(radius=3)
    assert fitting.load(write_case(tmp_path / "torus_r3", ring)).data_set == "torus"
    real = write_case(tmp_path / "ct_liver", ring, source_repo="lab/scans")
    assert fitting.load(real)[:2] == ("ct_liver", "lab/scans")
    (real / "labels.nii.gz").unlink()
    assert fitting.load(real) is None
