"""Launchers for the kernels that find the cores of bright tubes and the walls around them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from interslice_kernels.definitions import Layout
from interslice_kernels.parameters import Origin, parameter
from interslice_kernels.runtime import DeviceStack, Runtime

_CORE, _WALL, _WIDE = Layout("core"), Layout("wall"), Layout("wide")


@dataclass(frozen=True)
class CoreRule:
    """How a voxel is scored as the core of a tube, from the eigenvalues of the Hessian there."""

    tube_gain: float = parameter(
        7.5,
        "The contrast that a tube's lesser curvature stands for. With 0, shape does not matter.",
        unit="cells squared",
        origin=Origin.FITTED,
    )
    sheet_penalty: float = parameter(
        0.2,
        "This much of the greater curvature is taken off, since a sheet has only that.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    blob_penalty: float = parameter(
        0.6,
        "This much of the curvature along the axis is taken off, since a tube has none.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    max_score: float = parameter(
        14.0,
        "No core scores more, which limits how dim a voxel it can vouch for.",
        unit="SD",
        origin=Origin.FITTED,
    )


@dataclass(frozen=True)
class WallRule:
    """Where a wall lies. The defaults are for vessels that are filled with contrast agent."""

    blur: float = parameter(
        0.5,
        "The share of the blurred image in a voxel's value.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    ridge: float = parameter(
        1.0,
        "This much of a core's curvature is added, so that a faint branch joins a bright trunk.",
        unit="voxels squared",
        origin=Origin.FITTED,
        off=0,
    )
    peak: float = parameter(
        0.42,
        "The contrast at the wall, over the highest one nearby.",
        unit="fraction",
        origin=Origin.FITTED,
    )
    slope: float = parameter(
        0.05,
        "The wall lies this much further in, since blur widens a thin vessel.",
        unit="voxels",
        origin=Origin.FITTED,
        off=0,
    )
    noise: float = parameter(
        2.5, "The lowest contrast at a wall.", unit="SD", origin=Origin.FITTED, off=0
    )
    gap: float = parameter(
        7.0,
        "Smoothing may lift a voxel by no more than this, so that a true gap stays.",
        unit="SD",
        origin=Origin.CHOSEN,
        off=inf,
    )


@dataclass(frozen=True)
class WideWallRule:
    """Where the wall of a wide, faint vessel lies, on the image at half its resolution."""

    detail: float = parameter(
        0.36,
        "The share of the image at full resolution, blurred, in a voxel's value.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    peak: float = parameter(
        0.148,
        "The contrast at the wall, over the highest one nearby.",
        unit="fraction",
        origin=Origin.FITTED,
        off=1,
    )
    faint_score: float = parameter(
        -4.1,
        "That highest contrast counts as this much less.",
        unit="SD",
        origin=Origin.FITTED,
        off=0,
    )
    noise: float = parameter(
        0.4, "The lowest contrast at the wall.", unit="SD", origin=Origin.FITTED
    )
    thin_score: float = parameter(
        2.3,
        "A vessel is thin if blur takes more than this off its peak.",
        unit="SD",
        origin=Origin.FITTED,
    )
    thin_penalty: float = parameter(
        0.185,
        "This much of any further loss is added to the contrast at the wall.",
        unit="fraction",
        origin=Origin.FITTED,
        off=0,
    )
    score: float = parameter(
        0.0,
        "What lies within the wall and is not thin scores at least this.",
        unit="SD",
        origin=Origin.FITTED,
    )


class Images(NamedTuple):
    """An image as it is, smoothed along the vessels, and blurred, with its cores' curvature."""

    raw: DeviceStack
    sharp: DeviceStack
    smooth: DeviceStack
    ridges: DeviceStack


class Surroundings(NamedTuple):
    """What a voxel is judged against: the level of its background, and that level's spread."""

    background: DeviceStack
    spread: DeviceStack


def rate_cores(
    runtime: Runtime,
    rates: DeviceStack,
    smooth: DeviceStack,
    lumen: DeviceStack,
    around: Surroundings,
    rule: CoreRule,
    aspect: Sequence[float],
) -> DeviceStack:
    """Raise `rates` at the cores of `smooth`, and return the curvature across those cores.

    A rate, times a voxel's contrast, is the square of its score. So a voxel as bright as `lumen`
    gets the core's own score. `aspect` is the size of a cell along z, y and x.
    """
    z, y, x = (1 / size for size in aspect)
    table = np.array(_CORE.arrange(x=x, y=y, z=z, **asdict(rule)), np.float32)
    ridges, terms = runtime.like(smooth), (runtime.constants(table), smooth.depth)
    runtime.launch("rate_cores", rates, ridges, smooth, lumen, *around, *terms)
    return ridges


def compute_margins(
    runtime: Runtime,
    images: Images,
    peaks: tuple[DeviceStack, DeviceStack],
    dips: DeviceStack,
    around: Surroundings,
    rule: WallRule,
    weights: tuple[float, float],
) -> DeviceStack:
    """Return by how much each voxel is brighter than the wall there would be.

    `peaks` are the highest values nearby, in all slices and in the voxel's own. `dips` say how far
    below the background the lowest value nearby is. `weights` say how much the other slices count,
    and how much the dips.
    """
    out = runtime.like(dips)
    terms = _WALL.arrange(across=weights[0], dip=weights[1], **asdict(rule))
    table = runtime.constants(np.array(terms, np.float32))
    runtime.launch("wall_margins", out, *images, *peaks, dips, *around, table, dips.depth)
    return out


def widen_margins(
    runtime: Runtime,
    results: tuple[DeviceStack, DeviceStack],
    coarse: tuple[DeviceStack, DeviceStack],
    fine: tuple[DeviceStack, DeviceStack],
    around: Surroundings,
    rule: WideWallRule,
) -> None:
    """Raise the `results`, margins and rates, to those of a wide vessel.

    `coarse` and `fine` are each a blurred image and the highest values nearby.
    """
    table = runtime.constants(np.array(_WIDE.arrange(**asdict(rule)), np.float32))
    runtime.launch("widen_margins", *results, *coarse, *fine, *around, table)


def score_voxels(
    runtime: Runtime,
    rates: DeviceStack,
    margins: DeviceStack,
    peaks: DeviceStack,
    images: tuple[DeviceStack, DeviceStack],
    around: Surroundings,
    limit: float,
) -> None:
    """Turn `rates` into scores, `peaks` into contrasts, and `margins` into fractions of those.

    Unless `limit` is 0, no score exceeds that many times the second image's own.
    """
    runtime.launch("score_voxels", rates, margins, peaks, *images, *around, limit)
