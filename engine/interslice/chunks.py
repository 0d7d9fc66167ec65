"""Divides work on a large array into chunks, which bound its memory and the wait to cancel it."""

from collections.abc import Iterator
from typing import NamedTuple

from interslice.image.box import Box


class Chunk(NamedTuple):
    """A part of an array for work that also looks at neighbouring elements, as a filter does.

    `own` is the part that this chunk computes, and `outer` adds the halo that must be read for it.
    """

    own: Box
    outer: Box

    @property
    def inner(self) -> Box:
        """Where `own` lies within `array[outer]`."""
        return self.own.relative_to(self.outer)


def chunk_slices(count: int, size: int) -> Iterator[slice]:
    """Divide `count` items into consecutive ranges of `size`. The last one may be shorter."""
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def chunks_with_halo(count: int, size: int, halo: int) -> Iterator[Chunk]:
    """Divide the first axis of an array as `chunk_slices` does, with `halo` items on each side."""
    for part in chunk_slices(count, size):
        own = Box([part])
        yield Chunk(own, own.grow(halo, [count]))
