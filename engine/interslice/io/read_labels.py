"""Reads a segmentation of any format, and puts it on an image's grid."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeGuard

from interslice._typing import PathLike
from interslice.errors import AmbiguousLabelsError, ImageRequiredError, InputError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.image.volume import Volume
from interslice.io import load, names
from interslice.io.builder import SegmentationBuilder
from interslice.io.container import Member
from interslice.io.guards import read_errors
from interslice.io.info import NO_SPACING, VolumeInfo
from interslice.io.project import project_file
from interslice.io.project.image_link import same_geometry
from interslice.io.registry import detect_format
from interslice.masks.label_regions import find_label_regions
from interslice.masks.label_values import colour_labels, label_values
from interslice.masks.labelmap import SMALLEST
from interslice.masks.stack import to_array
from interslice.segmentation import Segmentation

Image = Volume | VolumeInfo
_Reader = Callable[[Grid | None, DicomSeries | None], SegmentationBuilder]


def read_labels(path: Path, target: Image | None) -> Segmentation:
    """Read a segmentation file, onto the grid of `target` if there is one."""
    if is_project(path):
        return _of_project(path, target)
    if read := reader_of_structures(path):
        return _structures(path, read, target)
    volume = _only_volume(path)
    with read_errors(path):
        return as_segmentation(volume, target.grid if target else None)


def load_volume_or_labels(path: Path, image: Image) -> Volume:
    """A label volume as it is, for callers that do not resample. Anything else on `image`."""
    if is_project(path):
        return _of_project(path, image)
    read = reader_of_structures(path)
    return _structures(path, read, image) if read else _only_volume(path)


def as_segmentation(labels: Volume, grid: Grid | None) -> Segmentation:
    if not isinstance(labels, Segmentation):
        flat = _segmentation(_of_volume(labels, grid), labels.files)
        flat.order = SMALLEST
        return flat
    if grid is None or grid.matches(labels.grid):
        return labels
    found = SegmentationBuilder(grid)
    for each in labels.structures.values():
        masks = found.place_array(*to_array(each.masks), labels.grid)
        found.add(each.label, each.name, each.colour, masks)
    placed = _segmentation(found, labels.files)
    placed.order, placed.image = labels.order, labels.image
    return placed


def reader_of_structures(path: Path) -> _Reader | None:
    """For a segmentation that names its structures, and None for a volume."""
    with read_errors(path):
        if not path.is_file() or (kind := detect_format(path)) not in ("nrrd", "dicom"):
            return None
        if kind == "nrrd":
            from interslice.io.formats import (
                seg_nrrd,  # Formats are imported when they are first needed.
            )

            nrrd = seg_nrrd.segmentation_in(path)
            return (lambda grid, _: seg_nrrd.read(nrrd, grid)) if nrrd else None
        from interslice.io.dicom import series_reader

        file = series_reader.segmentation_in(Member.from_path(path))
        return partial(series_reader.read_segmentation, file) if file else None


def _structures(path: Path, read: _Reader, image: Image | None) -> Segmentation:
    with read_errors(path):
        found = read(image.grid, image.series) if image else read(None, None)
        return _segmentation(found, (path, *found.files))


def is_project(labels: object) -> TypeGuard[PathLike]:
    return isinstance(labels, str | os.PathLike) and names.suffix_of(Path(labels)) in names.PROJECT


def project_with_image(path: PathLike) -> tuple[Segmentation, Volume]:
    saved = project_file.read_project(Path(path))
    (match,) = filter(None, saved.image.search(saved.grid))
    if match.fault or match.volume is None:
        raise ImageRequiredError(f"{path}: {match.fault}")
    return _labels_of(saved, Path(path), match.volume.grid), match.volume


def _of_project(path: Path, image: Image | None) -> Segmentation:
    saved = project_file.read_project(path)
    with read_errors(path):
        notes = saved.image.compare_with(image) if image else []
    labels = _labels_of(saved, path, image.grid if image else None)
    labels.notes += tuple(notes)
    return labels


def _labels_of(saved: project_file.Project, path: Path, grid: Grid | None) -> Segmentation:
    with read_errors(path):
        if not saved.document.is_filled:
            raise InputError("Its fill is not complete. Open it in the window, and save it again.")
        is_same = grid is not None and same_geometry(grid, saved.grid)
        source = (saved.image.source.path,) if saved.image.source else ()
        own = Segmentation(
            saved.document, grid if grid and is_same else replace(saved.grid, files=source)
        )
        own.notes, own.image = (), saved.image
        labels = as_segmentation(own, grid)
    labels.files = (path.absolute(),)
    return labels


def _only_volume(path: Path) -> Volume:
    found = load.info(path)
    if len(found) > 1:
        raise AmbiguousLabelsError(f"{path}: It holds {len(found)} volumes.")
    return found[0].load()


def _of_volume(labels: Volume, grid: Grid | None) -> SegmentationBuilder:
    # Labels with no spacing of their own take the image's.
    notes = [each for each in labels.notes if not (grid and each.startswith(NO_SPACING))]
    found = SegmentationBuilder(grid or labels.grid, notes=notes)
    named = colour_labels(labels)
    for label, crop in find_label_regions(label_values(labels, "labels"), "labels").items():
        name, colour = named.get(label, ("", "#"))
        found.add(label, name, bytes.fromhex(colour[1:]), found.place_array(*crop(), labels.grid))
    return found


def _segmentation(found: SegmentationBuilder, files: Sequence[Path]) -> Segmentation:
    segmentation = Segmentation(found.build_document(), found.grid)
    segmentation.notes = tuple(found.collect_notes())
    segmentation.files = tuple(each.absolute() for each in files)
    return segmentation
