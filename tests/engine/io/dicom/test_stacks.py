"""Series that are not one tidy volume: passes, gates, blank files, little geometry, odd UIDs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.uid import generate_uid

import interslice
from dicom_files import make_series, write_series
from interslice import DamagedFileError, Volume
from interslice.image.modality import is_ct_with_bone, looks_like_ct

NOISE = np.random.default_rng(0).integers(0, 9, (40, 8, 10))


def write_passes(folder, passes, tags=None, thickness=5):
    """Write a series whose passes have these heights, and list its volumes.

    The pixels of pass n are about 100 * n. `tags(n, k)` gives the tags of image k, which is of pass
    n.
    """
    placed = [(n, z) for n, heights in enumerate(passes) for z in heights]
    series = make_series(
        NOISE[: len(placed)] + np.reshape([100 * n for n, _ in placed], (-1, 1, 1))
    )
    for k, (data, (n, z)) in enumerate(zip(series, placed, strict=True)):
        data.ImagePositionPatient, data.SliceThickness = [0, 0, round(float(z), 3)], thickness
        data.update(tags(n, k) if tags else {})
    write_series(series, folder)
    return interslice.info(folder)


def identify_passes(entry):
    """Return the pass that each slice of a volume came from."""
    return (entry.load().voxels.max(axis=(1, 2)) // 100).tolist()


TAGS = {
    "acquisition": lambda n, _: {"AcquisitionNumber": n + 1},
    "time": lambda n, _: {"AcquisitionTime": f"120{n}00"},
    "instance": lambda _, k: {"InstanceNumber": k + 1},
    "nothing": None,
}
CONTENT = {
    "contrast": lambda n, _: {"ContrastBolusAgent": ["", "iodine"][n]},
    "breath": lambda n, _: {"NominalPercentageOfRespiratoryPhase": 50.0 * n},
    "echo": lambda n, _: {"EchoNumbers": n + 1},
}
HEIGHTS = 5.0 * np.arange(10)


@pytest.mark.parametrize(
    ("tags", "offset"),
    [(name, offset) for name in TAGS | CONTENT for offset in (0.1, 1, 2.5, 11)]
    + [(name, 0) for name in ("acquisition", "time", "instance", *CONTENT)],
)
def test_passes_over_one_stretch_are_separate_volumes(tmp_path, tags, offset):
    found = write_passes(tmp_path, [HEIGHTS, HEIGHTS + offset], (TAGS | CONTENT)[tags])
    if offset == 2.5 and tags in ("instance", "nothing"):  # That is how overlapping slices look.
        assert [entry.shape[0] for entry in found] == [20]
        return
    assert sorted(map(identify_passes, found)) == [[0] * 10, [1] * 10]
    assert_allclose([entry.spacing[2] for entry in found], 5)


@pytest.mark.parametrize("thickness", [2.5, None])
def test_the_packages_of_an_mr_scan_stay_one_volume(tmp_path, thickness):
    (entry,) = write_passes(tmp_path, [HEIGHTS, HEIGHTS + 2.5], TAGS["acquisition"], thickness)
    assert identify_passes(entry) == [0, 1] * 10
    assert bool(entry.notes) == (thickness is None)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    ("tags", "overlap"),
    [(name, overlap) for name in TAGS for overlap in (4.9, 9.9, 11.5)]
    + [(name, 10) for name in ("acquisition", "time", "instance")],
)
def test_overlapping_table_passes_are_one_volume_at_their_own_step(tmp_path, tags, overlap, count):
    (entry,) = write_passes(
        tmp_path, [HEIGHTS + n * (50 - overlap) for n in range(count)], TAGS[tags]
    )
    assert entry.spacing[2] == pytest.approx(5, rel=0.03)
    assert identify_passes(entry) == sorted(identify_passes(entry))
    assert (entry.shape[0] - 1) * entry.spacing[2] == pytest.approx(
        45 + (count - 1) * (50 - overlap)
    )
    assert "table passes" in entry.notes[0]


def test_two_phases_of_two_table_passes_are_two_volumes(tmp_path):
    found = write_passes(
        tmp_path, [HEIGHTS, HEIGHTS + 40, HEIGHTS + 1, HEIGHTS + 41], TAGS["acquisition"]
    )
    assert [identify_passes(entry) for entry in found] == [[0] * 10 + [1] * 8, [2] * 10 + [3] * 8]


def test_passes_far_apart_are_not_bridged_and_neighbours_are_one(tmp_path):
    assert len(write_passes(tmp_path / "far", [HEIGHTS, HEIGHTS + 200], TAGS["acquisition"])) == 2
    (entry,) = write_passes(tmp_path / "near", [HEIGHTS, HEIGHTS + 50], TAGS["acquisition"])
    assert (entry.shape[0], entry.notes) == (20, ())


@pytest.mark.parametrize("tags", TAGS)
def test_a_finer_stretch_loses_no_slice(tmp_path, tags):
    (entry,) = write_passes(tmp_path, [HEIGHTS, 47.5 + HEIGHTS[:9] / 2, 72.5 + HEIGHTS], TAGS[tags])
    assert (len(entry.files), entry.spacing[2]) == (29, 2.5)


def make_multiframe(voxels, **tags):
    data = make_series(voxels[:1])[0]
    data.set_pixel_data(voxels.astype(np.int16), "MONOCHROME2", 16)
    data.update(tags)
    return data


@pytest.mark.parametrize("keyword", ["TimeSlotVector", "EnergyWindowVector"])
def test_the_gates_of_a_gamma_camera_are_separate_volumes(tmp_path, keyword):
    vectors = {keyword: [1, 2, 3, 4] * 10, "SliceVector": np.repeat(range(1, 11), 4).tolist()}
    write_series([make_multiframe(NOISE, SpacingBetweenSlices=4, **vectors)], tmp_path)
    for n, entry in enumerate(found := interslice.info(tmp_path)):
        assert_array_equal(entry.load(), NOISE[n::4])
    assert [entry.spacing[2] for entry in found] == [4] * 4


@pytest.mark.parametrize("content", [b"", bytes(100), bytes(900)], ids=["empty", "cut", "zeros"])
@pytest.mark.parametrize("way", ["folder", "one file"])
def test_a_blank_file_of_a_series_is_noticed(tmp_path, content, way):
    paths = write_series(make_series(NOISE[:6]), tmp_path)
    paths[-1].write_bytes(content)
    with pytest.raises(DamagedFileError, match=f"{paths[-1].name} is .*cut short"):
        interslice.load(tmp_path if way == "folder" else paths[0])


def test_a_blank_file_that_may_be_a_slice_is_named_and_a_marker_file_is_not(tmp_path):
    for n, data in enumerate(make_series(NOISE[:6])):
        data.save_as(tmp_path / f"{n}.dcm", enforce_file_format=True)
    for name in ".nomedia", "LOCKFILE", "done.txt":
        (tmp_path / name).touch()
    assert not interslice.load(tmp_path).notes
    (tmp_path / "last.dcm").touch()
    assert "last.dcm" in interslice.load(tmp_path).notes[0]


@pytest.mark.parametrize(
    "keywords",
    [["SeriesInstanceUID"], ["SeriesInstanceUID", "FrameOfReferenceUID", "StudyInstanceUID"]],
)
def test_slices_with_a_uid_each_are_one_series(tmp_path, keywords):
    series = make_series(NOISE[:6])
    for data in series:
        data.update({keyword: generate_uid() for keyword in keywords})
    paths = write_series(series, tmp_path)
    for path in tmp_path, paths[2]:
        assert_array_equal(volume := interslice.load(path), NOISE[:6])
        assert "UID of its own" in volume.notes[0]


POSITION, DIRECTIONS = "ImagePositionPatient", "ImageOrientationPatient"


@pytest.mark.parametrize(
    ("is_one_file", "lost", "tags", "spacing", "is_assumed"),
    [
        (True, [POSITION, DIRECTIONS], {"SpacingBetweenSlices": 3}, (0.7, 0.9, 3), False),
        (True, [POSITION], {"SliceLocationVector": [0, 2, 4, 6, 8, 10]}, (0.7, 0.9, 2), False),
        (True, [], {"SliceThickness": 4}, (0.7, 0.9, 4), True),
        (True, [POSITION, DIRECTIONS, "PixelSpacing"], {}, (1, 1, 1), True),
        (False, ["PixelSpacing"], {}, (1, 1, 2.5), True),
        (False, [DIRECTIONS], {}, (0.7, 0.9, 2.5), False),
        (False, [POSITION], {"SliceThickness": 4}, (0.7, 0.9, 4), True),
    ],
)
def test_frames_with_little_geometry_open_and_take_a_spacing(
    tmp_path, is_one_file, lost, tags, spacing, is_assumed
):
    series = [make_multiframe(NOISE[:6])] if is_one_file else make_series(NOISE[:6])
    for n, data in enumerate(series):
        data.update({"InstanceNumber": n + 1, **tags})
        for keyword in lost:
            del data[keyword]
    write_series(series, tmp_path)
    assert_array_equal(volume := interslice.load(tmp_path), NOISE[:6])
    assert_allclose(volume.spacing, spacing)
    assert any("is assumed" in note for note in volume.notes) == is_assumed
    assert volume.grid.is_oriented == {POSITION, DIRECTIONS}.isdisjoint(lost)
    assert_allclose(interslice.load(tmp_path, spacing=(2, 3, 6)).spacing, (2, 3, 6))


@pytest.mark.parametrize(("modality", "air"), [("CT", 40), ("MR", -1000)])
def test_the_modality_says_whether_it_is_a_ct(tmp_path, modality, air):
    voxels = np.random.default_rng(0).normal(40, 15, (10, 40, 40))
    voxels[:, :10] += air - 40
    voxels[:, 20:24, 20:24] += 900
    series = make_series(voxels)
    for data in series:
        data.Modality = modality
    write_series(series, tmp_path)
    image = interslice.load(tmp_path)
    assert looks_like_ct(image) == is_ct_with_bone(image) == (modality == "CT")
    assert is_ct_with_bone(Volume(image.voxels)) == (modality != "CT")


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("tags", ["instance", "nothing"])
def test_one_pass_with_changing_steps_and_lost_slices_is_never_split(tmp_path, seed, tags):
    random = np.random.default_rng(seed)
    steps = np.repeat(random.choice([0.625, 1.25, 2, 2.5, 3, 5], 3), random.integers(4, 14, 3))
    heights = np.delete(steps.cumsum().round(1), random.integers(len(steps), size=seed % 3))
    (entry,) = write_passes(tmp_path, [heights], TAGS[tags])
    assert len(entry.files) == len(heights)


@pytest.mark.parametrize("lost", [[], [7]])
@pytest.mark.parametrize(
    "values",
    [np.random.default_rng(1).integers(0, 2, 30), np.arange(30) // 10 % 2],
    ids=["at random", "in the middle"],
)
@pytest.mark.parametrize("keyword", ["EchoTime", "AcquisitionNumber"])
def test_a_tag_that_merely_varies_splits_no_stack(tmp_path, keyword, values, lost):
    heights = np.delete(5.0 * np.arange(30), lost)
    (entry,) = write_passes(tmp_path, [heights], lambda _, k: {keyword: 4 + int(values[k])})
    assert len(entry.files) == len(heights)
