"""Reading and writing volumes, by a table of formats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from interslice._typing import PathLike
from interslice.errors import (
    AmbiguousVolumeError,
    DamagedFileError,
    InputError,
    check_number,
    error_context,
)
from interslice.io import names
from interslice.io.atomic import atomic_write
from interslice.io.quiet import quiet_libraries
from interslice.io.registry import BY_ENDING, detect_format

if TYPE_CHECKING:  # The window needs `names` before NumPy and nibabel have loaded.
    from interslice.image.volume import Volume
    from interslice.io.container import Member
    from interslice.io.info import VolumeInfo


_MOST_LISTED = 40
_MODULES = {"dicom": "dicom.series_reader", "numbered": "formats.image_sequence"}


def info(path: PathLike) -> list[VolumeInfo]:
    """List the volumes in a file, a folder or a zip, from their headers alone.

    Parameters
    ----------
    path : str or os.PathLike
        DICOM as a folder, a zip or one file; NIfTI, NRRD, MetaImage, TIFF or numbered slices.

    Returns
    -------
    list of VolumeInfo
        At least one. Their numbers, counted from 1, are what ``pick`` takes.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> scan = interslice.Volume(np.arange(60.0).reshape(3, 4, 5), spacing=(0.5, 0.5, 2))
    >>> interslice.save(scan, "scan.nii.gz")
    >>> interslice.info("scan.nii.gz")
    [NIfTI: 5 x 4 x 3 voxels of 0.5 x 0.5 x 2 mm]
    """
    from interslice.io.container import is_container, list_members
    from interslice.io.guards import read_errors

    path = Path(path)
    with read_errors(path):
        path.stat()
        if is_container(path):
            found = find_volumes(path, list_members(path))
        elif not path.is_file():
            raise InputError("It is not an ordinary file.")
        elif not path.stat().st_size:
            raise DamagedFileError("It is empty, as if it was cut short.")
        elif names.suffix_of(path) in names.PROJECT:
            raise InputError("It is a project, not a scan.")
        else:
            found = _module(detect_format(path)).find(path)
        if not found:
            raise InputError("It holds no DICOM images and no numbered slices.")
        return [replace(each, pick=number) for number, each in enumerate(found, 1)]


def pick_volume(
    path: PathLike, pick: int | None = None, spacing: Sequence[float] | None = None
) -> VolumeInfo:
    found = info(path)
    with error_context(path):
        if pick is None and len(found) > 1:
            lines = [f"{n:4}  {each}" for n, each in enumerate(found[:_MOST_LISTED], 1)]
            lines += ["      ..."] * (len(found) > _MOST_LISTED)
            raise AmbiguousVolumeError("\n".join([f"It holds {len(found)} volumes.", *lines, ""]))
        number = 1 if pick is None else check_number("pick", pick, 1, len(found), whole=True)
        entry = found[int(number) - 1]
        return entry if spacing is None else entry.with_spacing(spacing)


def load(
    path: PathLike, *, pick: int | None = None, spacing: Sequence[float] | None = None
) -> Volume:
    """Read a scan from a file, a folder or a zip.

    Parameters
    ----------
    path : str or os.PathLike
        DICOM as a folder, a zip or one file; NIfTI, NRRD, MetaImage, TIFF or numbered slices.
    pick : int, optional
        Which of several volumes in it, counted from 1 in the order of `info`.
    spacing : sequence of 3 floats, optional
        Millimetres per voxel along ``(i, j, k)``, for a file that does not give them.

    Returns
    -------
    Volume
        The voxels in their real units, such as Hounsfield units, with their geometry.

    Raises
    ------
    AmbiguousVolumeError
        If there are several volumes, and none is picked.
    InputError
        If it cannot be read.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> scan = interslice.Volume(np.arange(60.0).reshape(3, 4, 5), spacing=(0.5, 0.5, 2))
    >>> interslice.save(scan, "scan.nii.gz")
    >>> interslice.load("scan.nii.gz")
    <Volume: shape (3, 4, 5), float64, spacing (0.5, 0.5, 2) mm>
    """
    return pick_volume(path, pick, spacing).load()


def write_volume(volume: Volume, path: Path) -> None:
    names.check_target(path, names.VOLUMES)
    with atomic_write(path) as stream, quiet_libraries():
        _module(BY_ENDING[names.suffix_of(path)]).write(volume, stream, names.suffix_of(path))


@quiet_libraries()
def find_volumes(path: Path, files: list[Member]) -> list[VolumeInfo]:
    """Those that the slices among the files of a folder or a zip make."""
    if any(each.name == "project.json" and each.path == path for each in files):
        raise InputError(f"It is a project. Give its name the ending {names.PROJECT[0]}.")
    found: list[VolumeInfo] = _module("dicom").find_among(path, files)
    return found or _module("numbered").find_among(path, files)


def _module(name: str) -> ModuleType:
    """Each has `find(path)`, and may have `write(volume, stream, ending)`.

    They are imported when first used, because their libraries are slow to load.
    """
    return import_module(f"interslice.io.{_MODULES.get(name, f'formats.{name}')}")
