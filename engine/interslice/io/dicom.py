"""Finds the one DICOM series in a folder or a zip, or the series of one file."""

import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

import pydicom
from pydicom.errors import InvalidDicomError

from interslice.errors import InputError
from interslice.io.dicom_stack import SliceFile, stack
from interslice.volume import Volume

_Opener = Callable[[], IO[bytes]]
_IMAGE_MARKS = ("Rows", "Columns")
_NOT_SCANS = ("RTDOSE", "RTIMAGE", "SEG")


def read(path: Path) -> Volume:
    # pydicom's warnings quote tag values, which can identify the patient.
    with ExitStack() as opened, warnings.catch_warnings(action="ignore"):
        try:
            return stack(_only_series(_slice_files(path, opened)))
        except (zipfile.BadZipFile, zlib.error) as error:
            raise InputError("The zip is cut short or damaged.") from error


def _slice_files(path: Path, opened: ExitStack) -> list[SliceFile]:
    if path.is_dir():
        return list(_images(_in_folder(path, "**/*")))
    if path.suffix.lower() == ".zip":
        archive = opened.enter_context(zipfile.ZipFile(path))
        members = [member for member in archive.infolist() if not member.is_dir()]
        if any(member.flag_bits & 1 for member in members):
            raise InputError("The zip has a password. Unpack it first.")
        return list(_images({each.filename: partial(archive.open, each) for each in members}))
    chosen = list(_images({path.name: partial(_open_file, path)}))
    if not chosen:
        raise InputError("It is not a NIfTI file (.nii, .nii.gz), a DICOM image or a zip of them.")
    beside = _images(_in_folder(path.parent, "*"))
    return [each for each in beside if _series_of(each) == _series_of(chosen[0])]


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_folder(folder: Path, pattern: str) -> dict[str, _Opener]:
    files = sorted(path for path in folder.glob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): partial(_open_file, path) for path in files}


def _images(files: dict[str, _Opener]) -> Iterator[SliceFile]:
    for name, opener in files.items():
        try:
            with opener() as stream:
                header = pydicom.dcmread(stream, stop_before_pixels=True)
            is_image = all(mark in header for mark in _IMAGE_MARKS)
            kind = header.file_meta.get("MediaStorageSOPClassUID")
        except InvalidDicomError:
            continue
        except (PermissionError, zipfile.BadZipFile):
            raise
        except Exception as error:  # pydicom has no one type for a file that it cannot parse.
            raise InputError(f"The DICOM file {name} cannot be read.") from error
        if is_image and header.get("Modality") not in _NOT_SCANS:
            yield SliceFile(name, header, opener)
        elif not is_image and (not kind or "Image Storage" in kind.name):
            raise InputError(f"The DICOM file {name} is cut short or damaged.")


def _series_of(file: SliceFile) -> str:
    return str(file.header.get("SeriesInstanceUID"))


def _only_series(files: list[SliceFile]) -> list[SliceFile]:
    """The one series that could be a volume; scouts and screen captures are passed over."""
    by_series: dict[str, dict[str, SliceFile]] = defaultdict(dict)
    for file in files:
        # A copy counts once. Some anonymisers give all slices one UID, so that alone is no copy.
        place = [file.header.get(each) for each in ("InstanceNumber", "ImagePositionPatient")]
        identity = f"{file.header.get('SOPInstanceUID') or file.name} {place}"
        by_series[_series_of(file)][identity] = file
    series = [list(instances.values()) for instances in by_series.values()]
    if not series:
        raise InputError("It holds no DICOM images.")
    candidates = [each for each in series if _could_be_volume(each)] or series[:1]
    if len(candidates) > 1:
        listed = "; ".join(f"{len(each)} files such as {each[0].name}" for each in candidates)
        raise InputError(
            f"It holds {len(candidates)} series ({listed}). "
            "Open one file of the series that you want, unzipped."
        )
    return candidates[0]


def _could_be_volume(series: list[SliceFile]) -> bool:
    if any(file.frames > 1 for file in series):
        return True
    header = series[0].header
    placed = "ImagePositionPatient" in header and "LOCALIZER" not in (header.get("ImageType") or ())
    return placed and len(series) > 1
