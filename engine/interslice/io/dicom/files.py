"""DICOM files, their frames, and the pixels of those."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_dataset
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import iter_pixels
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian, JPEGLSTransferSyntaxes

from interslice.errors import InputError
from interslice.grid import Doubles
from interslice.io.entry import damage_means
from interslice.io.members import Member
from interslice.io.voxels import grey, rescaled

MAX_HEADER_BYTES = 2**28
MAX_FRAMES = 500_000
UNREADABLE = "Its DICOM tags cannot be read."
_PREAMBLE = 128
# A file with no preamble starts with group 2 or 8, and soon names its class.
_BARE_STARTS, _STANDARD_UIDS = (b"\x02\x00", b"\x08\x00"), b"1.2.840.10008."
_MOST_GROWTH = 3  # Of pixels that do not compress, with their padding.

# The functional group in which an enhanced file keeps each attribute.
_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "ReferencedSegmentNumber": "SegmentIdentificationSequence",
    "EffectiveEchoTime": "MREchoSequence",
    "DiffusionBValue": "MRDiffusionSequence",
    "FrameType": "MRImageFrameTypeSequence",
    "NominalCardiacTriggerDelayTime": "CardiacSynchronizationSequence",
    **dict.fromkeys(("StackID", "TemporalPositionIndex"), "FrameContentSequence"),
    **dict.fromkeys(("RescaleSlope", "RescaleIntercept"), "PixelValueTransformationSequence"),
    **dict.fromkeys(
        ("PixelSpacing", "SliceThickness", "SpacingBetweenSlices"), "PixelMeasuresSequence"
    ),
}

# pydicom's complaints quote tag values, which can identify the patient.
logging.getLogger("pydicom").setLevel(logging.CRITICAL + 1)


@contextmanager
def parsing(message: str) -> Iterator[None]:
    with damage_means(message), warnings.catch_warnings(action="ignore"):
        yield


@dataclass(frozen=True, eq=False)
class File:
    member: Member
    header: Dataset
    pixels_at: int

    @staticmethod
    def of(member: Member) -> "File | None":
        """None for a file that is not DICOM."""
        with parsing(f"The file {member.name} is cut short or damaged."), member.open() as stream:
            start = stream.read(1024)
            is_bare = start.startswith(_BARE_STARTS) and _STANDARD_UIDS in start
            if start[_PREAMBLE:][:4] != b"DICM" and not is_bare:
                return None
            stream.seek(0)
            source: Any = _Capped(stream) if member.size > MAX_HEADER_BYTES else stream
            read = pydicom.dcmread(source, stop_before_pixels=True, force=True)
            if "TransferSyntaxUID" not in read.file_meta:
                is_implicit = read.original_encoding[0]
                syntax = ImplicitVRLittleEndian if is_implicit else ExplicitVRLittleEndian
                read.file_meta.TransferSyntaxUID = syntax
            return File(member, read, stream.tell())

    @property
    def has_pixels(self) -> bool:
        is_deflated = self.header.file_meta.TransferSyntaxUID.is_deflated
        has_size = "Rows" in self.header and "Columns" in self.header
        return has_size and (self.pixels_at < self.member.size or is_deflated)

    def check_is_whole(self) -> None:
        """pydicom gives what there is of a last element that is cut short."""
        last = self.header.get_item(max(self.header.keys()))
        is_short = isinstance(last, RawDataElement) and len(last.value or b"") < last.length
        if is_short or not (self.has_pixels or "ROIContourSequence" in self.header):
            raise InputError("It is cut short or damaged.")

    @cached_property
    def frames(self) -> list["Frame"]:
        count = int(self.header.get("NumberOfFrames") or 1)
        if count > MAX_FRAMES:
            raise InputError(f"{self.member.name} claims frames past the limit of {MAX_FRAMES:,}.")
        own = self.header.get("PerFrameFunctionalGroupsSequence") or ()
        shared = tuple(self.header.get("SharedFunctionalGroupsSequence") or ())[:1]
        return [Frame(self, n, (own[n], *shared) if n < len(own) else shared) for n in range(count)]

    def stored(self, indices: Sequence[int]) -> Iterator[NDArray[Any]]:
        """The pixels of some frames, as they are stored. Call it while `parsing`."""
        with damage_means(
            f"The pixels of {self.member.name} cannot be read: it is cut short, damaged, "
            "or compressed in an unusual way."
        ):
            data = self._with_pixels()
            syntax = data.file_meta.TransferSyntaxUID
            if data.BitsAllocated == 1 and not syntax.is_compressed:
                yield from (_bit_frame(data, index) for index in indices)
            else:
                # For JPEG-LS, pydicom's own first choice is much slower.
                plugin = "pyjpegls" if syntax in JPEGLSTransferSyntaxes else ""
                yield from iter_pixels(data, indices=indices, decoding_plugin=plugin)

    def _with_pixels(self) -> Dataset:
        header = self.header
        bits = header.Rows * header.Columns * header.BitsAllocated * header.SamplesPerPixel
        most = _MOST_GROWTH * len(self.frames) * bits // 8 + MAX_HEADER_BYTES
        if self.member.size - self.pixels_at > most:
            raise InputError(f"{self.member.name} is far larger than the image that it describes.")
        with self.member.open() as stream:
            if header.file_meta.TransferSyntaxUID.is_deflated:
                return pydicom.dcmread(stream)
            # Parsing the header again would take longer than reading the pixels.
            stream.seek(self.pixels_at)
            data = read_dataset(stream, *header.original_encoding)  # type: ignore[arg-type]
        data.update({tag: header.get_item(tag) for tag in header.keys() if tag >> 16 == 0x28})  # noqa: SIM118
        data.file_meta = header.file_meta
        return data


@dataclass(frozen=True, eq=False)
class Frame:
    file: File
    index: int
    groups: tuple[Dataset, ...]

    def get(self, keyword: str) -> Any:
        """From the frame's own groups, the shared ones, the top level, or a gamma camera's."""
        holders = [
            item for group in self.groups for item in group.get(_GROUPS.get(keyword, ""), ())
        ]
        for holder in (*holders, self.file.header):
            if (value := holder.get(keyword)) not in (None, ""):
                return value
        detectors = self.file.header.get("DetectorInformationSequence")
        return detectors[0].get(keyword) if detectors else None

    def numbers(self, keyword: str, count: int, default: float | None = None) -> Doubles:
        try:
            value = self.get(keyword)
            numbers = np.array(
                default if value is None else list(value) if count > 1 else value, float
            )
            numbers = numbers.reshape(count)
        except (TypeError, ValueError):
            numbers = np.array([np.nan])
        if not np.isfinite(numbers).all():
            raise InputError(
                f"It is not a volume: {self.file.member.name} has no usable {keyword}."
            )
        return numbers

    def number(self, keyword: str, default: float | None = None) -> float:
        return float(self.numbers(keyword, 1, default)[0])

    @cached_property
    def size(self) -> tuple[int, int]:
        return int(self.number("Rows")), int(self.number("Columns"))

    @cached_property
    def plane(self) -> Doubles:
        """Unit vectors along a row and down a column, then the pixel's size along each."""
        directions = self.numbers("ImageOrientationPatient", 6)
        steps = self.numbers("PixelSpacing", 2)[::-1]
        across, down = directions.reshape(2, 3)
        if (
            steps.min() <= 0
            or abs((across @ across) * (down @ down) - (across @ down) ** 2 - 1) > 0.02
        ):
            raise InputError("Its PixelSpacing or ImageOrientationPatient is impossible.")
        return np.concatenate([directions, steps])

    @cached_property
    def normal(self) -> Doubles:
        normal = np.cross(self.plane[:3], self.plane[3:6])
        return np.array(normal / np.linalg.norm(normal))

    @property
    def has_own_position(self) -> bool:
        return len(self.file.frames) == 1 or any(
            "PlanePositionSequence" in e for e in self.groups[:1]
        )

    @cached_property
    def corner(self) -> Doubles:
        """The LPS position of its first pixel."""
        stated = self.numbers("ImagePositionPatient", 3)
        if self.has_own_position:
            return stated
        return stated + self.index * self.number("SpacingBetweenSlices") * self.normal

    def affine(self, step: float) -> Doubles:
        """To LPS, for a stack that starts with this frame."""
        affine = np.eye(4)
        across, down = self.plane[:6].reshape(2, 3) * self.plane[6:, None]
        affine[:3] = np.transpose([across, down, self.normal * step, self.corner])
        return affine

    def values(self, stored: NDArray[Any]) -> NDArray[Any]:
        header = self.file.header
        if header.get("PhotometricInterpretation") == "PALETTE COLOR":
            stored = apply_color_lut(stored, header)
        if stored.ndim > 2:
            return grey(stored)
        if header.get("ModalityLUTSequence"):
            return apply_modality_lut(stored, header)
        return rescaled(stored, self.number("RescaleSlope", 1), self.number("RescaleIntercept", 0))


def _bit_frame(data: Dataset, index: int) -> NDArray[np.uint8]:
    """Frames of single bits follow each other with no padding, so one can start within a byte."""
    count = data.Rows * data.Columns
    byte, bit = divmod(index * count, 8)
    packed = np.frombuffer(data.PixelData, np.uint8, (bit + count + 7) // 8, byte)
    return np.unpackbits(packed, bitorder="little")[bit : bit + count].reshape(data.Rows, -1)


class _Capped:
    """A stream that refuses to give a header of absurd length, which a small zip can hold."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell

    def read(self, count: int = -1) -> bytes:
        if count < 0 or self.tell() + count > MAX_HEADER_BYTES:
            raise InputError(f"A header is past the limit of {MAX_HEADER_BYTES // 2**20} MB.")
        return self._stream.read(count)
