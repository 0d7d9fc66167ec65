"""Type aliases that the whole engine shares."""

import os

import numpy as np
from numpy.typing import NDArray

Float64Array = NDArray[np.float64]
Float32Array = NDArray[np.float32]
BoolArray = NDArray[np.bool_]

PathLike = str | os.PathLike[str]

Point = tuple[float, float]
"""A position on a slice, as (x, y) in pixels."""

Voxel = tuple[int, int, int]
"""The indices of a voxel, as (i, j, k)."""
