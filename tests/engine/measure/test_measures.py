"""Statistics of structures, and their comparison with a reference."""

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import interslice
from interslice import InputError, Segmentation, Volume
from interslice.image.grid import Grid
from interslice.model.document import Document
from interslice.model.structure import Structure
from phantoms import SPACING
from voxels import blobs, grid_with, packed

GRID = grid_with(blobs(0).shape, SPACING)


def make_segmentation(**structures):
    """Make a segmentation from the label and the voxels of each name."""
    by_label = {
        label: Structure(label, name, voxels=packed(inside))
        for name, (label, inside) in structures.items()
    }
    return Segmentation(Document(by_label), GRID)


@given(st.integers(0, 10_000))
def test_values_and_dice_are_those_of_itk(seed):
    inside, other = blobs(seed), blobs(seed) ^ blobs(seed + 1, level=1.2)
    values = np.random.default_rng(seed).integers(20_000, 32_000, GRID.shape, np.int16)
    (row,) = interslice.stats(*(Volume(array, grid=GRID) for array in (inside, values, other)))
    labels, reference = (sitk.GetImageFromArray(mask.astype(np.uint8)) for mask in (inside, other))
    peer, overlap = sitk.LabelStatisticsImageFilter(), sitk.LabelOverlapMeasuresImageFilter()
    peer.Execute(sitk.GetImageFromArray(values), labels)
    overlap.Execute(labels, reference)
    wanted = (
        peer.GetCount(1),
        peer.GetMean(1),
        peer.GetSigma(1),
        peer.GetMinimum(1),
        peer.GetMaximum(1),
    )
    assert (row.voxels, row.mean, row.sd, row.min, row.max) == pytest.approx(wanted)
    assert row.dice == pytest.approx(overlap.GetDiceCoefficient())
    assert row.volume_ml == pytest.approx(inside.sum() * np.prod(SPACING) / 1000)


@given(st.integers(0, 10_000))
def test_hd95_is_the_worse_direction_between_surfaces(seed):
    def surface(inside):
        padded = np.pad(inside, 1)
        beside = [np.roll(padded, way, axis) for way in (1, -1) for axis in range(3)]
        return np.argwhere(padded & ~np.all(beside, axis=0)) * SPACING[::-1]

    a, b = blobs(seed, level=1.5), blobs(seed + 1, level=1)
    distances = cdist(surface(a), surface(b))
    wanted = max(np.percentile(distances.min(axis), 95) for axis in (0, 1))
    (row,) = interslice.stats(Volume(a, grid=GRID), reference=Volume(b, grid=GRID))
    assert row.hd95_mm == pytest.approx(wanted)
    assert row.mean is None


def test_extents_are_along_the_patients_axes():
    inside = np.zeros(GRID.shape, bool)
    inside[2:5, 3:13, 4:9] = True
    sagittal = Grid(
        GRID.shape, np.array([[0, 0, -2, 9], [0.5, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    )
    (row,) = interslice.stats(Volume(inside, grid=sagittal))
    assert (row.extent_lr_mm, row.extent_ap_mm, row.extent_si_mm) == (6, 2.5, 10)


def test_structures_pair_by_name_and_a_missed_one_has_a_row():
    a, b, c = (blobs(n) for n in range(3))
    labels = make_segmentation(Liver=(1, a), Spleen=(2, b), Extra=(3, c))
    rows = interslice.stats(
        labels, reference=make_segmentation(spleen=(1, b), LIVER=(2, a), Kidney=(3, c))
    )
    assert [(row.name, row.label, row.reference_label, row.dice) for row in rows] == [
        ("Liver", 1, 2, 1),
        ("Spleen", 2, 1, 1),
        ("Extra", 3, None, None),
        ("Kidney", None, 3, 0),
    ]


def test_structures_with_no_name_in_common_pair_by_number():
    a, b = blobs(0), blobs(1) & ~blobs(0)
    for reference in make_segmentation(Milz=(2, b), Leber=(1, a)), Volume(a + 2 * b, grid=GRID):
        rows = interslice.stats(make_segmentation(Liver=(1, a), Spleen=(2, b)), reference=reference)
        pairs = [(row.reference_label, row.dice, row.hd95_mm) for row in rows]
        assert pairs == [(1, 1, 0), (2, 1, 0)]


def test_a_reference_is_placed_by_its_affine_and_never_cut_off_unsaid():
    whole = Volume(blobs(0), grid=GRID)
    flip = np.diag([-1.0, 1, 1, 1])
    flip[0, 3] = GRID.shape[2] - 1
    flipped = Volume(whole.voxels[..., ::-1], grid=Grid(GRID.shape, GRID.affine @ flip))
    assert interslice.stats(whole, reference=flipped)[0].dice == 1
    cropped = Volume(whole.voxels[:7], SPACING)
    with pytest.raises(InputError, match="Pass the image"):
        interslice.stats(cropped, reference=whole)
    sizes = cropped.voxels.sum(), whole.voxels.sum()
    assert interslice.stats(cropped, whole, whole)[0].dice == pytest.approx(
        2 * sizes[0] / sum(sizes)
    )
