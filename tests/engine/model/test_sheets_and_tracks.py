"""What becomes of lines: masks, cuts and meshes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial import KDTree
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkOBJReader, vtkSTLReader
from vtkmodules.vtkIOPLY import vtkPLYReader

import interslice
from interslice import OutputError, Volume
from interslice.curves.polyline import match_dtw, resample_by_arclength
from interslice.curves.spline import Curve
from interslice.image.grid import Grid
from phantoms import SPACING, circle, curve_file, dice, imaged, loop_curve

SHAPE = (21, 40, 50)
K, J, I = np.indices(SHAPE)  # noqa: E741
BLANK = Volume(np.zeros(SHAPE), SPACING)
seeds = st.integers(0, 2**32 - 1)


def line(*points, axis="k"):
    return {"closed": False, "axis": axis, "points": [list(each) for each in points]}


def by_shape(curves, volume=BLANK):
    return interslice.fill(volume, curves, method="shape")


@given(seeds)
def test_a_track_with_a_radius_is_a_true_tube_however_it_leans(seed):
    random = np.random.default_rng(seed)
    (a, b), radius = random.uniform(5, 35, (2, 2)), random.uniform(1.5, 4)
    ends = np.array([[*a, 2], [*b, 12]])
    result = by_shape(curve_file(line(ends[0]), line(ends[1]), radius=radius))
    start, along = ends[0] * SPACING, (ends[1] - ends[0]) * SPACING
    offsets = np.stack([I, J, K], axis=-1) * SPACING - start
    t = np.clip(offsets @ along / (along @ along), 0, 1)
    away = np.linalg.norm(offsets - t[..., None] * along, axis=-1)
    assert result.voxels[(away < radius - 0.05) & (K >= 2) & (K <= 12)].all()
    assert not result.voxels[(away > max(radius, 1.4)) | (K < 2) | (K > 12)].any()
    assert result.structures[1].length == pytest.approx(np.linalg.norm(along))


@given(seeds)
def test_a_bare_track_is_one_unbroken_thread(seed):
    a, b = np.random.default_rng(seed).uniform(0, 39, (2, 2))
    voxels = by_shape(curve_file(line((*a, 3)), line((*b, 7)))).voxels
    assert ndimage.label(voxels, np.ones((3, 3, 3)))[1] == 1
    assert voxels.sum() <= np.abs(a - b).sum() + 11


@given(seeds)
def test_a_bare_sheet_does_not_leak(seed):
    a, b, c, d = np.random.default_rng(seed).uniform(3, 36, 4)
    curves = curve_file(line((0, a, 0), (49, b, 0)), line((0, c, 20), (49, d, 20)))
    assert ndimage.label(by_shape(curves).voxels == 0)[1] == 2


def test_thickness_is_measured_square_to_the_sheet():
    leaning = line((0, 5, 0), (49, 5, 0)), line((0, 35, 20), (49, 35, 20))
    result = by_shape(curve_file(*leaning, thickness=6))
    rise, run = 30 * SPACING[1], 20 * SPACING[2]
    away = np.abs((J - 5) * SPACING[1] * run - K * SPACING[2] * rise) / np.hypot(rise, run)
    assert dice(result.voxels[2:-2], away[2:-2] <= 3) > 0.995
    assert result.structures[1].area == pytest.approx(49 * SPACING[0] * np.hypot(rise, run))


def with_cut(*sheet):
    cylinder = {"curves": [loop_curve(25, 20, k, 12) for k in (2, 18)]}
    return {"structures": [cylinder, {"label": 7, "cuts": 1, "curves": list(sheet)}]}


@pytest.mark.parametrize(
    ("sheet", "beyond"),
    [
        ([line((22.5, 15, k), (22.5, 25, k)) for k in (6, 12)], I > 22.5),
        ([line((22.5, 25, 6), (22.5, 15, 6)), line((22.5, 0, 9), (22.5, 39, 9))], I > 22.5),
        ([line((30, 17.5, 9), (20, 17.5, 9))], J > 17.5),
        ([line((10, j, 8.5), (40, j, 8.5), axis="j") for j in (10, 30)], K > 8.5),
        ([line((0, 10.1, 0), (49, 10.1, 0)), line((0, 30.1, 20), (49, 30.1, 20))], J > 10.1 + K),
    ],
    ids=["too small", "drawn both ways", "one curve", "in another view", "leaning"],
)
def test_a_cut_parts_a_structure_and_loses_no_voxel(sheet, beyond):
    curves = with_cut(*sheet)
    whole = by_shape({"structures": curves["structures"][:1]}).voxels
    assert_array_equal(by_shape(curves), whole * np.where(beyond, 7, 1))


def test_the_side_that_is_cut_off_is_the_patients_right_however_the_file_is_stored():
    flipped = Volume(np.zeros(SHAPE), grid=Grid(SHAPE, np.diag([-1.0, 1, 1, 1])))
    voxels = by_shape(with_cut(line((22.5, 15, 6), (22.5, 25, 6))), flipped).voxels
    assert I[voxels == 7].max() < I[voxels == 1].min()


def test_a_cut_that_misses_says_so_and_has_no_mesh(tmp_path):
    result = by_shape(with_cut(line((45, 15, 6), (45, 25, 6))))
    assert [note[:26] for note in result.notes] == ["Nothing is left of label 7"]
    with pytest.raises(OutputError, match="no surface"):
        interslice.save(result.structures[7].mesh, tmp_path / "part.stl")


@pytest.mark.parametrize(
    ("ending", "reader"), [("stl", vtkSTLReader), ("PLY", vtkPLYReader), ("obj", vtkOBJReader)]
)
def test_another_reader_finds_a_sheet_in_lps_millimetres(tmp_path, ending, reader):
    curves = curve_file(line((10, 5, 2), (30, 5, 2)), line((10, 5, 12), (30, 5, 12)))
    mesh = by_shape(curves, imaged(np.zeros(SHAPE))).structures[1].mesh
    path, read = tmp_path / f"Müller 肺.{ending}", reader()
    interslice.save(mesh, path)
    read.SetFileName(str(path))
    read.Update()
    data = read.GetOutput()
    assert_allclose(data.GetBounds(), [-1, 13, -39.5, -39.5, 115, 140], atol=1e-4)
    corners = vtk_to_numpy(data.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    found = interslice.Mesh(vtk_to_numpy(data.GetPoints().GetData()), corners)
    assert found.area == pytest.approx(14 * 25)
    assert b"SPACE=LPS" in path.read_bytes()[:80]


@pytest.mark.parametrize("method", ["paths", "shape"])
@pytest.mark.parametrize(
    "curves",
    [
        [line((0, 0, 0)), line((49, 39, 2))],
        [line((-9, -9, 0), (60, 45, 0)), line((3, 3, 9), (3.01, 3, 9))],
        [line((5, 5, 3), (9, 9, 3)), line((5, 5, 4), (9, 9, 4)), line((9, 5, 8), (5, 9, 8))],
    ],
    ids=["further than the search", "past the edge, and tiny", "adjacent, and crossed"],
)
def test_awkward_lines_are_still_joined(curves, method):
    result = interslice.fill(imaged(np.zeros(SHAPE)), curve_file(*curves), method=method)
    assert ndimage.label(result.voxels, np.ones((3, 3, 3)))[1] == 1


@given(seeds)
def test_an_open_fit_follows_its_stroke_from_end_to_end(seed):
    random = np.random.default_rng(seed)
    stroke = circle(0, 0, random.uniform(5, 60))[: random.integers(2, 50)] * random.uniform(1, 2, 2)
    curve = Curve.fit(stroke, 0.4, closed=False)
    assert_allclose(curve.outline[[0, -1]], stroke[[0, -1]], atol=1e-9)
    assert KDTree(resample_by_arclength(curve.outline, 0.05)).query(stroke)[0].max() < 0.6
    assert len(curve.points) < 25


@given(seeds)
def test_coupling_uses_every_point_in_order_and_beats_pairing_by_index(seed):
    random = np.random.default_rng(seed)
    lines = [np.column_stack([np.sort(random.random(12)), random.random(12)]) for _ in range(2)]
    pairs = match_dtw(*lines)
    for given_line, paired in zip(lines, pairs, strict=True):
        assert_array_equal(np.unique(paired, axis=0), given_line)
        assert (np.diff(paired[:, 0]) >= 0).all()
    ours, plain = (np.linalg.norm(a - b, axis=1).sum() for a, b in (pairs, lines))
    assert ours <= plain + 1e-9


def test_long_lines_are_coupled_whole_and_nearly_as_closely():
    first, second = (
        np.column_stack([x, 0 * x]) for x in (np.arange(20001.0), np.arange(9000, 20001.0))
    )
    a, b = match_dtw(first, second)
    assert_array_equal(np.unique(a, axis=0), first)
    assert_array_equal(np.unique(b, axis=0), second)
    assert np.abs(a - b)[a[:, 0] > 9000].max() < 60
