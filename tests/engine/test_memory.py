"""What work allocates beside its input and its result. Device memory is bounded by test_slabs."""

import tracemalloc

import numpy as np

import interslice
from interslice.image.grid import Axis
from interslice.interpolation import registration as module
from interslice.interpolation.key_detection import find_keys
from interslice.interpolation.registration import Registration
from interslice.masks.stack import SliceIndex
from phantoms import texture


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_twenty_structures_that_each_span_the_scan_are_read_one_at_a_time():
    keys = np.zeros((129, 256, 256), np.uint8)
    for n in range(20):
        keys[::16, n, :] = keys[::16, 255 - n, :] = n + 1
    keys = interslice.Volume(keys)
    assert peak_bytes(lambda: find_keys(keys, keys.grid, Axis.K)) < 3 * keys.voxels.nbytes


def test_the_cache_follows_the_size_of_the_image(runtime, monkeypatch):
    monkeypatch.setattr(module, "_BUDGETS", (0, 2**30))
    volume = interslice.Volume((100 * texture((40, 32, 32))).astype(np.int16))
    registration = Registration(runtime, volume)
    for n in range(39):
        registration.flows(SliceIndex(Axis.K, n))
    assert sum(each.nbytes for each in registration._cache.values()) == volume.voxels.nbytes
