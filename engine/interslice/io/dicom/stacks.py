"""Sorts the frames of one series into stacks, each with one frame at each position."""

import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from interslice.errors import InputError
from interslice.io.dicom import passes
from interslice.io.dicom.files import Frame

_SAME_DIRECTION, _SAME_SIZE = 1.1e-3, 3e-4  # Of a unit vector, and of a pixel's size.
_EVEN_RATIO, _ROUNDED_RATIO = 1.2, 1.55  # Between steps. Rounding makes 0.2 and 0.3 of 0.25.
_MOST_PASSES = 4

# What can tell apart the frames at one position, and how to say it. A wording with no value in
# it is for free text and times, which could identify the patient, so those volumes are numbered.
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
    "EnergyWindowVector": "energy window {}",
    "RRIntervalVector": "R-R interval {}",
    "TimeSlotVector": "gate {}",
    "NominalPercentageOfCardiacPhase": "cardiac phase {}%",
    "NominalPercentageOfRespiratoryPhase": "breathing phase {}%",
    "ContrastBolusAgent": "contrast phase",
    "ConvolutionKernel": "kernel",
    "FrameAcquisitionNumber": "acquisition {}",
    "AcquisitionTime": "pass",
}
# These say when a frame was taken, and not what it shows, so one volume can have several.
_OF_PASSES = "StackID", "AcquisitionNumber", "FrameAcquisitionNumber", "AcquisitionTime"
_OF_TIMING = *_OF_PASSES, "TriggerTime", "NominalCardiacTriggerDelayTime"


class Stack(NamedTuple):
    """`traits` set it apart from others of its series and orientation.

    `formerly` are the frames that versions up to 0.7.0 stacked in its place, if those differ.
    """

    frames: list[Frame]
    traits: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    formerly: list[Frame] | None = None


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


def stacks_of(frames: list[Frame]) -> list[Stack]:
    """`frames` are parallel."""
    stacks, first = list(_stacks(frames, ())), frames[0]
    if first.has_own_position or "SliceVector" not in first.file.header:
        return stacks
    in_line = [replace(each, overrides={"SliceVector": each.index + 1}) for each in frames]
    return [each._replace(formerly=in_line) for each in stacks]


def _stacks(frames: list[Frame], traits: tuple[str, ...]) -> Iterator[Stack]:
    piles = _piles(frames)
    depth = max(map(len, piles))
    if len(piles) == 1:
        raise InputError(
            "It holds a single slice, not a volume."
            if depth == 1
            else f"It is not a volume: its {depth} images all lie at one position."
        )
    if depth == 1:
        found = [] if _is_plainly_one([pile[0] for pile in piles]) else _by_pass(frames, traits)
        yield from [each._replace(formerly=frames) for each in found] or [Stack(frames, traits)]
        return
    keyword, parts = _told_apart(frames, depth)
    is_even = all(len(pile) == depth for pile in piles)
    found = [] if is_even or keyword not in ("", *_OF_PASSES) else _by_pass(frames, traits)
    if found and len(found) != len(parts):
        yield from found
    elif parts:
        for trait, part in parts.items():
            yield from _stacks(part, (*traits, trait))
    elif is_even:
        for n, repeat in enumerate(zip(*(sorted(pile, key=_order) for pile in piles), strict=True)):
            yield Stack(list(repeat), (*traits, f"repeat {n + 1}"))
    else:
        yield Stack([_only_one(pile) for pile in piles], traits)


def _piles(frames: list[Frame]) -> list[list[Frame]]:
    """The frames at each position along their normal."""
    heights = passes.heights_of(frames)
    order = np.argsort(heights, kind="stable")
    starts = np.flatnonzero(np.diff(heights[order]) > frames[0].same_place) + 1
    return [[frames[n] for n in pile] for pile in np.split(order, starts)]


def _told_apart(frames: list[Frame], depth: int) -> tuple[str, dict[str, list[Frame]]]:
    """By the first attribute that has a value for each volume, and not for each slice."""
    in_order = sorted(frames, key=_order)
    for keyword in _DIFFERENCES:
        parts: dict[str, list[Frame]] = defaultdict(list)
        for frame in in_order:
            parts[frame.text(keyword)].append(frame)
        if 1 < len(parts) <= depth:
            piled = [_piles(part) for part in parts.values()]
            if all(len(piles) > 1 and max(map(len, piles)) < depth for piles in piled):
                numbered = enumerate(parts.items(), 1)
                return keyword, {_trait(keyword, text, n): part for n, (text, part) in numbered}
    return "", {}


def _trait(keyword: str, value: object, number: int) -> str:
    wording = _DIFFERENCES.get(keyword, "pass")
    return wording.format(value) if "{}" in wording else f"{wording} {number}"


def _is_plainly_one(frames: list[Frame]) -> bool:
    """Evenly spaced, with no tag that takes turns from slice to slice. They are in order."""

    def takes_turns(keyword: str) -> bool:
        texts = (frame.text(keyword) for frame in frames)
        first = list(islice(texts, _MOST_PASSES + 1))  # These few settle it for most tags.
        return first[0] in first[2:] and all(a != b for a, b in pairwise(chain(first, texts)))

    steps = np.diff(passes.heights_of(frames))
    return bool(steps.max() < _EVEN_RATIO * steps.min()) and not any(map(takes_turns, _DIFFERENCES))


def _by_pass(frames: list[Frame], traits: tuple[str, ...]) -> list[Stack]:
    """Passes over one stretch as a stack each, and table passes as one. Else nothing."""
    frames = sorted(frames, key=_order)
    for keyword, labels in _labellings(frames):
        if not (found := passes.passes_of(frames, labels, 2 if keyword else 3)):
            continue
        found.sort(key=lambda each: (len(str(each.label)), str(each.label)))  # 2 before 10.
        shows_the_same = keyword in ("", *_OF_TIMING)
        chains = passes.chained(found, may_overlap=shows_the_same)
        may_be_one = shows_the_same and (len(chains) > 1 or not keyword)
        if may_be_one and passes.interleave_evenly(found):
            if keyword in _OF_PASSES and not frames[0].length("SliceThickness"):
                note = "Its slices come from several passes in turn, and are taken for one volume."
                return [Stack(frames, traits, (note,))]
            if not (keyword and passes.are_each_whole(found)):
                continue
        if keyword:
            chains = [part for each in chains for part in passes.parted_at_gaps(each)]
        stacks = [_joined(each, traits) for each in chains]
        if len(stacks) > 1:
            named = (_trait(keyword, own[0].label, n) for n, own in enumerate(chains, 1))
            return [e._replace(traits=(*traits, t)) for e, t in zip(stacks, named, strict=True)]
        if stacks[0].notes:
            return stacks
    return []


def _labellings(frames: list[Frame]) -> Iterator[tuple[str, Sequence[Hashable]]]:
    """Ways to say which pass each frame is of: by a tag, or with none by the frames' steps."""
    for keyword in _DIFFERENCES:
        yield keyword, [frame.text(keyword) for frame in frames]
    if len({_order(frame)[::2] for frame in frames}) == len(frames):
        yield "", passes.runs_in_order(frames)
    heights = np.sort(passes.heights_of(frames))
    if np.diff(heights).min() > frames[0].same_place:
        most = 1 if passes.is_steady(heights, _ROUNDED_RATIO) else _MOST_PASSES
        for count in range(1, min(len(heights) // 3, most) + 1):
            step = float(np.median(heights[count:] - heights[:-count]))
            yield "", passes.runs_of_step(frames, step)


def _joined(members: list[passes.Pass], traits: tuple[str, ...]) -> Stack:
    frames = passes.joined(members)
    repeats = sum(len(each.frames) for each in members) - len(frames)
    note = f"Its table passes overlap. They are joined, without {repeats} of their slices."
    return Stack(frames, traits, (note,) if repeats else ())


def _order(frame: Frame) -> tuple[float, str, int]:
    number = frame.number("InstanceNumber") if frame.has("InstanceNumber") else 0
    return number, frame.file.member.name, frame.index


def _only_one(pile: list[Frame]) -> Frame:
    """A slice that was sent twice can have a new UID, and then only its pixels show that."""

    def checksum(frame: Frame) -> int:
        (stored,) = frame.file.stored([frame.index])
        return zlib.crc32(stored.tobytes())

    if len(pile) > 1 and len(set(map(checksum, pile))) > 1:
        first, second = (frame.file.member.mention for frame in pile[:2])
        raise InputError(
            f"{first} and {second} show one position, but other positions have fewer images, "
            "and no tag tells them apart. Is a file missing?"
        )
    return pile[0]
