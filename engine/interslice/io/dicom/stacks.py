"""Sorts the frames of one series into stacks, each with one frame at each position."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interslice.errors import InputError
from interslice.io.dicom.files import Frame

_SAME_DIRECTION, _SAME_SIZE = 1.1e-3, 3e-4  # Of a unit vector, and of a pixel's size.
_SAME_PLACE = 0.02  # Of a pixel's size.

# What can tell apart the frames at one position, and how to say it.
_DIFFERENCES = {
    "StackID": "stack {}",
    "EchoNumbers": "echo {}",
    "EchoTime": "TE {} ms",
    "EffectiveEchoTime": "TE {} ms",
    "ImageType": "{}",
    "FrameType": "{}",
    "TemporalPositionIdentifier": "time point {}",
    "TemporalPositionIndex": "time point {}",
    "DiffusionBValue": "b {}",
    "TriggerTime": "trigger {} ms",
    "NominalCardiacTriggerDelayTime": "trigger {} ms",
    "AcquisitionNumber": "acquisition {}",
}


class Stack(NamedTuple):
    """`traits` set it apart from others of its series and orientation."""

    frames: list[Frame]
    traits: tuple[str, ...] = ()


def parallel_groups(frames: list[Frame]) -> list[list[Frame]]:
    """Frames of one size, spacing and orientation."""
    groups: list[list[Frame]] = []
    for frame in frames:
        for group in groups:
            model = group[0]
            room = np.append([_SAME_DIRECTION] * 6, _SAME_SIZE * model.plane[6:])
            if frame.size == model.size and (np.abs(frame.plane - model.plane) <= room).all():
                group.append(frame)
                break
        else:
            groups.append([frame])
    return groups


def stacks_of(frames: list[Frame], traits: tuple[str, ...] = ()) -> Iterator[Stack]:
    """`frames` are parallel."""
    piles = _piles(frames)
    depth = max(map(len, piles))
    if len(piles) == 1:
        raise InputError(
            "It holds a single slice, not a volume."
            if depth == 1
            else f"It is not a volume: its {depth} images all lie at one position."
        )
    if depth == 1:
        yield Stack(frames, traits)
    elif parts := _told_apart(frames, depth):
        for trait, part in parts.items():
            yield from stacks_of(part, (*traits, trait))
    elif all(len(pile) == depth for pile in piles):
        for n, repeat in enumerate(zip(*(sorted(pile, key=_order) for pile in piles), strict=True)):
            yield Stack(list(repeat), (*traits, f"repeat {n + 1}"))
    else:
        yield Stack([_only_one(pile) for pile in piles], traits)


def _piles(frames: list[Frame]) -> list[list[Frame]]:
    """The frames at each position along their normal."""
    heights = np.array([frame.corner for frame in frames]) @ frames[0].normal
    order = np.argsort(heights, kind="stable")
    starts = np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE * frames[0].plane[6:].min()) + 1
    return [[frames[n] for n in pile] for pile in np.split(order, starts)]


def _told_apart(frames: list[Frame], depth: int) -> dict[str, list[Frame]]:
    """By the first attribute that has a value for each volume, and not for each slice."""
    in_order = sorted(frames, key=_order)
    for keyword, wording in _DIFFERENCES.items():
        parts: dict[str, list[Frame]] = defaultdict(list)
        for frame in in_order:
            parts[wording.format(_as_text(frame.get(keyword)))].append(frame)
        if 1 < len(parts) <= depth:
            piled = [_piles(part) for part in parts.values()]
            if all(len(piles) > 1 and max(map(len, piles)) < depth for piles in piled):
                return parts
    return {}


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return " ".join(map(str, value)) if np.ndim(value) else str(value)  # type: ignore[call-overload, arg-type]


def _order(frame: Frame) -> tuple[float, str, int]:
    return frame.number("InstanceNumber", 0), frame.file.member.name, frame.index


def _only_one(pile: list[Frame]) -> Frame:
    """A slice that was sent twice can have a new UID, and then only its pixels show that."""

    def checksum(frame: Frame) -> int:
        (stored,) = frame.file.stored([frame.index])
        return zlib.crc32(stored.tobytes())

    if len(pile) > 1 and len(set(map(checksum, pile))) > 1:
        raise InputError(
            f"{pile[0].file.member.name} and {pile[1].file.member.name} show one position, but "
            "other positions have fewer images, and no tag tells them apart. Is a file missing?"
        )
    return pile[0]
