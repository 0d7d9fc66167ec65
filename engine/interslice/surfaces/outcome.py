"""Turns what a method found on its workspace into a filled slice."""

import numpy as np

from interslice.contours import zero_crossings
from interslice.grid import Doubles
from interslice.masks import SliceMask
from interslice.planes import Plane
from interslice.surfaces.crossing import honour_crossing
from interslice.surfaces.doubt import doubt_of_score
from interslice.surfaces.gaps import Filled, RegionGap
from interslice.surfaces.workspace import Workspace
from interslice_kernels.runtime import Floats


def region_slice(
    gap: RegionGap,
    plane: Plane,
    space: Workspace,
    score: Floats,
    doubt: float | None = None,
    paths: Doubles | None = None,
) -> Filled:
    """Inside is `score < 0`. Without a `doubt`, the score is taken as the log odds of outside."""
    field, box = space.to_box(score), space.box
    mask = SliceMask.of(field < 0, box.top, box.left)
    rim = zero_crossings(field) + np.array([box.left, box.top])
    mask = honour_crossing(mask, plane, gap.crossing, space.grid)
    doubt = doubt_of_score(score) if doubt is None else doubt
    return Filled(gap, plane, doubt, mask, rim, paths=paths)
