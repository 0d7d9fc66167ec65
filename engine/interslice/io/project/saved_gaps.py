"""Restores a structure's gaps from a project, whatever today's rules for gaps would make of them.

A project records which slices were to be filled when it was saved. That record alone decides
whether its filled slices are valid, and whether the fill was complete. Today's gaps are used where
they agree with it, so that a later edit refills only the gaps that it touches.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, pairwise

from interslice.image.grid import Grid
from interslice.io.project.arrays import Fields
from interslice.masks.slice_mask import EMPTY_MASK
from interslice.masks.stack import SliceIndex
from interslice.model.gaps import Gap
from interslice.model.structure import Structure


def encode_slice_runs(planes: Iterable[SliceIndex]) -> list[Fields]:
    """Return some slices as runs of consecutive ones."""
    return [{**first._asdict(), "count": count} for first, count in _find_runs(planes)]


def decode_slice_runs(runs: Iterable[Fields], grid: Grid) -> set[SliceIndex]:
    """Return the slices of some runs, or raise `ValueError` if any is off the grid."""
    planes: set[SliceIndex] = set()
    for run in runs:
        axis, start, stop = run["axis"], run["slice"], run["slice"] + run["count"]
        if stop > grid.count(axis):
            raise ValueError
        planes.update(SliceIndex(axis, n) for n in range(start, stop))
    return planes


def decode_gaps(fields: Fields, structure: Structure, grid: Grid) -> set[SliceIndex]:
    """Return the slices that were to be filled."""
    if "gaps" not in fields:
        return _infer_gap_slices(structure)
    return decode_slice_runs(fields["gaps"], grid)


def restore_gaps(
    structure: Structure, wanted: Collection[SliceIndex], filled: Collection[SliceIndex]
) -> list[Gap]:
    """Return gaps that hold each of the `filled` slices once, and ask for no new work.

    `structure` has today's gaps. One of those is kept if all its slices are filled, or if it holds
    a slice that was `wanted` and is not filled yet. Any filled slices that remain get plain `Gap`s,
    which are complete, and so are never handed to a method.
    """
    unclaimed, missing = set(filled), set(wanted).difference(filled)
    gaps = []
    for gap in structure.gaps:
        planes = gap.planes
        if unclaimed.issuperset(planes) or not missing.isdisjoint(planes):
            gaps.append(gap)
            unclaimed.difference_update(planes)
    for (axis, start), count in _find_runs(unclaimed):
        first, last = start - 1, start + count
        before, after = (structure.keys.get(SliceIndex(axis, n), EMPTY_MASK) for n in (first, last))
        gaps.append(Gap(axis, first, last, before, after, structure.fill_options))
    return gaps


def _infer_gap_slices(structure: Structure) -> set[SliceIndex]:
    """Return the slices that versions up to 0.8.0 filled, whose projects have no record of them.

    They lie between a key and the next key or end along its axis. This is part of the file format,
    and must not follow later changes to `interslice.model.gaps`.
    """
    return {
        SliceIndex(first.axis, n)
        for first, last in pairwise(sorted({*structure.keys, *structure.ends}))
        if first.axis is last.axis and (first in structure.keys or last in structure.keys)
        for n in range(first.slice + 1, last.slice)
    }


def _find_runs(planes: Iterable[SliceIndex]) -> Iterator[tuple[SliceIndex, int]]:
    """Yield the first slice and the length of each run of consecutive slices."""
    numbered = enumerate(sorted(set(planes)))
    for _, run in groupby(numbered, lambda item: (item[1].axis, item[1].slice - item[0])):
        members = [plane for _, plane in run]
        yield members[0], len(members)
