"""What writing an RTSTRUCT and writing a SEG share."""

import warnings
from collections.abc import Sequence
from io import BytesIO

from interslice.errors import OutputError
from interslice.grid import Grid
from interslice.io.dicom import identity
from interslice.segmentation import Segment
from interslice.series import Series


def encoded(
    segments: Sequence[Segment], grid: Grid, series: Series, is_seg: bool, notes: list[str]
) -> bytes:
    """Adds to `notes` whatever the file cannot hold as it is."""
    identity.check_can_refer_to(series)
    notes += _caveats(segments, grid, series, is_seg)
    with warnings.catch_warnings(action="ignore"):  # They quote the source's faulty tags.
        if is_seg:
            from interslice.io.dicom import seg_writer  # highdicom is slow to import.

            data = seg_writer.build(segments, grid, series)
        else:
            from interslice.io.dicom import rtstruct_writer

            data = rtstruct_writer.build(segments, grid, series)
        data.save_as(stream := BytesIO(), enforce_file_format=True)
    return stream.getvalue()


def _caveats(segments: Sequence[Segment], grid: Grid, series: Series, is_seg: bool) -> list[str]:
    notes, heights = [], series.heights(grid)
    on_source = set(heights.round().astype(int).tolist())
    if grid.shape != (len(heights), series.tags.Rows, series.tags.Columns) or any(
        abs(height - k) > 0.1 for k, height in enumerate(heights)
    ):
        notes.append("The scan was resampled, and the export lies on its original slices.")
    for each in segments:
        slices = {plane.slice for plane in each.slices}
        if slices and not slices & on_source and (is_seg or not each.is_unedited):
            raise OutputError(
                f"Label {each.label} lies wholly between the scan's original slices, "
                "so a DICOM export cannot hold it."
            )
        if identity.long_string(each.name) != each.name.strip():
            notes.append(f"The name of label {each.label} is changed to what DICOM can hold.")
    if not series.tags.get("FrameOfReferenceUID"):
        notes.append("The scan has no frame of reference, so some programs will not link the two.")
    return notes
