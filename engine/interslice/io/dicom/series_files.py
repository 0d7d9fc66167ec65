"""Sorts DICOM files into series, and notices files of a series that hold nothing."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from pydicom.tag import Tag
from pydicom.uid import UID

from interslice.errors import InputError
from interslice.io.container import Member
from interslice.io.dicom.files import File, Frame
from interslice.io.dicom.parsing import text_of, whole_number
from interslice.io.dicom.streams import PREAMBLE_BYTES

SEGMENTATIONS = ("RTSTRUCT", "SEG")
_NOT_SCANS = ("RTDOSE", "RTIMAGE", *SEGMENTATIONS)
_SHARED_BY_A_SERIES = "Modality", "PatientID", "SeriesNumber", "SeriesDescription", "StudyDate"
_LEAST_LONE_SLICES = 3


class SeriesFiles:
    """`blanks` are files beside them that hold nothing, and have names of the same kind."""

    def __init__(self, files: list[File]) -> None:
        self.files = files
        self.blanks: list[Member] = []
        self.is_cut_short = False
        self.number = whole_number(files[0].header.get("SeriesNumber")) or 0
        self.has_many_uids = len({_uid(file) for file in files}) > 1

    def frames(self) -> list[Frame]:
        """Without copies. Some anonymisers give all slices one UID, so that alone makes none."""
        marks = ("InstanceNumber", "ImagePositionPatient", "EchoNumbers", "AcquisitionNumber")
        by_uid: dict[str, list[File]] = defaultdict(list)
        for file in self.files:
            by_uid[text_of(file.header.get("SOPInstanceUID")) or file.member.name].append(file)
        kept: list[File] = []
        for alike in by_uid.values():
            if len(alike) > 1:
                alike = list({str([e.header.get(m) for m in marks]): e for e in alike}.values())
            kept += alike
        return [frame for file in kept for frame in file.frames]


def series_among(members: list[Member]) -> list[SeriesFiles]:
    """In the order of their numbers."""
    by_uid: dict[str, list[File]] = defaultdict(list)
    blanks = []
    for member in members:
        if (file := File.of(member)) is None:
            blanks += [member] if _is_blank(member) else []
        elif is_scan(file):
            by_uid[_uid(file)].append(file)
    found = sorted(map(SeriesFiles, _regrouped(list(by_uid.values()))), key=lambda e: e.number)
    if blanks:
        _share_out(blanks, found)
    return found


def is_scan(file: File) -> bool:
    """Also a slice that is cut short, since its stack could look whole without it."""
    header = file.header
    kind = text_of(header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID"))
    is_cut_in_kind = not header.keys() and UID(kind).name == kind
    if not (file.has_pixels or is_cut_in_kind) and kind and "Image Storage" not in UID(kind).name:
        return False
    if not file.has_pixels and max(header.keys(), default=0) <= Tag("SeriesInstanceUID"):
        raise cut_short(file.member)  # It could belong to any series.
    return header.get("Modality") not in _NOT_SCANS


def cut_short(member: Member) -> InputError:
    state = "cut short or damaged" if member.size else "empty, as if a copy was cut short"
    return InputError(f"The DICOM file {member.mention} is {state}.")


def _uid(file: File) -> str:
    return text_of(file.header.get("SeriesInstanceUID"))


def _regrouped(groups: list[list[File]]) -> list[list[File]]:
    """Some anonymisers give each slice a series of its own."""
    kept = []
    lone: dict[tuple[str, ...], list[File]] = defaultdict(list)
    for files in groups:
        first = files[0]
        if len(files) == len(first.frames) == 1 and "ImagePositionPatient" in first.header:
            lone[tuple(text_of(first.header.get(each)) for each in _SHARED_BY_A_SERIES)] += files
        else:
            kept.append(files)
    for files in lone.values():
        kept += [files] if len(files) >= _LEAST_LONE_SLICES else [[file] for file in files]
    return kept


def _is_blank(member: Member) -> bool:
    """Empty, cut within the preamble, or given its size and never written."""
    with member.open() as stream:
        start = stream.read(2**12)
    return not start[: PREAMBLE_BYTES - 4].strip(b"\0") and (
        len(start) < PREAMBLE_BYTES or not start.strip(b"\0")
    )


def _share_out(blanks: list[Member], found: list[SeriesFiles]) -> None:
    """A blank that is named like the files of just one series is surely one of its slices."""
    patterns = [{_pattern(file.member) for file in each.files} for each in found]
    for blank in blanks:
        own = _pattern(blank)
        alike = [each for each, known in zip(found, patterns, strict=True) if own in known]
        if len(alike) == 1:
            alike[0].is_cut_short = True
            alike[0].blanks.insert(0, blank)
            continue
        for each, known in zip(found, patterns, strict=True):
            # Names that follow no pattern, such as checksums, leave only the ending to go by.
            is_irregular = len(known) > len(each.files) / 2
            if own in known or any(own[::2] == e[::2] and (e[2] or is_irregular) for e in known):
                each.blanks.append(blank)


def _pattern(member: Member) -> tuple[str, str, str]:
    """Its folder, its name with every number alike, and its ending."""
    path = PurePosixPath(member.name.lower())
    ending = path.suffix if path.suffix[1:].isalpha() else ""
    folder = "" if path.name.startswith(".") else str(path.parent)
    return folder, re.sub(r"\d[\d.]*", "0", path.name), ending
