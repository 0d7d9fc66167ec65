"""Streams that keep a small DICOM file from unpacking to more than a limit."""

import zipfile
from io import BytesIO
from typing import IO, cast

from pydicom.filereader import read_dataset
from pydicom.uid import DeflatedExplicitVRLittleEndian

from interslice.errors import InputError

PREAMBLE_BYTES = 132
_DEFLATED = DeflatedExplicitVRLittleEndian.encode()


class LimitedStream:
    """A stream that refuses, with `message`, to be read past `limit`."""

    def __init__(self, stream: IO[bytes], limit: int, message: str) -> None:
        self._stream, self._limit, self._message = stream, limit, message
        self.seek, self.tell = stream.seek, stream.tell

    def read(self, count: int = -1) -> bytes:
        if count < 0 or self.tell() + count > self._limit:
            raise InputError(self._message)
        return self._stream.read(count)


def find_deflated_start(start: bytes) -> int | None:
    """Return the offset of a file's deflated part, if it has one. `start` is its first bytes."""
    if _DEFLATED not in start:
        return None
    stream = BytesIO(start)
    stream.seek(PREAMBLE_BYTES if start[:PREAMBLE_BYTES].endswith(b"DICM") else 0)
    meta = read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2)
    is_deflated = meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian
    return stream.tell() if is_deflated else None


def open_inflated(stream: IO[bytes], size: int) -> IO[bytes]:
    """Open the next `size` bytes so that they are inflated only as far as they are read.

    pydicom would inflate them all at once.
    """
    entry = zipfile.ZipInfo()
    entry.compress_type, entry.compress_size, entry.file_size = zipfile.ZIP_DEFLATED, size, 2**62
    entry.CRC = None  # type: ignore[assignment]  # DICOM has none to test.
    return cast(IO[bytes], zipfile.ZipExtFile(stream, "r", entry))
