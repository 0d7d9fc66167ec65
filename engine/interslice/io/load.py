"""Reading and writing volumes, by a table of formats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from interslice._typing import PathLike
from interslice.errors import AmbiguousVolumeError, InputError, check_number, error_context
from interslice.io import names
from interslice.io.atomic import atomic_write
from interslice.io.registry import BY_ENDING, detect_format

if TYPE_CHECKING:  # The window needs `names` before NumPy and nibabel have loaded.
    from interslice.image.volume import Volume
    from interslice.io.container import Member
    from interslice.io.info import VolumeInfo


_MOST_LISTED = 40
_MODULES = {"dicom": "dicom.series_reader", "numbered": "formats.image_sequence"}


def info(path: PathLike) -> list[VolumeInfo]:
    """The volumes in a file, a folder or a zip, from their headers alone. There is at least one."""
    from interslice.io.container import files_in, is_container
    from interslice.io.guards import read_errors

    path = Path(path)
    with read_errors(path):
        path.stat()
        if is_container(path):
            found = find_volumes(path, files_in(path))
        elif not path.is_file():
            raise InputError("It is not an ordinary file.")
        elif not path.stat().st_size:
            raise InputError("It is empty, as if it was cut short.")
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
    """Read a volume from a file, a folder or a zip.

    `pick` chooses among several, counted from 1 in the order of `info`. `spacing` is millimetres
    along (i, j, k), for files that do not place themselves, such as numbered slices.
    """
    return pick_volume(path, pick, spacing).load()


def convert(
    image: PathLike,
    output: PathLike,
    *,
    pick: int | None = None,
    spacing: Sequence[float] | None = None,
) -> Volume:
    """Write a volume in the format of `output`'s ending. Returns it, with any notes."""
    names.check_target(Path(output), names.VOLUMES)
    volume = pick_volume(image, pick, spacing).load_scan()
    names.check_is_no_input(Path(output), volume.files)
    write_volume(volume, Path(output))
    return volume


def write_volume(volume: Volume, path: Path) -> None:
    names.check_target(path, names.VOLUMES)
    with atomic_write(path) as stream:
        _module(BY_ENDING[names.suffix_of(path)]).write(volume, stream, names.suffix_of(path))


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
