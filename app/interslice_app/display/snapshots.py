"""Pictures of a result as PNG, made without a display."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from interslice._typing import BoolArray
from interslice.curves.contours import mask_outlines
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.image.modality import looks_like_ct
from interslice.image.volume import Volume
from interslice.masks.sections import read_section
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import MaskStack, SliceIndex, interior_point, reslice, to_array
from interslice.segmentation import Segment
from interslice_app.display.number_format import index_text
from interslice_app.display.orientation import View, ViewAxes
from interslice_app.display.window_level import WindowLevel, auto_window_level
from interslice_resources.tables import CT_WINDOWS

_SIDE, _GAP, _COLUMNS = 400, 4, 3
_SMOOTHING = 2  # Lines are drawn this much larger, and then shrunk.
_WHITE = 225  # So that outlines show on what is brightest.
_ROOM, _LEAST_VOXELS = 1.3, 48
_REFERENCE_COLOUR = "#ff3030"
_PROJECTED_RANGE = 0.2, 0.995

_Outlined = Sequence[tuple[BoolArray, Any]]
"""Pixels on a slice, each with the colour of their outline."""


class _Frame(NamedTuple):
    """The cube that all tiles show: its centre as (i, j, k), and its side in millimetres."""

    grid: Grid
    centre: Sequence[float]
    side: float

    @staticmethod
    def around(grid: Grid, masks: MaskStack) -> "_Frame":
        """With no masks, the whole scan."""
        counts = np.array(grid.shape[::-1])
        box = to_array(masks)[0] if masks else Box.whole(grid.shape)
        low, high = np.flip([box.start, box.stop], axis=1)
        wanted = max(_ROOM * ((high - low) * grid.spacing).max(), _LEAST_VOXELS * min(grid.spacing))
        side = min(wanted, (counts * grid.spacing).max())
        half = np.minimum(side / np.array(grid.spacing), counts) / 2
        return _Frame(grid, (np.clip((low + high) / 2, half, counts - half) - 0.5).tolist(), side)


def between_keys(volume: Volume, segment: Segment) -> bytes:
    """Six slices, from a structure's first key to its last."""
    keys, window = sorted(segment.structure.keys), auto_window_level(volume)
    axis, frame = keys[0].axis, _Frame.around(volume.grid, {})
    view = next(each for each in View if ViewAxes.of(volume.grid, each).through is axis)
    tiles = []
    for n in np.linspace(keys[0].slice, keys[-1].slice, 2 * _COLUMNS).round().astype(int).tolist():
        is_key, inside = (
            (axis, n) in keys,
            read_section(segment.masks, volume.grid, SliceIndex(axis, n)),
        )
        shades = window.shades(axis.slices(volume.voxels)[n], volume.inverted)
        caption = f"{index_text(axis, n)}: {'drawn' if is_key else 'filled'}"
        outlined = [(inside, "white" if is_key else segment.colour)]
        tiles.append(_tile(frame, view, shades, outlined, caption))
    return _sheet(tiles)


def three_views(
    volume: Volume, segments: Sequence[Segment], reference: Sequence[MaskStack]
) -> bytes:
    """Slices that cross within the first segment, where another curve would help it most."""
    grid, first = volume.grid, next((each for each in segments if each.slices), None)
    at = _weak_spot(first) if first else {axis: grid.count(axis) // 2 for axis in Axis}
    frame, tiles = _Frame.around(grid, first.slices if first else {}), []
    window = _window_for(volume, first) if first else auto_window_level(volume)
    for view in View:
        axis = ViewAxes.of(grid, view).through
        plane = SliceIndex(axis, at[axis])
        shades = window.shades(axis.slices(volume.voxels)[plane.slice], volume.inverted)
        outlined = [(read_section(e, grid, plane), c) for e, c in _coloured(segments, reference)]
        caption = f"{view.title_on(grid)}, {index_text(*plane)}"
        tiles.append(_tile(frame, view, shades, outlined, caption))
    return _sheet(tiles)


def projections(
    volume: Volume, segments: Sequence[Segment], reference: Sequence[MaskStack], dark: bool
) -> bytes:
    """The scan's brightest or darkest voxels along each axis, under the structures' shadows."""
    grid, tiles = volume.grid, []
    cropped = [(to_array(e), colour) for e, colour in _coloured(segments, reference)]
    for view in View:
        axis = ViewAxes.of(grid, view).through
        extreme = (np.min if dark else np.max)(volume.voxels, axis.dimension).astype(np.float32)
        low, high = np.quantile(extreme, _PROJECTED_RANGE)
        outlined = []
        for (box, inside), colour in cropped:
            shadow = np.zeros(grid.slice_shape(axis), bool)
            shadow[box[: axis.dimension] + box[axis.dimension + 1 :]] = inside.any(axis.dimension)
            outlined.append((shadow, colour))
        caption = f"{view.title_on(grid)} projection"
        shades = (extreme - low) / ((high - low) or 1)
        tiles.append(_tile(_Frame.around(grid, {}), view, shades, outlined, caption))
    return _sheet(tiles)


def _window_for(volume: Volume, segment: Segment) -> WindowLevel:
    """Bone and lung show nothing in a CT's usual window."""
    window, (box, inside) = auto_window_level(volume), to_array(segment.slices)
    shade = window.shades(np.median(volume.voxels[box][inside]))
    if 0 < shade < 1 or not looks_like_ct(volume):
        return window
    return WindowLevel(*CT_WINDOWS["Bone" if shade > 0 else "Lung"])


def _weak_spot(segment: Segment) -> dict[Axis, int]:
    masks, plane = segment.slices, segment.suggestion
    if not plane:
        return interior_point(masks)
    there = reslice(plane.axis, masks).get(plane)
    return interior_point({plane: there} if there else masks) | {plane.axis: plane.slice}


def _coloured(
    segments: Sequence[Segment], reference: Sequence[MaskStack]
) -> Iterator[tuple[MaskStack, Any]]:
    yield from ((each, _REFERENCE_COLOUR) for each in reference)
    yield from ((each.masks, each.colour) for each in reversed(segments))


def _tile(
    frame: _Frame, view: View, shades: NDArray[Any], outlined: _Outlined, caption: str
) -> Image.Image:
    grid, axes, side = frame.grid, ViewAxes.of(frame.grid, view), _SMOOTHING * _SIDE
    scale, corner = np.empty(2), np.empty(2)
    for n, (axis, sign) in enumerate(
        [(axes.across, axes.across_sign), (axes.down, axes.down_sign)]
    ):
        centre = frame.centre[axis.number] + 0.5
        scale[n] = side * grid.step(axis) / frame.side
        corner[n] = (centre if sign > 0 else grid.count(axis) - centre) - side / scale[n] / 2
    grey = Image.fromarray((_WHITE * np.clip(axes.upright(shades), 0, 1)).astype(np.uint8))
    extent = *corner, *(corner + side / scale)
    tile = grey.transform((side, side), Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(tile := tile.convert("RGB"))
    for inside, colour in outlined:
        for line in mask_outlines(SliceMask.of(axes.upright(inside))):
            points = (np.vstack([line, line[:1]]) + 0.5 - corner) * scale
            pen.line(points.ravel().tolist(), colour, width=4)
    pen = ImageDraw.Draw(tile := tile.reduce(_SMOOTHING))
    lettering: dict[str, Any] = {"font_size": 15, "stroke_width": 2, "stroke_fill": "black"}
    pen.text((8, 6), caption, "white", **lettering)
    if grid.is_oriented:
        for letter, x in zip(view.letters, (12, _SIDE - 12), strict=False):
            pen.text((x, _SIDE / 2), letter, "white", anchor="mm", **lettering)
    return tile


def _sheet(tiles: Sequence[Image.Image]) -> bytes:
    pitch = _SIDE + _GAP
    sheet = Image.new("RGB", (_COLUMNS * pitch - _GAP, len(tiles) // _COLUMNS * pitch - _GAP))
    for n, tile in enumerate(tiles):
        sheet.paste(tile, (n % _COLUMNS * pitch, n // _COLUMNS * pitch))
    sheet.save(stream := BytesIO(), "PNG", compress_level=3)
    return stream.getvalue()
