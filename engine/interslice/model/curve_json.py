"""The JSON form of what a user draws. docs/curves.md describes it."""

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
from interslice.model.fill_options import LIMITS, FillOptions
from interslice.model.structure import MAX_WIDTH_MM, Structure, default_name

VERSION = 2
MAX_POINTS = 10_000
MAX_LENGTH = 50_000
_OFF_SLICE = 0.25  # Voxels.
_SETTINGS = ("method", *LIMITS)
_STRUCTURE_FIELDS = (
    *("label", "name", "curves", "voxels", "ends", "thickness", "radius", "cuts"),
    *_SETTINGS,
)


def to_json(document: Document, grid: Grid) -> str:
    structures = [_written(each) for each in document.drawn]
    content = {"version": VERSION, "affine": grid.affine.tolist(), "structures": structures}
    return json.dumps(content, ensure_ascii=False) + "\n"


def _written(structure: Structure) -> dict[str, Any]:
    fields: dict[str, Any] = {"label": structure.label, "name": structure.name}
    fields |= structure.settings.given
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


def from_json(content: object, grid: Grid, axis: Axis | None = None) -> Document:
    """Place parsed JSON on `grid`. `axis`, of the grid, is for curves that name none."""
    if isinstance(content, Mapping) and content.get("version") is not None:
        version = check_number("version", content["version"], 1, MAX_LABEL, whole=True)
        if version > VERSION:
            raise InputError("The curves were saved by a newer Interslice. Update this one.")
    fields = _object(content, ("version", "affine", "structures"), "structures")
    entries = _list(fields, "structures")
    if not 0 < len(entries) <= MAX_LABELS:
        raise InputError(f"There must be from 1 to {MAX_LABELS} structures, not {len(entries)}.")
    reader, document = _Reader(grid, fields.get("affine"), axis), Document()
    for number, entry in enumerate(entries, 1):
        with error_context(f"Structure {number}"):
            structure = reader.structure(entry, number)
            if structure.label in document.structures:
                raise InputError(f"Label {structure.label} is taken by an earlier structure.")
        document = document.with_structure(structure)
    idle = document.dangling_cuts
    for each in document.drawn:
        each.check_method()
        if each in idle:
            raise InputError(
                f"Label {each.label} cuts label {each.cuts}, and no closed curves have that label."
            )
    return document


class _Reader:
    def __init__(self, grid: Grid, affine: object, axis: Axis | None) -> None:
        self._grid, self._axis = grid, axis
        self._to_grid = np.eye(4)
        if affine is not None:
            matrix = _numbers(affine, 4, "affine must be 4 rows of 4 numbers.")
            if len(matrix) != 4 or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
                raise InputError("affine must be 4 rows of 4 numbers, and invertible.")
            if not grid.has_affine_alias(matrix):
                self._to_grid = np.linalg.inv(grid.affine) @ matrix

    def structure(self, entry: object, number: int) -> Structure:
        has_voxels = isinstance(entry, Mapping) and entry.get("voxels") is not None
        fields = _object(entry, _STRUCTURE_FIELDS, "voxels" if has_voxels else "curves")
        label = int(check_number("label", fields.get("label", number), 1, MAX_LABEL, whole=True))
        name = fields.get("name", default_name(label))
        if not isinstance(name, str):
            raise InputError("name must be text.")
        settings = FillOptions(**{each: fields[each] for each in _SETTINGS if each in fields})
        curves: dict[SliceIndex, tuple[Curve, ...]] = {}
        voxels = self._voxels(fields["voxels"]) if has_voxels else {}
        structure = Structure(label, name, curves=curves, settings=settings, voxels=voxels)
        for n, each in enumerate(_list(fields, "curves"), 1):
            with error_context(f"Curve {n}"):
                plane, curve = self._curve(each)
                if plane in curves and not (curve.closed and curves[plane][0].closed):
                    raise InputError(
                        f"Slice {plane.slice} has a curve already, and only closed curves can "
                        "share one. Make it a structure of its own."
                    )
                structure.check_pairs_with(plane, curve)
                curves[plane] = (*curves.get(plane, ()), curve)
        if not curves and not voxels:
            raise InputError("It has no curves.")
        keys = {at: rasterise(each, self._grid.slice_shape(at.axis)) for at, each in curves.items()}
        for plane, mask in keys.items():
            if not mask.area:
                raise InputError(f"Its curves on slice {plane.slice} cover no voxel of the image.")
        return self._with_options(replace(structure, keys=keys), fields).with_gaps()

    def _with_options(self, structure: Structure, fields: Mapping[str, Any]) -> Structure:
        owners = {"ends": Kind.REGION, "thickness": Kind.SHEET, "cuts": Kind.SHEET}
        for option, kind in (owners | {"radius": Kind.TRACK}).items():
            if option in fields and kind is not structure.kind:
                raise InputError(f"{option} is for a {kind}, and this is a {structure.kind}.")
        width = check_number("thickness", fields.get("thickness", 0), 0, MAX_WIDTH_MM)
        width += 2 * check_number("radius", fields.get("radius", 0), 0, MAX_WIDTH_MM // 2)
        cuts = (
            int(check_number("cuts", fields["cuts"], 1, MAX_LABEL, True))
            if "cuts" in fields
            else None
        )
        ends = frozenset(self._end(each, structure) for each in _list(fields, "ends"))
        return replace(structure, width=width, cuts=cuts, ends=ends)

    def _voxels(self, entry: object) -> MaskStack:
        runs = _numbers(entry, 4, "voxels must be a list of [i, j, k, length].")
        return decode_runs(runs, self._grid.affine @ self._to_grid, self._grid)

    def _curve(self, entry: object) -> tuple[SliceIndex, Curve]:
        fields = _object(entry, ("points", "closed", "hole", "axis"), "points")
        if len(_list(fields, "points")) > MAX_POINTS:
            raise InputError(f"It has more than the limit of {MAX_POINTS:,} points.")
        points = apply_affine(
            self._to_grid, _numbers(fields["points"], 3, "points must be a list of [i, j, k].")
        )
        if len(points) > 2 and "closed" not in fields:
            raise InputError('Say whether it is closed, with "closed": true or false.')
        closed, hole = (fields.get(each, False) for each in ("closed", "hole"))
        if not (isinstance(closed, bool) and isinstance(hole, bool)):
            raise InputError("closed and hole must be true or false.")
        if (closed and len(points) < 3) or (hole and not closed):
            raise InputError("A closed curve needs three points, and a hole must be closed.")
        plane = self._plane(points, fields.get("axis"))
        on_slice = np.delete(points, plane.axis.number, axis=1)
        size = np.array(self._grid.slice_shape(plane.axis)[::-1])
        if (np.abs(on_slice - size / 2) > 1000 + 10 * size.max()).any():
            raise InputError("It reaches far outside the image. Was it drawn on another one?")
        if arc_lengths(on_slice)[-1] > MAX_LENGTH:
            raise InputError(f"It is longer than the limit of {MAX_LENGTH:,} voxels.")
        if not closed and len(points) > 1 and np.array_equal(points[0], points[-1]):
            raise InputError('It ends where it starts. Give it "closed": true.')
        return plane, Curve(tuple((x, y) for x, y in on_slice.tolist()), hole, closed)

    def _end(self, entry: object, structure: Structure) -> SliceIndex:
        fields = _object(entry, ("axis", "slice"), "slice")
        along = Axis.named(fields.get("axis", "k"))
        point = np.linalg.solve(self._to_grid, [*(np.array(self._grid.shape[::-1]) / 2), 1])[:3]
        point[along.number] = check_number("slice", fields["slice"], -MAX_LABEL, MAX_LABEL)
        plane = self._plane(apply_affine(self._to_grid, point[None]), along)
        if plane in structure.keys or plane.axis not in structure.axes:
            raise InputError("An end must be a slice with no curve, parallel to one that has one.")
        return plane

    def _plane(self, points: Float64Array, named: object) -> SliceIndex:
        """The slice of the image that holds the points. A single one goes to the nearest."""
        nearest = np.floor(points.mean(axis=0) + 0.5)
        off = np.abs(points - nearest).max(axis=0) * (len(points) > 1)
        flat = [axis for axis in Axis if off[axis.number] <= _OFF_SLICE]
        if named is not None:
            normal = np.linalg.inv(self._to_grid)[Axis.named(named).number, :3] / self._grid.spacing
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


def _object(value: object, known: Sequence[str], needed: str) -> Mapping[str, Any]:
    """A field that is null counts as left out."""
    if not isinstance(value, Mapping) or value.get(needed) is None:
        raise InputError(f'An object with "{needed}" was expected.')
    for name in value:
        if name not in known:
            raise InputError(f"{name!r:.40} is not known here. These are: {', '.join(known)}.")
    return {name: each for name, each in value.items() if each is not None}


def _list(fields: Mapping[str, Any], name: str) -> Sequence[Any]:
    value = fields.get(name, [])
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list.")
    return list(value)


def _numbers(value: Any, columns: int, complaint: str) -> Float64Array:
    try:
        array = np.array(value)
    except ValueError as error:
        raise InputError(complaint) from error
    is_table = array.ndim == 2 and array.shape[1] == columns and array.dtype.kind in "iuf"
    if not is_table or not (np.abs(array) < 1e9).all():
        raise InputError(complaint)
    return array.astype(float)
