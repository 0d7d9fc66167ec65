"""Cutting a region in two along a sheet."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import interslice
from drawn import BLANK_SHAPE, fill_by_shape, open_curve
from interslice import OutputError, Volume
from interslice.image.grid import Grid
from phantoms import loop_curve

K, J, I = np.indices(BLANK_SHAPE)  # noqa: E741


def cylinder_with_cut(*sheet):
    cylinder = {"curves": [loop_curve(25, 20, k, 12) for k in (2, 18)]}
    return {"structures": [cylinder, {"label": 7, "cuts": 1, "curves": list(sheet)}]}


@pytest.mark.parametrize(
    ("sheet", "beyond"),
    [
        ([open_curve((22.5, 15, k), (22.5, 25, k)) for k in (6, 12)], I > 22.5),
        (
            [open_curve((22.5, 25, 6), (22.5, 15, 6)), open_curve((22.5, 0, 9), (22.5, 39, 9))],
            I > 22.5,
        ),
        ([open_curve((30, 17.5, 9), (20, 17.5, 9))], J > 17.5),
        ([open_curve((10, j, 8.5), (40, j, 8.5), axis="j") for j in (10, 30)], K > 8.5),
        (
            [open_curve((0, 10.1, 0), (49, 10.1, 0)), open_curve((0, 30.1, 20), (49, 30.1, 20))],
            J > 10.1 + K,
        ),
    ],
    ids=["too small", "drawn both ways", "one curve", "in another view", "leaning"],
)
def test_a_cut_parts_a_structure_and_loses_no_voxel(sheet, beyond):
    curves = cylinder_with_cut(*sheet)
    whole = fill_by_shape({"structures": curves["structures"][:1]}).voxels
    assert_array_equal(fill_by_shape(curves), whole * np.where(beyond, 7, 1))


def test_the_side_that_is_cut_off_is_the_patients_right_however_the_file_is_stored():
    flipped = Volume(np.zeros(BLANK_SHAPE), grid=Grid(BLANK_SHAPE, np.diag([-1.0, 1, 1, 1])))
    voxels = fill_by_shape(
        cylinder_with_cut(open_curve((22.5, 15, 6), (22.5, 25, 6))), flipped
    ).voxels
    assert I[voxels == 7].max() < I[voxels == 1].min()


def test_a_cut_that_misses_says_so_and_has_no_mesh(tmp_path):
    result = fill_by_shape(cylinder_with_cut(open_curve((45, 15, 6), (45, 25, 6))))
    assert [note[:26] for note in result.notes] == [
        "Nothing is left of label 7",
        "Label 1 is cut off flat at",
    ]
    with pytest.raises(OutputError, match="no surface"):
        interslice.save(result.structures[7].mesh, tmp_path / "part.stl")
