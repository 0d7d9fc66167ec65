"""Dense registration of two images to each other, coarse to fine."""

import numpy as np

from interslice_kernels.filters import Blur, resize, warp
from interslice_kernels.runtime import Floats, Planes, Runtime

_LEVELS = 4
_SHORTEST_SIDE_TO_HALVE = 32
_ITERATIONS = 6
_BACKGROUND_SHARE = 0.7
_DAMPING = 0.02**2


class _Level:
    """The working memory of one pyramid level."""

    def __init__(self, runtime: Runtime, height: int, width: int) -> None:
        self.pair, self.detail, self.warped, self.flows, self.terms, self.scratch = (
            runtime.planes(count, height, width) for count in (2, 2, 2, 4, 10, 10)
        )


class PairRegistration:
    """Registers pairs of one size, reusing its device memory."""

    def __init__(self, runtime: Runtime, height: int, width: int) -> None:
        self._runtime = runtime
        self._levels = [_Level(runtime, height, width)]
        while len(self._levels) < _LEVELS and min(height, width) >= _SHORTEST_SIDE_TO_HALVE:
            height, width = (height + 1) // 2, (width + 1) // 2
            self._levels.append(_Level(runtime, height, width))
        self._no_motion = runtime.upload(np.zeros((4, 1, 1), np.float32))
        self._denoise, self._antialias, self._background, self._window, self._regularise = (
            Blur(runtime, sigma) for sigma in (0.5, 0.8, 3, 2, 1.5)
        )

    def __call__(self, pair: Floats) -> Floats:
        """Return u, of shape (2, 2, height, width), with pair[d](x + u[d](x)) ≈ pair[1 - d](x).

        Each flow holds its x component first. Contrast that matters should be about 0.1 to 1.
        """
        runtime, finest = self._runtime, self._levels[0]
        self._denoise(finest.pair, runtime.upload(pair), finest.scratch)
        for finer, coarser in zip(self._levels, self._levels[1:], strict=False):
            self._antialias(finer.warped, finer.pair, finer.scratch)
            resize(runtime, coarser.pair, finer.warped, step=2)
        flows = self._no_motion
        for level in reversed(self._levels):
            flows = self._refine(level, flows)
        return runtime.download(flows).reshape(2, 2, flows.height, flows.width)

    def _refine(self, level: _Level, coarser_flows: Planes) -> Planes:
        runtime = self._runtime
        resize(runtime, level.flows, coarser_flows, step=0.5, gain=2)
        self._background(level.warped, level.pair, level.scratch)
        runtime.launch("subtract", level.detail, level.pair, level.warped, _BACKGROUND_SHARE)
        for _ in range(_ITERATIONS):
            warp(runtime, level.warped, level.detail, level.flows)
            runtime.launch("flow_terms", level.terms, level.detail, level.warped, count=2)
            self._window(level.terms, level.terms, level.scratch)
            runtime.launch("flow_update", level.flows, level.terms, _DAMPING, count=2)
            self._regularise(level.flows, level.flows, level.scratch)
        return level.flows
