"""The brush, and the keys that it makes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from drawn import make_curve
from interslice.device import get_runtime
from interslice.editing.paint import brush_footprint, replace_section
from interslice.image.grid import Axis
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.masks.sections import read_section
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions
from interslice.model.structure import Structure
from phantoms import BentTube, dice
from voxels import blobs, packed, unpacked

TUBE = BentTube()
GRID = TUBE.volume.grid


def fill_gaps(structure):
    registration = Registration(get_runtime(None), TUBE.volume)
    for gap in structure.unfilled_gaps():
        structure = structure.with_filled_slices(filter(None, fill_gap(registration, gap)))
    return structure


@pytest.fixture(scope="module")
def tube():
    structure = Structure(1, "")
    for k in 3, 12, 21:
        structure = structure.with_curves(
            SliceIndex(Axis.K, k), (make_curve(TUBE.outline(k, 8)),), GRID
        )
    return fill_gaps(structure)


@pytest.mark.parametrize("axis", Axis)
def test_a_brush_is_round_in_millimetres_and_never_misses(axis):
    dy, dx = GRID.pixel_size(axis)
    y, x = np.indices(GRID.slice_shape(axis))
    wanted = np.hypot((x - np.clip(x, 20, 30)) * dx, (y - 12.2) * dy) < 6
    assert_array_equal(brush_footprint(np.array([[20, 12.2], [30, 12.2]]), 12, axis, GRID), wanted)
    dot = brush_footprint(np.array([[20.4, 11.6]]), 0.01, axis, GRID)
    assert np.argwhere(dot).tolist() == [[12, 20]]
    assert not brush_footprint(np.array([[-500.0, 12]]), 12, axis, GRID).any()


@settings(max_examples=30)
@given(seed=st.integers(0, 10_000), has_voxels=st.booleans(), has_crossing_keys=st.booleans())
@example(seed=4659, has_voxels=True, has_crossing_keys=True)
def test_no_refill_undoes_a_stroke_in_any_view(tube, seed, has_voxels, has_crossing_keys):
    random, structure = np.random.default_rng(seed), tube
    middle = {Axis.I: 36, Axis.J: 30, Axis.K: 12}
    for j in random.choice(range(26, 35), 2) if has_crossing_keys else ():
        box = make_curve([(26, 3), (44, 3), (48, 12), (44, 21), (26, 21)])
        structure = structure.with_curves(SliceIndex(Axis.J, int(j)), (box,), GRID)
    loose = packed(blobs(seed, GRID.shape, 2.3)) if has_voxels else {}
    structure = fill_gaps(replace(structure, voxels=loose))
    axis, diameter = list(Axis)[random.integers(3)], random.choice([5, 12, 200])
    plane = SliceIndex(axis, middle[axis] + int(random.integers(-6, 6)))
    path = [middle[along] for along in axis.in_plane] + random.normal(0, 7, (3, 2))
    before = read_section(structure.masks, GRID, plane)
    wanted = np.where(
        brush_footprint(path, diameter, axis, GRID), diameter < 200 and seed % 2 == 0, before
    )
    painted = fill_gaps(replace_section(structure, plane, wanted, GRID))
    redrawn = fill_gaps(replace(painted, fill_options=FillOptions("shape")).with_gaps(GRID))
    held = (wanted != before) | (plane in painted.keys)
    for result in painted, redrawn:
        assert_array_equal(read_section(result.masks, GRID, plane)[held], wanted[held])


def test_dabs_in_another_view_make_keys_of_the_slices_that_they_cross(tube):
    painted = tube
    for j in 24, 36:
        pixels = read_section(painted.masks, GRID, plane := SliceIndex(Axis.J, j))
        pixels[7:9, 60:64] = True
        painted = fill_gaps(replace_section(painted, plane, pixels, GRID))
    assert sorted(painted.keys) == [SliceIndex(Axis.K, k) for k in (3, 7, 8, 12, 21)]
    assert dice(unpacked(painted.masks, GRID), unpacked(tube.masks, GRID)) > 0.99


def test_painting_an_island_leaves_the_drawn_curve_alone_and_no_change_is_no_edit(tube):
    plane = SliceIndex(Axis.K, 12)
    pixels = read_section(tube.masks, GRID, plane)
    assert replace_section(tube, plane, pixels, GRID) is tube
    pixels[3:8, 3:8] = True
    first, _ = replace_section(tube, plane, pixels, GRID).curves[plane]
    assert first is tube.curves[plane][0]


@pytest.mark.parametrize("axis", Axis)
def test_painting_plain_voxels_makes_no_key_and_fills_nothing(axis):
    wanted = blobs(3, GRID.shape, 2)
    structure = Structure(1, "", voxels=packed(wanted))
    for n in 4, 20:
        axis.slices(wanted)[n, 2:9, 2:9], axis.slices(wanted)[n, 12:] = True, False
        structure = replace_section(structure, SliceIndex(axis, n), axis.slices(wanted)[n], GRID)
    assert not structure.keys
    assert_array_equal(unpacked(structure.masks, GRID), wanted)
