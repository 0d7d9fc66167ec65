"""Slices as numbered picture files, in a folder or a zip."""

import re
import warnings
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from interslice.errors import InputError
from interslice.io import names
from interslice.io.entry import VolumeInfo, damage_means, unplaced_grid
from interslice.io.members import Member, files_in
from interslice.io.tiff import spacing_in
from interslice.io.voxels import grey, stacked

_NUMBER = re.compile(r"(\d+)")
_Stack = list[tuple[int, Member]]


def find(path: Path) -> list[VolumeInfo]:
    """The stack that one slice belongs to."""
    stacks = [each for each in _stacks(files_in(path)) if any(e.path == path for _, e in each)]
    if not stacks:
        _size_and_spacing(Member.of(path))
        raise InputError("It holds a single 2D image, and no numbered slices lie beside it.")
    return [_entry(path, stacks[0])]


def find_among(path: Path, files: list[Member]) -> list[VolumeInfo]:
    return [_entry(path, stack) for stack in _stacks(files)]


def _stacks(files: list[Member]) -> list[_Stack]:
    """Where names hold several numbers, the one that varies most counts the slices."""
    alike: dict[tuple[object, ...], list[tuple[list[int], Member]]] = defaultdict(list)
    for file in files:
        name = Path(file.name)
        parts = _NUMBER.split(name.name.lower())
        is_picture = names.ending_of(name) in names.PICTURES + names.TIFF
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
    size, steps = _size_and_spacing(files[0])
    return VolumeInfo(
        path,
        f"{Path(files[0].name).suffix[1:].upper()} slices from {files[0].name}",
        unplaced_grid((len(files), *size), [step or 1 for step in steps]),
        partial(_read, stack, size),
        partial(_pixels, files[len(files) // 2], size),
        tuple({file.path for file in files}),
        has_spacing=all(steps),
    )


def _read(stack: _Stack, size: tuple[int, int]) -> NDArray[Any]:
    step = min(n - m for (m, _), (n, _) in pairwise(stack))
    for (m, before), (n, after) in pairwise(stack):
        if n == m:
            raise InputError(f"{before.name} and {after.name} have the same number.")
        if n - m != step and step:
            raise InputError(f"A slice is missing between {before.name} and {after.name}.")
    return stacked(enumerate(_pixels(file, size) for _, file in stack), len(stack))


def _size_and_spacing(file: Member) -> tuple[tuple[int, int], list[float]]:
    with damage_means(_damaged(file)), file.open() as stream:
        if not _is_tiff(file):
            return _picture(stream).size[::-1], [0, 0, 0]
        with tifffile.TiffFile(stream) as tiff:
            if len(tiff.pages) > 1:
                raise InputError(f"{file.name} is a stack by itself. Open that file.")
            across, down, _ = spacing_in(tiff)
            return (tiff.pages.first.imagelength, tiff.pages.first.imagewidth), [across, down, 0]


def _pixels(file: Member, size: tuple[int, int]) -> NDArray[Any]:
    if _size_and_spacing(file)[0] != size:
        raise InputError(f"{file.name} differs in size from the first slice.")
    with damage_means(_damaged(file)), file.open() as stream:
        if _is_tiff(file):
            with tifffile.TiffFile(stream) as tiff:
                page = tiff.pages.first
                pixels = np.moveaxis(page.asarray(), 0, -1 if page.axes[0] == "S" else 0)
        else:
            picture = _picture(stream)
            # The indices of a coloured palette are labels or intensities; a grey one only stores.
            palette = np.reshape(picture.getpalette() or (), (-1, 3))
            is_grey = picture.mode == "P" and not np.ptp(palette, axis=1).any()
            pixels = np.array(picture.convert("L") if is_grey else picture)
    if pixels.dtype == bool:
        return pixels.astype(np.uint8)
    return grey(pixels) if pixels.ndim > 2 else pixels


def _picture(stream: Any) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(stream, formats=("PNG", "JPEG", "BMP"))
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0)
        raise InputError(f"A slice is past the limit of {limit:,} pixels.") from error


def _is_tiff(file: Member) -> bool:
    return names.ending_of(Path(file.name)) in names.TIFF


def _damaged(file: Member) -> str:
    return f"{file.name} is not a picture, or it is cut short or damaged."
