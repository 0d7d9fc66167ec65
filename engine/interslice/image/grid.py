"""Where voxels are. Arrays are [k, j, i], points are (i, j, k), and space is RAS millimetres."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from nibabel.affines import apply_affine
from numpy.typing import NDArray

from interslice._typing import Float64Array, Voxel
from interslice.errors import InputError, check_choice

_Scalar = TypeVar("_Scalar", bound=np.generic)
LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""Turns LPS into RAS, and back."""
_SAME_PLACE = 1e-6


class Axis(StrEnum):
    """A voxel axis. A slice across it is an array [y, x] of the other two, x being the earlier."""

    I = "i"  # noqa: E741
    J = "j"
    K = "k"

    @staticmethod
    def named(name: object) -> "Axis":
        return check_choice("axis", name, Axis)

    @property
    def number(self) -> int:
        """Its place in a point."""
        return "ijk".index(self)

    @property
    def dimension(self) -> int:
        """Its place in an array's shape."""
        return 2 - self.number

    @cached_property
    def in_plane(self) -> tuple["Axis", "Axis"]:
        """The axes that are x and y in its slices."""
        x, y = (axis for axis in Axis if axis is not self)
        return x, y

    def slices(self, voxels: NDArray[_Scalar]) -> NDArray[_Scalar]:
        """A view of `voxels` as [slice, y, x]."""
        return voxels if self is Axis.K else np.moveaxis(voxels, self.dimension, 0)


@dataclass(frozen=True, eq=False)
class Grid:
    """`affine` maps points to space. `header` keeps a source NIfTI's own way of saying so.

    It is not `is_oriented` if its file does not say which way the patient lies. If the file
    has no origin either, as a picture has none, it is not `is_placed`. `aliases` are affines that
    other programs, earlier versions or an assumed spacing give the same voxels. `files` are those
    of the volume that it was read with.
    """

    shape: tuple[int, int, int]
    affine: Float64Array
    header: dict[str, Any] | None = None
    is_oriented: bool = True
    is_placed: bool = True
    aliases: tuple[Float64Array, ...] = ()
    files: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        usable = self.affine.shape == (4, 4) and np.isfinite(self.affine).all()
        if not usable or np.linalg.matrix_rank(self.affine[:3, :3]) < 3:
            raise InputError("The voxel spacing or orientation is zero or not a number.")

    @cached_property
    def spacing(self) -> tuple[float, float, float]:
        """Millimetres per step along i, j and k."""
        i, j, k = np.linalg.norm(self.affine[:3, :3], axis=0).tolist()
        return i, j, k

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.array_equal(self.affine, other.affine)

    def has_affine_alias(self, affine: Float64Array) -> bool:
        """Whether that is its affine, an alias, or either with a unit of length mistaken."""
        steps = np.linalg.norm(affine[:3, :3], axis=0)
        for own in self.affine, *self.aliases:
            powers = np.log10(steps / np.linalg.norm(own[:3, :3], axis=0)).round()
            # A factor of ten could be a real change of resolution.
            factors = np.where(np.abs(powers) > 1, 10**powers, 1)
            scaled = own[:3] * [*factors, factors[0]]
            if np.allclose(affine[:3], scaled, _SAME_PLACE, _SAME_PLACE * steps.min()):
                return True
        return False

    def to_space(self, points: Float64Array) -> Float64Array:
        in_space: Float64Array = apply_affine(self.affine, points)
        return in_space

    def from_space(self, in_space: Float64Array) -> Float64Array:
        points: Float64Array = apply_affine(np.linalg.inv(self.affine), in_space)
        return points

    def millilitres(self, voxels: int) -> float:
        return voxels * abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    def holds(self, voxel: Voxel) -> bool:
        return all(0 <= at < n for at, n in zip(voxel[::-1], self.shape, strict=True))

    def count(self, axis: Axis) -> int:
        return self.shape[axis.dimension]

    def step(self, axis: Axis) -> float:
        return self.spacing[axis.number]

    def slice_shape(self, axis: Axis) -> tuple[int, int]:
        x, y = axis.in_plane
        return self.count(y), self.count(x)

    def pixel_size(self, axis: Axis) -> tuple[float, float]:
        """Millimetres per step along y and x, in the order of `slice_shape`."""
        x, y = axis.in_plane
        return self.step(y), self.step(x)


class OnGrid:
    """Gives what has a grid that grid's measures."""

    grid: Grid

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.grid.shape

    @property
    def spacing(self) -> tuple[float, float, float]:
        return self.grid.spacing

    @property
    def affine(self) -> Float64Array:
        return self.grid.affine
