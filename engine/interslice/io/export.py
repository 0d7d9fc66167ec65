"""Writes structures in any format. The window, the commands and scripts all come through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from numbers import Integral
from pathlib import Path

from interslice._typing import PathLike
from interslice.errors import (
    FormatRequiredError,
    InputError,
    OutputError,
    OverlapError,
    check_choice,
    check_number,
)
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.image.volume import Volume
from interslice.io import load, names
from interslice.io.atomic import atomic_write, save_bytes
from interslice.io.formats import meshes
from interslice.io.formats.meshes import Space
from interslice.io.load_labels import (
    Image,
    as_image,
    as_labels,
    as_segmentation,
    is_project,
    project_with_image,
)
from interslice.io.originals import check_spares_scan
from interslice.masks.labelmap import MAX_LABELS, SMALLEST, count_shared_voxels, merge_labels
from interslice.mesh.mesh import MAX_DECIMATION, Mesh
from interslice.segmentation import Segment, Segmentation

EXPORT_SUFFIXES = *names.SLICER, *names.VOLUMES, *names.MESHES


class DicomFormat(StrEnum):
    RTSTRUCT = "rtstruct"
    SEG = "seg"


@dataclass(frozen=True)
class ExportOptions:
    """As the arguments of `export`."""

    format: str | None = None
    split: bool = False
    order: str | Sequence[int] | None = None
    space: str = Space.LPS
    decimate: float = 0

    def check(self, path: Path) -> None:
        """All that can be refused before any long work."""
        check_choice("space", self.space, Space)
        check_number("decimate", self.decimate, 0, MAX_DECIMATION)
        is_list = isinstance(self.order, list | tuple)
        is_labels = is_list and all(isinstance(each, Integral) for each in self.order or ())
        if not (self.order is None or is_labels or self.order == SMALLEST):
            raise InputError(f"The order must be smallest or labels, not {self.order!r:.40}.")
        if self.split and self.order is not None:
            raise InputError("Give split or an order, not both.")
        ending = names.suffix_of(path)
        if self.format is None and ending == ".dcm":
            raise FormatRequiredError(f"{path}: The name does not say which DICOM format to write.")
        if self.format is not None:
            check_choice("format", self.format, DicomFormat)
            if ending not in ("", ".dcm"):
                raise OutputError(f"{path}: A DICOM file cannot be named {ending}. Use .dcm.")
        names.check_target(path, None if self.format else EXPORT_SUFFIXES)

    def settled_by(self, labels: Segmentation) -> "ExportOptions":
        """With the order that the labels bring, unless the user has chosen."""
        return self if self.split or self.order else replace(self, order=labels.order)

    def check_series(self, series: DicomSeries | None) -> None:
        if self.format and series is None:
            raise InputError(
                f"{self.format.upper()} refers to the slices of a scan, so the DICOM series is "
                "needed as the image, with all its geometry. NIfTI and the like do not name those "
                "slices."
            )


@dataclass
class Export:
    """The files of an export, each with what writes it. `meshes` are those among them.

    `merged` counts the voxels of several structures that keep only one label.
    """

    writers: dict[Path, Callable[[], None]] = field(default_factory=dict, repr=False)
    meshes: dict[Path, Mesh] = field(default_factory=dict, repr=False)
    notes: list[str] = field(default_factory=list)
    merged: int = 0
    inputs: tuple[Path, ...] = field(default=(), repr=False)

    @property
    def files(self) -> list[Path]:
        return list(self.writers)

    def write(self) -> None:
        for path in self.writers:
            names.check_is_no_input(path, self.inputs)
        for write in self.writers.values():
            write()


def export(
    labels: Volume | PathLike,
    output: PathLike,
    *,
    image: Image | PathLike | None = None,
    format: str | None = None,
    pick: int | None = None,
    spacing: Sequence[float] | None = None,
    split: bool = False,
    order: str | Sequence[int] | None = None,
    space: str = "LPS",
    decimate: float = 0,
) -> Export:
    """Write a segmentation, or the file of one, in the format of `output`'s ending.

    With `image` it is placed on that grid. `format` is "rtstruct" or "seg", which need a DICOM
    image. `pick` and `spacing` are as in `load`, for the image's file or else that of the labels.
    Where structures overlap and the format cannot hold that, `split` writes a file for each, and
    `order` says which wins: "smallest", or labels with the winner first. Meshes are in `space`,
    "LPS" or "RAS", and lose the share `decimate` of their triangles.
    """
    choices = ExportOptions(format, split, order, space, decimate)
    planned = plan_export(labels, Path(output), choices, image, pick, spacing)
    planned.write()
    return planned


def plan_export(
    labels: Volume | PathLike,
    output: Path,
    choices: ExportOptions,
    image: Image | PathLike | None,
    pick: int | None,
    spacing: Sequence[float] | None,
) -> Export:
    choices.check(output)
    target = None if image is None else as_image(image, pick, spacing)
    if target is None and choices.format and is_project(labels):
        labels, target = project_with_image(labels)
    series = target.series if target else None
    choices.check_series(series)
    read = as_labels(labels, target, pick, spacing)
    segments, grid = list(read.structures.values()), (target or read).grid
    planned = plan_files(segments, grid, output, choices.settled_by(read), series)
    for path in planned.files:
        check_spares_scan(labels if isinstance(labels, Volume) else read, path)
    planned.notes[:0] = *(target.notes if target else ()), *read.notes
    planned.inputs = *read.files, *(target.files if target else ())
    return planned


def save(labels: Volume | Mesh, path: PathLike, *, space: str = "LPS") -> None:
    """Write a volume on its own grid, or a mesh.

    Only a complete file replaces an older one, and labels never replace their scan. Structures
    that overlap are refused where `export` would refuse them.
    """
    path = Path(path)
    if isinstance(labels, Mesh):
        names.check_target(path, names.MESHES)
        _mesh_writer(labels, path, check_choice("space", space, Space))()
    elif not isinstance(labels, Volume):
        raise InputError(
            "Only a Volume or a Mesh can be saved. Make one with Volume(array, grid=image.grid)."
        )
    else:
        check_spares_scan(labels, path)
        _save_volume(labels, path)


def _save_volume(volume: Volume, path: Path) -> None:
    is_layered = names.suffix_of(path) in names.SLICER
    if not (is_layered or isinstance(volume, Segmentation)):
        load.write_volume(volume, path)
        return
    names.check_target(path, names.SLICER + names.VOLUMES)
    labels = as_segmentation(volume, None)
    segments = list(labels.structures.values())
    plan_files(segments, labels.grid, path, ExportOptions().settled_by(labels)).write()


def plan_files(
    segments: list[Segment],
    grid: Grid,
    path: Path,
    choices: ExportOptions,
    series: DicomSeries | None = None,
) -> Export:
    """Does all but the writing, so that nothing is written unless everything can be."""
    choices.check(path)
    choices.check_series(series)
    ending, planned = names.suffix_of(path), Export()
    keeps_empty = choices.format == DicomFormat.RTSTRUCT or ending in names.SLICER
    is_mesh = ending in names.MESHES
    if not keeps_empty:
        empty = [each for each in segments if each.structure.is_empty]
        planned.notes += [f"Label {each.label} has no voxels, and is left out." for each in empty]
        segments = [each for each in segments if each not in empty]
    if not segments and (is_mesh or choices.format or choices.split):
        raise OutputError(f"{path}: There is nothing to write, since no structure has a voxel.")
    if len(segments) > MAX_LABELS and not (is_mesh or choices.split):
        raise OutputError(f"{path}: One file can hold {MAX_LABELS:,} structures. Export fewer.")
    if choices.split or (is_mesh and len(segments) > 1):
        parts = {names.path_for_label(path, each.label): [each] for each in segments}
    else:
        parts = {path: segments}
    for own, part in parts.items():
        names.check_target(own, None)
        if choices.format and series:
            planned.writers[own] = _dicom_writer(part, grid, own, choices, series, planned.notes)
        elif is_mesh:
            planned.meshes[own] = mesh = part[0].mesh.decimated(choices.decimate)
            planned.writers[own] = _mesh_writer(mesh, own, Space(choices.space))
        elif ending in names.SLICER:
            planned.writers[own] = partial(_write_slicer, part, grid, own)
        else:
            planned.merged += count_shared_voxels([each.masks for each in part])
            if planned.merged and not choices.order:
                raise OverlapError(own, planned.merged)
            planned.writers[own] = _volume_writer(part, grid, own, choices.order or ())
    return planned


def _mesh_writer(mesh: Mesh, path: Path, space: Space) -> Callable[[], None]:
    def write() -> None:
        with atomic_write(path) as stream:
            meshes.write(mesh, stream, names.suffix_of(path), space)

    if not len(mesh.triangles):
        raise OutputError(
            f"{path}: The structure has no surface. A sheet needs curves on two slices, "
            "and a cut must pass through what it cuts."
        )
    return write


def _write_slicer(segments: list[Segment], grid: Grid, path: Path) -> None:
    from interslice.io.formats import seg_nrrd  # Formats are imported when they are first needed.

    with atomic_write(path) as stream:
        seg_nrrd.write(segments, grid, stream)


def _volume_writer(
    segments: list[Segment], grid: Grid, path: Path, order: str | Sequence[int]
) -> Callable[[], None]:
    structure_masks = {each.label: each.structure_mask for each in segments}
    first = () if isinstance(order, str) else order
    if unknown := set(first) - set(structure_masks):
        raise InputError(f"The order names label {min(unknown)}, and no structure has that.")
    return lambda: load.write_volume(merge_labels(grid, structure_masks, first), path)


def _dicom_writer(
    segments: list[Segment],
    grid: Grid,
    path: Path,
    choices: ExportOptions,
    series: DicomSeries,
    notes: list[str],
) -> Callable[[], None]:
    from interslice.io.dicom import encode

    content = encode.encoded(segments, grid, series, choices.format == DicomFormat.SEG, notes)
    return partial(save_bytes, content, path)
