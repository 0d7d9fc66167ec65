"""The fields of a curve file that hold a region's marks other than its curves."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from nibabel.affines import apply_affine

from interslice._typing import BoolArray, Float64Array
from interslice.curves.polyline import arc_lengths
from interslice.errors import InputError, error_context
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.masks.rle import encode_runs
from interslice.masks.slice_mask import EMPTY_MASK, SliceMask
from interslice.masks.stack import MaskStack, SliceIndex
from interslice.model.clicks import Click
from interslice.model.curve_fields import (
    MAX_LENGTH,
    Placement,
    check_list,
    check_object,
    check_table,
)
from interslice.model.structure import Structure

MARK_FIELDS = "ends", "blanks", "extend", "clicks", "approved"
MAX_CLICKS = 1000  # Of one structure, inside it and outside it each.
_EDGE = 1e-3  # How far a click may lie past the image's edge from rounding, in voxels.


def encode_marks(structure: Structure) -> dict[str, Any]:
    """Return the fields for those marks that a structure has."""
    fields = {
        "ends": _encode_slices(structure.ends),
        "blanks": _encode_slices(structure.blanks),
        "extend": structure.is_extended,
        "clicks": [
            {
                "axis": click.plane.axis,
                "inside": click.is_inside,
                "points": click.plane.to_voxel_points(np.array(click.points, float)).tolist(),
            }
            for click in structure.clicks
        ],
        "approved": [
            {**plane._asdict(), "pixels": np.delete(encode_runs({plane: mask}), 2, 1).tolist()}
            for plane, mask in sorted(structure.approved.items())
        ],
    }
    return {name: value for name, value in fields.items() if value}


def read_marks(structure: Structure, fields: Mapping[str, Any], place: Placement) -> Structure:
    """Give a structure that has its keys the marks in its fields."""
    ends, blanks = (_read_slices(fields, name, place) for name in ("ends", "blanks"))
    if any(plane in structure.keys or plane.axis not in structure.axes for plane in ends):
        raise InputError("An end must be a slice with no curve, parallel to one that has one.")
    if drawn := blanks & structure.keys.keys():
        raise InputError(
            f"Slice {min(drawn).slice} along {min(drawn).axis} is blank, yet drawn on."
        )
    if not isinstance(is_extended := fields.get("extend", False), bool):
        raise InputError("extend must be true or false.")
    return replace(
        structure,
        ends=ends,
        blanks=blanks,
        is_extended=is_extended,
        clicks=_read_clicks(fields, place),
        approved=_read_approved(fields, place),
    )


def _encode_slices(planes: Iterable[SliceIndex]) -> list[dict[str, Any]]:
    return [plane._asdict() for plane in sorted(planes)]


def _read_slices(fields: Mapping[str, Any], name: str, place: Placement) -> frozenset[SliceIndex]:
    entries = check_list(fields, name)
    return frozenset(
        place.read_slice(check_object(entry, ("axis", "slice"), "slice")) for entry in entries
    )


def _read_clicks(fields: Mapping[str, Any], place: Placement) -> tuple[Click, ...]:
    clicks, length, counts = [], 0.0, {True: 0, False: 0}
    for number, entry in enumerate(check_list(fields, "clicks"), 1):
        with error_context(f"Click {number}"):
            clicks.append(click := _read_click(entry, place))
        counts[click.is_inside] += 1
        length += arc_lengths(np.array(click.points))[-1]
        if counts[click.is_inside] > MAX_CLICKS:
            raise InputError(f"It has more clicks of one kind than the limit of {MAX_CLICKS:,}.")
        if length > MAX_LENGTH:
            raise InputError(f"Its scribbles are longer than the limit of {MAX_LENGTH:,} voxels.")
    return tuple(clicks)


def _read_click(entry: object, place: Placement) -> Click:
    fields = check_object(entry, ("points", "inside", "axis"), "points")
    if not isinstance(fields.get("inside"), bool):
        raise InputError('Say which kind it is, with "inside": true or false.')
    points = place.read_points(fields)
    plane = place.find_slice(points, fields.get("axis"))
    on_slice = plane.axis.to_slice_points(points)
    edge = np.array(place.grid.slice_shape(plane.axis)[::-1]) - 0.5
    if (on_slice < -0.5 - _EDGE).any() or (on_slice > edge + _EDGE).any():
        raise InputError("It lies outside the image.")
    within = np.clip(on_slice, -0.5, edge - _EDGE)
    return Click(plane, tuple((x, y) for x, y in within.tolist()), fields["inside"])


def _read_approved(fields: Mapping[str, Any], place: Placement) -> MaskStack:
    approved = {}
    for number, entry in enumerate(check_list(fields, "approved"), 1):
        with error_context(f"Approved slice {number}"):
            on_slice = check_object(entry, ("axis", "slice", "pixels"), "slice")
            if "pixels" not in on_slice:
                raise InputError('Give the "pixels" that it is to keep.')
            plane = place.read_slice(on_slice)
            if plane in approved:
                raise InputError(f"Slice {plane.slice} along {plane.axis} is approved already.")
            has_pixels = len(check_list(on_slice, "pixels"))
            approved[plane] = _place_pixels(on_slice, plane, place) if has_pixels else EMPTY_MASK
    return approved


def _place_pixels(fields: Mapping[str, Any], plane: SliceIndex, place: Placement) -> SliceMask:
    """Put runs on a slice of the image, whose pixels each take the nearest pixel of the file."""
    runs = check_table(fields["pixels"], 3, "pixels must be a list of [x, y, length].")
    if (runs % 1).any() or runs[:, 2].min() < 1:
        raise InputError("A run of pixels is three whole numbers, and its length at least 1.")
    axis = Axis.from_name(fields.get("axis", "k"))
    xs = runs[:, 0].min() - 0.5, (runs[:, 0] + runs[:, 2]).max() - 0.5
    ys = runs[:, 1].min() - 0.5, runs[:, 1].max() + 0.5
    corners = np.insert([(x, y) for x in xs for y in ys], axis.number, fields["slice"], axis=1)
    corners = apply_affine(place.to_grid, corners)
    place.find_slice(corners, axis)  # This refuses a slice that is tilted against the image's.
    on_slice, shape = (
        plane.axis.to_slice_points(corners)[:, ::-1],
        place.grid.slice_shape(plane.axis),
    )
    start, stop = np.ceil(on_slice.min(axis=0)), np.floor(on_slice.max(axis=0)) + 1
    box = Box.between(np.clip(start, 0, shape), np.clip(stop, 0, shape))
    if not all(box.shape):
        raise InputError("Its pixels cover no voxel of the image.")
    centres = np.indices(box.shape, float).reshape(2, -1).T[:, ::-1] + (box.left, box.top)
    in_file = apply_affine(np.linalg.inv(place.to_grid), plane.to_voxel_points(centres))
    inside = _are_in_runs(np.floor(axis.to_slice_points(in_file) + 0.5), runs)
    return SliceMask.from_pixels(inside.reshape(box.shape), box.top, box.left)


def _are_in_runs(pixels: Float64Array, runs: Float64Array) -> BoolArray:
    """Return whether each (x, y) lies in a run. No array is made of a size that the file chose."""
    place_values = np.array([1, 2**32])  # These number the pixels row by row.
    starts = runs[:, :2].astype(np.int64) @ place_values
    stops = starts + runs[:, 2].astype(np.int64)
    numbers = pixels.astype(np.int64) @ place_values
    begun, ended = (
        np.searchsorted(np.sort(bounds), numbers, "right") for bounds in (starts, stops)
    )
    return np.asarray(begun > ended)
