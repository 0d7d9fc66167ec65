"""What a file's name says of its format, and which names can be written."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from interslice.errors import OutputError
from interslice.io.atomic import check_is_writable

NIFTI, NRRD, METAIMAGE = (".nii.gz", ".nii"), (".nrrd", ".nhdr"), (".mha", ".mhd")
TIFF, PICTURES = (".tif", ".tiff"), (".png", ".jpg", ".jpeg", ".bmp")
SLICER, JSON, MESHES = (".seg.nrrd",), (".json",), (".stl", ".ply", ".obj", ".vtp")
PROJECT, CSV, PNG = (".interslice",), (".csv",), (".png",)
VOLUMES = *NIFTI, ".nrrd", *TIFF
"""What a volume can be written as."""

_LONGEST_FIRST = (
    *(*SLICER, *NIFTI, *NRRD, *METAIMAGE, *TIFF, *PICTURES),
    *(*JSON, *MESHES, *PROJECT, *CSV, ".dcm"),
)


def suffix_of(path: Path) -> str:
    """The known format ending of a name, in lower case, or an empty string."""
    return next((each for each in _LONGEST_FIRST if path.name.lower().endswith(each)), "")


def path_for_label(path: Path, label: int) -> Path:
    """Files are named by label number, so that a structure's name never steers a path."""
    split = len(path.name) - len(suffix_of(path))
    return path.with_name(f"{path.name[:split]}_label{label}{path.name[split:]}")


def check_target(path: Path, endings: Sequence[str] | None) -> None:
    """Refuse a name that cannot be written, so that callers can do so before any long work."""
    if endings and suffix_of(path) not in endings:
        raise OutputError(f"{path}: The name must end in {' or '.join(endings)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir raises on some bad names)
        raise OutputError(f"{path}: The folder {path.parent} does not exist.")
    if os.path.isdir(path):  # noqa: PTH112
        raise OutputError(f"{path}: That is a folder. Give a file name.")
    check_is_writable(path)


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Also under another name, through a link."""
    exists = os.path.exists(path)  # noqa: PTH110 (Path.exists raises on some bad names)
    return exists and any(each.exists() and path.samefile(each) for each in files)


def check_is_no_input(path: Path, inputs: Iterable[Path]) -> None:
    if is_among(path, inputs):
        raise OutputError(f"{path}: That is an input. Choose another name for the output.")
