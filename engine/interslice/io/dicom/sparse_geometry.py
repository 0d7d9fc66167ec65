"""Supplies the geometry that the frames of a series leave out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.errors import InputError
from interslice.io.dicom.files import Frame

_AXIAL = [1, 0, 0, 0, 1, 0]
_PIXEL_SIZES = "PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing"
# Several images of these kinds are views or pages, and never slices.
_FLAT_MODALITIES = "CR", "DX", "MG", "XA", "RF", "PX", "IO", "OP", "XC", "ES", "US", "DOC"


class CompletedFrames(NamedTuple):
    """Frames whose geometry has been completed. `missing` names the tags that they lacked."""

    frames: list[Frame]
    missing: list[str]
    has_spacing: bool
    is_oriented: bool


def complete_geometry(frames: list[Frame]) -> CompletedFrames:
    """Give frames a pixel size, an orientation and positions where they have none.

    They must be the frames of one file, or come from files of one frame each.
    """
    first = frames[0]
    has_directions = all(frame.has("ImageOrientationPatient", 6) for frame in frames)
    has_corners = all(frame.has("ImagePositionPatient", 3) for frame in frames)
    has_positions = has_corners and first.has_own_position
    sizes = (first.numbers(keyword, 2) for keyword in _PIXEL_SIZES if first.has(keyword, 2))
    pixel_size = next((size.tolist() for size in sizes if size.min() > 0), None)
    overrides: dict[str, object] = {"PixelSpacing": pixel_size or [1, 1]}
    if not has_directions:
        overrides["ImageOrientationPatient"] = _AXIAL
    frames = [replace(frame, overrides=overrides) for frame in frames]
    has_step = True
    if not (has_directions and has_positions):
        heights, has_step = _fit_heights(frames) if has_positions else _infer_heights(frames)
        start = first.numbers("ImagePositionPatient", 3) if has_corners else np.zeros(3)
        frames = [
            replace(frame, overrides=overrides, given_corner=start + height * frame.normal)
            for frame, height in zip(frames, heights, strict=True)
        ]
    present = {
        "PixelSpacing": pixel_size,
        "ImageOrientationPatient": has_directions,
        "ImagePositionPatient": has_corners,
        "SpacingBetweenSlices": has_step,
    }
    missing = [keyword for keyword, is_there in present.items() if not is_there]
    return CompletedFrames(
        frames, missing, bool(pixel_size and has_step), has_directions and has_corners
    )


def _fit_heights(frames: list[Frame]) -> tuple[Float64Array, bool]:
    """Return heights along the line that best fits the frames' positions, and True."""
    corners = np.array([frame.corner for frame in frames])
    direction = np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)[2][0]
    return (corners - corners[0]) @ direction * np.sign(direction[np.abs(direction).argmax()]), True


def _infer_heights(frames: list[Frame]) -> tuple[Float64Array, bool]:
    """Return heights from the frames' locations or numbers, and whether their step is stated.

    If it is not, the slice thickness or 1 mm is assumed.
    """
    first, is_one_file = frames[0], len(frames[0].file.frames) > 1
    if not is_one_file and first.text("Modality") in _FLAT_MODALITIES:
        raise InputError("It is not a volume: its images are flat views, with no positions.")
    if is_one_file:
        keywords = "SliceLocationVector", "InStackPositionNumber"
    else:
        keywords = "SliceLocation", "InstanceNumber"
    for keyword in keywords:
        if all(frame.has(keyword) for frame in frames):
            numbers = np.array([frame.number(keyword) for frame in frames])
            if np.ptp(numbers):
                break
    else:
        if not is_one_file:
            raise InputError(
                f"It is not a volume: {first.file.member.mention} has no usable "
                "ImagePositionPatient, and no number puts its slices in order."
            )
        keyword, numbers = "", np.array([frame.slice_number for frame in frames], float)
    if keyword.startswith("SliceLocation"):
        return numbers - numbers[0], True
    step = first.length("SpacingBetweenSlices")
    return (numbers - numbers.min()) * (step or first.length("SliceThickness") or 1), bool(step)
