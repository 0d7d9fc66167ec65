"""Reads and writes curve files, the JSON form of what a user draws. See docs/curves.md."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from nibabel.affines import apply_affine

from interslice._typing import Float64Array
from interslice.curves.polyline import arc_lengths
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve, Kind
from interslice.errors import InputError, check_number, error_context
from interslice.image.grid import Axis, Grid
from interslice.masks.labelmap import MAX_LABEL, MAX_LABELS
from interslice.masks.rle import decode_runs, encode_runs
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.document import Document
from interslice.model.fill_options import OPTION_LIMITS, FillOptions
from interslice.model.structure import MAX_WIDTH_MM, Structure, default_name

VERSION = 2
"""The version that is written. Every earlier one must still be read. Version 2 added voxels."""
MAX_POINTS = 10_000  # Of one curve.
MAX_LENGTH = 50_000  # Of one curve, in voxels.
MAX_CLICKS = 1000  # Of one structure, on each side.
_SLICE_TOLERANCE = 0.25  # How far a curve's points may lie from its slice, in voxels.
_FILL_OPTIONS = ("method", *OPTION_LIMITS)
_STRUCTURE_FIELDS = (
    *("label", "name", "curves", "voxels", "ends", "thickness", "radius", "cuts"),
    *_FILL_OPTIONS,
)
_KIND_OF_FIELD = {
    "ends": Kind.REGION,
    "thickness": Kind.SHEET,
    "cuts": Kind.SHEET,
    "radius": Kind.TRACK,
}


def curves_to_json(document: Document, grid: Grid) -> str:
    """Return the text of a curve file with every structure that is not empty."""
    structures = [_encode_structure(structure) for structure in document.drawn_structures]
    content = {"version": VERSION, "affine": grid.affine.tolist(), "structures": structures}
    return json.dumps(content, ensure_ascii=False) + "\n"


def _encode_structure(structure: Structure) -> dict[str, Any]:
    fields: dict[str, Any] = {"label": structure.label, "name": structure.name}
    fields |= structure.fill_options.explicit_values
    if structure.kind is Kind.TRACK:
        fields["radius"] = structure.width / 2
    elif structure.kind is Kind.SHEET:
        fields["thickness"] = structure.width
    if structure.cuts:
        fields["cuts"] = structure.cuts
    if structure.ends:
        fields["ends"] = [plane._asdict() for plane in sorted(structure.ends)]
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
    fields = _check_object(content, ("version", "affine", "structures"), "structures")
    entries = _check_list(fields, "structures")
    if not 0 < len(entries) <= MAX_LABELS:
        raise InputError(f"There must be from 1 to {MAX_LABELS} structures, not {len(entries)}.")
    reader, document = _Reader(grid, fields.get("affine"), axis), Document()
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
    """Reads the structures of one file, whose `affine` takes its points to RAS millimetres."""

    def __init__(self, grid: Grid, affine: object, axis: Axis | None) -> None:
        self._grid, self._axis = grid, axis
        self._to_grid = np.eye(4)
        if affine is not None:
            matrix = _check_table(affine, 4, "affine must be 4 rows of 4 numbers.")
            if len(matrix) != 4 or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
                raise InputError("affine must be 4 rows of 4 numbers, and invertible.")
            if not grid.has_affine_alias(matrix):
                self._to_grid = np.linalg.inv(grid.affine) @ matrix

    def read_structure(self, entry: object, number: int) -> Structure:
        """Read one structure. `number` is its place in the file, which is its default label."""
        has_voxels = isinstance(entry, Mapping) and entry.get("voxels") is not None
        fields = _check_object(entry, _STRUCTURE_FIELDS, "voxels" if has_voxels else "curves")
        label = int(check_number("label", fields.get("label", number), 1, MAX_LABEL, whole=True))
        name = fields.get("name", default_name(label))
        if not isinstance(name, str):
            raise InputError("name must be text.")
        options = FillOptions(**{key: fields[key] for key in _FILL_OPTIONS if key in fields})
        curves: dict[SliceIndex, tuple[Curve, ...]] = {}
        voxels = self._read_voxels(fields["voxels"]) if has_voxels else {}
        structure = Structure(label, name, curves=curves, fill_options=options, voxels=voxels)
        for curve_number, curve_entry in enumerate(_check_list(fields, "curves"), 1):
            with error_context(f"Curve {curve_number}"):
                plane, curve = self._read_curve(curve_entry)
                if plane in curves and not (curve.closed and curves[plane][0].closed):
                    raise InputError(
                        f"Slice {plane.slice} has a curve already, and only closed curves can "
                        "share one. Make it a structure of its own."
                    )
                structure.check_can_add(plane, curve)
                curves[plane] = (*curves.get(plane, ()), curve)
        if not curves and not voxels:
            raise InputError("It has no curves.")
        keys = {
            plane: rasterise(curves[plane], self._grid.slice_shape(plane.axis)) for plane in curves
        }
        for plane, mask in keys.items():
            if not mask.area:
                raise InputError(f"Its curves on slice {plane.slice} cover no voxel of the image.")
        return self._with_options(replace(structure, keys=keys), fields).with_gaps(self._grid)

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
        ends = frozenset(self._read_end(end, structure) for end in _check_list(fields, "ends"))
        return replace(structure, width=width, cuts=cuts, ends=ends)

    def _read_voxels(self, entry: object) -> MaskStack:
        runs = _check_table(entry, 4, "voxels must be a list of [i, j, k, length].")
        return decode_runs(runs, self._grid.affine @ self._to_grid, self._grid)

    def _read_curve(self, entry: object) -> tuple[SliceIndex, Curve]:
        fields = _check_object(entry, ("points", "closed", "hole", "axis"), "points")
        if len(_check_list(fields, "points")) > MAX_POINTS:
            raise InputError(f"It has more than the limit of {MAX_POINTS:,} points.")
        points = apply_affine(
            self._to_grid, _check_table(fields["points"], 3, "points must be a list of [i, j, k].")
        )
        if len(points) > 2 and "closed" not in fields:
            raise InputError('Say whether it is closed, with "closed": true or false.')
        closed, hole = fields.get("closed", False), fields.get("hole", False)
        if not (isinstance(closed, bool) and isinstance(hole, bool)):
            raise InputError("closed and hole must be true or false.")
        if (closed and len(points) < 3) or (hole and not closed):
            raise InputError("A closed curve needs three points, and a hole must be closed.")
        plane = self._find_slice(points, fields.get("axis"))
        on_slice = plane.axis.to_slice_points(points)
        size = np.array(self._grid.slice_shape(plane.axis)[::-1])
        if (np.abs(on_slice - size / 2) > 1000 + 10 * size.max()).any():
            raise InputError("It reaches far outside the image. Was it drawn on another one?")
        if arc_lengths(on_slice)[-1] > MAX_LENGTH:
            raise InputError(f"It is longer than the limit of {MAX_LENGTH:,} voxels.")
        if not closed and len(points) > 1 and np.array_equal(points[0], points[-1]):
            raise InputError('It ends where it starts. Give it "closed": true.')
        return plane, Curve(tuple((x, y) for x, y in on_slice.tolist()), hole, closed)

    def _read_end(self, entry: object, structure: Structure) -> SliceIndex:
        fields = _check_object(entry, ("axis", "slice"), "slice")
        axis = Axis.from_name(fields.get("axis", "k"))
        # The slice is numbered on the file's grid. A point on it, in line with the middle of the
        # image, finds the same slice on this one.
        point = np.linalg.solve(self._to_grid, [*(np.array(self._grid.shape[::-1]) / 2), 1])[:3]
        point[axis.number] = check_number("slice", fields["slice"], -MAX_LABEL, MAX_LABEL)
        plane = self._find_slice(apply_affine(self._to_grid, point[None]), axis)
        if plane in structure.keys or plane.axis not in structure.axes:
            raise InputError("An end must be a slice with no curve, parallel to one that has one.")
        return plane

    def _find_slice(self, points: Float64Array, file_axis: object) -> SliceIndex:
        """Return the slice of the image that holds the points. A single one goes to the nearest.

        `file_axis` is the axis that the file names for them, if it names one.
        """
        nearest = np.floor(points.mean(axis=0) + 0.5)
        offsets = np.abs(points - nearest).max(axis=0) if len(points) > 1 else np.zeros(3)
        flat = [axis for axis in Axis if offsets[axis.number] <= _SLICE_TOLERANCE]
        if file_axis is not None:
            row = Axis.from_name(file_axis).number
            normal = np.linalg.inv(self._to_grid)[row, :3] / self._grid.spacing
            axis = list(Axis)[np.abs(normal).argmax()]
        else:
            axis = flat[0] if len(flat) == 1 else self._axis or Axis.K
        if axis not in flat:
            raise InputError(f"Its points do not lie on one slice of the image along {axis}.")
        if not 0 <= nearest[axis.number] < self._grid.count(axis):
            raise InputError(
                f"Slice {nearest[axis.number]:.0f} along {axis} is outside the image, which has "
                f"0 to {self._grid.count(axis) - 1}."
            )
        return SliceIndex(axis, int(nearest[axis.number]))


def _check_object(value: object, known: Sequence[str], required: str) -> Mapping[str, Any]:
    """Return the fields of a JSON object, or raise `InputError`. A null counts as left out."""
    if not isinstance(value, Mapping) or value.get(required) is None:
        raise InputError(f'An object with "{required}" was expected.')
    for name in value:
        if name not in known:
            raise InputError(f"{name!r:.40} is not known here. These are: {', '.join(known)}.")
    return {name: field for name, field in value.items() if field is not None}


def _check_list(fields: Mapping[str, Any], name: str) -> Sequence[Any]:
    """Return a field that must be a list. One that is left out is empty."""
    value = fields.get(name, [])
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list.")
    return list(value)


def _check_table(value: Any, columns: int, message: str) -> Float64Array:
    """Return rows of plausible numbers as an array, or raise `InputError` with `message`."""
    try:
        array = np.array(value)
    except ValueError as error:
        raise InputError(message) from error
    is_table = array.ndim == 2 and array.shape[1] == columns and array.dtype.kind in "iuf"
    if not is_table or not (np.abs(array) < 1e9).all():
        raise InputError(message)
    return array.astype(float)
