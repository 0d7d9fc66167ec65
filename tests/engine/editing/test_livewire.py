"""The live wire."""

import numpy as np
import pytest

from drawn import make_curve
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve
from interslice.editing.livewire import LiveWire
from interslice.masks.slice_mask import SliceMask
from phantoms import circle, dice


@pytest.mark.parametrize("scale", [1, 6])
def test_a_wire_follows_the_clicked_edge_past_a_stronger_one(scale):
    y, x = (np.indices((100 * scale,) * 2) + 0.5) / scale - 50
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    truth = radius < 28 + 5 * np.cos(5 * angle)
    pixels = np.where(truth, 0.45, 0.25) + 0.7 * (abs(radius - 40) < 2)
    pixels += np.random.default_rng(0).normal(0, 0.02, pixels.shape)
    clicks = (circle(50, 50, 34, 5) * scale - 0.5).tolist()
    wire = LiveWire(pixels.astype(np.float32))
    line = wire.through([wire.snap(tuple(click), 3 * scale) for click in clicks], closed=True)
    wired = rasterise([Curve.fit(line, 0.4)], truth.shape)
    splined = rasterise([make_curve(clicks)], truth.shape)
    assert wired.dice(SliceMask.from_pixels(truth)) > 0.98
    assert splined.dice(SliceMask.from_pixels(truth)) < 0.9


def test_a_wire_is_straight_on_a_blank_and_bears_clicks_off_the_slice():
    wire = LiveWire(np.zeros((30, 40), np.float32))
    assert wire.snap((5.2, 6), 3) == (5.2, 6)
    assert np.ptp(wire.through([(5.5, 9.5), (30.5, 9.5)], closed=False)[:, 1]) == 0
    clicks = [(-9, -9), (99, -9), (99, 99), (99, 99), (-9, 99)]
    corners = [wire.snap(click, 3) for click in clicks]
    around = rasterise([Curve.fit(wire.through(corners, closed=True), 0.4)], (30, 40))
    assert dice(around.pixels(), np.ones(around.box.shape)) > 0.97
