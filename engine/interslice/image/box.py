"""The bounding box, for slices and volumes alike."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from interslice._typing import BoolArray


class Box(tuple[slice, ...]):
    """A rectangular range of pixels or voxels, with one slice object for each axis of an array.

    It indexes an array directly, as in `voxels[box]`. Its axes are in the array's order, which is
    (y, x) on a slice and (k, j, i) in a volume. `stop`, `bottom` and `right` are one past the end.
    """

    __slots__ = ()  # Every slice of every structure has a box.

    @staticmethod
    def between(start: Iterable[int], stop: Iterable[int]) -> "Box":
        return Box(map(slice, map(int, start), map(int, stop)))

    @staticmethod
    def whole(shape: Sequence[int]) -> "Box":
        """Return the box that covers all of an array of this shape."""
        return Box(map(slice, (0,) * len(shape), shape))

    @staticmethod
    def around(flags: BoolArray) -> "Box | None":
        """Return the smallest box that holds every true voxel of a volume, if there is one."""
        rows = np.asarray(flags.any(axis=2))
        if not rows.any():
            return None
        used = [np.flatnonzero(line) for line in (rows.any(1), rows.any(0), flags.any(axis=(0, 1)))]
        return Box.between((at[0] for at in used), (at[-1] + 1 for at in used))

    @property
    def start(self) -> tuple[int, ...]:
        return tuple([side.start for side in self])

    @property
    def stop(self) -> tuple[int, ...]:
        return tuple([side.stop for side in self])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([side.stop - side.start for side in self])

    @property
    def top(self) -> int:
        return int(self[-2].start)

    @property
    def bottom(self) -> int:
        return int(self[-2].stop)

    @property
    def left(self) -> int:
        return int(self[-1].start)

    @property
    def right(self) -> int:
        return int(self[-1].stop)

    def contains(self, other: "Box") -> bool:
        sides = zip(self, other, strict=True)
        return all(own.start <= side.start and side.stop <= own.stop for own, side in sides)

    def grow(self, margin: int | Sequence[int], shape: Sequence[int]) -> "Box":
        """Widen it by `margin` on every side, but not beyond an array of this shape."""
        start, stop = np.subtract(self.start, margin), np.add(self.stop, margin)
        return Box.between(np.maximum(start, 0), np.minimum(stop, shape))

    def intersect(self, other: "Box") -> "Box | None":
        """Return the box that the two share, if they overlap."""
        sides = zip(self, other, strict=True)
        shared = Box([slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in sides])
        return shared if min(shared.shape) > 0 else None

    def shift(self, offset: Sequence[int]) -> "Box":
        sides = zip(self, offset, strict=True)
        return Box([slice(side.start + step, side.stop + step) for side, step in sides])

    def relative_to(self, outer: "Box") -> "Box":
        """Return the same voxels as a box in `voxels[outer]`."""
        return self.shift([-side.start for side in outer])

    def with_side(self, dimension: int, start: int, stop: int) -> "Box":
        return Box((*self[:dimension], slice(start, stop), *self[dimension + 1 :]))

    def flat_indices(
        self, points: Sequence[NDArray[np.intp]], shape: Sequence[int]
    ) -> NDArray[np.intp]:
        """Convert indices within the box to flat indices in an array of this shape."""
        shifted = [at + side.start for at, side in zip(points, self, strict=True)]
        return np.asarray(np.ravel_multi_index(shifted, shape))

    def __hash__(self) -> int:  # Slice objects have no hash before Python 3.12.
        return hash((self.start, self.stop))
