"""Reads a DICOM SEG: binary, fractional or a label map."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from highdicom.color import CIELabColor
from numpy.typing import NDArray
from pydicom import Dataset

from interslice.errors import InputError
from interslice.grid import Axis, Doubles, Grid
from interslice.imported import Imported
from interslice.io.dicom import identity
from interslice.io.dicom.files import File, Frame
from interslice.io.dicom.seg_writer import LABEL_PREFIX, PROPERTIES, nearest
from interslice.io.dicom.slabs import ON_SLICE, Slabs
from interslice.io.entry import LPS
from interslice.io.gathered import Gathered
from interslice.masks import Bools, SliceMask
from interslice.planes import Masks, Plane, cropped_union, united
from interslice.series import Series
from interslice.volume import check_size

_Drawn = dict[int, list[tuple[Frame, SliceMask]]]
_OFF_PIXEL = 0.25


def read(file: File, grid: Grid | None, series: Series | None) -> Gathered:
    """Without the image's `grid`, it lies on one made of its own frames."""
    data, frames = file.header, file.frames
    identity.check_is_drawn_on(series, {data.get("FrameOfReferenceUID")})
    check_size(frames[0].size)
    named = {each.get("SeriesInstanceUID") for each in data.get("ReferencedSeriesSequence", ())}
    is_foreign = identity.is_of_another_series(series, named)
    # Frames that are not the image's own slices go by way of their own grid.
    is_direct = grid is not None and not is_foreign and _are_slices_of(frames, grid, series)
    own = grid if grid and is_direct else _own_grid(frames)
    heights = [float(_corner(frame, own)[2]) for frame in frames]
    slabs = Slabs(heights, own, Axis.K, series if is_direct else None, False)
    found, drawn = Gathered(grid or own), _drawn(file)
    for segment in data.SegmentSequence:
        number = int(segment.SegmentNumber)
        if not number:
            continue
        masks = _stacked(drawn.get(number, []), own, slabs)
        if own is not found.grid:
            masks = found.placed(*cropped_union(masks), own)
        tags = Dataset({each.tag: each for each in segment if each.keyword in PROPERTIES})
        tags.decode()
        lab = segment.get("RecommendedDisplayCIELabValue")
        colour = CIELabColor.from_dicom_value(lab).to_rgb(clip=True) if lab else None
        stated = str(segment.get("SegmentDescription"))
        is_ours = stated.startswith(LABEL_PREFIX) and stated[len(LABEL_PREFIX) :].isdecimal()
        label = int(stated[len(LABEL_PREFIX) :]) if is_ours else number
        found.add(
            label, str(segment.get("SegmentLabel") or ""), colour, masks, Imported(masks, tags)
        )
    if data.get("SegmentationType") == "FRACTIONAL":
        found.notes.append("It holds fractions. Voxels of one half or more are taken as inside.")
    return found


def _corner(frame: Frame, grid: Grid) -> Doubles:
    return grid.from_space(LPS[:3, :3] @ frame.corner)


def _are_slices_of(frames: list[Frame], grid: Grid, series: Series | None) -> bool:
    """Whether each frame is a whole slice of the series, wherever resampling has put that."""
    if series is None or frames[0].size != (series.tags.Rows, series.tags.Columns):
        return False
    steps = (np.linalg.inv(grid.affine) @ LPS @ frames[0].affine(1))[:3, :2]
    places = grid.from_space(series.corners)
    return bool(np.abs(steps - np.eye(3, 2)).max() * max(frames[0].size) < _OFF_PIXEL) and all(
        np.abs(places - _corner(frame, grid)).max(axis=1).min() < ON_SLICE for frame in frames
    )


def _own_grid(frames: list[Frame]) -> Grid:
    """Empty frames are usually left out, so the step is the stated one or else the smallest."""
    first = min(frames, key=lambda frame: frame.corner @ frames[0].normal)
    heights = np.unique(np.array([frame.corner - first.corner for frame in frames]) @ first.normal)
    steps = np.diff(heights)[np.diff(heights) > 0.02 * first.plane[6:].min()]
    stated = [abs(first.number(each, 0)) for each in ("SpacingBetweenSlices", "SliceThickness")]
    smallest = float(steps.min()) if steps.size else 0
    # A thickness can be half the step, and then only neighbouring frames show the true one.
    candidates = (
        stated[0],
        *([stated[1]] if smallest > 2.5 * stated[1] else []),
        smallest,
        stated[1],
    )
    for step in filter(None, candidates):
        count = round(heights[-1] / step)
        affine = LPS @ first.affine(heights[-1] / count if count else step)
        grid = Grid((count + 1, *first.size), affine)
        places = np.array([_corner(frame, grid) for frame in frames])
        is_even = np.abs(places[:, 2] - places[:, 2].round()).max() < ON_SLICE / 2
        if is_even and np.abs(places[:, :2]).max() < _OFF_PIXEL:
            check_size(grid.shape[::-1])
            return grid
    raise InputError(
        "Its frames lie on no regular grid. Give the DICOM series that it was made on."
    )


def _drawn(file: File) -> _Drawn:
    drawn: _Drawn = defaultdict(list)
    for frame, stored in zip(file.frames, file.stored(range(len(file.frames))), strict=True):
        for number, pixels in _segments_in(frame, stored):
            drawn[number].append((frame, SliceMask.of(pixels)))
    return drawn


def _segments_in(frame: Frame, stored: NDArray[Any]) -> Iterator[tuple[int, Bools]]:
    header = frame.file.header
    if header.get("SegmentationType") == "LABELMAP":
        yield from ((number, stored == number) for number in np.unique(stored).tolist())
    else:
        half = math.ceil(header.get("MaximumFractionalValue", 1) / 2)
        yield int(frame.number("ReferencedSegmentNumber")), stored >= half


def _stacked(drawn: list[tuple[Frame, SliceMask]], grid: Grid, slabs: Slabs) -> Masks:
    masks: Masks = {}
    for frame, mask in drawn:
        if mask.area:
            i, j, k = _corner(frame, grid).tolist()
            shifted = mask.shifted(nearest(j), nearest(i))
            masks = united(masks, {Plane(Axis.K, n): shifted for n in slabs.covered(k)})
    return masks
