"""Checks the fields of a curve file, and places its points and slices on an image."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from nibabel.affines import apply_affine

from interslice._typing import Float64Array
from interslice.errors import InputError, check_number
from interslice.image.grid import Axis, Grid
from interslice.masks.labelmap import MAX_LABEL
from interslice.masks.stack import SliceIndex

MAX_POINTS = 10_000  # Of one curve or scribble.
MAX_LENGTH = 50_000  # Of one curve, or of all a structure's scribbles, in voxels.
_SLICE_TOLERANCE = 0.25  # How far a curve's points may lie from its slice, in voxels.


class Placement:
    """Takes a file's points to `grid`. The file's `affine` takes them to RAS millimetres.

    `axis` is an axis of the grid. It is taken for points that name none and fit several.
    """

    def __init__(self, grid: Grid, affine: object, axis: Axis | None) -> None:
        self.grid, self._axis = grid, axis
        self.to_grid = np.eye(4)
        if affine is not None:
            matrix = check_table(affine, 4, "affine must be 4 rows of 4 numbers.")
            if len(matrix) != 4 or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
                raise InputError("affine must be 4 rows of 4 numbers, and invertible.")
            if not grid.has_affine_alias(matrix):
                self.to_grid = np.linalg.inv(grid.affine) @ matrix

    def read_points(self, fields: Mapping[str, Any]) -> Float64Array:
        """Return the `points` of a curve or a click as (i, j, k) of the grid."""
        if len(check_list(fields, "points")) > MAX_POINTS:
            raise InputError(f"It has more than the limit of {MAX_POINTS:,} points.")
        table = check_table(fields["points"], 3, "points must be a list of [i, j, k].")
        points: Float64Array = apply_affine(self.to_grid, table)
        return points

    def read_slice(self, fields: Mapping[str, Any]) -> SliceIndex:
        """Return the slice of the grid that lies where the file's `axis` and `slice` say."""
        axis = Axis.from_name(fields.get("axis", "k"))
        # The slice is numbered on the file's grid. A point on it, in line with the middle of the
        # image, finds the same slice on this one.
        point = np.linalg.solve(self.to_grid, [*(np.array(self.grid.shape[::-1]) / 2), 1])[:3]
        point[axis.number] = check_number("slice", fields["slice"], -MAX_LABEL, MAX_LABEL)
        return self.find_slice(apply_affine(self.to_grid, point[None]), axis)

    def find_slice(self, points: Float64Array, file_axis: object) -> SliceIndex:
        """Return the slice of the image that holds the points. A single one goes to the nearest.

        `file_axis` is the axis that the file names for them, if it names one.
        """
        nearest = np.floor(points.mean(axis=0) + 0.5)
        offsets = np.abs(points - nearest).max(axis=0) if len(points) > 1 else np.zeros(3)
        flat = [axis for axis in Axis if offsets[axis.number] <= _SLICE_TOLERANCE]
        if file_axis is not None:
            row = Axis.from_name(file_axis).number
            normal = np.linalg.inv(self.to_grid)[row, :3] / self.grid.spacing
            axis = list(Axis)[np.abs(normal).argmax()]
        else:
            axis = flat[0] if len(flat) == 1 else self._axis or Axis.K
        if axis not in flat:
            raise InputError(f"Its points do not lie on one slice of the image along {axis}.")
        if not 0 <= nearest[axis.number] < self.grid.count(axis):
            raise InputError(
                f"Slice {nearest[axis.number]:.0f} along {axis} is outside the image, which has "
                f"0 to {self.grid.count(axis) - 1}."
            )
        return SliceIndex(axis, int(nearest[axis.number]))


def check_object(value: object, known: Sequence[str], required: str) -> Mapping[str, Any]:
    """Return the fields of a JSON object, or raise `InputError`. A null counts as left out."""
    if not isinstance(value, Mapping) or value.get(required) is None:
        raise InputError(f'An object with "{required}" was expected.')
    for name in value:
        if name not in known:
            raise InputError(f"{name!r:.40} is not known here. These are: {', '.join(known)}.")
    return {name: field for name, field in value.items() if field is not None}


def check_list(fields: Mapping[str, Any], name: str) -> Sequence[Any]:
    """Return a field that must be a list. One that is left out is empty."""
    value = fields.get(name, [])
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list.")
    return list(value)


def check_table(value: Any, columns: int, message: str) -> Float64Array:
    """Return rows of plausible numbers as an array, or raise `InputError` with `message`."""
    try:
        array = np.array(value)
    except ValueError as error:
        raise InputError(message) from error
    is_table = array.ndim == 2 and array.shape[1] == columns and array.dtype.kind in "iuf"
    if not is_table or not (np.abs(array) < 1e9).all():
        raise InputError(message)
    return array.astype(float)
