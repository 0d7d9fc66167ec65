"""What a search for vessels finds."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from interslice.image.wall import WallDepths


@dataclass(frozen=True, eq=False)
class VesselResult:
    """The voxels that are vessel, by ascending flat index in the scan.

    `trees` has the number of each voxel's tree, and is None while the vessels still grow. In an
    empty result, a note says why it is empty.
    """

    indices: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    trees: NDArray[np.intp] | None = None
    notes: tuple[str, ...] = ()
    wall: WallDepths | None = None

    @property
    def tree_count(self) -> int:
        return 0 if self.trees is None else int(self.trees.max(initial=-1)) + 1

    @staticmethod
    def empty(cause: str) -> "VesselResult":
        """Return a final result that is empty."""
        return VesselResult(trees=np.zeros(0, np.intp), notes=(f"No vessels were found. {cause}",))
