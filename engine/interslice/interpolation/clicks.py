"""Lets clicks and scribbles mend the scores of a block around them.

A click adds two bumps, which both keep to voxels that look like the clicked one. The near bump is
as wide as the error is deep. The wide one spans the structure, since a large error mostly means
that it ends too early or too late.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.interpolation.block import Block
from interslice.interpolation.mark_parameters import BumpParameters, ClickParameters
from interslice.model.gaps import OpenGap, RegionGap
from interslice_kernels.marks import PROBE, add_bump, measure_click
from interslice_kernels.runtime import DeviceStack


class PlacedClick(NamedTuple):
    """A clicked point on a block's slice `z`. Its `side` is −1 inside and 1 outside."""

    z: int
    y: float
    x: float
    side: int

    @property
    def voxel(self) -> tuple[int, int, int]:
        return self.z, int(self.y + 0.5), int(self.x + 0.5)


class Error(NamedTuple):
    """The score and the intensity at a click, and its distance from the side that it asks for."""

    score: float
    intensity: float
    depth: float


def place_clicks(gap: RegionGap, block: Block, parameters: ClickParameters) -> list[PlacedClick]:
    """Return the clicks that lie on a block, with each scribble thinned to a row of points."""
    lattice, placed = block.space.lattice, []
    size, count = np.array(lattice.shape[::-1]), len(block.slices)
    for click in gap.clicks:
        numbers = click.voxels[:, gap.axis.number]
        points = lattice.from_slice(gap.axis.to_slice_points(click.voxels).astype(float))
        z = (numbers - block.slices.start) / block.slices.step
        is_used = (gap.first < numbers) & (numbers < gap.last) & (z < count)
        is_used &= ((points >= -0.5) & (points < size - 0.5)).all(axis=1)
        used = np.column_stack([np.clip(np.rint(z), 1, count - 1), points[:, ::-1]])[is_used]
        cells = np.floor(used * (block.step, 1, 1) / parameters.scribble_spacing)
        kept = np.sort(np.unique(cells, axis=0, return_index=True)[1])
        side = -1 if click.is_inside else 1
        placed += [PlacedClick(int(n), y, x, side) for n, y, x in used[kept].tolist()]
    return placed


def apply_clicks(
    gap: RegionGap,
    block: Block,
    scores: DeviceStack,
    clicks: list[PlacedClick],
    parameters: ClickParameters,
) -> Iterator[None]:
    """Mend the scores in place, by one click after another."""
    keys = [block.locate(number) for number in block.space.distances]
    if isinstance(gap, OpenGap):
        inside, outside = parameters.inside_beyond_keys, parameters.outside_beyond_keys
    else:
        inside, outside = parameters.inside_between_keys, parameters.outside_between_keys
    if not clicks:
        return
    images = block.smooth(block.images, parameters.smoothing)
    if len(clicks) > 1:
        clicks = sorted(
            clicks, key=lambda click: -measure_error(block, scores, images, click).depth
        )
    for click in clicks:
        error = measure_error(block, scores, images, click)
        own = inside if click.side < 0 else outside
        for heights, sigmas in plan_bumps(click, error, keys, block, own, parameters):
            centre = click.x, click.y, error.intensity
            add_bump(block.runtime, scores, images, heights, centre, sigmas)
        yield None
    # A later click may have undone an earlier one.
    for click in clicks:
        error = measure_error(block, scores, images, click)
        if (lacking := parameters.min_score - click.side * error.score) > 0:
            away = (np.arange(scores.depth) - click.z) * block.step / parameters.pin_sigma
            heights = click.side * lacking * np.exp(-0.5 * away**2)
            sigmas = parameters.pin_sigma, math.inf
            add_bump(block.runtime, scores, images, heights, (click.x, click.y, 0), sigmas)
        yield None


def measure_error(
    block: Block, scores: DeviceStack, images: DeviceStack, click: PlacedClick
) -> Error:
    rows = measure_click(block.runtime, scores, images, click.x, click.y, click.side)
    probe, away = PROBE.columns(rows), (np.arange(len(rows)) - click.z) * block.step
    depth = min(
        math.sqrt((probe["squared_distance"] + away**2).min()),
        len(rows) * block.step + block.radius,
    )
    return Error(float(probe["score"][click.z]), float(probe["intensity"][click.z]), depth)


def plan_bumps(
    click: PlacedClick,
    error: Error,
    keys: list[float],
    block: Block,
    own: BumpParameters,
    parameters: ClickParameters,
) -> list[tuple[Float64Array, tuple[float, float]]]:
    """Return the heights and the sigmas of a click's near bump and its wide one.

    `keys` says where the gap's keys lie among the block's slices.
    """
    z, depth = np.arange(len(block.slices)), error.depth + own.min_depth
    key = min(keys, key=lambda key: abs(key - click.z))
    from_key = max(abs(click.z - key), 0.5) * block.step
    outward = (z - click.z) * block.step * (1 if click.z >= key else -1)
    height = own.height + own.height_if_deep * math.log(depth)
    height = click.side * max(height - own.score_fraction * click.side * error.score, 0)
    # The keys cannot move, so the bumps fade toward them.
    clearance = np.abs(np.subtract.outer(z, keys)).min(axis=1) * block.step
    height *= np.minimum(clearance / min(from_key, parameters.fade * depth), 1)
    wide = own.wide_fraction / (1 + (own.wide_depth * block.radius / depth) ** 2)
    sigma, slack = own.near_width * depth, parameters.drift * from_key
    lengths = np.where(outward > 0, own.outward, own.inward) * (depth + slack)
    return [
        (height * (1 - wide) * np.exp(-0.5 * (outward / sigma) ** 2), (sigma, own.near_likeness)),
        (
            height * wide * np.exp(-0.5 * (outward / lengths) ** 2),
            (own.wide_width * (block.radius + slack), own.wide_likeness),
        ),
    ]
