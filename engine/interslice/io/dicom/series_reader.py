"""Finds the volumes among classic and enhanced DICOM files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from interslice.errors import ImageRequiredError, InputError
from interslice.image.dicom_source import DicomSeries
from interslice.image.grid import Grid
from interslice.io.builder import SegmentationBuilder
from interslice.io.container import Member, files_in, verify_unused
from interslice.io.dicom import rtstruct_reader
from interslice.io.dicom.files import File, Frame
from interslice.io.dicom.geometry import Layout
from interslice.io.dicom.parsing import UNREADABLE, parsing
from interslice.io.dicom.references import series_of
from interslice.io.dicom.series_files import (
    SEGMENTATIONS,
    SeriesFiles,
    cut_short,
    is_scan,
    series_among,
)
from interslice.io.dicom.sparse_geometry import completed
from interslice.io.dicom.stacks import Stack, parallel_groups, stacks_of
from interslice.io.info import VolumeInfo, unplaced_grid

_VIEWS = ("sagittal", "coronal", "axial")
_Outcome = tuple[VolumeInfo | InputError, list[Frame]]


def find(path: Path) -> list[VolumeInfo]:
    """The volumes that one file is part of."""
    with parsing(UNREADABLE):
        own = File.of(Member.of(path))
        if own and (modality := own.header.get("Modality")) in SEGMENTATIONS:
            raise InputError(f"It is a segmentation ({modality}), not a scan. Open its scan first.")
        if not own:
            raise InputError(
                "It is not a NIfTI, NRRD, MetaImage or TIFF file, a numbered picture, "
                "a DICOM image or a zip."
            )
        if not is_scan(own):
            raise InputError("It is a DICOM file that holds no scan, such as a dose or a report.")
        every = series_among(files_in(path))
        found = _volumes(path, [e for e in every if any(f.member.path == path for f in e.files)])
    return [each for each in found if path in each.files] or found


def segmentation_in(member: Member) -> File | None:
    file = File.of(member)
    with parsing(UNREADABLE):
        return file if file and file.header.get("Modality") in SEGMENTATIONS else None


def read_segmentation(
    file: File, grid: Grid | None, series: DicomSeries | None
) -> SegmentationBuilder:
    with parsing(f"The {file.header.Modality} is cut short or damaged."):
        file.check_is_whole()
        if file.header.Modality == "SEG":
            from interslice.io.dicom import seg_reader  # highdicom is slow to import.

            return seg_reader.read(file, grid, series)
        if grid is None:
            raise ImageRequiredError("An RTSTRUCT has no voxels of its own.")
        return rtstruct_reader.read(file.header, grid, series)


def find_among(path: Path, files: list[Member]) -> list[VolumeInfo]:
    with parsing(UNREADABLE):
        every = series_among(files)
        # Damage to a slice's header can make it a series by itself.
        used = {file.member.name for each in every if len(each.files) > 1 for file in each.files}
        if used:
            verify_unused(files, used)
        return _volumes(path, every)


def _volumes(path: Path, every: list[SeriesFiles]) -> list[VolumeInfo]:
    """Scouts and screen captures are passed over. Of anything else that is, a note tells.

    Scouts, and then frames with little geometry, are taken where there is nothing better.
    """
    found: list[VolumeInfo] = []
    scouts: list[VolumeInfo] = []
    causes, notes, unplaced = [], [], []
    for series in every:
        own = series.frames()
        for outcome, frames in _outcomes(path, series, own):
            is_scout = "LOCALIZER" in frames[0].text("ImageType")
            if isinstance(outcome, VolumeInfo):
                (scouts if is_scout else found).append(_with_doubts(outcome, series))
                continue
            causes.append((len(frames), outcome))
            is_whole = len(frames) == len(own)
            if is_whole and len(frames) > 1 and isinstance(outcome, _Unplaced):
                unplaced.append(series)
            is_capture = not any(frame.get("ImagePositionPatient") for frame in frames)
            if not (is_scout or (is_whole and (is_capture or len(frames) == 1))):
                name = frames[0].file.member.mention
                notes.append(
                    f"{len(frames)} of the images, such as {name}, are left out. {outcome}"
                )
    if found or scouts:
        return [
            replace(each, read_notes=(*each.read_notes, *notes[:3])) for each in found or scouts
        ]
    for series in unplaced:
        try:
            found += [_with_doubts(each, series) for each in _sparse_entries(path, series.frames())]
        except InputError as error:
            causes.insert(0, (len(series.frames()), error))
    if causes and not found:
        raise InputError(str(max(causes, key=lambda each: each[0])[1]))
    return found


class _Unplaced(InputError):
    """The frames lack some of their geometry."""


def _outcomes(path: Path, series: SeriesFiles, frames: list[Frame]) -> Iterator[_Outcome]:
    """A volume, or why there is none, for each part of a series."""
    damaged = [frame.file.member for frame in frames if not frame.file.has_pixels]
    if damaged or series.is_cut_short:
        yield cut_short((damaged or series.blanks)[0]), frames
        return
    placed: list[Frame] = []
    refused: list[tuple[InputError, Frame]] = []
    for frame in frames:
        try:
            _check_is_a_slice(frame)
            placed.append(frame)
        except InputError as error:
            refused.append((error, frame))
    if refused:
        yield refused[0][0], [frame for _, frame in refused]
    for group in parallel_groups(placed):
        try:
            yield from [(_entry(path, stack), stack.frames) for stack in stacks_of(group)]
        except InputError as error:
            yield error, group


def _check_is_a_slice(frame: Frame) -> None:
    if "MOSAIC" in frame.text("ImageType"):
        raise InputError("Mosaic DICOM cannot be read. Convert it with dcm2niix.")
    if "AngularViewVector" in frame.file.header:
        raise InputError("It holds a gamma camera's projections. Open their reconstruction.")
    _ = frame.size
    try:
        _ = frame.plane, frame.corner
    except InputError as error:
        raise _Unplaced(str(error)) from error


def _sparse_entries(path: Path, frames: list[Frame]) -> Iterator[VolumeInfo]:
    """Each file of many frames is a stack by itself. No DICOM export can refer to these."""
    for _, part in groupby(frames, lambda frame: len(frame.file.frames) > 1 and frame.file):
        done = completed(list(part))
        for stack in (each for group in parallel_groups(done.frames) for each in stacks_of(group)):
            entry = _entry(path, stack, done.is_oriented)
            grid = entry.grid
            if not done.is_oriented:
                grid, _ = unplaced_grid(grid.shape, np.array(grid.spacing))
            notes = [f"It has no usable {' or '.join(done.lacks)}."] if done.lacks else []
            remarks = *entry.read_notes, *notes
            yield replace(
                entry, grid=grid, read_notes=remarks, has_spacing=done.has_spacing, series=None
            )


def _with_doubts(entry: VolumeInfo, series: SeriesFiles) -> VolumeInfo:
    notes = list(entry.read_notes)
    if series.has_many_uids:
        notes.append("Each slice has a series UID of its own. They are taken for one series.")
    if series.blanks:
        notes.append(
            f"{len(series.blanks)} of the files beside it, such as {series.blanks[0].mention}, "
            "are empty or cut short. If they were its slices, those are missing."
        )
    return replace(entry, read_notes=tuple(notes))


def _entry(path: Path, stack: Stack, is_oriented: bool = True) -> VolumeInfo:
    layout = Layout(stack.frames)
    first, notes = layout.frames[0], [*stack.notes, *layout.notes]
    if not first.has_own_position:
        notes.append("The frames give no positions, so SpacingBetweenSlices places them.")
    number = first.get("SeriesNumber")
    parts = [
        f"DICOM {first.text('Modality')[:16] or 'image'}",
        f"series {int(number)}" if number and isinstance(number, int) else "",
        _without_identity(first.text("SeriesDescription")[:64], first),
        _VIEWS[np.abs(first.normal).argmax()] if is_oriented else "",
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
        modality=first.text("Modality") or None,
        formerly=partial(_entry, path, Stack(stack.formerly)) if stack.formerly else None,
    )


def _without_identity(text: str, frame: Frame) -> str:
    """Titles end up in logs, so one that names the patient or holds a date or an ID is dropped."""
    identity = f"{frame.text('PatientName')} {frame.text('PatientID')}".lower()
    names_patient = any(word in text.lower() for word in re.findall(r"[^\W_]{3,}", identity))
    return "" if names_patient or re.search(r"\d{6}|\d+[./-]\d+[./-]\d+", text) else text
