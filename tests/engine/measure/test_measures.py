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


def named(**structures):
    """Each is a label and its voxels."""
    made = (Structure(n, name, voxels=packed(v)) for name, (n, v) in structures.items())
    return Segmentation(Document({each.label: each for each in made}), GRID)


@given(st.integers(0, 10_000))
def test_values_and_dice_are_those_of_itk(seed):
    inside, other = blobs(seed), blobs(seed) ^ blobs(seed + 1, level=1.2)
    values = np.random.default_rng(seed).integers(20_000, 32_000, GRID.shape, np.int16)
    (row,) = interslice.stats(*(Volume(each, grid=GRID) for each in (inside, values, other)))
    labels, reference = (sitk.GetImageFromArray(each.astype(np.uint8)) for each in (inside, other))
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
    own = named(Liver=(1, a), Spleen=(2, b), Extra=(3, c))
    rows = interslice.stats(own, reference=named(spleen=(1, b), LIVER=(2, a), Kidney=(3, c)))
    assert [(e.name, e.label, e.reference_label, e.dice) for e in rows] == [
        ("Liver", 1, 2, 1),
        ("Spleen", 2, 1, 1),
        ("Extra", 3, None, None),
        ("Kidney", None, 3, 0),
    ]


def test_structures_with_no_name_in_common_pair_by_number():
    a, b = blobs(0), blobs(1) & ~blobs(0)
    for reference in named(Milz=(2, b), Leber=(1, a)), Volume(a + 2 * b, grid=GRID):
        rows = interslice.stats(named(Liver=(1, a), Spleen=(2, b)), reference=reference)
        assert [(e.reference_label, e.dice, e.hd95_mm) for e in rows] == [(1, 1, 0), (2, 1, 0)]


def test_a_reference_is_placed_by_its_affine_and_never_cut_off_unsaid():
    whole = Volume(blobs(0), grid=GRID)
    turn = np.diag([-1.0, 1, 1, 1])
    turn[0, 3] = GRID.shape[2] - 1
    flipped = Volume(whole.voxels[..., ::-1], grid=Grid(GRID.shape, GRID.affine @ turn))
    assert interslice.stats(whole, reference=flipped)[0].dice == 1
    cropped = Volume(whole.voxels[:7], SPACING)
    with pytest.raises(InputError, match="Pass the image"):
        interslice.stats(cropped, reference=whole)
    sizes = cropped.voxels.sum(), whole.voxels.sum()
    assert interslice.stats(cropped, whole, whole)[0].dice == pytest.approx(
        2 * sizes[0] / sum(sizes)
    )
