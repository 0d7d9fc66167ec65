"""Multi-page TIFF, with the spacing that ImageJ or OME gives."""

import logging
import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.image.grid import Grid
from interslice.image.volume import Volume, check_size
from interslice.io.formats.imagej import Calibration
from interslice.io.formats.tiff_scale import description_of, spacing_in
from interslice.io.guards import parse_errors
from interslice.io.info import VolumeInfo, titles, unplaced_grid
from interslice.progress import check_cancelled

_DAMAGED = "It is not a TIFF file, or it is cut short or damaged."
# TIFF has no field for a place in space, so this one is our own.
_AFFINE = "interslice_affine"
_IMAGEJ_TYPES = ("uint8", "uint16", "int16", "float32")
_PAGES_AT_ONCE = 32

# tifffile prints its complaints itself. Those that matter are raised here.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


class _Stack(NamedTuple):
    """One series of the file. It `is_paged` if it is all the pages, which name no series."""

    series: int
    axes: str
    shape: tuple[int, ...]
    is_paged: bool = False

    @property
    def depth(self) -> int:
        """The place among `axes` of the one that counts slices."""
        stacking = [n for n, axis in enumerate(self.axes) if axis not in "YXS"]
        return (
            self.axes.index("Z")
            if "Z" in self.axes
            else max(stacking, key=lambda n: (self.shape[n], n))
        )

    @property
    def others(self) -> list[int]:
        """The places of the axes that count volumes."""
        return [n for n, axis in enumerate(self.axes) if axis not in "YXS" and n != self.depth]

    @property
    def order(self) -> list[int]:
        return [*self.others, self.depth, *(self.axes.index(e) for e in "YXS" if e in self.axes)]


def find(path: Path) -> list[VolumeInfo]:
    with parse_errors(_DAMAGED, ValueError, struct.error), tifffile.TiffFile(path) as file:
        _check_is_whole(file)
        found = [each for stack in stacks_in(file) for each in _volumes(path, file, stack)]
        if not found and sum(not each.keyframe.is_reduced for each in file.series) > 1:
            raise InputError("Its pages differ in size or in kind, so they make no stack.")
    if found:
        return found
    from interslice.io.formats import image_sequence

    return image_sequence.find(path)


def stacks_in(file: tifffile.TiffFile) -> Iterator[_Stack]:
    every = file.series
    # Pages that were added one at a time each make a series of their own.
    is_paged = len(every) > 1 and len({(e.shape, e.axes, e.dtype) for e in every}) == 1
    for number, series in enumerate(every):
        axes, shape = series.axes, series.shape
        if len(own := _own_size(file)) == 3 and math.prod(own) == math.prod(shape):
            axes, shape = ("ZYX", own) if 1 in own else (axes, shape)  # tifffile drops sides of 1.
        if not {"X", "Y"} <= set(axes):
            continue
        if is_paged and not axes.strip("YXS"):
            yield _Stack(0, "Z" + axes, (len(file.pages), *shape), is_paged=True)
            return
        if not axes.strip("YXS") and dict(zip(axes, shape, strict=True)).get("S", 1) > 4:
            axes = axes.replace("S", "Z")
        if axes.strip("YXS"):
            yield _Stack(number, axes, shape)


def check_can_be_decoded(page: tifffile.TiffPage) -> None:
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", f"method {page.compression}")
        raise InputError(f"Its pixels are compressed with {name}, which cannot be read.")


def _check_is_whole(file: tifffile.TiffFile) -> None:
    """tifffile gives the pages of a truncated file as if they were all."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    (following,) = struct.unpack(file.tiff.offsetformat, file.filehandle.read(file.tiff.offsetsize))
    if following or not file.series or (file.is_imagej and file.series[0].kind == "generic"):
        raise InputError(_DAMAGED)


def _volumes(path: Path, file: tifffile.TiffFile, stack: _Stack) -> Iterator[VolumeInfo]:
    check_size(stack.shape[::-1])
    check_can_be_decoded(file.series[stack.series].keyframe)
    grid, has_spacing = _grid(file, stack)
    calibration, counts = (
        Calibration(file.imagej_metadata or {}),
        [stack.shape[n] for n in stack.others],
    )
    is_alone = len(file.series) == 1 or stack.is_paged
    kind = "TIFF" if is_alone else f"TIFF, series {stack.series + 1}"
    for n, title in enumerate(titles(kind, math.prod(counts))):
        read = partial(_read, path, stack, np.unravel_index(n, counts))
        yield calibration.applied_to(VolumeInfo(path, title, grid, read, has_spacing=has_spacing))


def _read(path: Path, stack: _Stack, at: Any) -> NDArray[Any]:
    with parse_errors(_DAMAGED, ValueError), tifffile.TiffFile(path) as file:
        series = file.series[stack.series]
        pages = file.pages if stack.is_paged else series.pages
        if any(page is None for page in pages):  # tifffile would make them up from zeros.
            raise InputError("Some of its slices are missing. Are they in other files?")
        # ImageJ gives a very large stack a single page, which can only be read whole.
        if len(pages) * series.keyframe.size != math.prod(stack.shape):
            block = series.asarray()
        else:
            block = np.empty((len(pages), series.keyframe.size), series.dtype)
            for start in range(0, len(pages), _PAGES_AT_ONCE):
                check_cancelled()
                part = slice(start, start + _PAGES_AT_ONCE)
                read = file.asarray(key=part, series=None if stack.is_paged else series)
                block[part] = read.reshape(block[part].shape)
        voxels: NDArray[Any] = block.reshape(stack.shape).transpose(stack.order)[at]
    return np.array(voxels) if at else voxels


def _own_size(file: tifffile.TiffFile) -> tuple[int, ...]:
    """The shape with which Interslice wrote the file, or none."""
    return tuple(map(int, str(description_of(file).get(_AFFINE, "")).partition(":")[0].split()))


def _grid(file: tifffile.TiffFile, stack: _Stack) -> tuple[Grid, bool]:
    """Our affine is not believed once another program has changed the stack's size."""
    k, j, i = (stack.shape[n] for n in stack.order[len(stack.others) :][:3])
    affine = str(description_of(file).get(_AFFINE, "")).partition(":")[2]
    if affine and _own_size(file) == (k, j, i):
        return Grid((k, j, i), np.array(affine.split(), float).reshape(4, 4)), True
    steps = spacing_in(file, stack.series, stack.axes[stack.depth])
    grid, has_spacing = unplaced_grid((k, j, i), steps)
    # Up to 0.7.0, every series was given the spacing of the first.
    first = unplaced_grid((k, j, i), spacing_in(file))[0].affine
    return replace(grid, aliases=(first,)), has_spacing


def write(volume: Volume, stream: BinaryIO, ending: str) -> None:
    across, down, deep = volume.spacing
    description: dict[str, Any] = {"axes": "ZYX", "unit": "mm", "spacing": deep}
    size, affine = (" ".join(map(str, each)) for each in (volume.shape, volume.affine.flat))
    description[_AFFINE] = f"{size}:{affine if volume.grid.is_oriented else ''}"
    tifffile.imwrite(
        stream,
        volume.with_missing_values(),
        # For ImageJ, tifffile would take a last axis of 1 for the samples of a pixel.
        imagej=volume.voxels.dtype.name in _IMAGEJ_TYPES and volume.shape[2] > 1,
        photometric="minisblack",
        compression="zlib",
        resolution=(1 / across, 1 / down),
        resolutionunit="NONE",
        metadata=description,
    )
