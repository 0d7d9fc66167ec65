"""Reading and writing, by a table of formats."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from interslice.errors import InputError, OutputError, concerning
from interslice.io import meshes, nifti
from interslice.io.atomic import replacing
from interslice.mesh import Mesh
from interslice.volume import Volume

_READERS = dict.fromkeys(nifti.ENDINGS, nifti.read)
_WRITERS = dict.fromkeys(nifti.ENDINGS, nifti.write)

VOLUME_ENDINGS, MESH_ENDINGS, JSON_ENDINGS = tuple(_WRITERS), meshes.ENDINGS, (".json",)
MAX_JSON_BYTES = 64 * 2**20


def load(path: str | os.PathLike[str]) -> Volume:
    """Read a NIfTI file, or a DICOM series from a folder, a zip or any one of its files."""
    path = Path(path)
    with _reading(path):
        path.stat()
        ending = ending_of(path)
        if ending in _READERS and not path.is_dir():
            return _READERS[ending](path)
        from interslice.io import dicom  # pydicom is slow to import, and many runs never need it.

        return dicom.read(path)


def load_curves(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a JSON file of curves, to give to `fill`, which checks its content."""
    path = Path(path)
    with _reading(path), path.open("rb") as stream:
        text = stream.read(MAX_JSON_BYTES + 1)
        if len(text) > MAX_JSON_BYTES:
            raise InputError(f"It is past the limit of {MAX_JSON_BYTES // 2**20} MB for curves.")
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"It is not valid JSON. {error}.") from error
        if not isinstance(content, dict):
            raise InputError('It must hold an object with "structures".')
        return content


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with concerning(path):
            yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError(f"{path}: It does not fit in this computer's memory.") from error


def save(labels: Volume | Mesh, path: str | os.PathLike[str]) -> None:
    """Write a volume on its own grid, or a mesh. Only a complete file replaces an older one."""
    path = Path(path)
    if isinstance(labels, Mesh):
        check_target(path, MESH_ENDINGS)
        check_has_surface(labels, path)
        with replacing(path) as stream:
            meshes.write(labels, stream, ending_of(path))
        return
    if not isinstance(labels, Volume):
        raise InputError(
            "Only a Volume or a Mesh can be saved. Make one with Volume(array, grid=image.grid)."
        )
    check_target(path)
    with replacing(path) as stream:
        _WRITERS[ending_of(path)](labels, stream, ending_of(path))


def save_text(text: str, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(text.encode("utf-8", "replace"))


def check_target(path: Path, endings: Sequence[str] = VOLUME_ENDINGS) -> None:
    """Refuse a name that cannot be written, so that callers can do so before any long work."""
    if ending_of(path) not in endings:
        raise OutputError(f"{path}: The name must end in {' or '.join(endings)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir raises on some bad names)
        raise OutputError(f"{path}: The folder {path.parent} does not exist.")
    if os.path.isdir(path):  # noqa: PTH112
        raise OutputError(f"{path}: That is a folder. Give a file name.")


def check_has_surface(mesh: Mesh, path: Path) -> None:
    if not len(mesh.triangles):
        raise OutputError(
            f"{path}: The structure has no surface. A sheet needs curves on two slices, "
            "and a cut must pass through what it cuts."
        )


def is_same_file(first: Path, second: Path) -> bool:
    """Whether two names, through links or not, lead to one existing file."""
    return first.exists() and second.exists() and first.samefile(second)


def ending_of(path: Path) -> str:
    """The known format ending of a name, in lower case, or an empty string."""
    known = *_READERS, *VOLUME_ENDINGS, *MESH_ENDINGS, *JSON_ENDINGS
    return next((each for each in known if path.name.lower().endswith(each)), "")


def path_for_label(path: Path, label: int) -> Path:
    """Files are named by label number, so that a structure's name never steers a path."""
    split = len(path.name) - len(ending_of(path))
    return path.with_name(f"{path.name[:split]}_label{label}{path.name[split:]}")
