"""What a structure brought from a DICOM file, so that an export can hand it on unchanged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from interslice._typing import Float64Array
from interslice.masks.stack import MaskStack, SliceIndex

if TYPE_CHECKING:
    from pydicom import Dataset


class Contour(NamedTuple):
    """`text` is its points as the file spelt them, and `points` the same in RAS millimetres."""

    kind: str
    text: bytes
    points: Float64Array

    @staticmethod
    def parsed(kind: str, text: bytes) -> "Contour":
        points = np.array(text.split(b"\\"), float).reshape(-1, 3)
        if not (np.abs(points) < 1e6).all():
            raise ValueError
        return Contour(kind, text, points * (-1, -1, 1))

    @property
    def is_closed(self) -> bool:
        return self.kind.startswith("CLOSED")

    @property
    def encloses(self) -> bool:
        return self.is_closed and len(self.points) > 2

    @property
    def is_xor(self) -> bool:
        return self.kind.endswith("XOR")


@dataclass(frozen=True, eq=False)
class Provenance:
    """`masks` are its voxels on arrival, across k. `tags` say what it is, and name nobody.

    `outlines` are its closed contours on the slices that they cover, as (x, y) points.
    `keys` are the slices that they lie on, if the slices between could just as well be undrawn.
    """

    masks: MaskStack
    tags: "Dataset"
    contours: tuple[Contour, ...] = ()
    outlines: Mapping[SliceIndex, list[Float64Array]] = field(default_factory=dict)
    keys: frozenset[SliceIndex] = frozenset()
