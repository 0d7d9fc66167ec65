"""The size of a TIFF's voxels, from OME's fields, ImageJ's, or its resolution."""

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from interslice._typing import Float64Array
from interslice.io.units import millimetres_in

_MILLIMETRES_BY_UNIT_CODE = {2: 25.4, 3: 10.0, 4: 1.0, 5: 1e-3}
_PAPER_DOTS_PER_INCH = (1, 72, 96, 100, 144, 150, 300, 600)


def description_of(file: tifffile.TiffFile, series: int = 0) -> Mapping[str, Any]:
    shaped = file.shaped_metadata or ()
    return file.imagej_metadata or (shaped[series] if series < len(shaped) else {})


def spacing_in(file: tifffile.TiffFile, series: int = 0, axis: str = "Z") -> Float64Array:
    """Millimetres along i, j and k, with 0 for what it does not say. `axis` is what k counts."""
    if file.ome_metadata:
        steps = _of_ome(file, series)
        if steps.any() or not file.is_imagej:  # Micro-Manager writes both descriptions.
            return steps
    page, description = file.series[series].keyframe, description_of(file, series)
    unit = description.get("unit")
    units = np.array([millimetres_in(description.get(f"{name}unit", unit)) for name in "xyz"])
    # ImageJ leaves out a spacing of one unit, but times and channels have none.
    depth = description.get("spacing", int(file.is_imagej and axis not in "TC"))
    dots = page.resolution if "XResolution" in page.tags else (0, 0)
    if not units[0] and round(dots[0]) not in _PAPER_DOTS_PER_INCH:
        units[:2] = _MILLIMETRES_BY_UNIT_CODE.get(page.resolutionunit, 0)
    return np.array(units * [*(1 / each if each else 0 for each in dots), abs(float(depth))])


def _of_ome(file: tifffile.TiffFile, series: int) -> Float64Array:
    images = ElementTree.fromstring(file.ome_metadata or "").findall(".//{*}Image")
    if len(images) != len(file.series):  # The others are in other files.
        images = [each for each in images if each.get("Name") == file.series[series].name]
        images = images[:1] * len(file.series)
    pixels = images[series].find("{*}Pixels") if images else None
    given = {} if pixels is None else pixels.attrib
    sizes = [float(given.get(f"PhysicalSize{axis}") or 0) for axis in "XYZ"]
    units = [millimetres_in(given.get(f"PhysicalSize{axis}Unit", "um")) for axis in "XYZ"]
    return np.multiply(sizes, units)
