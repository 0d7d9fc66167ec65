"""A volume that has been found in a file or a folder, and not yet read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from interslice.errors import InputError, concerning
from interslice.grid import Grid, OnGrid
from interslice.series import Series
from interslice.volume import Source, Volume, check_size, check_spacing

MAX_VOLUMES = 10_000
LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""Turns LPS into RAS, and back."""


@dataclass(frozen=True, eq=False)
class VolumeInfo(OnGrid):
    """`files` are all that it is read from. Without `has_spacing`, some of that is assumed."""

    path: Path
    title: str
    grid: Grid
    read: Callable[[], NDArray[Any]]
    read_middle: Callable[[], NDArray[Any]] | None = None
    files: tuple[Path, ...] = ()
    remarks: tuple[str, ...] = ()
    has_spacing: bool = True
    inverted: bool = False
    series: Series | None = None
    pick: int = 1
    given_spacing: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_size(self.grid.shape[::-1])
        object.__setattr__(self, "files", self.files or (self.path,))

    @property
    def orientation(self) -> str | None:
        """The patient's directions that i, j and k run toward, such as LPS."""
        return "".join(nib.aff2axcodes(self.affine)) if self.grid.is_oriented else None

    @property
    def notes(self) -> tuple[str, ...]:
        if self.has_spacing:
            return self.remarks
        return *self.remarks, (
            f"It does not give its whole spacing, so {self._steps} mm is assumed. "
            "Sizes in millimetres are only right if you give the spacing."
        )

    @property
    def takes_spacing(self) -> bool:
        return not (self.grid.is_oriented and self.has_spacing)

    def with_spacing(self, spacing: Sequence[float]) -> "VolumeInfo":
        check_spacing(spacing)
        if not self.takes_spacing:
            raise InputError(f"It gives its own spacing, {self._steps} mm. Leave the spacing out.")
        affine = self.affine @ np.diag([*np.divide(spacing, self.spacing), 1])
        grid = replace(self.grid, affine=affine, header=None)
        return replace(self, grid=grid, has_spacing=True, given_spacing=tuple(map(float, spacing)))

    def load(self) -> Volume:
        with reading(self.path):
            volume = Volume(self.read(), grid=self.grid, notes=self.notes, inverted=self.inverted)
        volume.files = tuple(each.absolute() for each in self.files)
        volume.series = self.series
        volume.source = Source(self.path.absolute(), self.pick, self.given_spacing)
        return volume

    def load_scan(self) -> Volume:
        """As `load`, but an image that shows nothing is refused."""
        volume = self.load()
        if all(each.min() == each.max() for each in (volume.sample(), volume.voxels)):
            value = volume.voxels.flat[0]
            raise InputError(f"{self.path}: The image is constant: every voxel is {value:g}.")
        return volume

    def middle_slice(self) -> NDArray[Any]:
        with reading(self.path):
            return self.read_middle() if self.read_middle else self.read()[self.shape[0] // 2]

    @property
    def geometry(self) -> str:
        return f"{' x '.join(map(str, self.shape[::-1]))} voxels of {self._steps} mm"

    @property
    def _steps(self) -> str:
        return " x ".join(f"{step:.4g}" for step in self.spacing)

    def __repr__(self) -> str:
        return f"{self.title}: {self.geometry}"


def titles(kind: str, count: int) -> list[str]:
    """For the volumes of one file."""
    if count > MAX_VOLUMES:
        raise InputError(f"It claims {count:,} volumes, past the limit of {MAX_VOLUMES:,}.")
    return [kind] if count == 1 else [f"{kind}, volume {n}" for n in range(1, count + 1)]


def unplaced_grid(shape: Sequence[int], spacing: Sequence[float]) -> Grid:
    """For a file that does not say how the patient lies. ITK and 3D Slicer assume the same."""
    k, j, i = map(int, shape)
    return Grid((k, j, i), LPS @ np.diag([*spacing, 1]), is_oriented=False, is_placed=False)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong."""
    try:
        with concerning(path):
            yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError(f"{path}: It does not fit in this computer's memory.") from error


def read_up_to(path: Path, limit: int, what: str) -> bytes:
    with path.open("rb") as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"It is past the limit of {limit // 2**20} MB for {what}.")
    return content


@contextmanager
def damage_means(message: str) -> Iterator[None]:
    """For a parser or a decoder, since none has one type of error for a bad file."""
    try:
        yield
    except (InputError, MemoryError, PermissionError, FileNotFoundError):
        raise
    except Exception as error:
        raise InputError(message) from error
