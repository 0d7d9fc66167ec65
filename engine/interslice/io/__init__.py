"""Reading and writing, by a table of formats."""

import os
from pathlib import Path

from interslice.errors import InputError, OutputError
from interslice.io import nifti
from interslice.io.atomic import replacing
from interslice.volume import Volume

_READERS = dict.fromkeys(nifti.ENDINGS, nifti.read)
_WRITERS = dict.fromkeys(nifti.ENDINGS, nifti.write)


def load(path: str | os.PathLike[str]) -> Volume:
    """Read a NIfTI file, or a DICOM series from a folder, a zip or any one of its files."""
    path = Path(path)
    try:
        path.stat()
        ending = ending_of(path)
        if ending in _READERS and not path.is_dir():
            return _READERS[ending](path)
        from interslice.io import dicom  # pydicom is slow to import, and many runs never need it.

        return dicom.read(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError(f"{path}: It does not fit in this computer's memory.") from error


def save(labels: Volume, path: str | os.PathLike[str]) -> None:
    """Write a volume on its own grid. An older file is replaced only by a complete new one."""
    path = Path(path)
    if not isinstance(labels, Volume):
        raise InputError(
            "Only a Volume can be saved. Make one with Volume(array, grid=image.grid)."
        )
    check_target(path)
    with replacing(path) as stream:
        _WRITERS[ending_of(path)](labels, stream, ending_of(path))


def check_target(path: Path) -> None:
    """Refuse a name that cannot be written, so that callers can do so before any long work."""
    if ending_of(path) not in _WRITERS:
        raise OutputError(f"{path}: The name must end in {' or '.join(_WRITERS)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir raises on some bad names)
        raise OutputError(f"{path}: The folder {path.parent} does not exist.")
    if os.path.isdir(path):  # noqa: PTH112
        raise OutputError(f"{path}: That is a folder. Give a file name.")


def is_same_file(first: Path, second: Path) -> bool:
    """Whether two names, through links or not, lead to one existing file."""
    return first.exists() and second.exists() and first.samefile(second)


def ending_of(path: Path) -> str:
    """The known format ending of a name, in lower case, or an empty string."""
    return next((each for each in _READERS | _WRITERS if path.name.lower().endswith(each)), "")
