"""Reads and writes curve files, the JSON form of what a user draws. See docs/curves.md."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from interslice.curves.polyline import arc_lengths
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve, Kind
from interslice.errors import InputError, check_number, error_context
from interslice.image.grid import Axis, Grid
from interslice.masks.labelmap import MAX_LABEL, MAX_LABELS
from interslice.masks.rle import decode_runs, encode_runs
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.curve_fields import (
    MAX_LENGTH,
    Placement,
    check_list,
    check_object,
    check_table,
)
from interslice.model.document import Document
from interslice.model.fill_options import OPTION_LIMITS, FillOptions
from interslice.model.mark_json import MARK_FIELDS, encode_marks, read_marks
from interslice.model.structure import MAX_WIDTH_MM, Structure, default_name

VERSION = 3
"""The version that is written. Every earlier one must still be read.

Version 2 added voxels, and version 3 blanks, extend, clicks and approved slices.
"""
_FILL_OPTIONS = ("method", *OPTION_LIMITS)
_STRUCTURE_FIELDS = (
    *("label", "name", "curves", "voxels", "thickness", "radius", "cuts"),
    *MARK_FIELDS,
    *_FILL_OPTIONS,
)
_KIND_OF_FIELD = {
    **dict.fromkeys(MARK_FIELDS, Kind.REGION),
    "thickness": Kind.SHEET,
    "cuts": Kind.SHEET,
    "radius": Kind.TRACK,
}


def curves_to_json(document: Document, grid: Grid) -> str:
    """Return the text of a curve file with every structure that is not empty."""
    return json.dumps(encode_curves(document, grid), ensure_ascii=False) + "\n"


def encode_curves(document: Document, grid: Grid) -> dict[str, Any]:
    """Return the content of that file, before it is turned into text."""
    structures = [_encode_structure(structure) for structure in document.drawn_structures]
    return {"version": VERSION, "affine": grid.affine.tolist(), "structures": structures}


def _encode_structure(structure: Structure) -> dict[str, Any]:
    fields: dict[str, Any] = {"label": structure.label, "name": structure.name}
    fields |= structure.fill_options.explicit_values
    if structure.kind is Kind.TRACK:
        fields["radius"] = structure.width / 2
    elif structure.kind is Kind.SHEET:
        fields["thickness"] = structure.width
    else:
        fields |= encode_marks(structure)
    if structure.cuts:
        fields["cuts"] = structure.cuts
    if structure.voxels:
        fields["voxels"] = encode_runs(structure.voxels).tolist()
    fields["curves"] = [
        {
            "axis": plane.axis,
            "closed": curve.closed,
            "hole": curve.hole,
            "points": plane.to_voxel_points(np.array(curve.points, float)).tolist(),
        }
        for plane in sorted(structure.keys)
        for curve in structure.curves[plane]
    ]
    return fields


def curves_from_json(content: object, grid: Grid, axis: Axis | None = None) -> Document:
    """Check the parsed JSON of a curve file, and place its structures on `grid`.

    `axis` is an axis of the grid. It is taken for curves that name none and fit several.
    """
    if isinstance(content, Mapping) and content.get("version") is not None:
        version = check_number("version", content["version"], 1, MAX_LABEL, whole=True)
        if version > VERSION:
            raise InputError("The curves were saved by a newer Interslice. Update this one.")
    fields = check_object(content, ("version", "affine", "structures"), "structures")
    entries = check_list(fields, "structures")
    if not 0 < len(entries) <= MAX_LABELS:
        raise InputError(f"There must be from 1 to {MAX_LABELS} structures, not {len(entries)}.")
    reader, document = _Reader(Placement(grid, fields.get("affine"), axis)), Document()
    for number, entry in enumerate(entries, 1):
        with error_context(f"Structure {number}"):
            structure = reader.read_structure(entry, number)
            if structure.label in document.structures:
                raise InputError(f"Label {structure.label} is taken by an earlier structure.")
        document = document.with_structure(structure)
    dangling = document.dangling_cuts
    for structure in document.drawn_structures:
        structure.check_method()
        if structure in dangling:
            raise InputError(
                f"Label {structure.label} cuts label {structure.cuts}, and no closed curves have "
                "that label."
            )
    return document


class _Reader:
    """Reads the structures of one file."""

    def __init__(self, place: Placement) -> None:
        self._place, self._grid = place, place.grid

    def read_structure(self, entry: object, number: int) -> Structure:
        """Read one structure. `number` is its place in the file, which is its default label."""
        has_voxels = isinstance(entry, Mapping) and entry.get("voxels") is not None
        fields = check_object(entry, _STRUCTURE_FIELDS, "voxels" if has_voxels else "curves")
        label = int(check_number("label", fields.get("label", number), 1, MAX_LABEL, whole=True))
        name = fields.get("name", default_name(label))
        if not isinstance(name, str):
            raise InputError("name must be text.")
        options = FillOptions(**{key: fields[key] for key in _FILL_OPTIONS if key in fields})
        curves: dict[SliceIndex, tuple[Curve, ...]] = {}
        voxels = self._read_voxels(fields["voxels"]) if has_voxels else {}
        structure = Structure(label, name, curves=curves, fill_options=options, voxels=voxels)
        for curve_number, curve_entry in enumerate(check_list(fields, "curves"), 1):
            with error_context(f"Curve {curve_number}"):
                plane, curve = self._read_curve(curve_entry)
                if plane in curves and not (curve.closed and curves[plane][0].closed):
                    raise InputError(
                        f"Slice {plane.slice} has a curve already, and only closed curves can "
                        "share one. Make it a structure of its own."
                    )
                structure.check_can_add(plane, curve)
                curves[plane] = (*curves.get(plane, ()), curve)
        keys = {
            plane: rasterise(curves[plane], self._grid.slice_shape(plane.axis)) for plane in curves
        }
        for plane, mask in keys.items():
            if not mask.area:
                raise InputError(f"Its curves on slice {plane.slice} cover no voxel of the image.")
        structure = self._with_options(replace(structure, keys=keys), fields)
        if structure.is_empty:
            raise InputError("It has no curves.")
        return structure.with_gaps(self._grid)

    def _with_options(self, structure: Structure, fields: Mapping[str, Any]) -> Structure:
        """Add the fields that only one kind of structure can have."""
        for option, kind in _KIND_OF_FIELD.items():
            if option in fields and kind is not structure.kind:
                raise InputError(f"{option} is for a {kind}, and this is a {structure.kind}.")
        width = check_number("thickness", fields.get("thickness", 0), 0, MAX_WIDTH_MM)
        width += 2 * check_number("radius", fields.get("radius", 0), 0, MAX_WIDTH_MM // 2)
        cuts = None
        if "cuts" in fields:
            cuts = int(check_number("cuts", fields["cuts"], 1, MAX_LABEL, whole=True))
        return read_marks(replace(structure, width=width, cuts=cuts), fields, self._place)

    def _read_voxels(self, entry: object) -> MaskStack:
        runs = check_table(entry, 4, "voxels must be a list of [i, j, k, length].")
        return decode_runs(runs, self._grid.affine @ self._place.to_grid, self._grid)

    def _read_curve(self, entry: object) -> tuple[SliceIndex, Curve]:
        fields = check_object(entry, ("points", "closed", "hole", "axis"), "points")
        points = self._place.read_points(fields)
        if len(points) > 2 and "closed" not in fields:
            raise InputError('Say whether it is closed, with "closed": true or false.')
        closed, hole = fields.get("closed", False), fields.get("hole", False)
        if not (isinstance(closed, bool) and isinstance(hole, bool)):
            raise InputError("closed and hole must be true or false.")
        if (closed and len(points) < 3) or (hole and not closed):
            raise InputError("A closed curve needs three points, and a hole must be closed.")
        plane = self._place.find_slice(points, fields.get("axis"))
        on_slice = plane.axis.to_slice_points(points)
        size = np.array(self._grid.slice_shape(plane.axis)[::-1])
        if (np.abs(on_slice - size / 2) > 1000 + 10 * size.max()).any():
            raise InputError("It reaches far outside the image. Was it drawn on another one?")
        if arc_lengths(on_slice)[-1] > MAX_LENGTH:
            raise InputError(f"It is longer than the limit of {MAX_LENGTH:,} voxels.")
        if not closed and len(points) > 1 and np.array_equal(points[0], points[-1]):
            raise InputError('It ends where it starts. Give it "closed": true.')
        return plane, Curve(tuple((x, y) for x, y in on_slice.tolist()), hole, closed)
