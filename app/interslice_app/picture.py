"""A contact sheet of a fill, made without a display."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from interslice.contours import mask_outlines
from interslice.io.atomic import replacing
from interslice.masks import SliceMask
from interslice.structures import Structure
from interslice.volume import Volume
from interslice_app.contrast import automatic_window
from interslice_app.orientation import View, ViewAxes

_COLUMNS, _ROWS, _ZOOM = 3, 2, 2


def save_picture(volume: Volume, structure: Structure, labels: Volume, path: Path) -> None:
    """Show axial slices from the structure's first key to its last, with their outlines."""
    axes = ViewAxes.of(volume.grid, View.AXIAL)
    axis = axes.through
    drawn = sorted(plane.slice for plane in structure.keys)
    window = automatic_window(volume)
    tiles = []
    for n in np.linspace(drawn[0], drawn[-1], _COLUMNS * _ROWS).round().astype(int).tolist():
        grey = np.clip(window.shades(axis.slices(volume.voxels)[n]), 0, 1) * 255
        tile = Image.fromarray(axes.upright(grey).astype(np.uint8)).convert("RGB")
        tile = tile.resize((tile.width * _ZOOM, tile.height * _ZOOM), Image.Resampling.BILINEAR)
        is_key = n in drawn
        colour = "white" if is_key else structure.colour
        pen = ImageDraw.Draw(tile)
        inside = axes.upright(axis.slices(labels.voxels)[n] == structure.label)
        for line in mask_outlines(SliceMask.of(inside)):
            pen.polygon(((line + 0.5) * _ZOOM).ravel().tolist(), outline=colour, width=2)
        pen.text((8, 6), f"Slice {n + 1}: {'drawn' if is_key else 'filled'}", colour, font_size=16)
        tiles.append(np.asarray(tile))
    sheet = np.vstack([np.hstack(tiles[n : n + _COLUMNS]) for n in range(0, len(tiles), _COLUMNS)])
    with replacing(path) as stream:
        Image.fromarray(sheet).save(stream, "PNG")
