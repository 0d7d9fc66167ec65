"""A device with the kernels built on it, and stacks of planes in its memory."""

import copy
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray
from pyopencl.tools import ImmediateAllocator, MemoryPool

from interslice_kernels.old_pocl import correct_processor_name
from interslice_kernels.source import argument_types, kernel_source

Float32Array = NDArray[np.float32]
Buffer = cl.Buffer
DeviceFault = cl.Error

MAX_RADIUS = 16
"""The furthest that a stencil may reach along a row."""

_CPU_RUN, _TAPS_FOR_ONE_CORE = 1024, 1_000_000
_CPU_GROUP, _GPU_GROUP = (1, 16), (32, 4)
_MOST_IN_FLIGHT = 2**22  # Bytes.


def summary_of(fault: Exception) -> str:
    """The line of a driver's message that says most, since a compiler's runs to pages."""
    lines = str(fault).splitlines() or [type(fault).__name__]
    return next((line for line in lines if "error:" in line), lines[0])


def lanes_for(device: cl.Device) -> int:
    """The vector width that suits a device.

    Mesa's rusticl on a CPU miscompiles the wide form, and vectorises across work-items by itself.
    """
    is_cpu = device.type & cl.device_type.CPU and not device.type & cl.device_type.GPU
    if not is_cpu or device.platform.name == "rusticl":
        return 1
    return min(max(device.native_vector_width_float, 4), 16)


class BufferLimitError(Exception):
    """Even the smallest slab of some work is past the device's largest buffer."""


class DeviceStack(NamedTuple):
    """`depth` float images in device memory, laid out as planes.cl describes."""

    buffer: Buffer
    depth: int
    height: int
    width: int


_Argument = DeviceStack | Buffer | float


class Runtime:
    """Runs kernels on one device. `lanes` overrides the vector width; 1 is the GPU form.

    Work that needs more than `largest_buffer` bytes in one piece must be cut into slabs.
    """

    def __init__(self, device: cl.Device, lanes: int | None = None) -> None:
        correct_processor_name(device)
        self.name, self.largest_buffer = device.name.strip(), device.max_mem_alloc_size
        self.lanes = lanes or lanes_for(device)
        self._margin, self._run = (MAX_RADIUS, _CPU_RUN) if self.lanes > 1 else (0, 1)
        # Fixed group shapes, because PoCL compiles a kernel again for each new one.
        columns, rows = _CPU_GROUP if self.lanes > 1 else _GPU_GROUP
        columns = min(columns, device.max_work_item_sizes[0])
        rows = min(rows, device.max_work_item_sizes[1], device.max_work_group_size // columns)
        self._group = (columns, rows, 1)
        self._cores = device.max_compute_units
        self._context = cl.Context([device])
        self._queue = cl.CommandQueue(self._context)
        self._allocate: Callable[[int], Any] = partial(
            cl.Buffer, self._context, cl.mem_flags.READ_WRITE
        )
        self._pool: MemoryPool | None = None
        sizes = {"LANES": self.lanes, "MARGIN": self._margin, "MAX_RADIUS": MAX_RADIUS}
        sizes |= {"RUN": self._run, "GROUP_COLUMNS": columns, "GROUP_ROWS": rows}
        options = ["-cl-std=CL1.2", "-w", *(f"-D{name}={n}" for name, n in sizes.items())]
        with _ignoring_compiler_warnings():
            program = cl.Program(self._context, kernel_source()).build(options)
        self._kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        self._tables: dict[Hashable, Buffer] = {}
        self._typed: set[str] = set()
        self._launching = threading.Lock()
        self._copying: list[tuple[cl.Event, int]] = []

    def recycling(self) -> "Runtime":
        """A copy that reuses freed memory until it is dropped, since fresh memory is slow."""
        twin = copy.copy(self)
        twin._allocate = twin._pool = MemoryPool(ImmediateAllocator(self._queue), 2)
        return twin

    def release(self, beyond: int = 0) -> None:
        """Give back what waits to be reused, if that is more than `beyond` bytes."""
        if self._pool and self._pool.managed_bytes - self._pool.active_bytes > beyond:
            self._pool.free_held()

    def room(self, height: int, width: int) -> int:
        """How many planes of this size one buffer holds."""
        return self.largest_buffer // self._plane_bytes(height, width)

    def buffer(self, size: int) -> Buffer:
        # Recycled sizes are rounded up, which must not take them past the limit.
        if 2 * self._checked(size) > self.largest_buffer:
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        buffer: Buffer = self._allocate(size)
        return buffer

    def planes(self, depth: int, height: int, width: int) -> DeviceStack:
        return DeviceStack(
            self.buffer(depth * self._plane_bytes(height, width)), depth, height, width
        )

    def like(self, planes: DeviceStack, channels: int = 1) -> DeviceStack:
        return self.planes(channels * planes.depth, planes.height, planes.width)

    def constants(self, values: NDArray[Any]) -> Buffer:
        self._checked(values.nbytes)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=values)

    def table(self, make: Callable[..., NDArray[Any]], *arguments: Hashable) -> Buffer:
        """Constants that are made once."""
        if (key := (make, arguments)) not in self._tables:
            self._tables[key] = self.constants(make(*arguments))
        return self._tables[key]

    def fill(self, buffer: Buffer, byte: int, size: int) -> None:
        cl.enqueue_fill_buffer(self._queue, buffer, np.array([byte], np.uint8), 0, size)

    def copy(self, out: DeviceStack, at: int, planes: DeviceStack, part: range) -> None:
        size = self._plane_bytes(out.height, out.width)
        cl.enqueue_copy(
            self._queue,
            out.buffer,
            planes.buffer,
            src_offset=part.start * size,
            dst_offset=at * size,
            byte_count=len(part) * size,
        )

    def upload(self, images: NDArray[Any] | Sequence[NDArray[Any]]) -> DeviceStack:
        """Copy an array of shape (depth, height, width), or a list of such, to the device."""
        parts = [images] if isinstance(images, np.ndarray) else images
        depth, (_, height, width) = sum(map(len, parts)), parts[0].shape
        planes = self.planes(depth, height, width)
        padded = np.empty((depth, height, self._pitch(width)), np.float32)
        left, right = self._margin, self._margin + width
        np.concatenate(parts, out=padded[..., left:right], casting="unsafe")
        padded[..., :left] = padded[..., left, None]
        padded[..., right:] = padded[..., right - 1, None]
        # Unlike `constants`, this copies without the GIL. Arrays must not pile up meanwhile.
        wait = sum(size for _, size in self._copying) > _MOST_IN_FLIGHT
        self._keep(
            cl.enqueue_copy(self._queue, planes.buffer, padded, is_blocking=wait), padded, wait
        )
        return planes

    def download(
        self, planes: DeviceStack, part: range | None = None, wait: bool = True
    ) -> Float32Array:
        """Without `wait`, the array is valid only once a later read has returned."""
        part = range(planes.depth) if part is None else part
        padded = np.empty((len(part), planes.height, self._pitch(planes.width)), np.float32)
        self._read(padded, planes.buffer, part.start * padded.strides[0], wait)
        return padded[..., self._margin : self._margin + planes.width]

    def read(
        self, buffer: Buffer, count: int, dtype: DTypeLike = np.float32, wait: bool = True
    ) -> NDArray[Any]:
        values = np.empty(count, dtype)
        self._read(values, buffer, 0, wait)
        return values

    def _read(self, into: NDArray[Any], buffer: Buffer, offset: int, wait: bool) -> None:
        event = cl.enqueue_copy(self._queue, into, buffer, src_offset=offset, is_blocking=wait)
        self._keep(event, into, wait)

    def _keep(self, copying: cl.Event, array: NDArray[Any], has_waited: bool) -> None:
        """Dropping the event of a copy waits for it, so it is kept until the next wait."""
        self._copying = [] if has_waited else [*self._copying, (copying, array.nbytes)]

    def launch(self, name: str, out: DeviceStack, *arguments: _Argument, depth: int = 0) -> None:
        """Run a kernel over every row of `out`, for `depth` planes (by default, all of them)."""
        size = (self._across(out), _round_up(out.height, self._group[1]), depth or out.depth)
        self._enqueue(name, size, self._group, (out.width, out.height, out, *arguments))

    def launch_columns(self, name: str, out: DeviceStack, *arguments: _Argument) -> None:
        """Run a kernel that walks down every column of `out`."""
        size, group = (self._across(out), 1, out.depth), (self._group[0], 1, 1)
        self._enqueue(name, size, group, (out.width, out.height, out, *arguments))

    def launch_whole(
        self, name: str, shape: DeviceStack, depth: int, *arguments: _Argument
    ) -> None:
        """Run one work-group for each of `depth` planes that are as large as those of `shape`.

        This is for planes of a workspace's size: rusticl on a CPU ends a work-item's loops after
        65,535 turns, and says nothing.
        """
        group = (1, 1, 1) if self.lanes > 1 else self._group
        self._enqueue(name, (*group[:2], depth), group, (shape.width, shape.height, *arguments))

    def is_for_one_core(self, jobs: int, taps: int) -> bool:
        """Whether there is a job for every core, or a phase is so small that they would wait."""
        return self.lanes > 1 and (jobs >= self._cores or taps <= _TAPS_FOR_ONE_CORE)

    def launch_phases(
        self,
        name: str,
        out: DeviceStack,
        depth: int,
        phases: int,
        alone: bool,
        *arguments: _Argument,
    ) -> None:
        """Run a kernel whose phases each need all rows of the last, for `depth` planes.

        Each plane's phases may be left to one work-item `alone`.
        """
        if alone:
            self.launch_whole(name, out, depth, out, *arguments, 0, phases)
        else:
            for phase in range(phases):
                self.launch(name, out, *arguments, phase, phase + 1, depth=depth)

    def launch_over(self, count: int, name: str, *arguments: _Argument) -> None:
        """Run a kernel over a list of `count` things."""
        group = 1 if self.lanes > 1 else self._group[0] * self._group[1]
        size = _round_up(-(-count // self._run), group)
        self._enqueue(name, (size,), (group,), (count, *arguments))

    def _enqueue(
        self, name: str, size: tuple[int, ...], group: tuple[int, ...], given: Sequence[Any]
    ) -> None:
        kernel = self._kernels[name]
        values = [each[0] if type(each) is DeviceStack else each for each in given]
        with self._launching:
            if name not in self._typed:
                kernel.set_scalar_arg_dtypes(argument_types()[name])
                self._typed.add(name)
            kernel(self._queue, size, group, *values)

    def finish(self) -> None:
        self._queue.finish()
        self._copying = []

    def _checked(self, size: int) -> int:
        if size > self.largest_buffer:
            raise BufferLimitError(
                f"The slices are too large for {self.name}: they need {size / 2**20:,.1f} MB in "
                f"one piece, and it allows {self.largest_buffer / 2**20:,.1f}. "
                "Crop the scan, or choose another device."
            )
        return size

    def _across(self, planes: DeviceStack) -> int:
        """How many work-items share a row."""
        return 1 if self.lanes > 1 else _round_up(planes.width, self._group[0])

    def _plane_bytes(self, height: int, width: int) -> int:
        return 4 * height * self._pitch(width)

    def _pitch(self, width: int) -> int:
        return _round_up(width, self.lanes) + 2 * self._margin


@contextmanager
def _ignoring_compiler_warnings() -> Iterator[None]:
    """Hide pyopencl's warning that a build has a log, which some drivers always write.

    Only this one filter is taken out again, since `warnings.catch_warnings` would also undo what
    other threads have added meanwhile.
    """
    filters = cast(list[object], warnings.filters)
    ignore = ("ignore", None, cl.CompilerWarning, None, 0)
    filters.insert(0, ignore)
    try:
        yield
    finally:
        with suppress(ValueError):  # Another thread has reset the filters.
            filters.remove(ignore)


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step
