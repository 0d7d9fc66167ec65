"""An edit of one structure refills the neighbours that it touches, unless they are locked."""

from dataclasses import replace
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import interslice
from interslice.curves.spline import Curve
from interslice.image.grid import Axis
from interslice.io.project.project_file import ProjectWriter, read_project
from interslice.masks.labelmap import count_shared_voxels, merge_labels
from interslice.masks.stack import SliceIndex
from interslice_app.session import approve, edit_curves, edit_structures
from interslice_app.session.scan import Scan
from interslice_app.session.session import Session
from phantoms import BentTube, circle
from ticking import tick_until

TUBE = BentTube()
SAVED = Path(__file__).parents[2] / "engine/io/project/saved/version2.interslice"


def draw(session, label, k, shift=0):
    """Draw one of two small discs side by side, which both crowd into the tube between the keys."""
    x, y = TUBE.centre(k)
    points = circle(x + (-6 if label == 1 else 6), y + shift, 5.8, 8)
    curves = (Curve(tuple(map(tuple, points))),)
    edit_curves.set_curves(session, label, SliceIndex(Axis.K, k), curves, "draw")


def settle(session):
    tick_until(session.tick, lambda: session.scheduler.worker.is_idle)
    return session.editor.document.structures


@pytest.fixture
def session():
    errors = []
    made = Session(Scan(TUBE.volume), None, errors.append)
    edit_structures.add(made)
    for label in 1, 2:
        for k in 0, 12, 24:
            draw(made, label, k)
    settle(made)
    yield made
    made.close()
    assert not errors


def assert_as_in_a_script(session):
    masks = {label: each.structure_mask for label, each in settle(session).items()}
    keys = {label: mask._replace(fills={}) for label, mask in masks.items()}
    wanted = interslice.fill(TUBE.volume, merge_labels(session.grid, keys), "k")
    for label, mask in masks.items():
        assert_array_equal(merge_labels(session.grid, {1: mask}), wanted.structures[label].mask)


def test_an_edit_refills_only_the_neighbours_gap_beside_it(session):
    before = settle(session)[1]
    draw(session, 2, 0, shift=4)
    after = settle(session)[1]
    refilled = {at.slice for at, filled in after.filled.items() if filled is not before.filled[at]}
    assert refilled == set(range(1, 12))
    assert after.masks != before.masks
    assert_as_in_a_script(session)


def test_a_locked_neighbour_keeps_its_voxels_and_follows_once_it_is_unlocked(session):
    before = settle(session)[1].masks
    edit_structures.toggle_lock(session, 1)
    assert session.editor.document.is_filled
    draw(session, 2, 0, shift=4)
    locked, edited = settle(session).values()
    assert locked.masks == before
    assert count_shared_voxels([locked.masks, edited.masks]) == 0
    edit_structures.toggle_lock(session, 1)
    assert_as_in_a_script(session)


def toggle_approval(session, label, k):
    session.editor.select(label)
    session.view.go_to(SliceIndex(Axis.K, k))
    approve.toggle_slice(session)


def test_a_neighbour_gives_way_to_a_slice_that_was_just_approved(session):
    toggle_approval(session, 1, 1)
    assert session.editor.document.is_filled
    draw(session, 2, 0, shift=4)
    assert count_shared_voxels([each.masks for each in settle(session).values()]) == 0


def test_lifting_an_approval_frees_the_fills_that_were_fitted_to_it(session):
    toggle_approval(session, 1, 1)
    draw(session, 1, 0, shift=4)
    settle(session)
    toggle_approval(session, 1, 1)
    assert_as_in_a_script(session)


def test_lifting_an_approval_that_held_nothing_back_refills_nothing(session):
    toggle_approval(session, 1, 1)
    toggle_approval(session, 1, 1)
    assert session.editor.document.is_filled


def test_an_older_fill_stays_until_its_own_structure_is_edited(session, tmp_path):
    document = session.editor.document
    older = document.with_structure(replace(document.structures[1], has_older_fill=True))
    project = replace(read_project(SAVED), document=older, grid=session.grid)
    ProjectWriter().write(project, path := tmp_path / "older.interslice")
    session.editor.commit("open", read_project(path).document)
    draw(session, 2, 0, shift=4)
    kept, edited = settle(session).values()
    assert kept.masks == older.structures[1].masks
    assert count_shared_voxels([kept.masks, edited.masks]) == 0
    draw(session, 1, 0, shift=1)
    assert not settle(session)[1].has_older_fill


def test_only_the_first_format_holds_older_fills():
    for name, is_older in ("version1_axes", True), ("version2", False):
        document = read_project(SAVED.with_stem(name)).document
        assert any(region.has_older_fill for region in document.regions) == is_older


def test_repeating_a_locked_structures_curve_refills_nothing(session):
    edit_structures.toggle_lock(session, 1)
    draw(session, 1, 0)
    assert session.editor.document.is_filled


def test_saved_neighbours_open_complete_and_stay_so_through_other_edits(session, tmp_path):
    saved = session.editor.document
    project = replace(read_project(SAVED), document=saved, grid=session.grid)
    ProjectWriter().write(project, path := tmp_path / "both.interslice")
    opened = read_project(path).document
    assert opened.with_links().is_complete
    for label, structure in saved.structures.items():
        assert opened.structures[label].masks == structure.masks
        assert opened.structures[label].gaps == structure.gaps
