"""Labels that were read from a file can be turned into curves without changing a voxel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from interslice.curves.rasterise import rasterise
from interslice.editing.vectorise import mask_to_curves, structure_to_curves
from interslice.image.box import Box
from interslice.image.grid import Axis
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import from_array, reslice
from interslice.model.structure import Structure
from interslice.progress import run_steps
from landmarks import AXIS_ORDERS, grid_of, labels_on

GRID = grid_of(AXIS_ORDERS[6])
LABELS = labels_on(GRID)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)), st.integers(1, 4))
def test_curves_made_from_a_mask_enclose_exactly_its_pixels(pixels, zoom):
    pixels = np.kron(pixels, np.ones((zoom, zoom), bool))
    assert rasterise(
        mask_to_curves(SliceMask.from_pixels(pixels)), pixels.shape
    ) == SliceMask.from_pixels(pixels)


@pytest.mark.parametrize("axis", Axis)
def test_a_structure_made_editable_keeps_its_voxels_and_its_empty_slices(axis):
    inside = LABELS.voxels > 0
    axis.slices(inside)[GRID.count(axis) // 2 - 1 : GRID.count(axis) // 2 + 2] = False
    voxels = from_array(Box.whole(GRID.shape), inside, Axis.K)
    keyed = run_steps(structure_to_curves(Structure(1, "", voxels=voxels), axis, GRID))
    assert reslice(Axis.K, keyed.masks) == voxels
    assert (keyed.axes, keyed.gaps, keyed.voxels) == ({axis}, (), {})
    assert max(len(curve.points) for curves in keyed.curves.values() for curve in curves) < 45
