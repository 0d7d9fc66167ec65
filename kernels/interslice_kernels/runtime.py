"""A device with the kernels built on it, and stacks of planes in its memory."""

import copy
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.tools import ImmediateAllocator, MemoryPool

Floats = NDArray[np.float32]
DeviceFault = cl.Error

MAX_RADIUS = 16
"""The furthest that a stencil may reach along a row."""

_SOURCES = (
    *("planes", "filters", "flow", "costs", "paths"),
    *("volumes", "orientation", "prior", "ridges"),
)
_CPU_CANDIDATES_EACH = 1024
_CPU_ROWS_PER_GROUP = 16
_GPU_GROUP = (32, 4)
_SCALAR_TYPES = {int: np.int32, float: np.float32}


def kernel_source() -> str:
    folder = files("interslice_kernels") / "cl"
    return "\n".join((folder / f"{name}.cl").read_text("utf-8") for name in _SOURCES)


@dataclass(frozen=True)
class Planes:
    """`count` float images in device memory, laid out as planes.cl describes."""

    buffer: cl.Buffer
    count: int
    height: int
    width: int


class Runtime:
    """Runs kernels on one device. `lanes` overrides the vector width; 1 is the GPU form."""

    def __init__(self, device: cl.Device, lanes: int | None = None) -> None:
        is_cpu = device.type & cl.device_type.CPU and not device.type & cl.device_type.GPU
        self.name = device.name.strip()
        self.lanes = lanes or (min(max(device.native_vector_width_float, 4), 16) if is_cpu else 1)
        self._margin = MAX_RADIUS if self.lanes > 1 else 0
        self._context = cl.Context([device])
        self._queue = cl.CommandQueue(self._context)
        self._allocate: Callable[[int], Any] = partial(
            cl.Buffer, self._context, cl.mem_flags.READ_WRITE
        )
        options = ["-cl-std=CL1.2", "-w", f"-DLANES={self.lanes}", f"-DMARGIN={self._margin}"]
        self._candidates_each = _CPU_CANDIDATES_EACH if self.lanes > 1 else 1
        options.append(f"-DCANDIDATES_EACH={self._candidates_each}")
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            program = cl.Program(self._context, kernel_source()).build(options)
        self._kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        self._typed: set[str] = set()
        self._launching = threading.Lock()
        # One fixed group shape, because PoCL compiles a kernel again for each new one.
        columns, rows = (1, _CPU_ROWS_PER_GROUP) if self.lanes > 1 else _GPU_GROUP
        columns = min(columns, device.max_work_item_sizes[0])
        rows = min(rows, device.max_work_item_sizes[1], device.max_work_group_size // columns)
        self._group = (columns, rows, 1)

    def recycling(self) -> "Runtime":
        """A copy that reuses freed planes until it is dropped, since fresh memory is slow."""
        twin = copy.copy(self)
        twin._allocate = MemoryPool(ImmediateAllocator(self._queue))
        return twin

    def planes(self, count: int, height: int, width: int) -> Planes:
        size = 4 * count * height * self._pitch(width)
        return Planes(self._allocate(size), count, height, width)

    def like(self, planes: Planes, channels: int = 1) -> Planes:
        return self.planes(channels * planes.count, planes.height, planes.width)

    def flags(self, count: int) -> cl.Buffer:
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, count)

    def fill(self, buffer: cl.Buffer, byte: int) -> None:
        cl.enqueue_fill_buffer(self._queue, buffer, np.array([byte], np.uint8), 0, buffer.size)

    def read_flags(self, buffer: cl.Buffer) -> NDArray[np.bool_]:
        flags = np.empty(buffer.size, bool)
        cl.enqueue_copy(self._queue, flags, buffer)
        return flags

    def constants(self, values: NDArray[Any]) -> cl.Buffer:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=values)

    def upload(self, images: Floats) -> Planes:
        """Copy an array of shape (count, height, width) to the device."""
        count, height, width = images.shape
        padded = np.empty((count, height, self._pitch(width)), np.float32)
        padded[..., : self._margin] = images[..., :1]
        padded[..., self._margin : self._margin + width] = images
        padded[..., self._margin + width :] = images[..., -1:]
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return Planes(cl.Buffer(self._context, flags, hostbuf=padded), count, height, width)

    def download(self, planes: Planes) -> Floats:
        padded = np.empty((planes.count, planes.height, self._pitch(planes.width)), np.float32)
        cl.enqueue_copy(self._queue, padded, planes.buffer)
        return padded[..., self._margin : self._margin + planes.width]

    def launch(
        self, name: str, out: Planes, *arguments: Planes | cl.Buffer | float, count: int = 0
    ) -> None:
        """Run a kernel over every row of `out`, for `count` planes (by default, all of them)."""
        columns, rows, _ = self._group
        across = 1 if self.lanes > 1 else _round_up(out.width, columns)
        size = (across, _round_up(out.height, rows), count or out.count)
        values = [out.width, out.height, out.buffer]
        values += [each.buffer if isinstance(each, Planes) else each for each in arguments]
        self._enqueue(name, size, self._group, values)

    def launch_over(self, count: int, name: str, *arguments: cl.Buffer | float) -> None:
        """Run a kernel over a list of `count` candidates."""
        group = self._group[0] * self._group[1]
        size = _round_up(-(-count // self._candidates_each), group)
        self._enqueue(name, (size,), (group,), [count, *arguments])

    def _enqueue(
        self, name: str, size: tuple[int, ...], group: tuple[int, ...], values: list[Any]
    ) -> None:
        kernel = self._kernels[name]
        with self._launching:
            if name not in self._typed:
                kernel.set_scalar_arg_dtypes([_SCALAR_TYPES.get(type(each)) for each in values])
                self._typed.add(name)
            kernel(self._queue, size, group, *values)

    def finish(self) -> None:
        self._queue.finish()

    def _pitch(self, width: int) -> int:
        return _round_up(width, self.lanes) + 2 * self._margin


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step
