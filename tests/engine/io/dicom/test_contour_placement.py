"""RTSTRUCT and SEG on a grid that they were not drawn on, and what is handed on from there."""

import copy

import numpy as np
import pydicom
import pytest
from numpy.testing import assert_array_equal
from pydicom.dataelem import RawDataElement
from pydicom.uid import generate_uid
from scipy.spatial.transform import Rotation

import interslice
from dicom_files import contour_points, item, make_series, ring, write_rtstruct, write_series
from interslice import InputError, Volume
from interslice.image.grid import Grid
from peers import dicom_errors

CENTRE = np.array([32.0, 31.0, 40.0])
STEPS = [0.3, 0.5, 0.625, 1, 1.25, 2, 2.5, 3, 3.27, 5, 7.5, 10]
ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)


def write_scan(folder, step=2.5, pixel=1.0, count=None, without=()):
    """Write a blank series of 64 x 64 mm, `without` some slices. Return it and its `VolumeInfo`."""
    side = round(64 / pixel)
    voxels = np.zeros((count or round(80 / step), side, side))
    series = make_series(voxels, spacing=(pixel, pixel, step), origin=(0, 0, 0))
    write_series([data for k, data in enumerate(series) if k not in without], folder / "scan")
    return series, interslice.info(folder / "scan")[0]


def copy_to_another_series(series):
    """Return a slice of another reconstruction of the same scan."""
    other = copy.deepcopy(series[:1])
    other[0].SeriesInstanceUID = generate_uid()
    return other


def without_identity(image):
    """Return the image as its NIfTI would be, with no DICOM series."""
    return Volume(np.zeros(image.shape, np.uint8), grid=image.grid)


def make_discs(heights, radii, turn=None, shift=(0, 0, 0)):
    """Return circles around the centre, as contours of LPS points."""
    turn = turn or Rotation.identity()
    flat = np.column_stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES])
    return [
        ("CLOSED_PLANAR", turn.apply(radius * flat + (0, 0, z) + shift) + CENTRE)
        for z, radius in zip(heights, np.broadcast_to(radii, len(heights)), strict=True)
    ]


def millilitres(radii, step):
    """Return the volume of discs that are each one step thick."""
    return np.pi * np.sum(np.square(radii)) * step / 1000


def import_contours(folder, series, image, rois):
    """Write an RTSTRUCT that refers to `series`, and read it onto `image`."""
    return interslice.load_labels(write_rtstruct(folder / "rt.dcm", series, rois), image)


@pytest.mark.parametrize("seed", range(25))
def test_contours_keep_their_volume_across_steps_offsets_and_tilts(tmp_path, seed):
    folder, random = tmp_path, np.random.default_rng(seed)
    drawn_step, step = random.choice(STEPS), random.choice(STEPS[3:])
    series, image = write_scan(folder, float(step), float(random.choice([0.8, 1, 2])))
    tilt = np.radians(random.choice([0, 0, 0.2, 1, 4])) * random.uniform(-1, 1, 3)
    offset, radius = random.choice([0, random.uniform(-2, 2)]), random.uniform(11, 20)
    count = max(round(random.uniform(12, 2 * radius) / drawn_step), 3)
    heights = (np.arange(count) - count // 2) * drawn_step + offset
    half_height = 1.05 * np.abs(heights).max()
    shapes = {
        "ball": radius * np.sqrt(1 - (heights / half_height) ** 2),
        "drum": np.full(count, radius),
        "cone": np.linspace(3, radius, count),
    }
    turn = Rotation.from_rotvec(tilt)
    rois = {name: make_discs(heights, radii, turn) for name, radii in shapes.items()}
    target = image if random.random() < 0.5 else without_identity(image)
    labels = import_contours(folder, copy_to_another_series(series), target, rois)
    for segment, radii in zip(labels.structures.values(), shapes.values(), strict=True):
        assert segment.millilitres == pytest.approx(millilitres(radii, drawn_step), rel=0.03)
        inside = segment.mask.voxels > 0
        assert (np.diff(np.flatnonzero(inside.any(axis=(1, 2)))) == 1).all()
        middle = CENTRE + turn.apply([0, 0, np.average(heights, weights=radii**2)])
        found = image.grid.to_ras(np.argwhere(inside)[:, ::-1].mean(axis=0)) * (-1, -1, 1)
        assert (np.abs(found - middle) < (0.5 + step / 3, 0.5 + step / 3, 0.6 * step)).all()


@pytest.mark.parametrize(("drawn_step", "count"), [(3, 5), (3.5, 3), (3.1, 7), (2.75, 3)])
def test_a_few_contours_that_each_lie_near_a_slice_keep_their_own_step(tmp_path, drawn_step, count):
    series, image = write_scan(tmp_path, step=3.27)
    heights = (np.arange(count) - count // 2) * drawn_step + 12 * 3.27 - CENTRE[2]
    rois, other = {"drum": make_discs(heights, 12)}, copy_to_another_series(series)
    for target in image, without_identity(image):
        (segment,) = import_contours(tmp_path, other, target, rois).structures.values()
        assert segment.millilitres == pytest.approx(millilitres([12] * count, drawn_step), rel=0.03)


@pytest.mark.parametrize("degrees", [(25, 0, 0), (0, 90, 0), (60, 30, 0)])
def test_contours_of_an_oblique_or_sagittal_scan_are_placed_too(tmp_path, degrees):
    series, image = write_scan(tmp_path)
    turn = Rotation.from_euler("xyz", degrees, degrees=True)
    rois = {"a": make_discs(np.arange(-9, 10, 3), 12, turn)}
    (segment,) = import_contours(
        tmp_path, copy_to_another_series(series), image, rois
    ).structures.values()
    assert segment.millilitres == pytest.approx(millilitres([12] * 7, 3), rel=0.03)


def test_each_piece_and_each_step_of_a_file_keeps_its_own_volume(tmp_path):
    series, image = write_scan(tmp_path, step=5)
    fine, coarse = np.arange(1, 3.1, 0.5), np.arange(-12, 12, 3)
    rois = {
        "plate and drum": make_discs(fine, 8, shift=(-18, 0, 0)) + make_discs(fine - 20, 14),
        "coarse": make_discs(coarse, 10),
    }
    first, second = import_contours(
        tmp_path, copy_to_another_series(series), image, rois
    ).structures.values()
    plate = image.grid.millilitres(first.mask.voxels[6:].sum())
    assert plate == pytest.approx(millilitres([8] * 5, 0.5), rel=0.03)
    assert first.millilitres - plate == pytest.approx(millilitres([14] * 5, 0.5), rel=0.03)
    assert second.millilitres == pytest.approx(millilitres([10] * 8, 3), rel=0.03)


def test_a_nifti_of_the_same_scan_gets_the_same_voxels(tmp_path):
    series, image = write_scan(tmp_path)
    rois = {
        "dense": [ring(image.grid, k, 4.3) for k in range(3, 12)],
        "keys": [ring(image.grid, k, 9) for k in (4, 8, 12, 16)],
    }
    on_series, on_nifti = (
        import_contours(tmp_path, series, target, rois)
        for target in (image, without_identity(image))
    )
    assert not on_nifti.notes
    for label, segment in on_series.structures.items():
        assert segment.masks == on_nifti.structures[label].masks
    assert len(on_nifti.structures[3].masks) == 4


def test_evenly_spaced_keys_on_a_nifti_are_filled_as_keys(tmp_path):
    series, entry = write_scan(tmp_path)
    rois = {"keys": [ring(entry.grid, k, radius) for k, radius in [(4, 5), (8, 9), (12, 5)]]}
    image = without_identity(entry)
    wanted, got = (
        interslice.fill(image, import_contours(tmp_path, series, target, rois), method="shape")
        for target in (entry, image)
    )
    assert_array_equal(got, wanted)
    assert len(got.structures[2].doubt) == 6


def test_a_seg_of_thin_slices_keeps_its_volume_on_thick_ones(tmp_path):
    thin, thin_image = write_scan(tmp_path / "thin", step=1, count=40)
    inside = np.zeros(thin_image.shape, bool)
    inside[11:23, 20:40, 15:45] = True
    labels = Volume(inside, grid=thin_image.grid)
    interslice.export(labels, tmp_path / "seg.dcm", image=thin_image, format="seg")
    thick = make_series(np.zeros((8, 32, 32)), spacing=(2, 2, 5), origin=(0.3, 0.3, 0))
    for data in thick:
        data.FrameOfReferenceUID = thin[0].FrameOfReferenceUID
    write_series(thick, tmp_path / "thick")
    (segment,) = interslice.load_labels(
        tmp_path / "seg.dcm", tmp_path / "thick"
    ).structures.values()
    assert segment.millilitres == pytest.approx(inside.sum() / 1000, rel=0.03)


@pytest.mark.parametrize(
    "again",
    [
        lambda points: np.roll(points, 7, axis=0),
        lambda points: points[::-1],
        lambda points: np.vstack([points, points[:1]]),
        lambda points: points.round(1),
        lambda points: points[::2],
    ],
)
def test_a_repeated_contour_counts_once_and_goes_out_once(tmp_path, again):
    series, image = write_scan(tmp_path)
    wall = [ring(image.grid, 4, 10), ring(image.grid, 4, 9.6)]
    rois = {"once": wall, "twice": wall + [(kind, again(points)) for kind, points in wall]}
    labels = import_contours(tmp_path, series, image, rois)
    assert labels.structures[2].masks == labels.structures[3].masks
    assert labels.structures[2].millilitres < millilitres([10], 2.5) / 5
    interslice.export(labels, tmp_path / "out.dcm", image=image, format="rtstruct")
    once, twice = contour_points(tmp_path / "out.dcm")
    assert once == twice


@pytest.mark.parametrize("oddity", ["two drawings", "not listed", "one number", "no type"])
def test_every_contour_of_a_structure_counts(tmp_path, oddity):
    series, image = write_scan(tmp_path)
    rois = {"a": [ring(image.grid, 4, 9)], "b": [ring(image.grid, 5, 6)]}
    wanted = import_contours(tmp_path, series, image, rois)
    data = pydicom.dcmread(tmp_path / "rt.dcm")
    if oddity in ("two drawings", "one number"):
        data.ROIContourSequence[1].ReferencedROINumber = 2
        data.StructureSetROISequence[1].ROINumber = 2
    if oddity in ("two drawings", "not listed"):
        del data.StructureSetROISequence[1]
    if oddity == "no type":
        del data.ROIContourSequence[1].ContourSequence[0].ContourGeometricType
    data.save_as(tmp_path / "rt.dcm")
    labels = interslice.load_labels(tmp_path / "rt.dcm", image)
    assert_array_equal(labels.voxels > 0, wanted.voxels > 0)
    assert len(labels.structures) == (1 if oddity == "two drawings" else 2)


@pytest.mark.parametrize(
    "heights", [(3, 5, 7, 9), (3.4, 5.4, 7.4), (3.1, 4.1, 5.1), (3, 3.5, 4, 4.5)]
)
def test_what_goes_out_is_what_is_shown_and_lies_on_the_slices(tmp_path, heights):
    series, image = write_scan(tmp_path)
    labels = import_contours(
        tmp_path,
        copy_to_another_series(series),
        image,
        {"a": [ring(image.grid, k, 8) for k in heights]},
    )
    interslice.export(labels, path := tmp_path / "out.dcm", image=image, format="rtstruct")
    assert_array_equal(interslice.load_labels(path, image), labels)
    levels = {data.SOPInstanceUID: data.ImagePositionPatient[2] for data in series}
    for contour in pydicom.dcmread(path).ROIContourSequence[0].ContourSequence:
        own = levels[contour.ContourImageSequence[0].ReferencedSOPInstanceUID]
        assert set(contour.ContourData[2::3]) == {own}


@pytest.mark.parametrize("kind", ["rtstruct", "seg"])
def test_numbers_go_out_valid_and_names_unique(tmp_path, kind):
    series, image = write_scan(tmp_path)
    names = "GTV", "gtv ", "GTV_2", "x" * 64, "x" * 63 + "\t" + "x"
    rois = {name: [ring(image.grid, k, 5)] for k, name in enumerate("abcde", 3)}
    data = pydicom.dcmread(write_rtstruct(tmp_path / "in.dcm", series, rois))
    for roi, name in zip(data.StructureSetROISequence, names, strict=True):
        roi[0x30060026] = RawDataElement(0x30060026, "LO", len(name), name.encode(), 0, True, True)
    text = "\\".join(map(repr, (rois["a"][0][1].ravel() + 1e-13).tolist())).encode()
    tag, first = pydicom.tag.Tag("ContourData"), data.ROIContourSequence[0].ContourSequence[0]
    padded = text + b" " if len(text) % 2 else text
    first[tag] = RawDataElement(tag, "DS", len(text), padded, 0, True, True)
    with pydicom.config.disable_value_validation():
        data.save_as(tmp_path / "in.dcm")
    interslice.export(tmp_path / "in.dcm", path := tmp_path / "out.dcm", image=image, format=kind)
    assert not dicom_errors(path)
    back = [segment.name for segment in interslice.load_labels(path, image).structures.values()]
    assert back == ["GTV", "gtv_3", "GTV_2", "x" * 64, "x" * 62 + "_2"]
    if kind == "rtstruct":
        assert contour_points(path)[0][0] == pytest.approx(rois["a"][0][1].ravel())


@pytest.mark.parametrize("kind", ["rtstruct", "seg"])
def test_an_export_from_a_resampled_stack_says_how_the_volume_changes(tmp_path, kind):
    _, image = write_scan(tmp_path, count=12, without=[6])
    inside = np.zeros(image.shape, bool)
    inside[5:8, 20:30, 20:30] = inside[6, 15:35, 15:35] = True
    labels, path = Volume(inside, grid=image.grid), tmp_path / "a.dcm"
    notes = interslice.export(labels, path, image=image, format=kind).notes
    assert any("label 1 from 1.5 to 0.75 mL (-50.0%)" in note for note in notes)
    assert interslice.load_labels(path, image).structures[1].millilitres == pytest.approx(0.75)


def test_contours_of_a_stack_with_a_missing_slice_go_out_unchanged(tmp_path):
    series, image = write_scan(tmp_path, count=12, without=[6])
    labels = import_contours(
        tmp_path, series, image, {"a": [ring(image.grid, k, 8) for k in (3, 4, 5)]}
    )
    interslice.export(labels, tmp_path / "out.dcm", image=image, format="rtstruct")
    assert contour_points(tmp_path / "out.dcm") == contour_points(tmp_path / "rt.dcm")


@pytest.mark.parametrize("named", ["series", "slices", "nothing"])
def test_a_stale_frame_of_reference_gives_way_to_what_else_is_named(tmp_path, named):
    series, image = write_scan(tmp_path)
    wanted = import_contours(tmp_path, series, image, {"a": [ring(image.grid, 4, 9)]})
    data = pydicom.dcmread(tmp_path / "rt.dcm")
    data.StructureSetROISequence[0].ReferencedFrameOfReferenceUID = generate_uid()
    if named != "series":
        del data.ReferencedFrameOfReferenceSequence
    if named == "slices":
        images = [item(ReferencedSOPInstanceUID=series[4].SOPInstanceUID)]
        data.ROIContourSequence[0].ContourSequence[0].ContourImageSequence = images
    data.save_as(tmp_path / "rt.dcm")
    if named == "nothing":
        with pytest.raises(InputError, match="another scan"):
            interslice.load_labels(tmp_path / "rt.dcm", image)
    else:
        assert_array_equal(interslice.load_labels(tmp_path / "rt.dcm", image), wanted)


def test_a_structure_of_another_frame_that_the_file_lists_is_left_out(tmp_path):
    series, image = write_scan(tmp_path)
    rois = {"here": [ring(image.grid, 4, 9)], "there": [ring(image.grid, 5, 9)]}
    data = pydicom.dcmread(write_rtstruct(tmp_path / "rt.dcm", series, rois))
    data.StructureSetROISequence[1].ReferencedFrameOfReferenceUID = "1.2.3"
    data.ReferencedFrameOfReferenceSequence.append(item(FrameOfReferenceUID="1.2.3"))
    data.save_as(tmp_path / "rt.dcm")
    labels = interslice.load_labels(tmp_path / "rt.dcm", image)
    assert [segment.name for segment in labels.structures.values()] == ["here"]
    assert "Structure 3 was drawn on another scan" in labels.notes[0]


def test_resampling_a_label_volume_says_how_its_volume_changes(tmp_path):
    inside = np.zeros((30, 8, 8), bool)
    inside[9:21] = True
    thick = Volume(np.zeros((6, 8, 8)), grid=Grid((6, 8, 8), np.diag([1, 1, 5, 1.0])))
    (note,) = interslice.export(Volume(inside), tmp_path / "a.nii", image=thick).notes
    assert "by +25%" in note


@pytest.mark.parametrize(("listed", "covered"), [(32, 3), (64, 6), (16, 6)])
def test_on_a_nifti_the_list_of_source_slices_tells_keys_from_thick_slices(
    tmp_path, listed, covered
):
    series, image = write_scan(tmp_path)
    rois = {"a": [ring(image.grid, k, 9) for k in (4, 6, 8)]}
    data = pydicom.dcmread(path := write_rtstruct(tmp_path / "rt.dcm", series, rois))
    (study,) = data.ReferencedFrameOfReferenceSequence[0].RTReferencedStudySequence
    images = [item(ReferencedSOPInstanceUID=generate_uid()) for _ in range(listed)]
    study.RTReferencedSeriesSequence[0].ContourImageSequence = images
    data.save_as(path)
    assert len(interslice.load_labels(path, without_identity(image)).structures[2].masks) == covered
