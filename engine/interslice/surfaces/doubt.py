"""How unsure a filled slice is, and where another curve would help most."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from interslice.grid import Doubles
from interslice.planes import Plane
from interslice.surfaces.gaps import Filled, Gap

_HALF_DOUBT_PIXELS = 25
_MENDABLE = 1.5  # Slight doubt is mostly the grain of the outline, which no curve removes.


def doubt_of_guesses(first: Doubles, second: Doubles, t: float) -> float:
    """From how far apart the two keys would each put a line, a share `t` of the way between."""
    # The median, because a line that only slides along itself parts at its ends.
    apart = np.median(np.hstack([KDTree(first).query(second)[0], KDTree(second).query(first)[0]]))
    error = 4 * t * (1 - t) * float(apart)
    return error / (error + _HALF_DOUBT_PIXELS)


def suggested_plane(filled: Iterable[Filled]) -> Plane | None:
    """The middle, by weight, of the gap in which a curve could mend the most voxels."""
    errors: dict[Gap, dict[int, float]] = defaultdict(dict)
    for each in filled:
        gap = each.gap
        t = (each.plane.slice - gap.first) / gap.length
        size = max((1 - t) * gap.start.area + t * gap.end.area, each.mask.area if each.mask else 0)
        errors[gap][each.plane.slice] = (each.doubt + 1e-4) ** _MENDABLE * size
    if not errors:
        return None
    gap = max(errors, key=lambda gap: (sum(errors[gap].values()), -gap.first))
    slices, weights = zip(*errors[gap].items(), strict=True)
    return Plane(gap.axis, round(float(np.average(slices, weights=weights))))
