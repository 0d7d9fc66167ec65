"""Reading and writing curve files."""

import json

import numpy as np
import pytest
from nibabel.affines import from_matvec
from numpy.testing import assert_array_equal

import interslice
from interslice import InputError, Volume
from interslice.image.grid import Grid
from interslice.masks.rle import encode_runs
from interslice.model.curve_json import VERSION, curves_from_json, curves_to_json
from phantoms import BentTube, curve_file, dice, loop_curve, point_curve, sheet_curve

TUBE = BentTube()
GRID = TUBE.volume.grid
LOOPS = [loop_curve(*TUBE.centre(k), k, 10) for k in (3, 21)]
SHEET, TRACK = [sheet_curve(0), sheet_curve(24)], [point_curve(0), point_curve(24)]
# Saved files must open in every later version, so these three must never be edited.
VERSION_1 = """{"version": 1, "affine": [[0.7, 0, 0, -20], [0, 0.9, 0, 35], [0, 0, 2.5, 110], [0, 0, 0, 1]],
"structures": [
 {"label": 4, "name": "Leber 肝", "method": "shape", "ends": [{"axis": "k", "slice": 14}], "curves": [
  {"axis": "k", "closed": true, "hole": false, "points": [[9, 9, 2], [40, 9, 2], [25, 40, 2]]},
  {"axis": "k", "closed": true, "hole": true, "points": [[20, 15, 2], [30, 15, 2], [25, 25, 2]]},
  {"axis": "k", "closed": true, "hole": false, "points": [[9, 9, 9], [40, 9, 9], [25, 40, 9]]}]},
 {"label": 5, "name": "knife", "thickness": 0, "cuts": 4, "curves": [
  {"axis": "j", "closed": false, "hole": false, "points": [[24.3, 20, 0], [27.1, 20, 20]]}]},
 {"label": 9, "name": "nerve", "method": "shape", "k_d": 2, "k_g": 0.3, "search_width": 4, "radius": 1.5,
  "curves": [{"axis": "i", "closed": false, "hole": false, "points": [[50, 50.2, 20]]},
             {"axis": "i", "closed": false, "hole": false, "points": [[70, 55.3, 15.5]]}]}]}"""  # noqa: E501
VERSION_2 = """{"version": 2, "affine": [[0.7, 0, 0, -20], [0, 0.9, 0, 35], [0, 0, 2.5, 110], [0, 0, 0, 1]],
"structures": [
 {"label": 3, "name": "Vessels", "voxels": [[1, 2, 0, 3], [6, 2, 0, 1], [68, 59, 24, 2]], "curves": []},
 {"label": 4, "name": "liver", "k_d": 3, "ends": [{"axis": "k", "slice": 14}], "voxels": [[60, 5, 20, 4]],
  "curves": [{"axis": "k", "closed": true, "hole": false, "points": [[9, 9, 2], [40, 9, 2], [25, 40, 2]]}]},
 {"label": 5, "name": "wall", "thickness": 2.5, "curves": [
  {"axis": "j", "closed": false, "hole": false, "points": [[24.3, 20, 0], [27.1, 20, 20]]}]}]}"""  # noqa: E501
VERSION_3 = """{"version": 3, "affine": [[0.7, 0, 0, -20], [0, 0.9, 0, 35], [0, 0, 2.5, 110], [0, 0, 0, 1]],
"structures": [{"label": 4, "name": "liver", "extend": true, "blanks": [{"axis": "k", "slice": 14}],
 "clicks": [{"axis": "k", "inside": true, "points": [[45, 12, 6]]},
            {"axis": "j", "inside": false, "points": [[20, 12, 4], [24.25, 12, 7]]}],
 "approved": [{"axis": "i", "slice": 30, "pixels": [[9, 2, 20], [10, 3, 2], [14, 3, 9]]},
              {"axis": "k", "slice": 11, "pixels": []}],
 "curves": [{"axis": "k", "closed": true, "hole": false, "points": [[9, 9, 2], [40, 9, 2], [25, 40, 2]]}]}]}"""  # noqa: E501
TURN = np.array([[0, 0, -1, 79], [1, 0, 0, 0], [0, -1, 0, 24], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        (VERSION_1, ["region", "sheet", "track"]),
        (VERSION_2, ["region", "region", "sheet"]),
        (VERSION_3, ["region"]),
    ],
    ids=["1", "2", "3"],
)
def test_each_released_version_is_read_whole_and_written_in_the_current_one(text, kinds):
    content = json.loads(text)
    document = curves_from_json(content, GRID)
    assert [structure.kind for structure in document.drawn_structures] == kinds
    assert json.loads(curves_to_json(document, GRID)) == content | {"version": VERSION}


def test_the_runs_of_version_2_become_voxels_beside_the_curves():
    labels = interslice.fill(TUBE.volume, json.loads(VERSION_2), method="shape").voxels
    vessels = [[0, 2, 1], [0, 2, 2], [0, 2, 3], [0, 2, 6], [24, 59, 68], [24, 59, 69]]
    assert np.argwhere(labels == 3).tolist() == vessels
    assert np.argwhere(labels[20] == 4).tolist() == [[5, 60], [5, 61], [5, 62], [5, 63]]
    assert labels[2, 15, 15] == 4


def test_curves_fill_like_their_masks():
    labels = interslice.fill(TUBE.volume, curve_file(*LOOPS))
    assert dice(labels.voxels[3:22], TUBE.truth[3:22]) > 0.97


def test_saved_curves_land_in_the_same_place_on_a_scan_stored_another_way():
    content = json.loads(VERSION_1)
    voxels = TUBE.volume.voxels[::-1, :, ::-1].transpose(2, 0, 1)
    turned = Volume(voxels, grid=Grid(voxels.shape, GRID.affine @ TURN))
    found = interslice.fill(turned, content).voxels.transpose(1, 2, 0)[::-1, :, ::-1]
    wanted = interslice.fill(TUBE.volume, content).voxels
    assert min(dice(found == label, wanted == label) for label in (4, 5, 9)) > 0.98


def test_marks_land_in_the_same_place_on_a_scan_stored_another_way():
    depth, height, width = GRID.shape
    turned = Grid((width, depth, height), GRID.affine @ TURN)
    region = curves_from_json(json.loads(VERSION_3), turned).structures[4]
    assert (region.is_extended, region.blanks) == (True, {("j", 10)})
    assert [click.plane for click in region.clicks] == [("j", 18), ("i", 12)]
    assert region.clicks[0].voxels.tolist() == [[12, 18, 34]]
    runs = encode_runs(dict(list(region.approved.items())[:1]))
    assert runs.tolist() == [[10, 21, 49, 2], [14, 21, 49, 9], [9, 22, 49, 20]]
    assert region.approved["j", 13].area == 0


def test_an_approved_slice_covers_the_same_area_on_finer_pixels():
    finer = Grid(
        (25, 128, 160), GRID.affine @ from_matvec(np.diag([0.5, 0.5, 1]), [-0.25, -0.25, 0])
    )
    approved = [{"slice": 9, "pixels": [[10, 20, 3], [11, 20, 4]]}]
    content = curve_file(*LOOPS, approved=approved) | {"affine": GRID.affine}
    mask = curves_from_json(content, finer).structures[1].approved["k", 9]
    assert (mask.box.start, mask.box.shape, mask.area) == ((40, 20), (2, 10), 20)


def test_the_marks_of_a_file_are_obeyed():
    labels = interslice.fill(TUBE.volume, json.loads(VERSION_3))
    assert (labels[6, 12, 45], labels[4, 12, 20], labels[11].any()) == (4, 0, False)
    assert np.count_nonzero(labels[:, :, 30], axis=1)[:5].tolist() == [0, 0, 20, 11, 0]


def test_an_identity_affine_takes_points_in_millimetres():
    points = [
        {"points": GRID.to_ras(np.array(curve["points"])) + np.array([0, 0, 0.4])}
        for curve in TRACK
    ]
    in_space = curve_file(*points, method="shape") | {"affine": np.eye(4)}
    wanted = interslice.fill(TUBE.volume, curve_file(*TRACK), method="shape")
    assert_array_equal(interslice.fill(TUBE.volume, in_space), wanted)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(tmp_path, encoding):
    (tmp_path / "a.json").write_text(VERSION_1, encoding, newline="\r\n")
    assert interslice.load_curves(tmp_path / "a.json") == json.loads(VERSION_1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"structures": [,]}', "line 1"), ("[]", "an object"), ("[" * 10**6, "not valid JSON")],
    ids=["slip", "list", "deep"],
)
def test_a_broken_file_is_named(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=rf"a\.json: .*{cause}"):
        interslice.load_curves(tmp_path / "a.json")


def points(*rows, **fields):
    return {"points": list(rows), **fields}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (curve_file(LOOPS[0], TRACK[1]), "Curve 2: A point cannot be joined to a closed curve"),
        (curve_file(SHEET[0], LOOPS[1]), "A closed curve cannot be joined to an open curve"),
        (curve_file(TRACK[0], TRACK[1] | {"axis": "j"}), "must be parallel"),
        (curve_file(TRACK[0], TRACK[0]), "Slice 0 has a curve already"),
        (curve_file(points([1, 1, 1], [5, 2, 1], [3, 9, 1])), "Say whether it is closed"),
        (curve_file(points([1, 1, 1], [5, 2, 1], closed=True)), "needs three points"),
        (curve_file(points([1, 1, 1], [5, 2, 4])), "do not lie on one slice"),
        (curve_file(points([1, 1, 1], [1, 1, 1])), "ends where it starts"),
        (curve_file(points([1, 1, 25])), "Slice 25 along k is outside"),
        (curve_file(points([-5, 1, 2])), "cover no voxel"),
        (curve_file(points([1, 1, 2], [1e8, 3, 2])), "far outside"),
        (curve_file(points([1, 1])), r"list of \[i, j, k\]"),
        (curve_file(points([1, 1, 1], [2, 2])), r"list of \[i, j, k\]"),
        (curve_file(points([1, float("nan"), 1])), r"list of \[i, j, k\]"),
        (curve_file(points(["1", 1, 1])), r"list of \[i, j, k\]"),
        (curve_file(points(*[[1, 1, 1]] * 10_001)), "limit of 10,000"),
        (curve_file(points(*[[1, 1, 1], [70, 2, 1]] * 999, closed=True)), "limit of 50,000"),
        (curve_file(LOOPS[0] | {"closed": "no"}), "true or false"),
        (curve_file(TRACK[0] | {"axis": "z"}), "axis must be"),
        (curve_file(), "no curves"),
        (curve_file(*TRACK, raduis=2), "'raduis' is not known"),
        (curve_file(*TRACK, thickness=2), "thickness is for a sheet, and this is a track"),
        (curve_file(*TRACK, radius=-1), "radius must be a number from 0 to 50"),
        (curve_file(*TRACK, method="regions"), "regions needs closed curves"),
        (curve_file(*TRACK, method="best"), "method must be"),
        (curve_file(*TRACK, search_width=2.5), "whole number from 1 to 16"),
        (curve_file(*TRACK, k_g=0), "k_g must be"),
        (curve_file(*TRACK, label=0), "label must be"),
        (curve_file(*TRACK, name=3), "name must be text"),
        (curve_file(*SHEET, cuts=1), "no closed curves have that label"),
        (curve_file(*LOOPS, ends=[{"slice": 3}]), "An end must be a slice with no curve"),
        (curve_file(*LOOPS, ends=[23]), 'object with "slice"'),
        ({"structures": 2 * curve_file(*TRACK, label=2)["structures"]}, "Structure 2: Label 2 is"),
        (curve_file(*LOOPS, blanks=[{"slice": 3}]), "Slice 3 along k is blank, yet drawn on"),
        (curve_file(*LOOPS, extend="yes"), "extend must be true or false"),
        (curve_file(*TRACK, extend=True), "extend is for a region"),
        (curve_file(*LOOPS, clicks=[points([1, 1, 9])]), "Click 1: Say which kind"),
        (curve_file(*LOOPS, clicks=[points([80, 1, 9], inside=True)]), "outside the image"),
        (curve_file(*LOOPS, clicks=1001 * [points([8, 1, 9], inside=True)]), "limit of 1,000"),
        (curve_file(*LOOPS, approved=[{"slice": 9}]), 'Give the "pixels"'),
        (curve_file(*LOOPS, approved=[{"slice": 9, "pixels": [[1, 1, 0]]}]), "at least 1"),
        (curve_file(*LOOPS, approved=[{"slice": 9, "pixels": [[99, 1, 10**8]]}]), "no voxel"),
        (curve_file(*LOOPS, approved=2 * [{"slice": 9, "pixels": []}]), "approved already"),
        ({"structures": []}, "from 1 to 1000 structures"),
        ({"structures": "all"}, "must be a list"),
        ({"version": 4, "layers": []}, "newer Interslice"),
        (curve_file(*TRACK) | {"affine": np.zeros((4, 4))}, "invertible"),
        (curve_file(*SHEET) | {"affine": GRID.affine + np.eye(4, k=1)[::-1]}, "not lie on one"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        interslice.fill(TUBE.volume, content)
