"""The files of a folder or of a zip, alike."""

import os
import zipfile
from collections.abc import Callable, Container
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from interslice.errors import InputError
from interslice.io.file_names import mark_name
from interslice.io.guards import parse_errors
from interslice.io.pixel_values import read_to_the_end
from interslice.io.registry import detect_format
from interslice.progress import check_cancelled

MAX_UNPACKED_BYTES = 2**35
MAX_FILES = 500_000
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA}
_DAMAGED = "The zip is cut short or damaged."


class Member(NamedTuple):
    """`path` is the file on disk that holds it."""

    name: str
    path: Path
    size: int
    open: Callable[[], IO[bytes]]
    is_zipped: bool = False

    @staticmethod
    def of(path: Path, name: str | None = None) -> "Member":
        return Member(name or path.name, path, path.stat().st_size, partial(_open, path.absolute()))

    @property
    def mention(self) -> str:
        """Its name, for a message."""
        return mark_name(self.name)


def is_container(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and detect_format(path) == "zip")


def files_in(path: Path) -> list[Member]:
    """All in a folder and its subfolders, all in a zip, or all beside a file."""
    if not is_container(path):
        return [Member.of(each) for each in sorted(path.parent.iterdir()) if each.is_file()]
    if not path.is_dir():
        return _in_zip(path)
    files: list[Path] = []
    for folder, _, names in os.walk(path):
        check_cancelled()
        files += filter(Path.is_file, (Path(folder, name) for name in names))
        _check_count(len(files))
    return [Member.of(each, each.relative_to(path).as_posix()) for each in sorted(files)]


def verify_unused(files: list[Member], used: Container[str]) -> None:
    """Test the checksums of a zip's other files, since damage can hide that one is a slice."""
    for each in files:
        if each.is_zipped and each.name not in used:
            with parse_errors(_DAMAGED), each.open() as stream:
                read_to_the_end(stream, each.size)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_zip(path: Path) -> list[Member]:
    """No member yields more than it declares, so the declared sizes can be held to a limit."""
    with parse_errors(_DAMAGED):
        archive = zipfile.ZipFile(path)
        entries = [each for each in archive.infolist() if each.file_size or not each.is_dir()]
    # The list of files has no checksum. A wrong length in it hides entries within a comment.
    if any(b"PK\x01\x02" in each.comment + each.extra for each in archive.infolist()):
        raise InputError(_DAMAGED)
    _check_count(len(entries))
    if any(each.flag_bits & 1 for each in entries):
        raise InputError("The zip has a password. Unpack it first.")
    if unknown := {each.compress_type for each in entries} - _METHODS:
        method = zipfile.compressor_names.get(min(unknown), "an unknown method")  # type: ignore[attr-defined]
        raise InputError(f"The zip is packed with {method}, which cannot be read. Unpack it first.")
    if sum(each.file_size for each in entries) > MAX_UNPACKED_BYTES:
        raise InputError(f"Unpacked, it is past the limit of {MAX_UNPACKED_BYTES // 2**30} GB.")
    return [
        Member(each.filename, path, each.file_size, partial(archive.open, each), True)
        for each in sorted(entries, key=lambda each: each.filename)
    ]


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"It holds more than the limit of {MAX_FILES:,} files.")


def data_file(header: Path, name: str) -> Path:
    """The one file of voxels that a detached header names."""
    if name.startswith("LIST") or ("%" in name and len(name.split()) > 3):
        raise InputError("Its voxels are spread over many files. Save it with them in one.")
    path = header.parent / name
    if not path.is_file():
        raise InputError(f"Its voxels should be in {mark_name(name[:200])}, which is missing.")
    return path
