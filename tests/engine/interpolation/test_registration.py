"""The cache of flows between neighbouring slices."""

import numpy as np

import interslice
from interslice.image.grid import Axis
from interslice.interpolation import registration as module
from interslice.interpolation.registration import Registration
from interslice.masks.stack import SliceIndex
from phantoms import BentTube, texture

TUBE = BentTube()


def test_precomputation_goes_outward_and_stays_within_its_budget(runtime, monkeypatch):
    registration, order = Registration(runtime, TUBE.volume, budget=6 * 8 * 64 * 80), []
    register = registration._register
    monkeypatch.setattr(
        registration, "_register", lambda lower: order.append(lower.slice) or register(lower)
    )
    assert list(registration.precompute(SliceIndex(Axis.K, 10)))[-1] == (6, 6)
    assert order == [9, 10, 8, 11, 7, 12]
    for lower in 12, 0, 9:
        registration.get_flows(SliceIndex(Axis.K, lower))
    assert order[6:] == [0, 9], "a kept pair is reused, and the oldest is dropped"


def test_the_cache_follows_the_size_of_the_image(runtime, monkeypatch):
    monkeypatch.setattr(module, "_MIN_BUDGET", 0)
    volume = interslice.Volume((100 * texture((40, 32, 32))).astype(np.int16))
    registration = Registration(runtime, volume)
    for n in range(39):
        registration.get_flows(SliceIndex(Axis.K, n))
    assert sum(flows.nbytes for flows in registration._cache.values()) == volume.voxels.nbytes
