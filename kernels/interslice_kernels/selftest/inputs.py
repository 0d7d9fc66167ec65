"""What the self-test gives the kernels. The twins that make its answers are given the same.

A plane is wider and taller than a GPU's work-group, and ends within a CPU's vector.
"""

import numpy as np

from interslice_kernels.costs import DOWN, UP, Transition
from interslice_kernels.prior import Prior
from interslice_kernels.resampling import Sampling
from interslice_kernels.ridges import Wall
from interslice_kernels.runtime import Float32Array
from interslice_kernels.scores import Weights

SHAPE = DEPTH, HEIGHT, WIDTH = 3, 5, 35

# Unlike the newer generators, RandomState gives the same numbers in every version of NumPy.
NOISE = np.random.RandomState(0).uniform(-1, 1, (8, *SHAPE)).astype(np.float32)
"""Eight volumes, from -1 to 1."""

BOXES, RESAMPLED_SHAPE = Sampling(-0.3, 1.7, 1.7), (2, 3, 21)
PIXEL = 1.5, 1.0
RANKS = np.array([1, 60, 174])
BANDS = 0.6, 2.0, 5.0
PULLS = 0.4, 2.0, 0.8
WEIGHTS = Weights(1.1, 0.7, 0.4, 0.9, 2, 1.3, 0.5)
LEVELS = np.sort(NOISE[7, :, 0, :6])
PRIOR, WALL = Prior(), Wall(0.3, 0.5, 0.8)

FLOWS = np.concatenate(NOISE[2:4, :2])
# Each of these radii has code of its own, and so have smooth and ragged flows.
SWEEPS = [
    (way, Transition(3, 0.7, radius), reach * FLOWS)
    for way, radius, reach in ((UP, 1, 1), (DOWN, 2, 1), (UP, 4, 20), (DOWN, 5, 2))
]
STATES = np.concatenate([5 * NOISE[:4].reshape(2, 2, *SHAPE) ** 2, NOISE[4:6, None]], axis=1)
"""Of two sweeps, as [way, channel, slice, y, x]."""

PATH_STEP = Transition(0.9, 0.8, 2)
_MIDDLE = np.array([[[WIDTH // 2]], [[HEIGHT // 2]]], np.float32)
POINTS: Float32Array = _MIDDLE + _MIDDLE * NOISE[4, :2, :1]

# Packing rounds directions to bytes. These lie far from where a device could round otherwise.
_AXES = np.array([[2, 3, 6], [3, -6, 2], [6, 2, -3]]) / 7
_EIGENVALUES = np.argsort(NOISE[:3], axis=0) + 0.3 * NOISE[3:6]
TENSORS = np.einsum("n...,na,nb->...ab", _EIGENVALUES, _AXES, _AXES)

SEEDS = NOISE[6] > 0.6
