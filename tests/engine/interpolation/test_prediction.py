"""The heat map of a single key."""

import numpy as np
import pytest
from scipy import ndimage

from interslice.image.grid import Axis
from interslice.interpolation.prediction import predict
from interslice.interpolation.registration import Registration
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions
from phantoms import BentTube, dice, imaged

TUBE = BentTube()


def find_hot_pixels(prediction):
    y, x = np.indices((64, 80), float)
    at = prediction.lattice.from_slice(np.stack([x, y], axis=-1)).T[::-1]
    return ndimage.map_coordinates(prediction.heat.astype(float), at, order=1, cval=-1).T > 0


@pytest.mark.parametrize("direction", [1, -1])
def test_one_key_predicts_the_outline_further_on(runtime, direction):
    key, mask = SliceIndex(Axis.K, 12), SliceMask.from_pixels(TUBE.truth[12])
    steps = predict(Registration(runtime, TUBE.volume), key, mask, direction, FillOptions())
    stream = list(filter(None, steps))
    assert [step.plane.slice for step in stream] == [12 + direction * n for n in range(1, 13)]
    assert dice(find_hot_pixels(stream[7]), TUBE.truth[12 + 8 * direction]) > 0.93


def test_a_predicted_ring_keeps_its_hole(runtime):
    k, j, i = np.ogrid[:8, :64, :80]
    ring = abs(np.hypot(i - 35 - k, j - 32) - 16) < 5
    key, mask = SliceIndex(Axis.K, 0), SliceMask.from_pixels(ring[0])
    *_, last = predict(Registration(runtime, imaged(ring)), key, mask, 1, FillOptions())
    assert dice(find_hot_pixels(last), ring[7]) > 0.93
