"""Redrawing part of a curve with a stroke."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drawn import make_curve
from interslice.curves.rasterise import rasterise
from interslice.editing.splice import is_closed_stroke, splice_stroke
from phantoms import circle

SHAPE = (80, 80)


def arc(start, stop, radii):
    """Return a stroke around (40, 40) between two angles in degrees, through these radii."""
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
    old = make_curve(circle(40, 40, 20, 12)[:: -1 if is_reversed else 1])
    stroke = arc(start, start + sweep, [20, radius, radius, radius, 20])
    other = make_curve(circle(72, 72, 4, 6))
    kept, new = splice_stroke([other, old], stroke, (3, 3), 0.3)
    wanted = make_curve(
        np.vstack([stroke, arc(start + sweep, start + 360 * np.sign(sweep), [20])[1:-1]])
    )
    assert kept is other
    assert rasterise([new], SHAPE).dice(rasterise([wanted], SHAPE)) > 0.985
    assert len(set(new.points) & set(old.points)) >= 12 * (1 - abs(sweep) / 360) - 2


def test_overshoot_is_trimmed_and_a_stroke_that_meets_the_curve_once_is_none():
    old = make_curve(circle(40, 40, 20, 12))
    (new,) = splice_stroke([old], arc(0, 90, [14, 27, 27, 27, 14]), (3, 3), 0.3)
    assert np.linalg.norm(new.outline - 40, axis=1).min() > 19
    assert splice_stroke([old], arc(0, 90, [20, 27, 30]), (3, 3), 0.3) is None


def test_an_open_curve_keeps_its_ends():
    old = make_curve([(x, 30) for x in range(5, 76, 10)], closed=False)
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
