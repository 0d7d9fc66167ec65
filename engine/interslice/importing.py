"""Reads a segmentation of any format, and puts it on an image's grid."""

from collections.abc import Sequence
from pathlib import Path

from interslice import io
from interslice.errors import InputError
from interslice.grid import Grid
from interslice.io import PathLike, names
from interslice.io.entry import VolumeInfo, reading
from interslice.io.found import Found
from interslice.io.members import Member, is_container
from interslice.keys import regions_of
from interslice.planes import cropped_union
from interslice.segmentation import Segmentation
from interslice.series import Series
from interslice.volume import Volume

Image = Volume | VolumeInfo
_NRRD = names.NRRD + names.SLICER


def load_labels(path: PathLike, image: Image | PathLike | None = None) -> Segmentation:
    """Read a label volume, a .seg.nrrd, a DICOM SEG or an RTSTRUCT.

    With `image` the structures are placed on its grid. An RTSTRUCT has none of its own.
    """
    path, target = Path(path), None if image is None else as_image(image)
    grid, series = (target.grid, target.series) if target else (None, None)
    volume = None if holds_structures(path) else _only_volume(path)
    with reading(path):
        found = _of_volume(volume, grid) if volume else _read(path, grid, series)
        return _segmentation(found, (path, *found.files))


def load_volume_or_labels(path: PathLike, image: Volume) -> Volume:
    """A label volume as it is, for callers that do not resample. Anything else on `image`."""
    return load_labels(path, image) if holds_structures(Path(path)) else _only_volume(Path(path))


def as_image(
    image: Image | PathLike, pick: int | None = None, spacing: Sequence[float] | None = None
) -> Image:
    """Only the headers of a file are read."""
    return image if isinstance(image, Volume | VolumeInfo) else io.chosen(image, pick, spacing)


def as_segmentation(labels: Volume, grid: Grid | None) -> Segmentation:
    if not isinstance(labels, Segmentation):
        return _segmentation(_of_volume(labels, grid), labels.files)
    if grid is None or grid.matches(labels.grid):
        return labels
    found = Found(grid)
    for each in labels.structures.values():
        masks = found.placed(*cropped_union(each.masks), labels.grid)
        found.add(each.label, each.name, each.colour, masks)
    return _segmentation(found, labels.files)


def holds_structures(path: Path) -> bool:
    """Whether it is a segmentation that names its structures, and not a volume."""
    ending = names.ending_of(path)
    with reading(path):
        if is_container(path) or not path.is_file() or ending not in ("", ".dcm", *_NRRD):
            return False
        if ending in _NRRD:
            from interslice.io import slicer  # Formats are imported when they are first needed.

            return slicer.holds_segments(path)
        from interslice.io import dicom

        return dicom.segmentation_in(Member.of(path)) is not None


def _only_volume(path: Path) -> Volume:
    found = io.info(path)
    if len(found) > 1:
        raise InputError(
            f"{path}: It holds {len(found)} volumes. Save the one you need by itself, "
            "with interslice convert."
        )
    return found[0].load()


def _read(path: Path, grid: Grid | None, series: Series | None) -> Found:
    if names.ending_of(path) in _NRRD:
        from interslice.io import slicer

        return slicer.read(path, grid)
    from interslice.io import dicom
    from interslice.io.dicom.files import parsing

    file = dicom.segmentation_in(Member.of(path))
    assert file
    with parsing(f"The {file.header.Modality} is cut short or damaged."):
        file.check_is_whole()
        if file.header.Modality == "SEG":
            from interslice.io.dicom import seg_reader

            return seg_reader.read(file, grid, series)
        if grid is None:
            raise InputError("An RTSTRUCT has no voxels of its own. Give its image too (--image).")
        from interslice.io.dicom import rtstruct_reader

        return rtstruct_reader.read(file.header, grid, series)


def _of_volume(labels: Volume, grid: Grid | None) -> Found:
    # Labels with no spacing of their own take the image's.
    notes = list(labels.notes) if labels.grid.is_oriented or not grid else []
    found = Found(grid or labels.grid, notes=notes, files=labels.files)
    for label, (box, inside) in regions_of(labels.voxels, "labels").items():
        found.add(label, "", None, found.placed(box, inside, labels.grid))
    return found


def _segmentation(found: Found, files: Sequence[Path]) -> Segmentation:
    segmentation = Segmentation(found.document(), found.grid)
    segmentation.notes = tuple(found.remarks)
    segmentation.files = tuple(each.absolute() for each in files)
    return segmentation
