"""Dense registration of two images to each other, coarse to fine."""

import numpy as np

from interslice_kernels.filters import Blur
from interslice_kernels.resampling import Boxes, resample
from interslice_kernels.runtime import Planes, Runtime

_LEVELS = 4
_SHORTEST_SIDE_TO_HALVE = 32
_ITERATIONS = 6
_BACKGROUND_SHARE = 0.7
_DAMPING = 0.02**2
_HALVING, _DOUBLING = (Boxes(0, 2, 1),) * 2, (Boxes(0, 0.5, 1),) * 2

FURTHEST = _ITERATIONS * (2**_LEVELS - 1)
"""No flow is longer than this along either axis."""


class PairRegistration:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._no_motion = runtime.upload(np.zeros((4, 1, 1), np.float32))
        self._denoise, self._antialias, self._background, self._window, self._regularise = (
            Blur(runtime, sigma) for sigma in (0.5, 0.8, 3, 2, 1.5)
        )

    def __call__(self, pair: Planes) -> Planes:
        """Return u[0] and u[1], x first, with pair[d](x + u[d](x)) ≈ pair[1 - d](x).

        Contrast that matters should be about 0.1 to 1.
        """
        runtime, levels = self._runtime, [self._denoise(pair)]
        while len(levels) < _LEVELS and min(shape := levels[-1][2:]) >= _SHORTEST_SIDE_TO_HALVE:
            coarser = runtime.planes(2, *((side + 1) // 2 for side in shape))
            levels.append(resample(runtime, coarser, self._antialias(levels[-1]), _HALVING))
        flows = self._no_motion
        for level in reversed(levels):
            flows = resample(runtime, runtime.like(level, 2), flows, _DOUBLING, (2, 2))
            self._refine(level, flows)
        return flows

    def _refine(self, pair: Planes, flows: Planes) -> None:
        runtime, detail = self._runtime, self._background(pair)
        runtime.launch("subtract", detail, pair, detail, _BACKGROUND_SHARE)
        warped, updated, terms, sums = (runtime.like(pair, n) for n in (1, 2, 5, 5))
        for _ in range(_ITERATIONS):
            runtime.launch("warp", warped, detail, flows)
            runtime.launch("flow_terms", terms, detail, warped, depth=2)
            self._window(terms, sums)
            runtime.launch("flow_update", updated, flows, sums, _DAMPING, depth=2)
            self._regularise(updated, flows)
