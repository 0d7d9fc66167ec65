"""Checks a device on a problem whose answer is known, which also compiles every kernel."""

import numpy as np

from interslice_kernels.costs import CostSweeps, Transition
from interslice_kernels.flow import PairRegistration
from interslice_kernels.runtime import Runtime

_SHIFT = (3, -2)


def self_test(runtime: Runtime) -> str | None:
    """Follow a shifted pattern through registration and a cost step. Returns what went wrong."""
    y, x = np.mgrid[:64, :80]
    pair = np.array(
        [np.sin((x + dx) / 5) * np.cos((y + dy) / 6) for dx, dy in ((0, 0), _SHIFT)], np.float32
    )
    flow = PairRegistration(runtime, 64, 80)(pair)[0]
    if not np.allclose(np.median(flow, axis=(1, 2)), _SHIFT, atol=0.2):
        return "it registered a known shift wrongly"
    costs = np.array([[np.hypot(x - 40, y - 30), np.hypot(x - 20, y - 40)]], np.float32)
    sweeps = CostSweeps(runtime, Transition(k_d=0.5, k_g=0.1, radius=1), costs, pair[:1], pair[:1])
    advanced, _ = sweeps.advance(pair[1:], flow[None])
    cheapest = [np.unravel_index(field.argmin(), field.shape) for field in advanced[0]]
    if cheapest != [(32, 37), (42, 17)]:
        return "it computed a known cost field wrongly"
    return None
