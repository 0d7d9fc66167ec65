"""Time the cost-field kernel on all cores against the same sum as a scalar C loop on one.

Needs a C compiler. Usage: python tests/benchmarks/cost_fields.py [DEVICE]
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from interslice_kernels.costs import Transition, cost_step
from interslice_kernels.devices import open_runtime

# Width, height, slices and search radius: the paper's three volumes, a CT, and the fill's own grid.
WORKLOADS = [
    (150, 150, 50, 2),
    (301, 111, 32, 4),
    (640, 460, 16, 16),
    (512, 512, 32, 4),
    (512, 512, 32, 1),
    (128, 128, 32, 1),
]
SWEEPS = 2  # A fill streams from both of its keys at once.
LEAST_ROUNDS, LEAST_SECONDS = 5, 8
FLAGS = ["-O2", "-march=native", "-fno-tree-vectorize", "-shared", "-fPIC"]


def compile_scalar_loop(folder):
    library = Path(folder, "scalar_costs.so")
    source = Path(__file__).with_name("scalar_costs.c")
    subprocess.run(["cc", *FLAGS, source, "-o", library], check=True)
    loop = ctypes.CDLL(library).cost_step
    floats = np.ctypeslib.ndpointer(np.float32, flags="C")
    loop.argtypes = [*[ctypes.c_int] * 2, *[floats] * 3, ctypes.c_int, ctypes.c_float]
    return loop


def compare(runtime, loop, width, height, slices, radius):
    """Return the median seconds of the loop and of the kernel, which take turns."""
    transition = Transition(1.5, 0.07, radius)
    images = 10 * np.random.default_rng(0).random((SWEEPS, 4, height, width), np.float32)
    padded = np.pad(images[:, :3], [(0, 0), (0, 0), (radius, radius), (radius, radius)], "edge")
    expected = np.empty((SWEEPS, 3, height, width), np.float32)
    previous, intensity = (
        runtime.upload(np.concatenate(images[:, :3])),
        runtime.upload(images[:, 3]),
    )
    out = runtime.planes(3 * SWEEPS, height, width)

    def scalar():
        for result, before, now in zip(expected, padded, images[:, 3], strict=True):
            for _ in range(slices):
                loop(width, height, result, before, now, radius, transition.distance_weight)

    def kernel():
        for _ in range(slices):
            cost_step(runtime, out, previous, intensity, transition)
        runtime.finish()

    kernel()
    rounds, deadline = [], time.perf_counter() + LEAST_SECONDS
    while len(rounds) < LEAST_ROUNDS or time.perf_counter() < deadline:
        rounds.append((seconds(scalar), seconds(kernel)))
    np.testing.assert_allclose(runtime.download(out), np.concatenate(expected), rtol=1e-5)
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    runtime = open_runtime(*sys.argv[1:])
    print(f"{runtime.name}, {runtime.lanes} lanes, {os.cpu_count()} cores, {SWEEPS} sweeps")
    print(f"{'volume':>16} {'window':>8} {'scalar ms':>10} {'kernel ms':>10} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as folder:
        loop = compile_scalar_loop(folder)
        for width, height, slices, radius in WORKLOADS:
            scalar, kernel = compare(runtime, loop, width, height, slices, radius)
            volume, side = f"{width} x {height} x {slices}", 2 * radius + 1
            print(
                f"{volume:>16} {f'{side} x {side}':>8} {1e3 * scalar:10.1f} {1e3 * kernel:10.2f} "
                f"{scalar / kernel:6.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
