"""Tells whether a case's inputs have changed, and keeps their paths out of what is written."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from interslice.errors import InputError
from interslice.io import load, names
from interslice.io.file_names import without_names
from interslice.io.guards import read_errors
from interslice.io.read_labels import is_project, reader_of_structures
from interslice_app.batch.cases import Case

_CHUNK_BYTES = 2**20


def fingerprints(case: Case) -> dict[str, dict[str, str]]:
    """For each column, a digest of its files' content and one of their sizes and times."""
    found = {}
    for column, path in case.inputs.items():
        with read_errors(path):
            path.stat()
        files = _files(case, column)
        with read_errors(path):
            found[column] = {"stamp": _stamp(files), "sha256": _checksum(files)}
    return found


def are_unchanged(case: Case, earlier: Mapping[str, Mapping[str, str]]) -> bool:
    """Content is read only where a size or a time differs, as after a copy."""

    def is_unchanged(column: str) -> bool:
        files, was = _files(case, column), earlier[column]
        return _stamp(files) == was["stamp"] or _checksum(files) == was["sha256"]

    with suppress(InputError, OSError):
        return earlier.keys() == case.inputs.keys() and all(map(is_unchanged, earlier))
    return False


def without_paths(message: str, case: Case) -> str:
    """Folders and DICOM files are often named after the patient, and results get passed on."""
    for column, path in sorted(case.inputs.items(), key=lambda each: -len(str(each[1]))):
        message = message.replace(str(path), column)
    return without_names(message)


def _files(case: Case, column: str) -> list[Path]:
    """A header or one slice stands for others, and a folder holds more than its scan."""
    path = case.inputs[column]
    if path.is_file() and (names.suffix_of(path) in names.JSON or is_project(path)):
        return [path]
    if names.suffix_of(path) != ".nhdr" and reader_of_structures(path):
        return [path]
    found = [load.pick_volume(path, case.pick)] if column == "image" else load.info(path)
    return sorted({file for each in found for file in each.files})


def _stamp(files: list[Path]) -> str:
    facts = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in map(Path.stat, files)]
    return hashlib.sha256(repr((files, facts)).encode()).hexdigest()[:32]


def _checksum(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()
