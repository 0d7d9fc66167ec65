"""Launchers for the kernels that compare a volume with levels that vary across it.

They write into stacks that the caller gives. Each voxel is read before it is written, so those may
be inputs too, which saves memory.
"""

from collections.abc import Sequence

from interslice_kernels.runtime import DeviceStack, Runtime


def subtract_and_blank(
    runtime: Runtime,
    out: DeviceStack,
    volume: DeviceStack,
    other: DeviceStack,
    factor: float,
    blank: DeviceStack,
) -> None:
    """Write `volume` − `factor` · `other` to `out`, and 0 where `blank` is above 0."""
    runtime.launch("blanked_difference", out, volume, other, factor, blank)


def mark_bright_voxels(
    runtime: Runtime,
    out: DeviceStack,
    volume: DeviceStack,
    noise: DeviceStack,
    min_score: float,
    min_value: float,
) -> None:
    """Write 1 where `volume` exceeds both `min_score` times the noise and `min_value`, else 0."""
    runtime.launch("stands_out", out, volume, noise, min_score, min_value)


def compute_core_levels(
    runtime: Runtime,
    weak: DeviceStack,
    strong: DeviceStack,
    noise: DeviceStack,
    background: DeviceStack,
    rim: DeviceStack,
    min_score: float,
    bright: float,
    border: Sequence[int],
) -> None:
    """Write the two thresholds for the cores of ridges to `weak` and `strong`.

    `weak` is `min_score` times the noise, and infinite within `border` (z, y, x) voxels of the
    volume's faces. `strong` is `bright` minus the background, but no less than that multiple of the
    noise, and infinite where `rim` is above 0.
    """
    levels = noise, background, rim, min_score, bright
    runtime.launch("core_levels", weak, strong, *levels, *border, weak.depth)


def pick_candidates(
    runtime: Runtime,
    scores: DeviceStack,
    margins: DeviceStack,
    smooth: DeviceStack,
    near_core: DeviceStack,
    slow_flow: Sequence[DeviceStack],
    min_score: float,
    min_margin: float,
) -> None:
    """Choose the voxels that may become vessel, by leaving them a margin above 0.

    `scores` holds the noise, and is overwritten with `smooth` over the noise. `margins` are kept
    only where `near_core` is 1. `slow_flow` is empty, or holds the scores and the margins of slow
    flow, which are taken where they are greater and that margin exceeds 1. Finally a margin is set
    to 0 unless the score exceeds `min_score` and the margin `min_margin`.
    """
    # The kernel needs two buffers even if it does not read them.
    slow_scores, slow_margins = slow_flow or (near_core, near_core)
    volumes = scores, margins, smooth, near_core, slow_scores, slow_margins
    runtime.launch("pick_candidates", *volumes, int(bool(slow_flow)), min_score, min_margin)
