"""Decodes the frames of a DICOM image, with pydicom or, where it cannot, with imagecodecs."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import iter_pixels

from interslice.errors import InputError

_DEFLATED_FRAMES = "1.2.840.10008.1.2.8.1"
_JPEG_XL = "1.2.840.10008.1.2.4.110", "1.2.840.10008.1.2.4.112"
_RLE_HEADER_BYTES = 64


def decode_frames(data: Dataset, indices: Sequence[int]) -> Iterator[NDArray[Any]]:
    """Yield the pixels of some frames as they are stored.

    `data` must hold the pixel data and the tags of group 0028, which describe them.
    """
    syntax = uid.UID(str(data.file_meta.TransferSyntaxUID))
    is_binary = data.BitsAllocated == 1
    if is_binary and syntax in uid.UncompressedTransferSyntaxes:
        # Such frames follow each other with no padding, so one can start within a byte.
        yield from (
            _unpack_bits(data, data.PixelData, n * data.Rows * data.Columns) for n in indices
        )
    elif syntax in (_DEFLATED_FRAMES, *_JPEG_XL) or (is_binary and syntax == uid.RLELossless):
        yield from (_decode_with_imagecodecs(data, index) for index in indices)
    elif not _has_decoder(syntax):
        raise InputError(
            f"Its pixels are encoded as {_describe_syntax(syntax)}, which cannot be read."
        )
    elif syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        yield from (_decode_lossy_jpeg(data, index) for index in indices)
    else:
        # For JPEG-LS, pydicom's own first choice is much slower.
        plugin = "pyjpegls" if syntax in uid.JPEGLSTransferSyntaxes else ""
        yield from iter_pixels(data, indices=indices, decoding_plugin=plugin)


def _has_decoder(syntax: uid.UID) -> bool:
    try:
        return bool(get_decoder(syntax).is_available)
    except NotImplementedError:
        return False


def _describe_syntax(syntax: uid.UID) -> str:
    return f"the transfer syntax {syntax:.64}" if syntax.name == syntax else syntax.name


def _decode_lossy_jpeg(data: Dataset, index: int) -> NDArray[Any]:
    try:
        (pixels,) = iter_pixels(data, indices=[index])
    except RuntimeError:  # Its decoders refuse odd scan headers, which libjpeg-turbo accepts.
        return _decode_with_imagecodecs(data, index)
    return pixels


def _decode_with_imagecodecs(data: Dataset, index: int) -> NDArray[Any]:
    """Decode one frame of an encoding that pydicom cannot read."""
    import imagecodecs  # It is slow to import.

    syntax, count = data.file_meta.TransferSyntaxUID, int(data.get("NumberOfFrames") or 1)
    frame = get_frame(data.PixelData, index, number_of_frames=count)
    shape = [data.Rows, data.Columns]
    if data.SamplesPerPixel > 1:
        shape.append(data.SamplesPerPixel)
    if syntax == uid.RLELossless:
        return _unpack_bits(data, imagecodecs.packbits_decode(frame[_RLE_HEADER_BYTES:]), 0)
    dtype = f"<{'i' if data.PixelRepresentation else 'u'}{max(data.BitsAllocated // 8, 1)}"
    if syntax == _DEFLATED_FRAMES:
        size = math.ceil(math.prod(shape) * data.BitsAllocated / 8)
        plain = imagecodecs.deflate_decode(frame, raw=True, out=size + 1)
        if data.BitsAllocated == 1:
            return _unpack_bits(data, plain, 0)
        pixels = np.frombuffer(plain, dtype, min(len(plain), size) // np.dtype(dtype).itemsize)
    elif syntax in _JPEG_XL:
        pixels = imagecodecs.jpegxl_decode(frame)
    elif not frame.rstrip(b"\0\xff").endswith(b"\xff\xd9"):
        raise EOFError  # libjpeg-turbo would make up the rest.
    else:
        pixels = imagecodecs.jpeg8_decode(frame)
    if pixels.size != math.prod(shape):
        raise EOFError
    unused = data.BitsAllocated - data.BitsStored  # Shifting them out and in extends a sign.
    return np.asarray(pixels.astype(dtype).reshape(shape) << unused >> unused)


def _unpack_bits(data: Dataset, packed: Any, start: int) -> NDArray[np.uint8]:
    """Unpack a frame of one bit for each pixel, which begins at the bit `start` of `packed`."""
    count, (byte, bit) = data.Rows * data.Columns, divmod(start, 8)
    used = np.frombuffer(packed or b"", np.uint8)[byte : byte + (bit + count + 7) // 8]
    if 8 * len(used) < bit + count:
        raise EOFError
    return np.unpackbits(used, bitorder="little")[bit : bit + count].reshape(data.Rows, -1)
