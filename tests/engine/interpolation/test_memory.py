"""The memory that the fill needs beside its input and its result."""

import tracemalloc

import numpy as np

import interslice
from interslice.image.grid import Axis
from interslice.interpolation.key_detection import find_keys


def measure_peak_bytes(work):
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
    assert measure_peak_bytes(lambda: find_keys(keys, keys.grid, Axis.K)) < 3 * keys.voxels.nbytes
