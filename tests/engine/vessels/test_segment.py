"""What segment_vessels finds in generated angiograms, and what it refuses."""

from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from angiograms import ct_with_bone, filled_tree, head, jaccard, laminar_tree, torus
from interslice import InputError, Volume, segment_vessels
from interslice.image.grid import Grid
from interslice.vessels import roi

presets = pytest.mark.parametrize("preset", ["default", "published"])
TREE = laminar_tree(snr=10, seed=11)
RING = torus(radius=5, snr=6)


def segment(voxels, **options):
    """Return the vessels of an array or a volume as a mask."""
    volume = voxels if isinstance(voxels, Volume) else Volume(voxels)
    return segment_vessels(volume, **options).voxels > 0


@pytest.fixture(scope="module")
def baseline():
    """The vessels of the unchanged `TREE`, by preset."""
    return {preset: segment(TREE.volume, preset=preset) for preset in ("default", "published")}


@pytest.mark.parametrize(
    ("make", "min_jaccard"),
    [
        (lambda: torus(10, 5), 0.9),
        (lambda: torus(10, 2), 0.83),
        (lambda: torus(3, 5), 0.87),
        (lambda: torus(1, 5), 0.7),
        (lambda: torus(10, np.inf), 0.95),
        (lambda: laminar_tree(20, 12), 0.83),
        (lambda: laminar_tree(10, 13, noise_gain=np.where(np.arange(96) > 70, 1.6, 1)), 0.72),
        (lambda: filled_tree(15, 14), 0.93),
        (lambda: filled_tree(10, 15, blur=0), 0.93),
        (lambda: head(16), 0.8),
    ],
    ids="torus noisy thin thread noiseless laminar uneven filled sharp head".split(),  # noqa: SIM905
)
def test_defaults_suit_each_kind_of_angiogram(make, min_jaccard):
    case = make()
    assert jaccard(segment(case.volume), case.truth) > min_jaccard


@pytest.mark.parametrize("radius", [5, 10])
@pytest.mark.parametrize("snr", [3, 4, 5, 6, 8])
def test_a_tube_is_not_too_wide_where_the_two_scales_hand_over(radius, snr):
    case = torus(radius, snr, seed=20)
    assert jaccard(segment(case.volume), case.truth) > 0.87


@pytest.mark.parametrize(
    ("snr", "seed", "share"),
    [(10, 11, 0.7), (10, 12, 0.6), (10, 13, 0.5), (20, 14, 0.85), (40, 15, 0.9)],
)
def test_most_of_a_slow_aneurysm_is_recovered(snr, seed, share):
    case = laminar_tree(snr, seed)
    vessels = segment(case.volume)
    assert vessels[case.aneurysm].mean() >= share
    assert jaccard(vessels, case.truth) > 0.8


def test_an_aneurysm_is_not_lost_outright_in_heavier_noise():
    case = laminar_tree(7, 29)
    assert segment(case.volume)[case.aneurysm].mean() > 0.4


@pytest.mark.parametrize("seed", [0, 1])
def test_the_published_preset_reaches_the_papers_figure(seed):
    case = torus(seed=seed)
    assert jaccard(segment(case.volume, preset="published"), case.truth) >= 0.87


@presets
@pytest.mark.parametrize(
    "options",
    [
        {"beta1": 100, "beta2": 100, "sensitivity": 1},
        {"sigma_g": 10, "sigma_h": 10, "sensitivity": 1},
        {"beta1": 0, "beta2": 0, "sigma_g": 0.3, "sigma_h": 0.02},
        {"mixture": "gu", "tensor": "gradient"},
        {"mixture": "mgu", "tensor": "quadrature"},
    ],
    ids=str,
)
def test_no_setting_floods(preset, options):
    tree, ring = (segment(case.volume, preset=preset, **options) for case in (TREE, RING))
    assert 0.2 * TREE.truth.sum() < tree.sum() < 2 * TREE.truth.sum()
    assert ring.sum() < 2 * RING.truth.sum()


@presets
def test_a_head_in_air_is_not_taken_for_vessel(preset):
    assert segment(head().volume, preset=preset, mixture="gu").mean() < 0.02


def test_the_published_prior_does_not_seep_into_textured_tissue():
    case = filled_tree(snr=30)
    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=case.truth.shape), 3)
    vessels = segment(case.volume.voxels + 15 * np.abs(texture) / texture.std(), preset="published")
    is_far = ~ndimage.binary_dilation(case.truth, iterations=2)
    assert vessels[is_far].sum() < 0.5 * case.truth.sum()


@cache
def make_noises():
    """Return images of nothing but noise, by the name of its kind."""
    rng, shape = np.random.default_rng(3), (48, 64, 64)
    white = rng.normal(size=(3, *shape))
    smooth = ndimage.gaussian_filter(white, 0.8, axes=(1, 2, 3), mode="wrap")
    return {
        "white": white[0],
        "uniform": rng.random(shape),
        "Rayleigh": np.hypot(*white[:2]),
        "Maxwell": np.linalg.norm(white, axis=0),
        "correlated": smooth[0],
        "correlated Rayleigh": np.hypot(*smooth[:2]),
        "exponential": rng.exponential(size=shape),
        "few counts": rng.poisson(0.3, shape),
        "few levels": (0.4 * white[0]).round(),
        "shaded": white[0] + np.linspace(0, 12, shape[2]),
        "padded": np.pad(white[0] + 9, 12),
    }


@presets
@pytest.mark.parametrize("name", make_noises())
def test_noise_gives_nothing_and_says_so(preset, name):
    noise = Volume(make_noises()[name])
    for sensitivity in 0.5, 1:
        vessels = segment_vessels(noise, preset=preset, sensitivity=sensitivity)
        assert not vessels.voxels.any()
        assert vessels.notes[0].startswith("No vessels were found. ")


@presets
@pytest.mark.parametrize("padding", [0, 5])
def test_a_constant_image_gives_nothing_and_says_so(preset, padding):
    vessels = segment_vessels(Volume(np.pad(np.full((9, 9, 9), 7), padding)), preset=preset)
    assert not vessels.voxels.any()
    assert "same value" in vessels.notes[0]


@presets
@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (1, 1, 2), (1, 40, 40), (2, 3, 4), (30, 1, 5)], ids=str
)
def test_tiny_scans_give_nothing(preset, shape):
    assert not segment(np.random.default_rng(0).random(shape), preset=preset).any()


@presets
@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (37.5, 0), (1, -1000), (4, 30000)])
def test_units_do_not_change_the_answer(baseline, preset, gain, offset):
    scaled = gain * TREE.volume.voxels.astype(float) + offset
    assert jaccard(segment(scaled, preset=preset), baseline[preset]) > 0.999


@presets
@pytest.mark.parametrize("value", [0, -1024, 40, 5000, np.nan])
@pytest.mark.parametrize("widths", [((1, 0), (0, 0), (0, 0)), ((3, 40), (9, 50), (30, 2))], ids=str)
def test_padding_does_not_change_the_answer(baseline, preset, value, widths):
    padded = np.pad(TREE.volume.voxels.astype(np.float32), widths, constant_values=value)
    assert jaccard(segment(padded, preset=preset), np.pad(baseline[preset], widths)) > 0.99


def test_a_stripped_and_padded_head_gives_the_vessels_of_the_whole_one():
    case = head()
    z, y, x = np.indices(case.truth.shape) - np.reshape([36, 48, 48], (3, 1, 1, 1))
    brain = np.sqrt(x**2 + y**2 + (0.8 * z) ** 2) < 39
    stripped = np.pad(case.volume.voxels * brain, 6, constant_values=-5)
    assert jaccard(segment(stripped), np.pad(segment(case.volume) & brain, 6)) > 0.85


@presets
def test_vessels_that_were_isolated_already_are_kept(preset):
    case = filled_tree(snr=30, trunk=4)
    vessels = segment(case.volume.voxels * case.truth, preset=preset)
    assert jaccard(vessels, case.truth) > 0.88
    assert not vessels[~case.truth].any()


@presets
def test_dark_vessels_are_found_as_bright_ones_are(baseline, preset):
    assert (
        jaccard(segment(500 - TREE.volume.voxels, preset=preset, dark=True), baseline[preset])
        > 0.999
    )


@presets
def test_more_sensitivity_gives_more(preset):
    case = laminar_tree(snr=5 if preset == "default" else 10, seed=11)
    low, default, high = (
        segment(case.volume, preset=preset, sensitivity=value).sum() for value in (0.2, 0.5, 0.9)
    )
    assert 0 < low < 0.9 * default < 0.9 * high


def add_marker(voxels):
    marked = voxels.copy()
    marked[5:9, 5:9, 5:9] = 3000
    return marked


@pytest.mark.parametrize(
    "spoil",
    [
        add_marker,
        lambda voxels: voxels * np.linspace(0.4, 1.6, 96)[:, None],
        lambda voxels: voxels * ndimage.binary_dilation(TREE.truth, iterations=5),
    ],
    ids=["marker", "shaded", "stripped closely"],
)
def test_flaws_of_real_scans_cost_little(spoil):
    assert jaccard(segment(spoil(TREE.volume.voxels)), TREE.truth) > 0.65


def test_a_saturated_angiogram_keeps_its_walls():
    case = filled_tree()
    assert jaccard(segment(np.minimum(case.volume.voxels, 220)), case.truth) > 0.85


def test_a_large_marker_is_not_taken_for_the_plateau_of_a_vessel():
    voxels = TREE.volume.voxels.copy()
    voxels[4:12, 4:12, 4:12] += 3000
    vessels = segment(voxels)
    vessels[:18, :18, :18] = False
    assert jaccard(vessels, TREE.truth) > 0.6  # Under the wall of flat vessels it would be 0.3.


def test_little_of_the_tissue_that_is_bright_near_a_coil_is_taken_for_vessel():
    """The very brightest of it still is. With no allowance for shading, twice as much would be."""
    case = filled_tree(seed=3, trunk=4)
    z, y, x = np.indices(case.truth.shape)
    shading = 300 * np.exp(-((x - 48) ** 2 + y**2 + (z - 32) ** 2) / (2 * 30**2))
    vessels = segment(case.volume.voxels + shading)
    assert vessels[case.truth].mean() > 0.85
    assert vessels[~case.truth].mean() < 0.025


def test_the_highest_sensitivity_adds_no_faint_specks():
    assert segment_vessels(filled_tree(seed=3, trunk=4).volume, sensitivity=1).trees == 1


def test_nothing_outside_a_mask_counts_and_a_mask_is_placed_by_its_affine():
    mask = np.zeros(TREE.truth.shape, bool)
    mask[8:56, 20:80, :50] = True
    expected = segment(TREE.volume, mask=mask)
    assert jaccard(expected, TREE.truth & mask) > 0.8
    spoilt = np.where(mask, TREE.volume.voxels, 9 * TREE.volume.voxels[::-1, ::-1])
    flipped = np.diag([-1.0, 1, 1, 1])
    flipped[0, 3] = 95
    mirrored = Volume(mask[..., ::-1], grid=Grid(mask.shape, flipped))
    assert np.array_equal(segment(spoilt, mask=mirrored), expected)


def test_a_bright_wall_that_a_mask_takes_in_is_not_vessel():
    case = filled_tree(trunk=4)
    mask = np.pad(np.ones((56, 88, 88), bool), 4)
    walled = case.volume.voxels + 250 * ~ndimage.binary_erosion(mask)
    assert jaccard(segment(walled, mask=mask), segment(case.volume, mask=mask)) > 0.85


def test_a_ct_needs_to_be_told_and_then_leaves_out_the_bone():
    ct, first, second = ct_with_bone()
    with pytest.raises(InputError, match="bone is brighter"):
        segment_vessels(ct)
    for hint in {"like": (30, 40, 20)}, {"intensity_range": (170, 600)}:
        assert jaccard(segment(ct, **hint), first | second) > 0.85


def test_the_result_is_on_the_scans_grid_with_its_measures():
    volume, steps = Volume(torus(5, 8).volume.voxels, (0.5, 0.5, 2)), []
    vessels = segment_vessels(volume, progress=lambda done, total: steps.append(done / total))
    assert vessels.grid is volume.grid
    assert (vessels.trees, vessels.notes) == (1, ())
    assert vessels.millilitres == pytest.approx(vessels.voxels.sum() / 2000)
    assert vessels.mesh.volume == pytest.approx(1000 * vessels.millilitres, rel=0.01)
    assert steps == sorted(steps)
    assert steps[-1] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sensitivity": 1.1}, "sensitivity must be"),
        ({"sigma_h": 0}, "sigma_h must be"),
        ({"beta1": np.nan}, "beta1 must be"),
        ({"preset": "best"}, "default or published"),
        ({"tensor": 3}, "gradient or quadrature"),
        ({"dark": "no"}, "true or false"),
        ({"intensity_range": (5, 5)}, "a low value and a higher"),
        ({"intensity_range": 5}, "a low value and a higher"),
        ({"intensity_range": (0, np.nan)}, "range must be"),
        ({"like": (1, 2)}, "three whole numbers"),
        ({"like": (0, 0, 64)}, "k must be a whole number from 0 to 63"),
        ({"like": (90, 5, 5)}, "no brighter"),
        ({"like": (5, 48, 32), "intensity_range": (0, 9)}, "not both"),
        ({"mask": np.zeros((64, 96, 96))}, "mask is empty"),
        ({"mask": np.ones((3, 3, 3))}, "shape"),
        ({"mask": Volume(np.ones((3, 3, 3)), (0.7, 1, 1))}, "do not line up"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_options_are_refused_with_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        segment_vessels(TREE.volume, **options)


def test_a_range_that_holds_nothing_says_so():
    assert "range" in segment_vessels(TREE.volume, intensity_range=(900, np.inf)).notes[0]


def test_a_region_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setitem(roi.MAX_VOXELS, "default", 1000)
    with pytest.raises(InputError, match="limit of 1,000"):
        segment_vessels(TREE.volume)
