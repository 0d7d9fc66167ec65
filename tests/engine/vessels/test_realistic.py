"""The default preset on angiograms with the faults of real ones. No seed here was fitted on."""

import numpy as np
import pytest
from scipy import ndimage

import realistic_angiograms as phantoms
from angiograms import jaccard, torus
from interslice import Volume, segment_vessels
from interslice.image.box import Box
from interslice.progress import run_steps
from interslice.vessels.options import VesselOptions
from interslice.vessels.search import search
from realistic_angiograms import winding_tube


def segment(phantom, **options):
    return segment_vessels(phantom.volume, mask=phantom.mask, **options).voxels > 0


def measure_sections(mask):
    """Return the area of each section across a tube that runs along x."""
    return mask.sum(axis=(0, 1))


@pytest.mark.parametrize(
    ("radius", "thickness", "snr", "tolerance"),
    [
        (1.5, 1, 20, 0.25),
        (3, 1, 6, 0.12),
        (3, 1, 40, 0.1),
        (8, 1, 5, 0.1),
        (14, 1, 15, 0.05),
        (5, 3, 15, 0.15),
    ],
)
def test_a_filled_tube_has_its_true_volume(radius, thickness, snr, tolerance):
    tube = winding_tube(101, radius, thickness, snr=snr)
    assert segment(tube).sum() == pytest.approx(tube.truth.sum(), rel=tolerance)


@pytest.mark.parametrize("radius", [2, 4, 8])
def test_the_mesh_lies_on_the_true_wall(radius):
    tube = winding_tube(102, radius, snr=30)
    vertices = segment_vessels(tube.volume).mesh.vertices
    points = np.linalg.inv(tube.volume.affine)[:3] @ np.c_[vertices, np.ones(len(vertices))].T
    errors = ndimage.map_coordinates(
        tube.depth, points[::-1, (points[0] > 4) & (points[0] < 107)], order=1
    )
    assert abs(errors.mean()) < 0.12
    assert errors.std() < 0.1


@pytest.mark.parametrize("radius", [3, 12])
def test_a_lumen_that_fades_stays_solid(radius):
    tube = winding_tube(103, radius, fade=0.75, snr=30)
    assert (measure_sections(segment(tube) & tube.truth) / measure_sections(tube.truth)).min() > 0.8


@pytest.mark.parametrize("stenosis", [0.4, 0.7])
def test_a_stenosis_keeps_its_grade(stenosis):
    tube = winding_tube(104, 6, stenosis=stenosis, snr=25)
    found, true = (measure_sections(mask)[50:63].min() for mask in (segment(tube), tube.truth))
    assert np.sqrt(found / np.pi) == pytest.approx(np.sqrt(true / np.pi), abs=0.35)


@pytest.mark.parametrize(("gap", "snr"), [(4, 15), (2, 40)])
def test_a_true_gap_stays(gap, snr):
    assert segment_vessels(winding_tube(105, 3, gap=gap, snr=snr).volume).trees == 2


@pytest.mark.parametrize("margin", [1, 4])
def test_a_tight_mask_or_crop_around_a_vessel_gives_that_vessel(margin):
    tube = winding_tube(110, 9)
    mask = ndimage.binary_dilation(tube.truth, iterations=margin)
    assert jaccard(segment_vessels(tube.volume, mask=mask), tube.truth) > 0.93
    crop = *ndimage.find_objects(1 * mask[..., 40:52])[0][:2], slice(40, 52)
    assert jaccard(segment_vessels(Volume(tube.volume.voxels[crop])), tube.truth[crop]) > 0.9


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_slices_across_a_vessel_give_its_section(count):
    tube, part = winding_tube(111, 4), np.s_[50 : 50 + count]
    voxels, truth = (array.transpose(2, 0, 1)[part] for array in (tube.volume.voxels, tube.truth))
    assert jaccard(segment_vessels(Volume(voxels.copy())), truth) > 0.85


@pytest.mark.parametrize(
    ("make", "min_jaccard"),
    [
        (phantoms.contrast_aorta, 0.85),
        (phantoms.capillary_bed, 0.65),
        (phantoms.portal_liver, 0.6),
        (phantoms.time_of_flight_head, 0.6),
        (phantoms.quiet_speed_image, 0.55),
    ],
)
def test_wide_dense_faint_and_quiet_scans(make, min_jaccard):
    phantom = make(106)
    vessels = segment(phantom)
    assert jaccard(vessels, phantom.truth) > min_jaccard
    assert vessels[phantom.depth < -3 * max(phantom.volume.spacing)].sum() < 0.1 * vessels.sum()


def test_a_limb_in_much_air_is_not_a_wide_vessel():
    _, y, x = np.indices((40, 160, 160))
    artery, limb = np.hypot(y - 50, x - 56) < 3, np.hypot(y - 56, x - 50) < 25
    signal = ndimage.gaussian_filter(60.0 * limb + 300 * artery, 0.7)
    real, imaginary = np.random.default_rng(0).normal(0, 6, (2, *x.shape))
    vessels = segment_vessels(Volume(np.hypot(signal + real, imaginary), (2, 2, 2)))
    assert jaccard(vessels, artery) > 0.8


def test_one_click_on_a_ct_gives_the_aorta_without_bone_or_plaque():
    ct = phantoms.ct_angiogram(107)
    vessels = segment(ct, inside=[ct.click])
    assert vessels[ct.truth].mean() > 0.85
    assert vessels[ct.clutter].mean() < 0.02


def test_a_tight_mask_on_a_ct_needs_no_click():
    ct = phantoms.ct_angiogram(107)
    mask = ndimage.binary_dilation(ct.truth & (ct.radius > 5), iterations=3)
    assert jaccard(segment_vessels(ct.volume, mask=mask), ct.truth & mask) > 0.85


def test_a_click_in_a_lung_does_not_take_the_chest_wall():
    z, y, x = np.indices((40, 110, 110))
    radius, vessel = np.hypot(y - 55, x - 55), (np.hypot(z - 20, y - 55) < 2.5)
    parts = [
        (radius > 40) & (radius < 43),
        (radius > 32) & (radius < 52),
        vessel & (radius < 52),
        radius < 52,
    ]
    hounsfield = ndimage.gaussian_filter(np.select(parts, [900.0, 40, 60, -850], -1000), 0.7)
    ct = Volume(hounsfield + np.random.default_rng(0).normal(0, 15, z.shape), (1.5, 1.5, 1.5))
    vessels = segment_vessels(ct, inside=[(55, 55, 20)]).voxels > 0
    assert vessels[vessel & (radius < 27)].mean() > 0.9
    assert not vessels[radius > 34].any()


@pytest.mark.parametrize("seed", range(4))
def test_a_thread_of_one_voxel_is_found_in_noise(seed):
    ring = torus(1, 5, seed)
    assert jaccard(segment_vessels(ring.volume), ring.truth) > 0.35


def test_a_box_around_a_wide_vessel_keeps_it(runtime):
    aorta = phantoms.contrast_aorta(112)
    centre = np.unravel_index(aorta.depth.argmax(), aorta.truth.shape)
    box = Box.whole((1, 1, 1)).shift(centre).grow((4, 12, 16), aorta.truth.shape)
    result = run_steps(search(runtime, aorta.volume, VesselOptions(), None, box)).solve(0.5)
    vessels = np.zeros_like(aorta.truth)
    vessels.ravel()[result.indices] = True
    assert vessels[box].sum() == vessels.sum()
    assert jaccard(vessels[box], aorta.truth[box]) > 0.9


def test_the_unit_of_length_and_the_axis_of_thick_slices_do_not_matter():
    tube = winding_tube(108, 4, thickness=3)
    expected, voxels = segment(tube), tube.volume.voxels
    tiny = segment_vessels(Volume(voxels, (0.001, 0.001, 0.003)))
    turned = segment_vessels(Volume(voxels.transpose(2, 1, 0).copy(), (3, 1, 1)))
    assert jaccard(tiny, expected) > 0.99
    assert jaccard(turned.voxels.transpose(2, 1, 0), expected) > 0.97


def test_a_click_on_a_vessel_that_is_found_changes_nothing():
    liver = phantoms.portal_liver(109)
    plain = segment(liver)
    click = np.argwhere(ndimage.binary_erosion(plain & liver.truth))[0]
    assert np.array_equal(segment(liver, like=click[::-1]), plain)


def test_a_click_on_what_was_missed_of_a_noisy_vessel_does_not_flood():
    liver = phantoms.portal_liver(109)
    plain = segment(liver)
    missed = liver.truth & ~ndimage.binary_dilation(plain, np.ones((5, 5, 5)))
    brightness = ndimage.gaussian_filter(liver.volume.voxels.astype(float), 0.6) * missed
    click = np.unravel_index(brightness.argmax(), missed.shape)
    clicked = segment(liver, like=click[::-1])
    assert clicked[click]
    assert (clicked >= plain).all()
    assert jaccard(clicked, liver.truth) > jaccard(plain, liver.truth) - 0.01


def test_a_click_adds_a_vessel_that_is_too_faint_to_be_found_beside_a_bright_one():
    z, y, _ = np.indices((40, 64, 64))
    bright, faint = np.hypot(z - 20, y - 20) < 5, np.hypot(z - 20, y - 46) < 2.5
    noise = np.random.default_rng(0).normal(0, 0.5, z.shape)
    scan = Volume(ndimage.gaussian_filter(1000.0 * bright + 12 * faint, 0.7) + noise)
    assert not segment_vessels(scan).voxels[faint].any()
    clicked = segment_vessels(scan, like=(30, 46, 20))
    assert clicked.trees == 2
    assert jaccard(clicked.voxels[:, 34:], faint[:, 34:]) > 0.7


def test_a_speed_image_can_be_named_where_blur_hides_its_profile():
    ring = torus(6, 10)
    blurred = Volume(ndimage.gaussian_filter(ring.volume.voxels, 0.6))
    assert jaccard(segment_vessels(blurred, mixture="mgu"), ring.truth) > 0.7
