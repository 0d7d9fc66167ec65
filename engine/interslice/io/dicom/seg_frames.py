"""Works out where the frames of a DICOM SEG lie."""

from dataclasses import replace

import numpy as np
from pydicom import Dataset

from interslice._typing import Float64Array
from interslice.errors import ImageRequiredError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import LPS, Grid
from interslice.image.volume import check_size
from interslice.io.dicom.files import DicomFile, Frame
from interslice.io.dicom.parsing import as_int, as_text, get_items
from interslice.io.dicom.slice_coverage import ON_SLICE

_PIXEL_TOLERANCE = 0.25
_PLANE_ATTRIBUTES = {"ImageOrientationPatient": 6, "PixelSpacing": 2}


def locate_frames(file: DicomFile, series: DicomSeries | None) -> list[Frame]:
    """Return a SEG's frames, each taking from its source slice any geometry that it lacks."""
    corners = {}
    if series and file.frames[0].size == (series.tags.Rows, series.tags.Columns):
        places = zip(series.references, series.corners @ LPS[:3, :3], strict=True)
        corners = {(source.instance, source.frame or 1): corner for source, corner in places}
    frames = []
    for frame in file.frames:
        missing = [
            keyword for keyword, count in _PLANE_ATTRIBUTES.items() if not frame.has(keyword, count)
        ]
        has_corner = frame.has("ImagePositionPatient", 3) and (
            frame.has_own_position or not list_sources(frame)
        )
        if has_corner and not missing:
            frames.append(frame)
            continue
        named = (
            corners[key] for key in map(_identify_source, list_sources(frame)) if key in corners
        )
        corner = frame.corner if has_corner else next(named, None)
        if not (series and corners) or corner is None:
            raise ImageRequiredError(
                "Its frames do not say where they lie, and name no slice of the image. "
                "It needs the DICOM series that it was made on."
            )
        overrides = {keyword: series.tags.get(keyword) for keyword in missing}
        frames.append(replace(frame, overrides=overrides, given_corner=corner))
    return frames


def list_sources(frame: Frame) -> list[Dataset]:
    """Return the items that name the images from which a frame was derived."""
    keywords = "DerivationImageSequence", "SourceImageSequence"
    return [item for group in frame.groups[:1] for item in get_items(group, *keywords)]


def _identify_source(item: Dataset) -> tuple[str, int]:
    """Return the UID and the frame number of the image that an item refers to."""
    number = as_int(item.get("ReferencedFrameNumber")) or 1
    return as_text(item.get("ReferencedSOPInstanceUID")), number


def locate_corner(frame: Frame, grid: Grid) -> Float64Array:
    """Return the (i, j, k) of a frame's first pixel on a grid."""
    return grid.from_ras(LPS[:3, :3] @ frame.corner)


def are_slices_of(frames: list[Frame], grid: Grid) -> bool:
    """Return whether each frame is a whole slice of the grid."""
    steps = (np.linalg.inv(grid.affine) @ LPS @ frames[0].affine(1))[:3, :2]
    corners = np.array([locate_corner(frame, grid) for frame in frames])
    return bool(
        frames[0].size == grid.shape[1:]
        and np.abs(steps - np.eye(3, 2)).max() * max(frames[0].size) < _PIXEL_TOLERANCE
        and np.abs(corners[:, :2]).max() < _PIXEL_TOLERANCE
        and np.abs(corners[:, 2] - corners[:, 2].round().clip(0, grid.shape[0] - 1)).max()
        < ON_SLICE / 2
    )


def fit_grid(frames: list[Frame]) -> Grid | None:
    """Return a grid whose slices include all the frames, or None if they are irregular.

    Empty frames are usually left out, so the step is the stated one or else the smallest.
    """
    first = min(frames, key=lambda frame: frame.corner @ frames[0].normal)
    heights = np.unique(np.array([frame.corner - first.corner for frame in frames]) @ first.normal)
    steps = np.diff(heights)[np.diff(heights) > first.position_tolerance]
    spacing, thickness = map(first.length, ("SpacingBetweenSlices", "SliceThickness"))
    smallest = float(steps.min()) if steps.size else 0
    # A thickness can be half the step, and then only neighbouring frames show the true one.
    candidates = spacing, thickness if smallest > 2.5 * thickness else 0, smallest, thickness
    for step in filter(None, candidates):
        count = round(heights[-1] / step)
        affine = LPS @ first.affine(heights[-1] / count if count else step)
        grid = Grid((count + 1, *first.size), affine)
        if are_slices_of(frames, grid):
            check_size(grid.shape[::-1])
            return grid
    return None
