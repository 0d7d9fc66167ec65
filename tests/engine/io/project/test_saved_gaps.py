"""A project opens as it was saved, whatever a later version's rules for gaps may be."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import interslice
from interslice import DamagedFileError, InputError, Segmentation, Volume
from interslice.image.grid import Axis
from interslice.io.project.image_link import ImageLink
from interslice.io.project.project_file import Project, ProjectWriter, read_project
from interslice.masks.stack import SliceIndex
from interslice.model import structure as structure_module
from phantoms import loop_curve
from projects import make_project, members_of, rewrite

SAVED = Path(__file__).parent / "saved"
STRUCTURE_JSON = "structures/1/structure.json"


def halve(gap):
    middle = (gap.first + gap.last) // 2
    return [replace(gap, last=middle + 1), replace(gap, first=middle)]


# Each turns the gaps that today's rules give into those of some later version.
RULES = {
    "the same": list,
    "other inputs": lambda gaps: [replace(gap, start=gap.end, end=gap.start) for gap in gaps],
    "none": lambda gaps: [],
    "shorter": lambda gaps: [replace(gap, last=gap.last - 1) for gap in gaps if gap.length > 2],
    "longer": lambda gaps: [replace(gap, first=gap.first - 1) for gap in gaps if gap.first],
    "halved": lambda gaps: [half for gap in gaps for half in halve(gap)],
    "merged": lambda gaps: [replace(gap, last=gaps[-1].last) for gap in gaps[:1]],
    "beyond the keys": lambda gaps: gaps + [replace(gap, first=-1, last=1) for gap in gaps[:1]],
}


@pytest.fixture
def change_rule(monkeypatch):
    def change(name):
        for function in "find_region_gaps", "find_line_gaps":
            today = getattr(structure_module, function)
            monkeypatch.setattr(
                structure_module, function, lambda *args, today=today: RULES[name](today(*args))
            )

    return change


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module")
def tube():
    """A project of one region with keys on the slices 1, 5, 9, 13, 17 and 21."""
    scan = Volume(np.zeros((23, 24, 24), np.uint8))
    curves = [loop_curve(12, 12, k, 4 + k % 3) for k in range(1, 23, 4)]
    labels = interslice.fill(scan, {"structures": [{"curves": curves}]}, method="shape")
    return Project(labels.document, scan.grid, ImageLink.from_volume(scan))


def save(project, path, has_record=True):
    """Without the record of its gaps, it is a file as versions up to 0.8.0 wrote it."""
    ProjectWriter().write(project, path)
    if not has_record:
        for label in project.document.structures:
            rewrite(path, f"structures/{label}/structure.json", lambda fields: fields.pop("gaps"))
    return path


def without_slices(project, numbers):
    region = project.document.structures[1]
    kept = {plane: filled for plane, filled in region.filled.items() if plane.slice not in numbers}
    return replace(project, document=project.document.with_structure(replace(region, filled=kept)))


def list_unfilled(structure):
    return [(gap.first, gap.last) for gap in structure.unfilled_gaps()]


@pytest.mark.parametrize("rule", RULES)
def test_a_project_of_0_5_0_opens_whole(tmp_path, change_rule, rule):
    path = Path(shutil.copy(SAVED / "version1.interslice", tmp_path))
    change_rule(rule)
    assert read_project(path).document.is_complete
    segments = interslice.load_labels(path).structures
    with np.load(SAVED / "version1.npz") as wanted:
        for label in wanted:
            assert_array_equal(segments[int(label)].mask, wanted[label])


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("rule", RULES)
def test_a_complete_project_stays_complete_and_is_saved_the_same_again(
    project, tmp_path, change_rule, rule, has_record
):
    wanted = Segmentation(project.document, project.grid).structures
    first = members_of(path := save(project, tmp_path / "p.interslice"))
    save(project, path, has_record)
    change_rule(rule)
    read = read_project(path)
    assert read.document.is_complete
    assert read.document.work == project.document.work
    for label, segment in interslice.load_labels(path).structures.items():
        assert (segment.masks, segment.doubt) == (wanted[label].masks, wanted[label].doubt)
    for name, content in members_of(save(read, path)).items():
        parse = json.loads if name.endswith(".json") else bytes
        assert parse(content) == parse(first[name])


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize(
    ("rule", "unfilled"),
    [
        ("the same", [(5, 9)]),
        ("other inputs", [(5, 9)]),
        ("shorter", [(5, 8)]),
        ("longer", [(4, 9)]),
        ("halved", [(5, 8)]),
        ("beyond the keys", [(5, 9)]),
    ],
)
def test_a_partly_filled_project_keeps_its_slices_and_asks_only_for_the_rest(
    tube, tmp_path, change_rule, rule, unfilled, has_record
):
    partial = without_slices(tube, [7])
    path = save(partial, tmp_path / "p.interslice", has_record)
    change_rule(rule)
    region = read_project(path).document.structures[1]
    assert region.masks == partial.document.structures[1].masks
    assert list_unfilled(region) == unfilled
    with pytest.raises(InputError, match="fill is not complete"):
        interslice.load_labels(path)


def test_a_project_does_not_wait_for_slices_that_no_rule_will_fill(tube, tmp_path, change_rule):
    path = save(partial := without_slices(tube, [7]), tmp_path / "p.interslice")
    change_rule("none")
    document = read_project(path).document
    assert document.is_filled
    assert document.structures[1].masks == partial.document.structures[1].masks


@pytest.mark.parametrize(
    ("rule", "unfilled"),
    [
        ("the same", [(1, 5), (5, 9)]),
        ("other inputs", [(1, 5), (5, 9)]),
        ("halved", [(1, 4), (3, 5), (5, 8), (7, 9)]),
        ("shorter", [(1, 4), (5, 8)]),
    ],
)
def test_an_edit_refills_only_the_gaps_that_it_touches(tube, tmp_path, change_rule, rule, unfilled):
    path = save(tube, tmp_path / "p.interslice")
    change_rule(rule)
    region = read_project(path).document.structures[1]
    wider = region.curves[SliceIndex(Axis.K, 5)]
    assert list_unfilled(region.with_curves(SliceIndex(Axis.K, 1), wider, tube.grid)) == unfilled


def test_a_project_of_other_rules_opens_under_todays(tube, tmp_path, change_rule, monkeypatch):
    change_rule("shorter")
    shorter = tube.document.structures[1].with_gaps(tube.grid)
    shorter = shorter.with_filled_slices(
        replace(shorter.filled[plane], gap=gap) for gap in shorter.gaps for plane in gap.planes
    )
    later = replace(tube, document=tube.document.with_structure(shorter))
    path = save(later, tmp_path / "p.interslice")
    monkeypatch.undo()
    assert interslice.load_labels(path).structures[1].masks == shorter.masks
    assert len(shorter.filled) == 10


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields["gaps"].pop(),
        lambda fields: fields["gaps"][0].update(count=2**39),
        lambda fields: (fields.pop("gaps"), fields["filled"][0].update(slice=0)),
    ],
    ids=["outside the record", "off the grid", "outside the keys"],
)
def test_filled_slices_that_contradict_their_own_file_are_damage(tube, tmp_path, change):
    rewrite(path := save(tube, tmp_path / "p.interslice"), STRUCTURE_JSON, change)
    with pytest.raises(DamagedFileError):
        read_project(path)
