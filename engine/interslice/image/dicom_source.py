"""What a DICOM export must know of the series that a volume came from. It is never saved."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.image.grid import Grid

if TYPE_CHECKING:
    from pydicom import Dataset

_OFF_STEP = 0.1


class SliceReference(NamedTuple):
    """One source slice. `frame` counts from 1, and is None in a single-frame file."""

    sop_class: str
    instance: str
    frame: int | None


@dataclass(frozen=True, eq=False)
class DicomSeries:
    """`tags` name the patient, the study and the series, and give the slices' size and direction.

    `corners` are the RAS positions of the slices' first pixels, in the order of `references`.
    """

    tags: "Dataset"
    references: tuple[SliceReference, ...]
    corners: Float64Array

    def heights(self, grid: Grid) -> Float64Array:
        """Each slice's k on the volume's grid, which is fractional if that was resampled."""
        return np.array(grid.from_space(self.corners)[:, 2])

    def is_resampled_on(self, grid: Grid) -> bool:
        """Whether the volume's slices are not simply these."""
        heights = self.heights(grid)
        is_alike = grid.shape == (len(heights), self.tags.Rows, self.tags.Columns)
        return not is_alike or bool(np.abs(heights - np.arange(len(heights))).max() > _OFF_STEP)
