"""Turns what a method found on its workspace into a filled slice."""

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
    mask = SliceMask.of(space.to_box(score) < 0, space.box.top, space.box.left)
    mask = honour_crossing(mask, plane, gap.crossing, space.grid)
    return Filled(gap, plane, doubt_of_score(score) if doubt is None else doubt, mask, paths=paths)
