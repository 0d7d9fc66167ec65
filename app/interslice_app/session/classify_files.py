"""Sorts files that were chosen or dropped into scans and structures, and reads the latter."""

from pathlib import Path
from typing import NamedTuple

import interslice
from interslice.errors import InputError, error_context
from interslice.image.volume import Volume
from interslice.io import names
from interslice.io.info import VolumeInfo
from interslice.io.read_labels import is_project, reader_of_structures
from interslice.model.curve_json import from_json
from interslice.model.document import Document


class ClassifiedFiles(NamedTuple):
    volumes: list[VolumeInfo]
    structure_files: list[Path]
    projects: list[Path]


def classify_files(paths: list[Path]) -> ClassifiedFiles:
    """Many slices of one series are one scan."""
    arrival, covered = ClassifiedFiles([], [], []), set[Path]()
    for path in paths:
        if path in covered:
            continue
        if is_project(path):
            arrival.projects.append(path)
        elif names.suffix_of(path) in names.JSON or reader_of_structures(path):
            arrival.structure_files.append(path)
        else:
            arrival.volumes.extend(found := interslice.info(path))
            covered.update(file for each in found for file in each.files)
    return arrival


def read_structures(path: Path, scan: Volume) -> tuple[Document, tuple[str, ...]]:
    """Curves or a segmentation, with notes."""
    if names.suffix_of(path) in names.JSON:
        content = interslice.load_curves(path)
        with error_context(path):
            return from_json(content, scan.grid), ()
    labels = interslice.load_labels(path, scan)
    if not labels.document.drawn:
        raise InputError(f"{path}: It holds no structure with a voxel.")
    return labels.document, labels.notes
