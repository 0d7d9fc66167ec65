"""Puts labels on the grid of the image that they were drawn on, by their affine."""

from typing import Any, NamedTuple

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from numpy.typing import NDArray
from scipy import ndimage

from interslice._typing import BoolArray, Float64Array
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.masks.label_values import label_values
from interslice.masks.stack import MaskStack, from_array

_LATTICE_TOLERANCE = 0.25  # Voxels.
_ROUNDING_MM = 0.0006
_LARGEST_ROUNDING = 0.003  # Of a step.
_TIE = 1e-4  # Voxels. Those half way between two all go the same way.
_CORNERS = np.array(list(np.ndindex(2, 2, 2)))


class Resampled(NamedTuple):
    masks: MaskStack
    is_resampled: bool
    is_clipped: bool


def reorient_to_grid(labels: Volume, grid: Grid, noun: str) -> NDArray[Any]:
    """The voxels on `grid`. Their own may be flipped, transposed or cropped. `noun` is plural."""
    to_image, is_on_lattice = _between(labels.grid, grid, noun)
    if not is_on_lattice:
        raise InputError(
            f"The {noun} do not line up with the image's voxels: their spacing, direction or "
            "origin differs. Save them with the geometry of this image."
        )
    turn = to_image[:3, :3]
    turned = label_values(labels, noun).transpose(np.abs(turn).argmax(axis=1))
    turned = np.flip(turned, tuple(np.flatnonzero(turn.sum(axis=1) < 0)))
    start = apply_affine(to_image, _CORNERS * (np.array(labels.shape) - 1)).min(axis=0).astype(int)
    if turned.shape == grid.shape and not start.any():
        return turned
    low = np.clip(start, 0, grid.shape)
    high = np.clip(start + turned.shape, low, grid.shape)
    overlap = turned[Box.between(low - start, high - start)]
    if np.count_nonzero(overlap) < np.count_nonzero(turned):
        raise InputError(f"The {noun} reach outside the image. Were they drawn on another one?")
    on_grid = np.zeros(grid.shape, turned.dtype)
    on_grid[Box.between(low, high)] = overlap
    return on_grid


def resample_to_grid(box: Box, inside: BoolArray, own: Grid, grid: Grid) -> Resampled:
    """The voxels within a box of the grid `own`, on `grid`. Each there takes the nearest here."""
    if not inside.size or own.matches(grid):
        return Resampled(from_array(box, inside, Axis.K), False, False)
    to_image, is_on_lattice = _between(own, grid, "labels")
    to_image = to_image @ from_matvec(np.eye(3), box.start)
    reach = apply_affine(to_image, _CORNERS * inside.shape - 0.5)
    low = np.clip(np.ceil(reach.min(axis=0) - 2 * _TIE), 0, grid.shape).astype(int)
    high = np.clip(np.floor(reach.max(axis=0) + 2 * _TIE) + 1, low, grid.shape).astype(int)
    back = np.linalg.inv(to_image) @ from_matvec(np.eye(3), low + _TIE)
    there = np.zeros(high - low, bool)
    if there.size:
        ndimage.affine_transform(inside, back, output=there, order=0, mode="grid-constant")
    masks = from_array(Box.between(low, high), there, Axis.K)
    return Resampled(masks, not is_on_lattice, _sticks_out(inside, to_image, grid))


def shares_voxels(own: Grid, grid: Grid) -> bool:
    """Whether their voxels coincide, though they may be flipped, transposed or cropped."""
    return _between(own, grid, "labels")[1]


def _between(own: Grid, grid: Grid, noun: str) -> tuple[Float64Array, bool]:
    """The affine between their [k, j, i], exact if the voxels coincide, and whether they do."""
    is_known = grid.has_affine_alias(own.affine) or own.has_affine_alias(grid.affine)
    is_known &= own.is_oriented or not grid.is_oriented or bool(own.header)
    if own.shape == grid.shape and (is_known or not (own.is_placed or grid.is_oriented)):
        return np.eye(4), True
    to_image = (np.linalg.inv(grid.affine) @ own.affine)[[2, 1, 0, 3]][:, [2, 1, 0, 3]]
    exact: Float64Array = np.rint(to_image)
    turn, drift = exact[:3, :3], to_image - exact
    # Steps that a header gives to three decimals add up to a drift that is not real.
    rounding = min(_ROUNDING_MM / min(grid.spacing), _LARGEST_ROUNDING)
    drift[:, :3][np.abs(drift[:, :3]) <= rounding] = 0
    error = _CORNERS * (np.array(own.shape) - 1) @ drift[:3, :3].T + drift[:3, 3]
    fits = np.array_equal(turn @ turn.T, np.eye(3)) and np.abs(error).max() <= _LATTICE_TOLERANCE
    is_the_same = own.shape == grid.shape and np.array_equal(exact, np.eye(4))
    if not own.is_oriented and not (fits and (own.header or is_the_same)):
        raise InputError(
            f"The {noun} do not say where they lie in the patient, and could end up flipped. "
            "Save them with the geometry of this image, as NIfTI or NRRD."
        )
    return (exact, True) if fits else (to_image, False)


def _sticks_out(inside: BoolArray, to_image: Float64Array, grid: Grid) -> bool:
    def any_outside(voxels: NDArray[Any]) -> bool:
        there = apply_affine(to_image, voxels)
        return bool(((there < -0.51) | (there > np.subtract(grid.shape, 0.49))).any())

    return any_outside(_CORNERS * (np.array(inside.shape) - 1)) and any(
        any_outside(np.insert(np.argwhere(pixels), 0, k, axis=1)) for k, pixels in enumerate(inside)
    )
