"""Recognises a DICOM file that holds a segmentation, and hands it to the reader of its kind."""

from functools import partial
from pathlib import Path

from interslice.errors import ImageRequiredError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.io.builder import SegmentationBuilder, StructureReader
from interslice.io.container import Member
from interslice.io.dicom import rtstruct_reader
from interslice.io.dicom.files import DicomFile
from interslice.io.dicom.parsing import UNREADABLE, parsing


def open_structures(path: Path) -> StructureReader | None:
    """Return the reader of an RTSTRUCT or a SEG, or None for any other file."""
    if (file := DicomFile.read(Member.from_path(path))) is None:
        return None
    with parsing(UNREADABLE):
        modality = file.header.get("Modality")
    if modality == "RTSTRUCT":
        return partial(_read_rtstruct, file)
    return partial(_read_seg, file) if modality == "SEG" else None


def _read_rtstruct(
    file: DicomFile, grid: Grid | None, series: DicomSeries | None
) -> SegmentationBuilder:
    with parsing("The RTSTRUCT is cut short or damaged."):
        file.check_is_whole()
        if grid is None:
            raise ImageRequiredError("An RTSTRUCT has no voxels of its own.")
        return rtstruct_reader.read(file.header, grid, series)


def _read_seg(
    file: DicomFile, grid: Grid | None, series: DicomSeries | None
) -> SegmentationBuilder:
    from interslice.io.dicom import seg_reader  # highdicom is slow to import.

    with parsing("The SEG is cut short or damaged."):
        file.check_is_whole()
        return seg_reader.read(file, grid, series)
