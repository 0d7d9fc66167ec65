"""Dense registration of two images to each other, coarse to fine."""

import numpy as np

from interslice_kernels.filters import Blur
from interslice_kernels.resampling import Sampling, resample
from interslice_kernels.runtime import DeviceStack, Runtime

_SHORTEST_SIDE_TO_HALVE = 32
_ITERATIONS = 5
_BACKGROUND_SHARE = 0.7
_DAMPING = 0.014**2
# From the finest level on. A slide along an edge on a coarse one would throw all the rest off.
_RELATIVE_DAMPINGS = 0.01, 0.15, 0.6, 0.6
_LEVELS = len(_RELATIVE_DAMPINGS)
_TAPS_A_PHASE = 60
_HALVING, _DOUBLING = (Sampling(0, 2, 1),) * 2, (Sampling(0, 0.5, 1),) * 2

FURTHEST = _ITERATIONS * (2**_LEVELS - 1)
"""No flow is longer than this along either axis."""


class PairRegistration:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._no_motion = runtime.upload(np.zeros((4, 1, 1), np.float32))
        self._denoise, self._antialias, self._background = (
            Blur(runtime, sigma) for sigma in (0.5, 0.8, 3)
        )

    def __call__(self, pair: DeviceStack) -> DeviceStack:
        """Return u[0] and u[1], x first, with pair[d](x + u[d](x)) ≈ pair[1 - d](x).

        Contrast that matters should be about 0.1 to 1.
        """
        runtime, levels = self._runtime, [self._denoise(pair)]
        while len(levels) < _LEVELS and min(shape := levels[-1][2:]) >= _SHORTEST_SIDE_TO_HALVE:
            coarser = runtime.planes(2, *((side + 1) // 2 for side in shape))
            levels.append(resample(runtime, coarser, self._antialias(levels[-1]), _HALVING))
        flows = self._no_motion
        for level, damping in reversed(list(zip(levels, _RELATIVE_DAMPINGS, strict=False))):
            flows = resample(runtime, runtime.like(level, 2), flows, _DOUBLING, (2, 2))
            detail = self._background(level)
            runtime.launch("subtract", detail, level, detail, _BACKGROUND_SHARE)
            refine(runtime, flows, detail, _ITERATIONS, damping)
        return flows


def refine(
    runtime: Runtime, flows: DeviceStack, pair: DeviceStack, steps: int, damping: float
) -> None:
    work, terms, sums = (runtime.like(pair, n) for n in (3, 5, 5))
    window, regulariser = Blur(runtime, 2, radius=6), Blur(runtime, 1.5, radius=5)
    given = work, terms, sums, pair, window.taps[0], regulariser.taps[0], _DAMPING, damping
    alone = runtime.is_for_one_core(2, _TAPS_A_PHASE * pair.height * pair.width)
    runtime.launch_phases("refine_flows", flows, 2, 3 * steps + 1, alone, *given)
