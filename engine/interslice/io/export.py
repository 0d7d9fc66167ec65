"""Writes structures in any format. The window, the commands and scripts all come through here."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from numbers import Integral
from pathlib import Path

from interslice._typing import PathLike
from interslice.errors import (
    FormatRequiredError,
    ImageRequiredError,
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
from interslice.io.info import VolumeInfo
from interslice.io.inputs import (
    ImageLike,
    as_image,
    as_label_volume,
    as_labels,
    as_volume,
    is_plain_array,
)
from interslice.io.originals import check_spares_scan
from interslice.io.read_labels import (
    as_segmentation,
    is_project,
    project_with_image,
    reader_of_structures,
)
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


@dataclass(repr=False)
class Export:
    """The files that `export` has written.

    Attributes
    ----------
    files : list of pathlib.Path
        Every file.
    meshes : dict
        The `Mesh` in each file that holds one, by its path.
    notes : list of str
        What the user should know, such as a change of volume by resampling.
    merged : int
        The number of voxels that several structures share, and that kept only one label.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> voxels = np.zeros((20, 40, 40), np.uint8)
    >>> voxels[5:15, 10:30, 10:30] = 1
    >>> labels = interslice.Volume(voxels, spacing=(1, 1, 2))
    >>> interslice.export(labels, "block.stl")
    <Export: files ['block.stl'], notes []>
    """

    writers: dict[Path, Callable[[], None]] = field(default_factory=dict)
    meshes: dict[Path, Mesh] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    merged: int = 0
    inputs: tuple[Path, ...] = ()

    @property
    def files(self) -> list[Path]:
        return list(self.writers)

    def __repr__(self) -> str:
        return f"<Export: files {list(map(str, self.files))}, notes {self.notes}>"

    def write(self) -> None:
        for path in self.writers:
            names.check_is_no_input(path, self.inputs)
        for write in self.writers.values():
            write()


def export(
    labels: ImageLike,
    output: PathLike,
    *,
    image: ImageLike | None = None,
    format: str | None = None,
    pick: int | None = None,
    spacing: Sequence[float] | None = None,
    split: bool = False,
    order: str | Sequence[int] | None = None,
    space: str = "LPS",
    decimate: float = 0,
) -> Export:
    """Write a segmentation in the format that the output's name asks for.

    Parameters
    ----------
    labels : path, array, Volume, nibabel image or SimpleITK image
        The structures. A plain array needs `image` or `spacing`.
    output : str or os.PathLike
        A name that ends in .nii, .nii.gz, .nrrd, .tif, .seg.nrrd, .dcm, .stl, .ply, .obj or .vtp.
    image : path, array, Volume, nibabel image or SimpleITK image, optional
        The scan on whose grid the structures are written.
    format : {"rtstruct", "seg"}, optional
        The DICOM format. It needs a DICOM series as `image`.
    pick : int, optional
        Which of several volumes in the file of the image, or else of the labels, from 1.
    spacing : sequence of 3 floats, optional
        Millimetres per voxel along ``(i, j, k)``, for an array or a file that does not give them.
    split : bool, optional
        Write a file for each structure, named by its label.
    order : "smallest" or sequence of int, optional
        Which structure keeps a shared voxel in a label volume: the smaller, or the first listed.
    space : {"LPS", "RAS"}, optional
        The coordinate system of meshes, which are in millimetres.
    decimate : float, optional
        The fraction of a mesh's triangles to remove, from 0 to 0.99.

    Returns
    -------
    Export
        The files that were written, and any notes.

    Raises
    ------
    OverlapError
        If structures overlap in a label volume, and neither `split` nor `order` is given.
    OutputError
        If a file cannot be written.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> voxels = np.zeros((20, 40, 40), np.uint8)
    >>> voxels[5:15, 10:30, 10:30] = 1
    >>> labels = interslice.Volume(voxels, spacing=(1, 1, 2))
    >>> [file.name for file in interslice.export(labels, "block.nrrd", split=True).files]
    ['block_label1.nrrd']
    """
    choices = ExportOptions(format, split, order, space, decimate)
    planned = plan_export(labels, Path(output), choices, image, pick, spacing)
    planned.write()
    return planned


def plan_export(
    labels: ImageLike,
    output: Path,
    choices: ExportOptions,
    image: ImageLike | None,
    pick: int | None,
    spacing: Sequence[float] | None,
) -> Export:
    choices.check(output)
    target = None if image is None else as_image(image, pick, spacing, labels)
    _check_has_geometry(labels, image, spacing)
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


def save(
    labels: ImageLike | Mesh, path: PathLike, *, image: ImageLike | None = None, space: str = "LPS"
) -> None:
    """Write a volume on its own grid, or a mesh.

    Only a complete file replaces an older one, and labels never replace their scan.

    Parameters
    ----------
    labels : path, array, Volume, Mesh, nibabel image or SimpleITK image
        What to write. It may be any volume, not only labels.
    path : str or os.PathLike
        For a volume, a name that ends in .nii, .nii.gz, .nrrd or .tif, and for labels also
        .seg.nrrd. For a mesh, .stl, .ply, .obj or .vtp.
    image : path, Volume, nibabel image or SimpleITK image, optional
        The scan whose geometry a plain array takes. Use `export` to resample labels to a scan.
    space : {"LPS", "RAS"}, optional
        The coordinate system of a mesh, which is in millimetres.

    Raises
    ------
    ImageRequiredError
        If a plain array comes without an image.
    OverlapError
        If structures overlap, and the format holds one label for each voxel.
    OutputError
        If the file cannot be written.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> scan = interslice.Volume(np.arange(60.0).reshape(3, 4, 5), spacing=(0.5, 0.5, 2))
    >>> interslice.save(scan, "scan.nii.gz")
    >>> interslice.save(scan > 30, "bright.nii.gz", image=scan)
    >>> interslice.load("bright.nii.gz").spacing
    (0.5, 0.5, 2.0)
    """
    path = Path(path)
    if isinstance(labels, Mesh):
        names.check_target(path, names.MESHES)
        _mesh_writer(labels, path, check_choice("space", space, Space))()
        return
    _check_has_geometry(labels, image)
    volume = _as_saved_volume(labels, image)
    check_spares_scan(volume, path)
    _save_volume(volume, path)


def convert(
    image: ImageLike,
    output: PathLike,
    *,
    pick: int | None = None,
    spacing: Sequence[float] | None = None,
) -> Volume:
    """Write a scan as one volume, with its geometry and without the patient's identity.

    Parameters
    ----------
    image : path, array, Volume, nibabel image or SimpleITK image
        The scan. A plain array needs `spacing`.
    output : str or os.PathLike
        A name that ends in .nii, .nii.gz, .nrrd or .tif. It is replaced, unless it is an input.
    pick : int, optional
        Which of several volumes in the image's file, counted from 1 in the order of `info`.
    spacing : sequence of 3 floats, optional
        Millimetres per voxel along ``(i, j, k)``, for an array or a file that does not give them.

    Returns
    -------
    Volume
        The scan as it was read, with any ``notes``.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> scan = interslice.Volume(np.arange(60.0).reshape(3, 4, 5), spacing=(0.5, 0.5, 2))
    >>> interslice.save(scan, "scan.nii.gz")
    >>> interslice.convert("scan.nii.gz", "scan.nrrd").spacing
    (0.5, 0.5, 2.0)
    """
    names.check_target(Path(output), names.VOLUMES)
    if is_plain_array(image) and spacing is None:
        raise InputError("A plain array has no geometry, so its spacing is needed.")
    found = as_image(image, pick, spacing)
    volume = found.load_scan() if isinstance(found, VolumeInfo) else found
    names.check_is_no_input(Path(output), volume.files)
    load.write_volume(volume, Path(output))
    return volume


def _check_has_geometry(
    labels: ImageLike, image: ImageLike | None, spacing: Sequence[float] | None = None
) -> None:
    """Refuse to write a plain array to an invented place, where it would not fit its scan."""
    if is_plain_array(labels) and (image is None or is_plain_array(image)) and spacing is None:
        raise ImageRequiredError("A plain array does not say where it lies in the patient.")


def _as_saved_volume(labels: ImageLike, image: ImageLike | None) -> Volume:
    if image is not None:
        return as_label_volume(labels, as_image(image, labels=labels))
    if isinstance(labels, str | os.PathLike) and (
        is_project(labels) or reader_of_structures(Path(labels))
    ):
        return as_labels(labels, None)
    return as_volume(labels)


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
            meshes.write_mesh(mesh, stream, names.suffix_of(path), space)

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
