"""NRRD, with its voxels attached or in a file beside it."""

import bz2
import gzip
import math
import os
from collections.abc import Iterable, Mapping
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO

import nrrd
import numpy as np
from nibabel.affines import from_matvec
from numpy.typing import NDArray

from interslice.errors import InputError
from interslice.grid import Grid
from interslice.io.entry import LPS, VolumeInfo, damage_means, titles, unplaced_grid
from interslice.io.members import data_file
from interslice.io.voxels import MILLIMETRES_BY_UNIT, grey, read_block
from interslice.volume import Volume, check_size

DAMAGED = "It is not a NRRD file, or it is cut short or damaged."
_MAX_HEADER_BYTES = 2**24
_SIGNS_BY_SPACE = {
    **dict.fromkeys(("right-anterior-superior", "ras"), (1, 1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las"), (-1, 1, 1)),
    **dict.fromkeys(("left-posterior-superior", "lps"), (-1, -1, 1)),
}
_COLOURS = ("rgb-color", "rgba-color", "3-color", "4-color")
_SPATIAL = ("domain", "space", "???", "none")


class NrrdFile:
    """`extra` is the one axis that is not spatial, if there is one, in the file's order."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as stream:
            lines = []
            while (line := stream.readline(_MAX_HEADER_BYTES)).strip(b"\r\n"):
                lines.append(line.decode("utf-8", "replace"))
                if stream.tell() >= _MAX_HEADER_BYTES or not lines[0].startswith("NRRD"):
                    raise InputError(DAMAGED)
            self._start = stream.tell()
        self.header: dict[str, Any] = nrrd.read_header(lines)
        self.data = path
        if name := self._field("data file"):
            self.data, self._start = data_file(path, name), 0
        self._sizes: list[int] = self.header["sizes"].tolist()
        axes = self._spatial_axes()
        others = [axis for axis in range(len(self._sizes)) if axis not in axes]
        if len(axes) != 3 or len(others) > 1 or min(self._sizes) < 1:
            raise InputError(f"It is not a volume: its sizes are {self._sizes}.")
        check_size(self._sizes)
        self.extra = others[0] if others else None
        self.count = math.prod(self._sizes[axis] for axis in others)
        kinds = self.header.get("kinds")
        self.is_colour = bool(others and kinds and kinds[others[0]].lower() in _COLOURS)
        self.grid, self.has_spacing = self._grid(axes)

    def layers(self) -> NDArray[Any]:
        """All the voxels, as [extra, k, j, i]."""
        with damage_means(DAMAGED):
            block = self._block()
        return block[None] if self.extra is None else np.moveaxis(block, -1 - self.extra, 0)

    def _field(self, name: str, default: Any = None) -> Any:
        return self.header.get(name, self.header.get(name.replace(" ", ""), default))

    def _spatial_axes(self) -> list[int]:
        if (directions := self.header.get("space directions")) is not None:
            return [n for n, each in enumerate(directions) if np.isfinite(each).all()][:3]
        kinds = self.header.get("kinds") or ["domain"] * len(self._sizes)
        return [n for n, kind in enumerate(kinds) if kind.lower() in _SPATIAL][:3]

    def _grid(self, axes: list[int]) -> tuple[Grid, bool]:
        i, j, k = (self._sizes[axis] for axis in axes)
        units = self.header.get("space units") or self.header.get("units") or ["mm"]
        scale = MILLIMETRES_BY_UNIT.get(next(filter(None, units), "mm").lower(), 1)
        if "space directions" not in self.header:
            steps = scale * np.abs(self.header.get("spacings", np.full(4, np.nan))[axes])
            grid = unplaced_grid((k, j, i), np.nan_to_num(steps, nan=1).tolist())
            return grid, bool(np.isfinite(steps).all())
        space = self.header.get("space", "").lower().removesuffix("-time")
        origin = np.nan_to_num(self.header.get("space origin", np.zeros(3))[:3])
        affine = from_matvec(scale * self.header["space directions"][axes, :3].T, scale * origin)
        signs = np.diag([*_SIGNS_BY_SPACE[space], 1]) if space in _SIGNS_BY_SPACE else LPS
        return Grid((k, j, i), signs @ affine, is_oriented=space in _SIGNS_BY_SPACE), True

    def _block(self) -> NDArray[Any]:
        shape, dtype = self._sizes[::-1], nrrd.reader._determine_datatype(self.header)
        encoding, skip = self.header["encoding"].lower(), self._field("byte skip", 0)
        with self.data.open("rb") as stored:
            stored.seek(self._start)
            for _ in range(min(self._field("line skip", 0), _MAX_HEADER_BYTES)):
                stored.readline()
            if encoding in ("ascii", "text", "txt"):
                return np.fromfile(stored, dtype, math.prod(shape), " ").reshape(shape)
            stream: BufferedIOBase = stored
            if encoding in ("gzip", "gz"):
                stream = gzip.GzipFile(fileobj=stored)
            elif encoding in ("bzip2", "bz2"):
                stream = bz2.BZ2File(stored)
            elif encoding != "raw":
                raise InputError(f"The encoding {encoding:.20} cannot be read.")
            if skip < 0:
                stream.seek(-math.prod(shape) * dtype.itemsize, os.SEEK_END)
            elif skip:
                stream.seek(skip, os.SEEK_CUR)
            block = read_block(stream, shape, dtype)
            stream.read(1)  # Only at its end is a compressed stream checked.
            return block


def find(path: Path) -> list[VolumeInfo]:
    def read(number: int) -> NDArray[Any]:
        layers = file.layers()
        if file.is_colour:
            return grey(np.moveaxis(layers, 0, -1))
        return layers[0] if len(layers) == 1 else np.array(layers[number])

    with damage_means(DAMAGED):
        file = NrrdFile(path)
    entry = partial(VolumeInfo, path, grid=file.grid, files=(path, file.data))
    return [
        entry(title, read=partial(read, n), has_spacing=file.has_spacing)
        for n, title in enumerate(titles("NRRD", 1 if file.is_colour else file.count))
    ]


def write(volume: Volume, stream: BinaryIO, ending: str) -> None:
    dtype = np.dtype(np.float32) if volume.voxels.dtype == np.float16 else volume.voxels.dtype
    write_slices(stream, volume.grid, dtype, 1, volume.voxels, {})


def write_slices(
    stream: BinaryIO,
    grid: Grid,
    dtype: np.dtype[Any],
    layers: int,
    slices: Iterable[NDArray[Any]],
    texts: Mapping[str, str],
) -> None:
    """`slices` are [j, i], or [j, i, layer]. pynrrd's own writer takes no names beyond ASCII."""
    *directions, origin = map(nrrd.format_vector, (LPS @ grid.affine)[:3].T)
    listed = layers > 1
    fields = {
        "type": {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name),
        "dimension": 3 + listed,
        "space": "left-posterior-superior",
        "sizes": " ".join(map(str, [layers] * listed + list(grid.shape[::-1]))),
        "space directions": " ".join(["none"] * listed + directions),
        "kinds": " ".join(["list"] * listed + ["domain"] * 3),
        "endian": "little",
        "encoding": "gzip",
        "space origin": origin,
    }
    lines = [f"{name}: {value}" for name, value in fields.items()]
    lines += [name + ":=" + text.replace("\\", "\\\\") for name, text in texts.items()]
    stream.write("\n".join(["NRRD0004", *lines, "", ""]).encode("utf-8", "replace"))
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=stream, mtime=0) as compressed:
        for pixels in slices:
            compressed.write(pixels.astype(dtype.newbyteorder("<"), copy=False).tobytes())
