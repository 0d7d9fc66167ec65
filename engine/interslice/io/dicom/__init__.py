"""Finds the volumes among classic and enhanced DICOM files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom.tag import Tag

from interslice.errors import InputError
from interslice.grid import Grid
from interslice.io.dicom import rtstruct_reader
from interslice.io.dicom.files import UNREADABLE, File, Frame, parsing
from interslice.io.dicom.identity import series_of
from interslice.io.dicom.layout import Layout
from interslice.io.dicom.stacks import Stack, parallel_groups, stacks_of
from interslice.io.entry import VolumeInfo
from interslice.io.gathered import Gathered
from interslice.io.members import Member, files_in
from interslice.series import Series

_SEGMENTATIONS = ("RTSTRUCT", "SEG")
_NOT_SCANS = ("RTDOSE", "RTIMAGE", *_SEGMENTATIONS)
_VIEWS = ("sagittal", "coronal", "axial")


def find(path: Path) -> list[VolumeInfo]:
    """The volumes that one file is part of."""
    with parsing(UNREADABLE):
        own = File.of(Member.of(path))
        if own and (modality := own.header.get("Modality")) in _SEGMENTATIONS:
            raise InputError(f"It is a segmentation ({modality}), not a scan. Open its scan first.")
        if not own or not _is_scan(own):
            raise InputError(
                "It is not a NIfTI, NRRD, MetaImage or TIFF file, a numbered picture, "
                "a DICOM image or a zip."
            )
        series = [each for each in _scans(files_in(path)) if _uid(each) == _uid(own)]
        found = _volumes(path, series)
    return [each for each in found if path in each.files] or found


def segmentation_in(member: Member) -> File | None:
    file = File.of(member)
    with parsing(UNREADABLE):
        return file if file and file.header.get("Modality") in _SEGMENTATIONS else None


def read_segmentation(file: File, grid: Grid | None, series: Series | None) -> Gathered:
    with parsing(f"The {file.header.Modality} is cut short or damaged."):
        file.check_is_whole()
        if file.header.Modality == "SEG":
            from interslice.io.dicom import seg_reader  # highdicom is slow to import.

            return seg_reader.read(file, grid, series)
        if grid is None:
            raise InputError("An RTSTRUCT has no voxels of its own. Give its image too (--image).")
        return rtstruct_reader.read(file.header, grid, series)


def find_among(path: Path, files: list[Member]) -> list[VolumeInfo]:
    with parsing(UNREADABLE):
        return _volumes(path, _scans(files))


def _scans(candidates: list[Member]) -> list[File]:
    return [file for file in map(File.of, candidates) if file and _is_scan(file)]


def _is_scan(file: File) -> bool:
    """Also a slice that is cut short, since its stack could look whole without it."""
    header = file.header
    kind = header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID")
    if not file.has_pixels and kind and "Image Storage" not in kind.name:
        return False
    if not file.has_pixels and max(header.keys(), default=0) <= Tag("SeriesInstanceUID"):
        raise _cut_short(file)  # It could belong to any series.
    return header.get("Modality") not in _NOT_SCANS


def _cut_short(file: File) -> InputError:
    return InputError(f"The DICOM file {file.member.name} is cut short or damaged.")


def _uid(file: File) -> str:
    return str(file.header.get("SeriesInstanceUID"))


def _volumes(path: Path, files: list[File]) -> list[VolumeInfo]:
    """Scouts and screen captures are passed over. Of anything else that is, a note tells."""
    by_series: dict[str, list[File]] = defaultdict(list)
    for file in files:
        by_series[_uid(file)].append(file)
    found: list[VolumeInfo] = []
    scouts: list[VolumeInfo] = []
    causes, notes = [], []
    for series in sorted(by_series.values(), key=lambda each: _number(each[0])):
        for outcome, frames in _outcomes(path, _without_copies(series)):
            is_scout = "LOCALIZER" in (frames[0].get("ImageType") or ())
            if isinstance(outcome, VolumeInfo):
                (scouts if is_scout else found).append(outcome)
                continue
            causes.append((len(frames), outcome))
            is_whole = len(frames) == sum(len(file.frames) for file in series)
            is_capture = not any(frame.get("ImagePositionPatient") for frame in frames)
            if not (is_scout or (is_whole and (is_capture or len(frames) == 1))):
                name = frames[0].file.member.name
                notes.append(
                    f"{len(frames)} of the images, such as {name}, are left out. {outcome}"
                )
    if causes and not (found or scouts):
        raise max(causes, key=lambda each: each[0])[1]
    return [replace(each, remarks=(*each.remarks, *notes[:3])) for each in found or scouts]


def _number(file: File) -> int:
    number = file.header.get("SeriesNumber")
    return int(number) if isinstance(number, int) else 0


def _without_copies(series: list[File]) -> list[Frame]:
    """Some anonymisers give all slices one UID, so that alone does not make a copy."""
    marks = ("InstanceNumber", "ImagePositionPatient", "EchoNumbers", "AcquisitionNumber")
    by_uid: dict[str, list[File]] = defaultdict(list)
    for file in series:
        by_uid[file.header.get("SOPInstanceUID") or file.member.name].append(file)
    kept: list[File] = []
    for alike in by_uid.values():
        if len(alike) > 1:
            alike = list(
                {str([each.header.get(m) for m in marks]): each for each in alike}.values()
            )
        kept += alike
    return [frame for file in kept for frame in file.frames]


def _outcomes(
    path: Path, frames: list[Frame]
) -> Iterator[tuple[VolumeInfo | InputError, list[Frame]]]:
    """A volume, or why there is none, for each part of a series."""
    if damaged := [frame.file for frame in frames if not frame.file.has_pixels]:
        yield _cut_short(damaged[0]), frames
        return
    placed, unplaced = [], []
    for frame in frames:
        try:
            if "MOSAIC" in (frame.get("ImageType") or ()):
                raise InputError("Mosaic DICOM cannot be read. Convert it with dcm2niix.")
            _ = frame.size, frame.plane, frame.corner
            placed.append(frame)
        except InputError as error:
            unplaced.append((error, frame))
    if unplaced:
        yield unplaced[0][0], [frame for _, frame in unplaced]
    for group in parallel_groups(placed):
        try:
            yield from [(_entry(path, stack), stack.frames) for stack in stacks_of(group)]
        except InputError as error:
            yield error, group


def _entry(path: Path, stack: Stack) -> VolumeInfo:
    layout = Layout(stack.frames)
    first, notes = layout.frames[0], list(layout.notes)
    if not first.has_own_position:
        notes.append("The frames give no positions, so SpacingBetweenSlices places them.")
    number = _number(first.file)
    parts = [
        f"DICOM {first.get('Modality') or 'image'}",
        f"series {number}" if number else "",
        _description(first),
        _VIEWS[np.abs(first.normal).argmax()],
        *stack.traits,
    ]
    return VolumeInfo(
        path,
        "".join(filter(str.isprintable, ", ".join(filter(None, parts)))),
        layout.grid,
        layout.read,
        layout.read_middle,
        tuple({frame.file.member.path for frame in layout.frames}),
        tuple(notes),
        inverted=first.get("PhotometricInterpretation") == "MONOCHROME1",
        series=series_of(layout),
    )


def _description(frame: Frame) -> str:
    """Titles end up in logs, so one that names the patient or holds a date or an ID is dropped."""
    text = str(frame.get("SeriesDescription") or "")[:64]
    identity = f"{frame.get('PatientName') or ''} {frame.get('PatientID') or ''}".lower()
    names_patient = any(word in text.lower() for word in re.findall(r"[^\W_]{3,}", identity))
    return "" if names_patient or re.search(r"\d{6}|\d+[./-]\d+[./-]\d+", text) else text
