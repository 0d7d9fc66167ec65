"""Where the frames of a DICOM SEG lie."""

from dataclasses import replace

import numpy as np
from pydicom import Dataset

from interslice._typing import Float64Array
from interslice.errors import ImageRequiredError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import LPS, Grid
from interslice.image.volume import check_size
from interslice.io.dicom.files import File, Frame
from interslice.io.dicom.parsing import items_in, text_of, whole_number
from interslice.io.dicom.slice_coverage import ON_SLICE

_OFF_PIXEL = 0.25
_PLANE = {"ImageOrientationPatient": 6, "PixelSpacing": 2}


def placed_frames(file: File, series: DicomSeries | None) -> list[Frame]:
    """A frame takes from its source slice whatever it does not say itself."""
    corners = {}
    if series and file.frames[0].size == (series.tags.Rows, series.tags.Columns):
        places = zip(series.references, series.corners @ LPS[:3, :3], strict=True)
        corners = {(each.instance, each.frame or 1): corner for each, corner in places}
    frames = []
    for frame in file.frames:
        lacks = [keyword for keyword, count in _PLANE.items() if not frame.has(keyword, count)]
        has_corner = frame.has("ImagePositionPatient", 3) and (
            frame.has_own_position or not sources_of(frame)
        )
        if has_corner and not lacks:
            frames.append(frame)
            continue
        named = (
            (
                text_of(e.get("ReferencedSOPInstanceUID")),
                whole_number(e.get("ReferencedFrameNumber")) or 1,
            )
            for e in sources_of(frame)
        )
        corner = (
            frame.corner if has_corner else next((corners[e] for e in named if e in corners), None)
        )
        if not (series and corners) or corner is None:
            raise ImageRequiredError(
                "Its frames do not say where they lie, and name no slice of the image. "
                "It needs the DICOM series that it was made on."
            )
        overrides = {keyword: series.tags.get(keyword) for keyword in lacks}
        frames.append(replace(frame, overrides=overrides, given_corner=corner))
    return frames


def sources_of(frame: Frame) -> list[Dataset]:
    keywords = "DerivationImageSequence", "SourceImageSequence"
    return [item for group in frame.groups[:1] for item in items_in(group, *keywords)]


def corner_on(frame: Frame, grid: Grid) -> Float64Array:
    return grid.from_space(LPS[:3, :3] @ frame.corner)


def are_slices_of(frames: list[Frame], grid: Grid) -> bool:
    """Whether each frame is a whole slice of the grid."""
    steps = (np.linalg.inv(grid.affine) @ LPS @ frames[0].affine(1))[:3, :2]
    places = np.array([corner_on(frame, grid) for frame in frames])
    return bool(
        frames[0].size == grid.shape[1:]
        and np.abs(steps - np.eye(3, 2)).max() * max(frames[0].size) < _OFF_PIXEL
        and np.abs(places[:, :2]).max() < _OFF_PIXEL
        and np.abs(places[:, 2] - places[:, 2].round().clip(0, grid.shape[0] - 1)).max()
        < ON_SLICE / 2
    )


def own_grid(frames: list[Frame]) -> Grid | None:
    """Empty frames are usually left out, so the step is the stated one or else the smallest."""
    first = min(frames, key=lambda frame: frame.corner @ frames[0].normal)
    heights = np.unique(np.array([frame.corner - first.corner for frame in frames]) @ first.normal)
    steps = np.diff(heights)[np.diff(heights) > first.same_place]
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
