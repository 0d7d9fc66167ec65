"""The launcher for the steps that register two images to each other at one scale."""

from interslice_kernels.definitions import Layout, read_define
from interslice_kernels.filters import Blur
from interslice_kernels.runtime import DeviceStack, Runtime

WINDOW_RADIUS, REGULARISER_RADIUS = read_define("WINDOW_RADIUS"), read_define("REGULARISER_RADIUS")
_TERM, _WORK = Layout("term"), Layout("work")
_PHASES_PER_STEP = 3
_TAPS_PER_PHASE = 60  # For each pixel, on average.


def refine_flows(
    runtime: Runtime,
    flows: DeviceStack,
    pair: DeviceStack,
    *,
    steps: int,
    window_sigma: float,
    regulariser_sigma: float,
    min_damping: float,
    relative_damping: float,
    max_step: float,
) -> None:
    """Improve in place the flows u[0] and u[1], so that pair[d](x + u[d](x)) ≈ pair[1 − d](x).

    Each Gauss-Newton step solves for the motion within a Gaussian window. Its damping is
    `min_damping` plus `relative_damping` times the squared gradient. The step is clipped to
    `max_step` pixels along each axis, and the flow is then smoothed by the regulariser.
    """
    work, terms, sums = (runtime.like(pair, layout.count) for layout in (_WORK, _TERM, _TERM))
    window = Blur(runtime, window_sigma, WINDOW_RADIUS).filter
    regulariser = Blur(runtime, regulariser_sigma, REGULARISER_RADIUS).filter
    arguments = work, terms, sums, pair, window, regulariser
    limits = min_damping, relative_damping, max_step
    alone = runtime.is_for_one_core(2, _TAPS_PER_PHASE * pair.height * pair.width)
    phases = _PHASES_PER_STEP * steps + 1  # The extra one smooths the last update.
    runtime.launch_phases("refine_flows", flows, 2, phases, alone, *arguments, *limits)
