"""Checks a device on problems whose answers are known."""

import numpy as np

from interslice_kernels.costs import UP, Sweep, Transition, advance
from interslice_kernels.filters import signed_distances
from interslice_kernels.flow import PairRegistration
from interslice_kernels.icm import Icm
from interslice_kernels.orientation import frames_of, gradient_tensor
from interslice_kernels.prior import Prior
from interslice_kernels.runtime import Runtime
from interslice_kernels.scores import ranked

_SHIFT = (3, -2)


def self_test(runtime: Runtime) -> str | None:
    """Follow a shifted pattern through registration and a cost step, rank it, and grow a vessel.

    Returns what went wrong.
    """
    y, x = np.mgrid[:64, :80]
    pair = np.array(
        [np.sin((x + dx) / 5) * np.cos((y + dy) / 6) for dx, dy in ((0, 0), _SHIFT)], np.float32
    )
    images = runtime.upload(pair)
    flows = PairRegistration(runtime)(images)
    if not np.allclose(np.median(runtime.download(flows)[:2], axis=(1, 2)), _SHIFT, atol=0.2):
        return "it registered a known shift wrongly"
    disc = signed_distances(runtime, np.hypot(x - 40, y - 30)[None] < 9)
    sweep = Sweep(runtime, UP, 2, x.shape).start(disc, 0)
    advance(runtime, [sweep], images, flows, Transition(k_d=0.5, k_g=0.1, radius=1))
    from_inside, from_outside, _ = sweep.download()[1]
    is_wrong = (from_inside < from_outside) != (np.hypot(x - 37, y - 32) < 9)
    if is_wrong.sum() > 5:
        return "it computed a known cost field wrongly"
    level, _ = runtime.read(ranked(runtime, images, 0, np.array(1000)), 2)
    if level != np.sort(pair[0], None)[999]:
        return "it ranked known values wrongly"
    return None if _grows_along_a_tube(runtime) else "it grew a known vessel wrongly"


def _grows_along_a_tube(runtime: Runtime) -> bool:
    """A seed on the axis of a tube must take in that axis, and nothing beside it."""
    _, y, x = np.indices((9, 9, 9)) - 4
    tube = runtime.upload(np.exp(-(x**2 + y**2) / 4).astype(np.float32))
    frames = runtime.download(frames_of(runtime, gradient_tensor(runtime, tube))).reshape(2, -1).T
    icm = Icm(runtime, x.shape, np.arange(x.size), frames, Prior(beta1=1, beta2=0))
    costs = np.full(x.shape, 0.5, np.float32)
    costs[4, 4, 4] = 0
    icm.start(costs.ravel(), 1)
    grown = np.sort(np.concatenate([icm.sweep() for _ in range(6)]))
    return np.array_equal(grown, np.flatnonzero((x == 0) & (y == 0)))
