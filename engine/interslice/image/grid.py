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
    """One of the three voxel axes. It compares equal to its name, "i", "j" or "k".

    A slice across an axis is an array ``[y, x]`` of the other two, of which x is the earlier.

    Examples
    --------
    >>> import interslice
    >>> interslice.Axis.K == "k"
    True
    """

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

    def to_slice_points(self, points: NDArray[_Scalar]) -> NDArray[_Scalar]:
        """Turn rows of (i, j, k) into (x, y) points on slices across this axis."""
        return np.delete(points, self.number, axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    """The geometry of a volume: how many voxels it has, and where they lie in the patient.

    Take one from ``volume.grid``, to put another array in the same place.

    Attributes
    ----------
    shape : tuple of 3 ints
        The number of voxels along k, j and i.
    affine : numpy.ndarray
        The 4 x 4 matrix from ``(i, j, k, 1)`` to RAS millimetres.
    spacing : tuple of 3 floats
        Millimetres per voxel along ``(i, j, k)``.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> image = interslice.Volume(np.zeros((20, 64, 48)), spacing=(0.8, 0.8, 2.5))
    >>> interslice.Volume(image > 0, grid=image.grid).grid
    <Grid: shape (20, 64, 48), spacing (0.8, 0.8, 2.5) mm>
    """

    shape: tuple[int, int, int]
    affine: Float64Array
    header: dict[str, Any] | None = None
    """The geometry fields of a source NIfTI, which its masks repeat exactly."""
    is_oriented: bool = True
    """Whether its file says which way the patient lies."""
    is_placed: bool = True
    """Whether its file has at least an origin, which a picture has not."""
    aliases: tuple[Float64Array, ...] = ()
    """Affines that other programs, earlier versions or an assumed spacing give the same voxels."""
    files: tuple[Path, ...] = ()
    """The files of the volume that it was read with."""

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

    def describe_spacing(self) -> str:
        return f"spacing ({', '.join(f'{step:.4g}' for step in self.spacing)}) mm"

    def __repr__(self) -> str:
        return f"<Grid: shape {self.shape}, {self.describe_spacing()}>"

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
