"""The brush, the live wire, and redrawing part of a curve."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve
from interslice.device import get_runtime
from interslice.editing.livewire import LiveWire
from interslice.editing.paint import brush_footprint, replace_section
from interslice.editing.splice import is_closed_stroke, splice_stroke
from interslice.image.grid import Axis
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions
from interslice.model.structure import Structure
from phantoms import BentTube, circle, dice
from voxels import blobs, packed, unpacked

TUBE = BentTube()
GRID, SHAPE = TUBE.volume.grid, (80, 80)


def curve_of(points, **options):
    return Curve(tuple(map(tuple, np.asarray(points).tolist())), **options)


def filled(structure):
    registration = Registration(get_runtime(None), TUBE.volume)
    for gap in structure.unfilled_gaps():
        structure = structure.with_slices(filter(None, fill_gap(registration, gap)))
    return structure


@pytest.fixture(scope="module")
def tube():
    structure = Structure(1, "")
    for k in 3, 12, 21:
        structure = structure.with_curves(
            SliceIndex(Axis.K, k), (curve_of(TUBE.outline(k, 8)),), GRID
        )
    return filled(structure)


@pytest.mark.parametrize("axis", Axis)
def test_a_brush_is_round_in_millimetres_and_never_misses(axis):
    dy, dx = GRID.pixel_size(axis)
    y, x = np.indices(GRID.slice_shape(axis))
    wanted = np.hypot((x - np.clip(x, 20, 30)) * dx, (y - 12.2) * dy) < 6
    assert_array_equal(brush_footprint(np.array([[20, 12.2], [30, 12.2]]), 12, axis, GRID), wanted)
    assert np.argwhere(brush_footprint(np.array([[20.4, 11.6]]), 0.01, axis, GRID)).tolist() == [
        [12, 20]
    ]
    assert not brush_footprint(np.array([[-500.0, 12]]), 12, axis, GRID).any()


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.booleans(), st.booleans())
def test_no_refill_undoes_a_stroke_in_any_view(tube, seed, has_voxels, has_crossing_keys):
    random, structure = np.random.default_rng(seed), tube
    middle = {Axis.I: 36, Axis.J: 30, Axis.K: 12}
    for j in random.choice(range(26, 35), 2) if has_crossing_keys else ():
        box = curve_of([(26, 3), (44, 3), (48, 12), (44, 21), (26, 21)])
        structure = structure.with_curves(SliceIndex(Axis.J, int(j)), (box,), GRID)
    loose = packed(blobs(seed, GRID.shape, 2.3)) if has_voxels else {}
    structure = filled(replace(structure, voxels=loose))
    axis, diameter = list(Axis)[random.integers(3)], random.choice([5, 12, 200])
    plane = SliceIndex(axis, middle[axis] + int(random.integers(-6, 6)))
    path = [middle[each] for each in axis.in_plane] + random.normal(0, 7, (3, 2))
    before = read_section(structure.masks, GRID, plane)
    wanted = np.where(
        brush_footprint(path, diameter, axis, GRID), diameter < 200 and seed % 2 == 0, before
    )
    painted = filled(replace_section(structure, plane, wanted, GRID))
    redrawn = filled(replace(painted, settings=FillOptions("shape")).with_gaps())
    held = (wanted != before) | (plane in painted.keys)
    for each in painted, redrawn:
        assert_array_equal(read_section(each.masks, GRID, plane)[held], wanted[held])


def test_dabs_in_another_view_make_keys_of_the_slices_that_they_cross(tube):
    painted = tube
    for j in 24, 36:
        pixels = read_section(painted.masks, GRID, plane := SliceIndex(Axis.J, j))
        pixels[7:9, 60:64] = True
        painted = filled(replace_section(painted, plane, pixels, GRID))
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


def arc(start, stop, radii):
    angles = np.radians(np.linspace(start, stop, 60))
    radius = np.interp(np.linspace(0, 1, 60), np.linspace(0, 1, len(radii)), radii)
    return 40 + radius[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


@given(
    st.integers(0, 359),
    st.sampled_from([-100, -60, 60, 100, 220]),
    st.sampled_from([13, 27]),
    st.booleans(),
)
def test_a_stroke_replaces_the_arc_that_it_runs_along(start, sweep, radius, is_reversed):
    old = curve_of(circle(40, 40, 20, 12)[:: -1 if is_reversed else 1])
    stroke = arc(start, start + sweep, [20, radius, radius, radius, 20])
    other = curve_of(circle(72, 72, 4, 6))
    kept, new = splice_stroke([other, old], stroke, (3, 3), 0.3)
    wanted = curve_of(
        np.vstack([stroke, arc(start + sweep, start + 360 * np.sign(sweep), [20])[1:-1]])
    )
    assert kept is other
    assert rasterise([new], SHAPE).dice(rasterise([wanted], SHAPE)) > 0.985
    assert len(set(new.points) & set(old.points)) >= 12 * (1 - abs(sweep) / 360) - 2


def test_overshoot_is_trimmed_and_a_stroke_that_meets_the_curve_once_is_none():
    old = curve_of(circle(40, 40, 20, 12))
    (new,) = splice_stroke([old], arc(0, 90, [14, 27, 27, 27, 14]), (3, 3), 0.3)
    assert np.linalg.norm(new.outline - 40, axis=1).min() > 19
    assert splice_stroke([old], arc(0, 90, [20, 27, 30]), (3, 3), 0.3) is None


def test_an_open_curve_keeps_its_ends():
    old = curve_of([(x, 30) for x in range(5, 76, 10)], closed=False)
    (new,) = splice_stroke([old], np.array([[52.0, 31], [40, 38], [28, 30]]), (3, 3), 0.3)
    assert (new.points[:3], new.points[-3:], new.closed) == (old.points[:3], old.points[-3:], False)
    assert new.outline[:, 1].max() == pytest.approx(38, abs=0.7)


@pytest.mark.parametrize(
    ("sweep", "radius", "whole"),
    [(340, 6, True), (290, 22, True), (290, 6, False), (200, 22, False)],
)
def test_a_stroke_is_a_whole_curve_if_it_closes_or_goes_around(sweep, radius, whole):
    shown = np.hypot(*(np.indices(SHAPE) - 40)) < 20
    assert is_closed_stroke(arc(0, sweep, [radius]), shown) == whole


@pytest.mark.parametrize("scale", [1, 6])
def test_a_wire_follows_the_clicked_edge_past_a_stronger_one(scale):
    y, x = (np.indices((100 * scale,) * 2) + 0.5) / scale - 50
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    truth = radius < 28 + 5 * np.cos(5 * angle)
    shades = np.where(truth, 0.45, 0.25) + 0.7 * (abs(radius - 40) < 2)
    shades += np.random.default_rng(0).normal(0, 0.02, shades.shape)
    clicks = (circle(50, 50, 34, 5) * scale - 0.5).tolist()
    wire = LiveWire(shades.astype(np.float32))
    line = wire.through([wire.snapped(tuple(each), 3 * scale) for each in clicks], closed=True)
    wired, splined = (rasterise([e], truth.shape) for e in (Curve.fit(line, 0.4), curve_of(clicks)))
    assert wired.dice(SliceMask.of(truth)) > 0.98
    assert splined.dice(SliceMask.of(truth)) < 0.9


def test_a_wire_is_straight_on_a_blank_and_bears_clicks_off_the_slice():
    wire = LiveWire(np.zeros((30, 40), np.float32))
    assert wire.snapped((5.2, 6), 3) == (5.2, 6)
    assert np.ptp(wire.through([(5.5, 9.5), (30.5, 9.5)], closed=False)[:, 1]) == 0
    corners = [wire.snapped(each, 3) for each in [(-9, -9), (99, -9), (99, 99), (99, 99), (-9, 99)]]
    around = rasterise([Curve.fit(wire.through(corners, closed=True), 0.4)], (30, 40))
    assert dice(around.pixels(), np.ones(around.box.shape)) > 0.97
