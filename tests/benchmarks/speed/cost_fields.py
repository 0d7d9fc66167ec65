"""Streams cost fields on all cores, against the same sums as scalar C loops on one.

Each sweeps a volume up and down, as a fill does from its two keys. The rows time the sum alone,
and their remarks add warping along flows about as rough as those of real scans.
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
from interslice_kernels.costs import DOWN, UP, Sweep, Transition
from interslice_kernels.probe import opencl_devices
from interslice_kernels.runtime import kernel_source

# Width, height, slices and search radius. The paper's widths are 1.8, 4.3 and 16.
WORKLOADS = [(150, 150, 50, 2), (301, 111, 32, 4), (640, 460, 16, 16)]
FLAGS = ["-O2", "-march=native", "-fno-tree-vectorize", "-shared", "-fPIC"]
# A subtraction, two multiply-adds, two minima and an addition.
OPERATIONS_PER_OFFSET = 8
CHAINS, STEPS = 12, 20_000


def scalar_sweep(folder):
    library, source = Path(folder, "scalar_costs.so"), Path(__file__).with_name("scalar_costs.c")
    subprocess.run(["cc", *FLAGS, source, "-o", library], check=True)
    loop, whole, real = ctypes.CDLL(library).sweep, ctypes.c_int, ctypes.c_float
    floats = np.ctypeslib.ndpointer(np.float32, flags="C")
    loop.argtypes = [*[whole] * 5, *[floats] * 4, real, whole, real]
    return loop


def peak_rate(runtime):
    """Operations a second, measured on the device. A multiply-add is two."""
    device = next(each for each in opencl_devices() if each.name.strip() == runtime.name)
    queue, lanes = cl.CommandQueue(cl.Context([device])), runtime.lanes
    items, group = (
        device.max_compute_units * (2048 if lanes == 1 else 64),
        (128 if lanes == 1 else 1),
    )
    options = [
        f"-DVECTOR=float{lanes if lanes > 1 else ''}",
        f"-DCHAINS={CHAINS}",
        f"-DSTEPS={STEPS}",
    ]
    kernel = (
        cl.Program(queue.context, Path(__file__).with_name("peak.cl").read_text())
        .build(options)
        .peak
    )
    out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 4 * lanes * items)
    arguments = out, np.float32(0.5), np.float32(1)
    (seconds,) = in_turns(lambda: kernel(queue, (items,), (group,), *arguments).wait(), rounds=15)
    return 2 * items * lanes * CHAINS * STEPS / seconds


def compare(runtime, loop, width, height, depth, radius):
    """The seconds of kernel and loops with warping, those without, and whether all agree."""
    transition, rng = Transition(1.5, 0.1, radius), np.random.default_rng(0)
    images = rng.random((depth, height, width), np.float32)
    flows = rng.normal(size=(4 * depth - 4, height, width)).astype(np.float32)
    flows = ndimage.uniform_filter(ndimage.uniform_filter(flows, (1, 15, 15)), (1, 15, 15))
    flows /= flows.std()
    keys = 20 * rng.random((2, height, width), np.float32) - 10
    given, on_device = (runtime.upload(images), runtime.upload(flows)), runtime.upload(keys)
    sweeps = [
        Sweep(runtime, way, depth, (height, width)).start(on_device, way) for way in (UP, DOWN)
    ]
    expected = np.array([each.download() for each in sweeps])
    padded = np.empty((2, 3, height + 2 * radius, width + 2 * radius), np.float32)
    scratch, weights = (
        runtime.planes(6, height, width),
        (transition.gain, radius, transition.distance_weight),
    )
    arguments = *(each.states for each in sweeps), scratch, *given, depth, UP, *weights

    def kernel(warps):
        alone = runtime.is_for_one_core(2, height * width * (2 * radius + 1) ** 2)
        name, phases = ("sweep", 2 * depth - 2) if warps else ("sums", depth - 1)
        runtime.launch_phases(name, arguments[0], 2, phases, alone, *arguments[1:])
        runtime.finish()

    def scalar(warps):
        for way in UP, DOWN:
            loop(
                width,
                height,
                depth,
                way,
                warps,
                expected[way],
                padded[way],
                images,
                flows,
                *weights,
            )

    times, agree = [], True
    for warps in True, False:
        times.append(
            in_turns(partial(kernel, warps), partial(scalar, warps), rounds=3 if radius > 8 else 21)
        )
        agree &= np.allclose([each.download() for each in sweeps], expected, atol=0.02)
    return *times, agree


def rows(options):
    source = kernel_source() + Path(__file__).with_name("sums.cl").read_text()
    with mock.patch("interslice_kernels.runtime.kernel_source", return_value=source):
        runtime = get_runtime(options.device)
    peak = peak_rate(runtime)
    with tempfile.TemporaryDirectory() as folder:
        loop = scalar_sweep(folder)
        for width, height, depth, radius in WORKLOADS:
            whole, (ours, theirs), agree = compare(
                runtime.recycling(), loop, width, height, depth, radius
            )
            offsets = 2 * (depth - 1) * width * height * (2 * radius + 1) ** 2
            share = OPERATIONS_PER_OFFSET * offsets / ours / peak
            work = f"Cost fields {width} x {height} x {depth}, search ±{radius}"
            remark = f"{share:.0%} of the peak of {peak / 1e9:,.0f} GFLOP/s"
            remark += f"; {whole[1] / whole[0]:.3g}× with warping, in {1000 * whole[0]:,.1f} ms"
            yield Row(work, "scalar C, one core", ours, theirs, 1 / 10, 1 / 20, remark, agree)
