"""Slices as numbered picture files, in a folder or a zip."""

import re
import warnings
from collections import defaultdict
from functools import partial
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from interslice._typing import Float64Array
from interslice.errors import InputError
from interslice.io import names
from interslice.io.container import Member, files_in, verify_unused
from interslice.io.formats.imagej import Calibration
from interslice.io.formats.tiff import check_can_be_decoded, stacks_in
from interslice.io.formats.tiff_scale import spacing_in
from interslice.io.guards import parse_errors
from interslice.io.info import VolumeInfo, unplaced_grid
from interslice.io.pixel_values import stacked
from interslice.io.registry import TIFF
from interslice.progress import check_cancelled

_NUMBER = re.compile(r"(\d+)")
_Stack = list[tuple[int, Member]]


class _Header(NamedTuple):
    """What one picture says before its pixels are decoded."""

    size: tuple[int, int]
    steps: Float64Array
    palette: bytes = b""
    is_rgb: bool = False
    calibration: Calibration = Calibration({})


def find(path: Path) -> list[VolumeInfo]:
    """The stack that one slice belongs to."""
    stacks = [each for each in _stacks(files_in(path)) if any(e.path == path for _, e in each)]
    if not stacks:
        _header(Member.of(path))
        raise InputError("It holds a single 2D image, and no numbered slices lie beside it.")
    return [_entry(path, stacks[0])]


def find_among(path: Path, files: list[Member]) -> list[VolumeInfo]:
    stacks = _stacks(files)
    used = {file.name for stack in stacks for _, file in stack}
    verify_unused(files, used)
    return [_entry(path, stack) for stack in stacks]


def _stacks(files: list[Member]) -> list[_Stack]:
    """Where names hold several numbers, the one that varies most counts the slices."""
    alike: dict[tuple[object, ...], list[tuple[list[int], Member]]] = defaultdict(list)
    for file in files:
        name = Path(file.name)
        parts = _NUMBER.split(name.name.lower())
        is_picture = names.suffix_of(name) in names.PICTURES + names.TIFF
        if is_picture and len(parts) > 1 and not name.name.startswith("."):
            alike[name.parent, *parts[::2]].append((list(map(int, parts[1::2])), file))
    stacks = []
    for family in alike.values():
        variety = [len(set(column)) for column in zip(*(each for each, _ in family), strict=True)]
        at = max(range(len(variety)), key=lambda n: (variety[n], n))
        apart: dict[tuple[int, ...], _Stack] = defaultdict(list)
        for numbers, file in sorted(family, key=lambda each: each[0][at]):
            # A number that is new in every name, such as a time, tells no stacks apart.
            others = [each for n, each in enumerate(numbers) if variety[n] < variety[at]]
            apart[tuple(others)].append((numbers[at], file))
        stacks += [apart[key] for key in sorted(apart) if len(apart[key]) > 1]
    return stacks


def _entry(path: Path, stack: _Stack) -> VolumeInfo:
    files = [file for _, file in stack]
    first = _header(files[0])
    grid, has_spacing = unplaced_grid((len(files), *first.size), first.steps)
    stored = VolumeInfo(
        path,
        f"{Path(files[0].name).suffix[1:].upper()} slices from {files[0].mention}",
        grid,
        partial(_read, stack),
        partial(_pixels, files[len(files) // 2]),
        tuple({file.path for file in files}),
        has_spacing=has_spacing,
    )
    return first.calibration.applied_to(stored)


def _read(stack: _Stack) -> NDArray[Any]:
    step = min(n - m for (m, _), (n, _) in pairwise(stack))
    for (m, before), (n, after) in pairwise(stack):
        if n == m:
            raise InputError(f"{before.mention} and {after.mention} have the same number.")
        if n - m != step and step:
            raise InputError(f"A slice is missing between {before.mention} and {after.mention}.")
    headers = [_header(file) for _, file in stack]
    for (_, file), header in zip(stack, headers, strict=True):
        if header.size != headers[0].size:
            raise InputError(f"{file.mention} differs in size from the first slice.")
    # An index means the same on every slice only if they all have one palette.
    longest = max((each.palette for each in headers), key=len)
    keeps_indices = all(longest.startswith(each.palette) and not each.is_rgb for each in headers)
    return stacked(enumerate(_pixels(file, keeps_indices) for _, file in stack), len(stack))


def _header(file: Member) -> _Header:
    check_cancelled()
    with parse_errors(_damaged(file), ValueError), file.open() as stream:
        if not _is_tiff(stream):
            picture = _picture(stream)
            palette = (
                picture.palette.getdata()[1] if picture.mode == "P" and picture.palette else b""
            )
            return _Header(picture.size[::-1], np.zeros(3), bytes(palette), "RGB" in picture.mode)
        with tifffile.TiffFile(stream) as tiff:
            if any(stacks_in(tiff)) and len(tiff.pages) > 1:
                raise InputError(f"{file.mention} is a stack by itself. Open that file.")
            check_can_be_decoded(page := tiff.pages.first)
            # A single slice gives no step to the next, unless it says so outright.
            steps = spacing_in(tiff, axis="T")
            calibration = Calibration(tiff.imagej_metadata or {})
            return _Header((page.imagelength, page.imagewidth), steps, calibration=calibration)


def _pixels(file: Member, keeps_indices: bool = True) -> NDArray[Any]:
    with parse_errors(_damaged(file)):
        with file.open() as stored:
            stream = BytesIO(stored.read())  # To its end, where a zip tests its checksum.
        if _is_tiff(stream):
            with tifffile.TiffFile(stream) as tiff:
                page = tiff.pages.first
                pixels = np.moveaxis(page.asarray(), 0, -1 if page.axes[0] == "S" else 0)
        else:
            _picture(stream).verify()  # Decoding a PNG does not test its checksums.
            picture = _picture(stream)
            # The indices of a coloured palette are labels or intensities; a grey one only stores.
            if picture.mode == "P":
                is_grey = not np.ptp(np.reshape(picture.getpalette() or (), (-1, 3)), axis=1).any()
                picture = picture if keeps_indices and not is_grey else picture.convert("RGBA")
            pixels = np.array(picture)
    return pixels.astype(np.uint8) if pixels.dtype == bool else pixels


def _picture(stream: IO[bytes]) -> Image.Image:
    # Our own limit is the error below, which comes at twice the size of this warning.
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    try:
        return Image.open(stream, formats=("PNG", "JPEG", "BMP"))
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0)
        raise InputError(f"A slice is past the limit of {limit:,} pixels.") from error


def _is_tiff(stream: IO[bytes]) -> bool:
    start = stream.read(4)
    stream.seek(0)
    return bool(re.match(TIFF, start))


def _damaged(file: Member) -> str:
    return f"{file.mention} is not a picture, or it is cut short or damaged."
