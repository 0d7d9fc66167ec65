"""Reads the contours of an RTSTRUCT, and finds the voxels that they enclose."""

from collections import defaultdict

import numpy as np
from pydicom import Dataset

from interslice.curves import outer_first, under
from interslice.errors import InputError
from interslice.grid import Axis, Doubles, Grid
from interslice.imported import Contour, Imported
from interslice.io.dicom import identity
from interslice.io.dicom.slabs import Slabs, flat_axis
from interslice.io.gathered import Gathered
from interslice.masks import SliceMask
from interslice.planes import Plane, across
from interslice.series import Series

_KEPT = ("RTROIInterpretedType", "ROIPhysicalPropertiesSequence", "RTROIIdentificationCodeSequence")
_NESTED_SHARE = 0.9


def read(data: Dataset, grid: Grid, series: Series | None) -> Gathered:
    rois = data.StructureSetROISequence
    identity.check_is_drawn_on(series, {each.get("ReferencedFrameOfReferenceUID") for each in rois})
    drawings = {int(each.ReferencedROINumber): each for each in data.ROIContourSequence}
    observations = {
        int(each.ReferencedROINumber): each for each in data.get("RTROIObservationsSequence", ())
    }
    contours = {
        number: tuple(_contour(e) for e in drawing.get("ContourSequence", ()) if _text(e))
        for number, drawing in drawings.items()
    }
    closed = {
        number: [
            (grid.from_space(e.points), e.kind) for e in own if e.is_closed and len(e.points) > 2
        ]
        for number, own in contours.items()
    }
    every = [points for own in closed.values() for points, _ in own]
    axis = flat_axis(every)
    if axis is None:
        raise InputError("Its contours do not lie along the image's slices. Open their own scan.")
    heights = [float(points[:, axis.number].mean()) for points in every]
    is_foreign = identity.is_of_another_series(series, _series_named(data))
    slabs = Slabs(heights, grid, axis, series, is_foreign)
    found = Gathered(
        grid, is_resampled=slabs.are_resampled, is_clipped=any(map(slabs.misses, heights))
    )
    own_frame = series and series.tags.get("FrameOfReferenceUID")
    for roi in rois:
        number = int(roi.ROINumber)
        if own_frame and roi.get("ReferencedFrameOfReferenceUID") not in (own_frame, None, ""):
            found.notes.append(f"Structure {number} was drawn on another scan, and is left out.")
            continue
        own, shape = closed.get(number, []), grid.slice_shape(axis)
        outlines = _by_slice([points for points, _ in own], axis, slabs)
        is_xor = any(kind.endswith("XOR") for _, kind in own)
        drawn = {plane: _filled(lines, shape, is_xor) for plane, lines in outlines.items()}
        found.is_clipped |= any(_leaves(e, shape) for lines in outlines.values() for e in lines)
        masks = across(Axis.K, drawn)
        tags = Dataset({e.tag: e for e in observations.get(number, ()) if e.keyword in _KEPT})
        tags.ROIGenerationAlgorithm = roi.get("ROIGenerationAlgorithm")
        tags.decode()
        imported = Imported(masks, tags, contours.get(number, ()), outlines)
        colour = drawings.get(number, Dataset()).get("ROIDisplayColor")
        colour = colour if np.shape(colour) == (3,) else None
        found.add(number, str(roi.get("ROIName") or ""), colour, masks, imported)
    return found


def _text(item: Dataset) -> bytes:
    """A contour's points, left raw, which is many times quicker than an object for each number."""
    raw = item.get_item("ContourData") if "ContourData" in item else None
    return bytes((raw and raw.value) or b"").strip(b" \0")


def _contour(item: Dataset) -> Contour:
    return Contour.parsed(str(item.ContourGeometricType), _text(item))


def _series_named(data: Dataset) -> set[str]:
    return {
        series.get("SeriesInstanceUID")
        for frame in data.get("ReferencedFrameOfReferenceSequence", ())
        for study in frame.get("RTReferencedStudySequence", ())
        for series in study.get("RTReferencedSeriesSequence", ())
    }


def _by_slice(polygons: list[Doubles], axis: Axis, slabs: Slabs) -> dict[Plane, list[Doubles]]:
    outlines = defaultdict(list)
    for points in polygons:
        # Rounded, so that a contour through pixel centres is not frayed by the file's decimals.
        line = np.delete(points, axis.number, axis=1).round(3)
        for n in slabs.covered(float(points[:, axis.number].mean())):
            outlines[Plane(axis, n)].append(line)
    return dict(outlines)


def _filled(lines: list[Doubles], shape: tuple[int, int], is_xor: bool) -> SliceMask:
    """A contour within another is a hole, as planning systems mean it. A repeat counts once."""
    pixels, distinct = np.zeros(shape, bool), {line.tobytes(): line for line in lines}
    for line in outer_first(distinct.values()):
        there, inside = under(line, pixels, even_odd=True)
        if is_xor:
            there ^= inside
        else:
            there[inside] = np.count_nonzero(there[inside]) < _NESTED_SHARE * inside.sum()
    return SliceMask.of(pixels)


def _leaves(line: Doubles, shape: tuple[int, int]) -> bool:
    return bool(((line < -1) | (line > shape[::-1])).any())
