"""Streams cost fields on all cores, against the same sums as scalar C loops on one.

Each sweeps a volume up and down, as a fill does from its two keys. The rows time the sum alone,
and their notes add warping along flows about as rough as those of real scans.
"""

import ctypes
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pyopencl as cl
from scipy import ndimage
from speed.timing import Row, in_turns

from interslice.device import get_runtime
from interslice_kernels.costs import DOWN, FLOW_PLANES, UP, WARPED, Sweep, Transition
from interslice_kernels.drivers import opencl_devices
from interslice_kernels.source import kernel_source, parse_argument_types

# Each has a width, a height, slices and a search radius. The paper's widths are 1.8, 4.3 and 16.
WORKLOADS = [(150, 150, 50, 2), (301, 111, 32, 4), (640, 460, 16, 16)]
FLAGS = ["-O2", "-march=native", "-fno-tree-vectorize", "-shared", "-fPIC"]
# These are a subtraction, two multiply-adds, two minima and an addition.
OPERATIONS_PER_OFFSET = 8
CHAINS, STEPS = 12, 20_000


def build_scalar_sweep(folder):
    library, source = Path(folder, "scalar_costs.so"), Path(__file__).with_name("scalar_costs.c")
    subprocess.run(["cc", *FLAGS, source, "-o", library], check=True)
    loop, whole, real = ctypes.CDLL(library).sweep, ctypes.c_int, ctypes.c_float
    floats = np.ctypeslib.ndpointer(np.float32, flags="C")
    loop.argtypes = [*[whole] * 5, *[floats] * 4, real, whole, real]
    return loop


def measure_peak_rate(runtime):
    """Return the operations that the device can do in a second. A multiply-add counts as two."""
    device = next(device for device in opencl_devices() if device.name.strip() == runtime.name)
    queue, lanes = cl.CommandQueue(cl.Context([device])), runtime.lanes
    items = device.max_compute_units * (2048 if lanes == 1 else 64)
    group = 128 if lanes == 1 else 1
    options = [
        f"-DVECTOR=float{lanes if lanes > 1 else ''}",
        f"-DCHAINS={CHAINS}",
        f"-DSTEPS={STEPS}",
    ]
    source = Path(__file__).with_name("peak.cl").read_text()
    kernel = cl.Program(queue.context, source).build(options).peak
    out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 4 * lanes * items)
    arguments = out, np.float32(0.5), np.float32(1)
    (seconds,) = in_turns(lambda: kernel(queue, (items,), (group,), *arguments).wait(), rounds=15)
    return 2 * items * lanes * CHAINS * STEPS / seconds


def compare(runtime, loop, width, height, depth, radius):
    """Time the kernel and the loops with warping and then without, and say whether they agree."""
    transition, rng = Transition(1.5, 0.1, radius), np.random.default_rng(0)
    images = rng.random((depth, height, width), np.float32)
    flows = rng.normal(size=(4 * depth - 4, height, width)).astype(np.float32)
    flows = ndimage.uniform_filter(ndimage.uniform_filter(flows, (1, 15, 15)), (1, 15, 15))
    flows /= flows.std()
    keys = 20 * rng.random((2, height, width), np.float32) - 10
    inputs, on_device = (runtime.upload(images), runtime.upload(flows)), runtime.upload(keys)
    sweeps = [
        Sweep(runtime, direction, depth, (height, width)).start(on_device, direction)
        for direction in (UP, DOWN)
    ]
    expected = np.array([sweep.download() for sweep in sweeps])
    padded = np.empty((2, WARPED.count, height + 2 * radius, width + 2 * radius), np.float32)
    scratch = runtime.planes(2 * WARPED.count, height, width)
    weights = transition.gain, radius, transition.distance_weight
    arguments = (
        *(sweep.states for sweep in sweeps),
        scratch,
        *inputs,
        FLOW_PLANES,
        depth,
        UP,
        *weights,
    )

    def kernel(warps):
        alone = runtime.is_for_one_core(2, height * width * (2 * radius + 1) ** 2)
        name, phases = ("sweep", 2 * depth - 2) if warps else ("sums", depth - 1)
        runtime.launch_phases(name, arguments[0], 2, phases, alone, *arguments[1:])
        runtime.finish()

    def scalar(warps):
        for direction in UP, DOWN:
            arrays = expected[direction], padded[direction], images, flows
            loop(width, height, depth, direction, warps, *arrays, *weights)

    times, agree = [], True
    for warps in True, False:
        times.append(
            in_turns(partial(kernel, warps), partial(scalar, warps), rounds=3 if radius > 8 else 21)
        )
        agree &= np.allclose([sweep.download() for sweep in sweeps], expected, atol=0.02)
    return *times, agree


def rows(options):
    source = kernel_source() + Path(__file__).with_name("sums.cl").read_text()
    parse_argument_types()["sums"] = parse_argument_types()[
        "sweep"
    ]  # The two have the same signature.
    with mock.patch("interslice_kernels.runtime.kernel_source", return_value=source):
        runtime = get_runtime(options.device)
    peak = measure_peak_rate(runtime)
    with tempfile.TemporaryDirectory() as folder:
        loop = build_scalar_sweep(folder)
        for width, height, depth, radius in WORKLOADS:
            whole, (ours, theirs), agree = compare(
                runtime.with_memory_pool(), loop, width, height, depth, radius
            )
            offsets = 2 * (depth - 1) * width * height * (2 * radius + 1) ** 2
            fraction = OPERATIONS_PER_OFFSET * offsets / ours / peak
            work = f"Cost fields {width} x {height} x {depth}, search ±{radius}"
            note = f"{fraction:.0%} of the peak of {peak / 1e9:,.0f} GFLOP/s"
            note += f"; {whole[1] / whole[0]:.3g}× with warping, in {1000 * whole[0]:,.1f} ms"
            yield Row(work, "scalar C, one core", ours, theirs, 1 / 10, 1 / 20, note, agree)
