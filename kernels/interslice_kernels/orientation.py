"""Launchers for the local orientation of a volume, and the design of the quadrature filters."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from interslice_kernels.definitions import Layout, read_define
from interslice_kernels.filters import Blur
from interslice_kernels.parameters import Origin, parameter
from interslice_kernels.runtime import DeviceStack, Runtime

_A, _B = 2, 1 + math.sqrt(5)
# These point to the corners of an icosahedron, as (x, y, z).
FILTER_DIRECTIONS = np.array(
    [(_A, 0, _B), (-_A, 0, _B), (_B, _A, 0), (_B, -_A, 0), (0, _B, _A), (0, _B, -_A)]
) / math.hypot(_A, _B)

_TENSOR = Layout("tensor")
# Where each channel of a tensor stands in its 3 x 3 matrix.
TENSOR_ROWS, TENSOR_COLUMNS = (
    tuple("xyz".index(name[side]) for name in _TENSOR.names) for side in (0, 1)
)

_FILTER_RADIUS, _QUADRATURE_WINDOW_RADIUS = read_define("FILTER_RADIUS"), 1
_GRADIENT_RADIUS, _GRADIENT_WINDOW_RADIUS = 2, read_define("GRADIENT_WINDOW_RADIUS")
_DESIGN_SIDE = 33  # The filters are designed on a cube of this many frequencies a side.

TENSOR_RADIUS = _GRADIENT_RADIUS + 1 + _GRADIENT_WINDOW_RADIUS
"""How many voxels away a voxel can still affect either tensor."""


@dataclass(frozen=True)
class TensorParameters:
    """The scales of the two orientation tensors. Their blurs are cut off at fixed radii."""

    gradient_sigma: float = parameter(
        0.7, "The blur before gradients are taken.", unit="voxels", origin=Origin.FITTED, off=0
    )
    gradient_window_sigma: float = parameter(
        1.5, "The blur of the gradients' products.", unit="voxels", origin=Origin.FITTED
    )
    quadrature_window_sigma: float = parameter(
        1.0, "The blur of the quadrature tensor.", unit="voxels", origin=Origin.PUBLISHED
    )
    bandwidth: float = parameter(
        2.0, "The quadrature filters' bandwidth.", unit="octaves", origin=Origin.PUBLISHED
    )
    centre_frequency: float = parameter(
        math.pi / math.sqrt(8),
        "The frequency to which the quadrature filters respond most.",
        unit="radians per voxel",
        origin=Origin.PUBLISHED,
    )


DEFAULT_TENSOR = TensorParameters()


@cache
def design_quadrature_filters(
    parameters: TensorParameters = DEFAULT_TENSOR,
) -> NDArray[np.complex128]:
    """Return a lognormal filter of 5 x 5 x 5 taps for each direction, as [filter, z, y, x]."""
    along = 2 * math.pi * np.fft.fftfreq(_DESIGN_SIDE)
    u = np.stack(np.meshgrid(along, along, along, indexing="ij")[::-1])
    radius = np.maximum(np.linalg.norm(u, axis=0), 1e-9)
    log_ratio = np.log(radius / parameters.centre_frequency)
    radial = np.exp(-4 * log_ratio**2 / (parameters.bandwidth**2 * math.log(2)))
    angular = np.maximum(np.tensordot(FILTER_DIRECTIONS, u / radius, 1), 0) ** 2
    offsets = range(-_FILTER_RADIUS, _FILTER_RADIUS + 1)
    window = np.ix_(range(len(FILTER_DIRECTIONS)), offsets, offsets, offsets)
    filters = np.fft.ifftn(radial * angular, axes=(1, 2, 3))[window]
    return np.array(filters - filters.mean(axis=(1, 2, 3), keepdims=True))


def compute_quadrature_tensor(
    runtime: Runtime, volume: DeviceStack, parameters: TensorParameters = DEFAULT_TENSOR
) -> DeviceStack:
    """Return Knutsson's orientation tensor, averaged over 3 x 3 x 3 voxels."""
    filters = design_quadrature_filters(parameters).reshape(len(FILTER_DIRECTIONS), -1).T
    taps = filters[: len(filters) // 2 + 1].copy()
    taps[-1] /= 2  # The centre is its own opposite, so the kernel counts it twice.
    outer = FILTER_DIRECTIONS[:, TENSOR_ROWS] * FILTER_DIRECTIONS[:, TENSOR_COLUMNS]
    duals = 1.25 * outer - 0.25 * np.equal(TENSOR_ROWS, TENSOR_COLUMNS)
    tables = [
        runtime.constants(np.ascontiguousarray(table, np.float32))
        for table in (taps.real, taps.imag, duals)
    ]
    tensors, depth = runtime.like(volume, _TENSOR.count), volume.depth
    runtime.launch("quadrature_tensor", tensors, volume, *tables, depth, depth=depth)
    window = Blur(runtime, parameters.quadrature_window_sigma, _QUADRATURE_WINDOW_RADIUS)
    return window.volumes(tensors, depth, tensors)


def compute_gradient_tensor(
    runtime: Runtime, volume: DeviceStack, parameters: TensorParameters = DEFAULT_TENSOR
) -> DeviceStack:
    """Return the structure tensor, which is the products of fine gradients averaged more widely."""
    tensors, depth = runtime.like(volume, _TENSOR.count), volume.depth
    smooth = Blur(runtime, parameters.gradient_sigma, _GRADIENT_RADIUS).volumes(volume, depth)
    window = Blur(runtime, parameters.gradient_window_sigma, _GRADIENT_WINDOW_RADIUS)
    runtime.launch("gradient_tensor", tensors, smooth, window.filter, depth, depth=depth)
    return window(tensors)


def compute_frames(runtime: Runtime, tensors: DeviceStack) -> DeviceStack:
    """Return the packed eigenvectors of each tensor's smallest and middle eigenvalue."""
    depth = tensors.depth // _TENSOR.count
    frames = runtime.planes(2 * depth, tensors.height, tensors.width)
    runtime.launch("eigenvectors", frames, tensors, depth, depth=depth)
    return frames
