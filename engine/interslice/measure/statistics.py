"""The size of structures, and the image's values within them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interslice.errors import ImageRequiredError, InputError
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.io.builder import CLIPPED
from interslice.io.info import NO_SPACING
from interslice.io.inputs import (
    ImageLike,
    as_image,
    as_labels,
    is_plain_array,
    load_labels,
    read_voxels,
)
from interslice.io.read_labels import is_project, read_project_with_image
from interslice.masks.rle import encode_runs
from interslice.masks.stack import MaskStack, count_voxels, reslice
from interslice.measure.metrics import dice_and_hd95, match_structures
from interslice.segmentation import Segment


@dataclass(frozen=True)
class Statistics:
    """The measurements of one structure. A value that cannot be known is None.

    Attributes
    ----------
    name : str
        The structure's name.
    label : int or None
        Its number, or None for a structure that only the reference has.
    voxels : int
        How many voxels it has.
    volume_ml : float
        Its volume in millilitres.
    extent_lr_mm, extent_ap_mm, extent_si_mm : float or None
        Its size in millimetres from left to right, front to back, and head to foot.
    mean, sd, min, max : float or None
        The image's values within it, in the image's own unit.
    reference_label : int or None
        The structure of the reference that it is compared with.
    dice : float or None
        The Dice overlap with that structure, from 0 to 1.
    hd95_mm : float or None
        The 95th percentile of the distance between their surfaces, in millimetres.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> voxels = np.zeros((20, 40, 40), np.uint8)
    >>> voxels[5:15, 10:30, 10:30] = 1
    >>> labels = interslice.Volume(voxels, spacing=(1, 1, 2))
    >>> (row,) = interslice.stats(labels)
    >>> row.voxels, row.extent_si_mm, row.dice
    (4000, 20.0, None)
    """

    name: str
    label: int | None
    voxels: int = 0
    volume_ml: float = 0
    extent_lr_mm: float | None = None
    extent_ap_mm: float | None = None
    extent_si_mm: float | None = None
    mean: float | None = None
    sd: float | None = None
    min: float | None = None
    max: float | None = None
    reference_label: int | None = None
    dice: float | None = None
    hd95_mm: float | None = None


def stats(
    labels: ImageLike,
    image: ImageLike | None = None,
    reference: ImageLike | None = None,
    *,
    pick: int | None = None,
    spacing: Sequence[float] | None = None,
) -> list[Statistics]:
    """Measure each structure, and compare it with a reference if one is given.

    Parameters
    ----------
    labels : path, array, Volume, nibabel image or SimpleITK image
        The structures.
    image : path, array, Volume, nibabel image or SimpleITK image, optional
        The scan, whose values within each structure are then measured too.
    reference : path, array, Volume, nibabel image or SimpleITK image, optional
        Other structures to compare with. They are paired by name, or else by number.
    pick : int, optional
        Which of several volumes in the file of the image, or else of the labels, from 1.
    spacing : sequence of 3 floats, optional
        Millimetres per voxel along ``(i, j, k)``, for an array or a file that does not give them.

    Returns
    -------
    list of Statistics
        A row for each structure, and one for each of the reference's that has no partner.

    Warns
    -----
    UserWarning
        If no input gives the spacing, so that 1 mm is assumed.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> voxels = np.zeros((20, 40, 40), np.uint8)
    >>> voxels[5:15, 10:30, 10:30] = 1
    >>> labels = interslice.Volume(voxels, spacing=(1, 1, 2))
    >>> (row,) = interslice.stats(labels, reference=np.roll(voxels, 2, axis=2))
    >>> round(row.volume_ml, 3), row.dice
    (8.0, 0.9)
    """
    measured = measure_segmentation(labels, image, reference, pick, spacing)
    for note in dict.fromkeys(measured.notes):
        if note.startswith(NO_SPACING):
            warnings.warn(note, stacklevel=2)  # The rows have no place for it.
    return measured.rows


@dataclass(frozen=True)
class Measurements:
    """The rows of `stats`, with the notes on them and the volumes that were read for them."""

    rows: list[Statistics]
    notes: list[str]
    sources: list[Volume]


def measure_segmentation(
    labels: ImageLike,
    image: ImageLike | None,
    reference: ImageLike | None,
    pick: int | None = None,
    spacing: Sequence[float] | None = None,
) -> Measurements:
    """Do the work of `stats`, and return the notes and the sources as well as the rows."""
    notes = []
    volume = None if image is None else read_voxels(as_image(image, pick, spacing, labels))
    if volume is None and is_project(labels) and pick is None and spacing is None:
        try:
            labels, volume = read_project_with_image(labels)
        except InputError as error:
            notes.append(f"{error.problem} So the image's values are not measured.")
    if volume is None and is_plain_array(labels):
        labels = as_image(labels, spacing=spacing, labels=reference)
    segmentation = as_labels(labels, volume, pick, spacing)
    segments, grid = list(segmentation.structures.values()), segmentation.grid
    rows = [
        measure_structure(segment.name, segment.label, segment.slices, grid, volume)
        for segment in segments
    ]
    if volume is not None and volume.missing is not None:
        for segment in segments:
            if count := int(_values_within(volume.missing, segment.slices).sum()):
                notes.append(
                    f"{count:,} voxels of label {segment.label} hold no number in the image, and "
                    "are left out of its mean, SD, minimum and maximum."
                )
    sources = [source for source in (volume, segmentation) if source is not None]
    if reference is not None:
        if volume is None and is_project(reference):
            # A project would check its scan's checksum against the labels, which are no scan.
            reference = load_labels(reference)
        placed = as_labels(reference, volume or segmentation)
        if volume is None and CLIPPED in placed.notes:
            raise ImageRequiredError("The reference reaches outside the labels.")
        sources.append(placed)
        rows = _add_comparison(rows, segments, list(placed.structures.values()), grid)
    notes += [note for source in sources for note in source.notes]
    return Measurements(rows, notes, sources)


def measure_structure(
    name: str, label: int, masks: MaskStack, grid: Grid, image: Volume | None
) -> Statistics:
    """Measure the size of one structure and, if there is an image, the values within it."""
    slices = reslice(Axis.K, masks)
    if not slices:
        return Statistics(name, label)
    count = count_voxels(slices)
    row = Statistics(name, label, count, grid.millilitres(count), *_measure_extent(slices, grid))
    if image is None:
        return row
    values = _values_within(image.voxels, slices)
    if image.missing is not None:
        values = values[~_values_within(image.missing, slices)]
    if not values.size:
        return row
    return replace(
        row,
        mean=float(values.mean(dtype=float)),
        sd=float(values.std(dtype=float, ddof=1 if values.size > 1 else 0)),
        min=float(values.min()),
        max=float(values.max()),
    )


def _add_comparison(
    rows: list[Statistics], segments: list[Segment], reference: list[Segment], grid: Grid
) -> list[Statistics]:
    """Compare each segment's row with its partner, and add a row for each unpaired reference."""
    partners, compared = match_structures(segments, reference), []
    for row, segment in zip(rows, segments, strict=True):
        if partner := partners.get(segment.label):
            dice, distance = dice_and_hd95(segment.slices, partner.slices, grid)
            row = replace(row, reference_label=partner.label, dice=dice, hd95_mm=distance)
        compared.append(row)
    return compared + [
        Statistics(missed.name, None, reference_label=missed.label, dice=0.0)
        for missed in reference
        if missed.slices and missed not in partners.values()
    ]


def _values_within(voxels: NDArray[Any], slices: MaskStack) -> NDArray[Any]:
    """Return the values of the voxels within masks that lie across k."""
    parts = [voxels[plane.slice][mask.box][mask.pixels()] for plane, mask in slices.items()]
    return np.concatenate(parts) if parts else voxels[:0].ravel()


def _measure_extent(slices: MaskStack, grid: Grid) -> tuple[float, float, float]:
    """Return the size along the patient's axes, from face to face of the outermost voxels."""
    # The outermost voxels in any direction are among the ends of the runs.
    runs = encode_runs(slices).astype(float)
    ends = np.vstack([runs[:, :3], runs[:, :3] + np.outer(runs[:, 3] - 1, (1, 0, 0))])
    x, y, z = np.ptp(grid.to_ras(ends), axis=0) + np.abs(grid.affine[:3, :3]).sum(axis=1)
    return float(x), float(y), float(z)
