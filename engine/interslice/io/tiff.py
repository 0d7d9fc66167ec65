"""Multi-page TIFF, with the spacing that ImageJ or OME gives."""

import logging
import math
import struct
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.grid import Grid
from interslice.io.entry import VolumeInfo, damage_means, titles, unplaced_grid
from interslice.io.voxels import MILLIMETRES_BY_UNIT, grey
from interslice.volume import Volume, check_size

_DAMAGED = "It is not a TIFF file, or it is cut short or damaged."
# TIFF has no field for a place in space, so this one is our own.
_AFFINE = "interslice_affine"
_IMAGEJ_TYPES = ("uint8", "uint16", "int16", "float32")
_MILLIMETRES_BY_UNIT_CODE = {2: 25.4, 3: 10.0, 4: 1.0, 5: 1e-3}
_PAPER_DOTS_PER_INCH = (1, 72, 96, 100, 144, 150, 300, 600)

# tifffile prints its complaints itself. Those that matter are raised here.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def find(path: Path) -> list[VolumeInfo]:
    with damage_means(_DAMAGED), tifffile.TiffFile(path) as file:
        _check_is_whole(file)
        found = _volumes(path, file)
    if found:
        return found
    from interslice.io import numbered

    return numbered.find(path)


def _check_is_whole(file: tifffile.TiffFile) -> None:
    """tifffile gives the pages of a truncated file as if they were all."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    (following,) = struct.unpack(file.tiff.offsetformat, file.filehandle.read(file.tiff.offsetsize))
    if following or (file.is_imagej and file.series[0].kind != "imagej"):
        raise InputError(_DAMAGED)


def _volumes(path: Path, file: tifffile.TiffFile) -> list[VolumeInfo]:
    steps, found = spacing_in(file), []
    # Pages that were added one at a time each make a series of their own.
    is_paged = len(file.series) > 1 and len({(e.shape, e.axes) for e in file.series}) == 1
    for number, series in enumerate(file.series):
        axes, shape, which = series.axes, series.shape, {"series": number}
        if is_paged and not axes.strip("YXS"):
            if number:
                break
            axes, shape = "Z" + axes, (len(file.pages), *shape)
            which = {"key": slice(None)}  # type: ignore[dict-item]
        stacking = [n for n, axis in enumerate(axes) if axis not in "YXS"]
        if not stacking and dict(zip(axes, shape, strict=True)).get("S", 1) > 4:
            axes, stacking = axes.replace("S", "Z"), [axes.index("S")]
        if not stacking:
            continue
        check_size(shape[::-1])
        deep = axes.index("Z") if "Z" in axes else max(stacking, key=lambda n: (shape[n], n))
        others = [n for n in stacking if n != deep]
        order = [*others, deep, *(axes.index(axis) for axis in "YXS" if axis in axes)]
        grid = _grid([shape[n] for n in order[len(others) :][:3]], steps, _description(file))
        kind = "TIFF" if len(file.series) == 1 or is_paged else f"TIFF, series {number + 1}"
        for n, title in enumerate(titles(kind, math.prod(shape[each] for each in others))):
            at = np.unravel_index(n, [shape[each] for each in others])
            read = partial(_read, path, which, order, at)
            found.append(VolumeInfo(path, title, grid, read, has_spacing=all(steps)))
    return found


def _read(path: Path, which: dict[str, Any], order: list[int], at: Any) -> NDArray[Any]:
    with damage_means(_DAMAGED):
        voxels: NDArray[Any] = tifffile.imread(path, **which).transpose(order)[at]
    if voxels.ndim > 3:
        return grey(voxels)
    return np.array(voxels) if at else voxels


def _description(file: tifffile.TiffFile) -> Mapping[str, Any]:
    return file.imagej_metadata or next(iter(file.shaped_metadata or ()), {})


def _grid(shape: list[int], steps: list[float], description: Mapping[str, Any]) -> Grid:
    """The affine is not believed once another program has changed the stack's size."""
    size, _, affine = str(description.get(_AFFINE, "")).partition(":")
    if size.split() != list(map(str, shape)):
        return unplaced_grid(shape, [step or 1 for step in steps])
    return Grid((shape[0], shape[1], shape[2]), np.array(affine.split(), float).reshape(4, 4))


def spacing_in(file: tifffile.TiffFile) -> list[float]:
    """Millimetres along i, j and k, with 0 for what the file does not say."""
    if file.ome_metadata:
        pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
        given = {} if pixels is None else pixels.attrib
        return [
            float(given.get(f"PhysicalSize{axis}", 0))
            * MILLIMETRES_BY_UNIT.get(given.get(f"PhysicalSize{axis}Unit", "um"), 0)
            for axis in "XYZ"
        ]
    page, description = file.pages.first, _description(file)
    unit = MILLIMETRES_BY_UNIT.get(str(description.get("unit")).lower(), 0)
    # ImageJ leaves out a spacing of one unit.
    depth = abs(float(description.get("spacing", 1 if file.is_imagej else 0))) * unit
    dots = page.resolution
    if not unit and round(dots[0]) not in _PAPER_DOTS_PER_INCH:
        unit = _MILLIMETRES_BY_UNIT_CODE.get(page.resolutionunit, 0)
    return [*(unit / each if each else 0 for each in dots), depth]


def write(volume: Volume, stream: BinaryIO, ending: str) -> None:
    across, down, deep = volume.spacing
    description: dict[str, Any] = {"axes": "ZYX", "unit": "mm", "spacing": deep}
    if volume.grid.is_oriented:
        size, affine = (" ".join(map(str, each)) for each in (volume.shape, volume.affine.flat))
        description[_AFFINE] = f"{size}:{affine}"
    tifffile.imwrite(
        stream,
        volume.voxels,
        imagej=volume.voxels.dtype.name in _IMAGEJ_TYPES,
        photometric="minisblack",
        compression="zlib",
        resolution=(1 / across, 1 / down),
        resolutionunit="NONE",
        metadata=description,
    )
