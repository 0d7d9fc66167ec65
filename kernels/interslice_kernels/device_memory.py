"""A device's memory: buffers, stacks of planes, and copies to and from NumPy."""

import copy
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray
from pyopencl.tools import ImmediateAllocator, MemoryPool

Float32Array = NDArray[np.float32]
Buffer = cl.Buffer

_MAX_PENDING_BYTES = 2**22


class BufferLimitError(Exception):
    """Even the smallest slab of some work is larger than the device's largest buffer."""


class DeviceStack(NamedTuple):
    """A stack of `depth` float32 planes in device memory, laid out as planes.cl describes."""

    buffer: Buffer
    depth: int
    height: int
    width: int


class DeviceMemory:
    """Allocates and copies the memory of one device, through one queue that keeps its order.

    The rows of a stack are padded to a multiple of `lanes`, and by `margin` columns on each side.
    Work that needs more than `largest_buffer` bytes in one piece must be cut into slabs.
    """

    def __init__(self, device: cl.Device, lanes: int, margin: int) -> None:
        self.name, self.largest_buffer = device.name.strip(), device.max_mem_alloc_size
        self.lanes, self._margin = lanes, margin
        self._context = cl.Context([device])
        self._queue = cl.CommandQueue(self._context)
        self._allocate: Callable[[int], Any] = partial(
            cl.Buffer, self._context, cl.mem_flags.READ_WRITE
        )
        self._pool: MemoryPool | None = None
        self._tables: dict[Hashable, Buffer] = {}
        self._pending_copies: list[tuple[cl.Event, int]] = []

    def with_memory_pool(self) -> Self:
        """Return a copy that reuses freed memory until it is dropped. Fresh memory is slow."""
        pooled = copy.copy(self)
        pooled._allocate = pooled._pool = MemoryPool(ImmediateAllocator(self._queue), 2)
        return pooled

    def release(self, beyond: int = 0) -> None:
        """Free the memory that waits to be reused, if it is more than `beyond` bytes."""
        if self._pool and self._pool.managed_bytes - self._pool.active_bytes > beyond:
            self._pool.free_held()

    def count_planes_per_buffer(self, height: int, width: int) -> int:
        """Return how many planes of this size one buffer holds."""
        return self.largest_buffer // self._count_plane_bytes(height, width)

    def buffer(self, size: int) -> Buffer:
        """Allocate `size` bytes, which may hold any values."""
        self._check_size(size)
        # The pool rounds sizes up, which must not take them past the limit.
        if 2 * size > self.largest_buffer:
            return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)
        buffer: Buffer = self._allocate(size)
        return buffer

    def planes(self, depth: int, height: int, width: int) -> DeviceStack:
        """Allocate a stack, which may hold any values."""
        buffer = self.buffer(depth * self._count_plane_bytes(height, width))
        return DeviceStack(buffer, depth, height, width)

    def zeros(self, depth: int, height: int, width: int) -> DeviceStack:
        """Allocate a stack of zeros."""
        planes = self.planes(depth, height, width)
        self.fill(planes.buffer, 0, depth * self._count_plane_bytes(height, width))
        return planes

    def like(self, planes: DeviceStack, channels: int = 1) -> DeviceStack:
        """Allocate a stack with `channels` planes for each of those of `planes`."""
        return self.planes(channels * planes.depth, planes.height, planes.width)

    def constants(self, values: NDArray[Any]) -> Buffer:
        """Copy a contiguous array into a new buffer, with no padding."""
        self._check_size(values.nbytes)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self._context, flags, hostbuf=values)

    def table(self, make: Callable[..., NDArray[Any]], *arguments: Hashable) -> Buffer:
        """Return a buffer that holds `make(*arguments)`. It is made once, and then kept."""
        if (key := (make, arguments)) not in self._tables:
            self._tables[key] = self.constants(make(*arguments))
        return self._tables[key]

    def fill(self, buffer: Buffer, byte: int, size: int) -> None:
        """Set the first `size` bytes of a buffer to one value."""
        cl.enqueue_fill_buffer(self._queue, buffer, np.array([byte], np.uint8), 0, size)

    def copy(self, out: DeviceStack, at: int, planes: DeviceStack, part: range) -> None:
        """Copy `part` of `planes` into `out`, starting at its plane number `at`."""
        size = self._count_plane_bytes(out.height, out.width)
        cl.enqueue_copy(
            self._queue,
            out.buffer,
            planes.buffer,
            src_offset=part.start * size,
            dst_offset=at * size,
            byte_count=len(part) * size,
        )

    def upload(self, images: NDArray[Any] | Sequence[NDArray[Any]]) -> DeviceStack:
        """Copy an array of shape (depth, height, width), or a list of such, into a new stack."""
        parts = [images] if isinstance(images, np.ndarray) else images
        depth, (_, height, width) = sum(map(len, parts)), parts[0].shape
        planes = self.planes(depth, height, width)
        padded = np.empty((depth, height, self._pad_width(width)), np.float32)
        left, right = self._margin, self._margin + width
        np.concatenate(parts, out=padded[..., left:right], casting="unsafe")
        padded[..., :left] = padded[..., left, None]
        padded[..., right:] = padded[..., right - 1, None]
        # Unlike `constants`, this copies without the GIL. Arrays must not pile up meanwhile.
        wait = sum(size for _, size in self._pending_copies) > _MAX_PENDING_BYTES
        event = cl.enqueue_copy(self._queue, planes.buffer, padded, is_blocking=wait)
        self._track_copy(event, padded, wait)
        return planes

    def download(
        self, planes: DeviceStack, part: range | None = None, wait: bool = True
    ) -> Float32Array:
        """Copy a stack, or `part` of its planes, into an array of shape (depth, height, width).

        Without `wait`, the array is valid only once a later read has waited.
        """
        part = range(planes.depth) if part is None else part
        padded = np.empty((len(part), planes.height, self._pad_width(planes.width)), np.float32)
        self._read(padded, planes.buffer, part.start * padded.strides[0], wait)
        return padded[..., self._margin : self._margin + planes.width]

    def read(
        self, buffer: Buffer, count: int, dtype: DTypeLike = np.float32, wait: bool = True
    ) -> NDArray[Any]:
        """Copy the first `count` values of a buffer into an array. `wait` is as for `download`."""
        values = np.empty(count, dtype)
        self._read(values, buffer, 0, wait)
        return values

    def finish(self) -> None:
        """Wait until the device has done all the work in its queue."""
        self._queue.finish()
        self._pending_copies = []

    def _read(self, out: NDArray[Any], buffer: Buffer, offset: int, wait: bool) -> None:
        event = cl.enqueue_copy(self._queue, out, buffer, src_offset=offset, is_blocking=wait)
        self._track_copy(event, out, wait)

    def _track_copy(self, event: cl.Event, array: NDArray[Any], has_waited: bool) -> None:
        """Keep the event of a copy until the next wait, since dropping it would wait for it."""
        self._pending_copies = [] if has_waited else [*self._pending_copies, (event, array.nbytes)]

    def _check_size(self, size: int) -> None:
        if size > self.largest_buffer:
            raise BufferLimitError(
                f"The slices are too large for {self.name}: they need {size / 2**20:,.1f} MB in "
                f"one piece, and it allows {self.largest_buffer / 2**20:,.1f}. "
                "Crop the scan, or choose another device."
            )

    def _count_plane_bytes(self, height: int, width: int) -> int:
        return 4 * height * self._pad_width(width)

    def _pad_width(self, width: int) -> int:
        """Return how many floats a row takes in memory, which planes.cl calls `PITCH`."""
        return round_up(width, self.lanes) + 2 * self._margin


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step
