"""Launchers for orientation.cl, and the design of the quadrature filters."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.filters import Blur
from interslice_kernels.runtime import DeviceStack, Runtime

_A, _B = 2, 1 + math.sqrt(5)
# Toward the corners of an icosahedron, as (x, y, z).
FILTER_DIRECTIONS = np.array(
    [(_A, 0, _B), (-_A, 0, _B), (_B, _A, 0), (_B, -_A, 0), (0, _B, _A), (0, _B, -_A)]
) / math.hypot(_A, _B)
TENSOR_ROWS, TENSOR_COLUMNS = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)

REACH = 6
"""How far from a voxel either tensor looks."""

_BANDWIDTH, _CENTRE_FREQUENCY = 2, math.pi / math.sqrt(8)
_DESIGN_SIDE = 33


@cache
def quadrature_filters() -> NDArray[np.complex128]:
    """Six lognormal filters of 5 x 5 x 5, indexed [z, y, x]."""
    along = 2 * math.pi * np.fft.fftfreq(_DESIGN_SIDE)
    u = np.stack(np.meshgrid(along, along, along, indexing="ij")[::-1])
    radius = np.maximum(np.linalg.norm(u, axis=0), 1e-9)
    radial = np.exp(-4 * np.log(radius / _CENTRE_FREQUENCY) ** 2 / (_BANDWIDTH**2 * math.log(2)))
    angular = np.maximum(np.tensordot(FILTER_DIRECTIONS, u / radius, 1), 0) ** 2
    window = np.ix_(range(6), *[range(-2, 3)] * 3)
    filters = np.fft.ifftn(radial * angular, axes=(1, 2, 3))[window]
    return np.array(filters - filters.mean(axis=(1, 2, 3), keepdims=True))


def quadrature_tensor(runtime: Runtime, volume: DeviceStack) -> DeviceStack:
    """Knutsson's orientation tensor, averaged over 3 x 3 x 3 voxels."""
    taps = quadrature_filters().reshape(6, -1)[:, :63].T.copy()
    taps[-1] /= 2  # The centre is its own opposite, and is counted twice.
    outer = FILTER_DIRECTIONS[:, TENSOR_ROWS] * FILTER_DIRECTIONS[:, TENSOR_COLUMNS]
    duals = 1.25 * outer - 0.25 * np.equal(TENSOR_ROWS, TENSOR_COLUMNS)
    tables = np.hstack([taps.real, taps.imag]), duals
    tensors, depth = runtime.like(volume, 6), volume.depth
    constants = (runtime.constants(np.ascontiguousarray(each, np.float32)) for each in tables)
    runtime.launch("quadrature_tensor", tensors, volume, *constants, depth, depth=depth)
    return Blur(runtime, 1, radius=1).volumes(tensors, depth, tensors)


def gradient_tensor(runtime: Runtime, volume: DeviceStack) -> DeviceStack:
    """The structure tensor: the products of fine gradients, averaged more widely."""
    tensors, depth = runtime.like(volume, 6), volume.depth
    smooth = Blur(runtime, 0.7, radius=2).volumes(volume, depth)
    window = Blur(runtime, 1.5, radius=3)
    runtime.launch("gradient_tensor", tensors, smooth, window.taps[0], depth, depth=depth)
    return window(tensors)


def frames_of(
    runtime: Runtime, tensors: DeviceStack, wanted: DeviceStack | None = None
) -> DeviceStack:
    """The eigenvectors of the smallest and the middle eigenvalue, packed.

    With `wanted`, they are right only where that is above 0.
    """
    depth = tensors.depth // 6
    frames = runtime.planes(2 * depth, tensors.height, tensors.width)
    chosen = wanted or tensors, int(wanted is None)
    runtime.launch("eigenvectors", frames, tensors, *chosen, depth, depth=depth)
    return frames
