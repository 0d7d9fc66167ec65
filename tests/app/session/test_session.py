"""Edits, undo, and the fills that follow them, without a window."""

import itertools
import time
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import interslice
from interslice.curves.spline import Curve
from interslice.image.grid import Axis
from interslice.masks.labelmap import merge_labels
from interslice.masks.slice_mask import EMPTY_MASK
from interslice.masks.stack import SliceIndex, StructureMask
from interslice.model.document import Document
from interslice.model.structure import Structure
from interslice_app.session import edit_curves, edit_structures, scheduler
from interslice_app.session.autosave import Autosaver
from interslice_app.session.history import History
from interslice_app.session.recovery import get_recovery_folder
from interslice_app.session.scan import Scan
from interslice_app.session.session import Session
from phantoms import BentTube, circle
from ticking import let_work_advance, tick_until

TUBE = BentTube()


def curve_on(k, radius=10):
    return (Curve(tuple(map(tuple, circle(*TUBE.centre(k), radius, 8)))),)


@pytest.fixture
def session():
    errors = []
    made = Session(Scan(TUBE.volume), None, errors.append)
    yield made
    made.close()
    assert not errors


def settle(session):
    tick_until(session.tick, lambda: session.scheduler.worker.is_idle)


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_edits_ends_in_the_voxels_that_a_script_gets(session, seed):
    random = np.random.default_rng(seed)

    def draw(curves=curve_on):
        k = int(random.integers(9)) * 3
        drawn = curves(k, random.uniform(6, 12))
        edit_curves.set_curves(
            session, session.editor.structure.label, SliceIndex(Axis.K, k), drawn, "draw"
        )

    moves = [draw] * 6 + [
        lambda: draw(lambda *_: ()),
        session.editor.undo,
        session.editor.undo,
        session.editor.redo,
    ]
    moves += [
        session.stop,
        lambda: edit_structures.add(session),
        lambda: edit_structures.delete(session),
    ]
    for move in [*random.choice(moves, 60), *[draw] * 4]:
        move()
        let_work_advance(session, session.tick, random)
    settle(session)
    for structure in session.editor.document.drawn_structures:
        keys, whole = (
            merge_labels(session.grid, {structure.label: StructureMask(structure.keys, fills)})
            for fills in ({}, structure.fills)
        )
        assert_array_equal(whole, interslice.fill(TUBE.volume, keys, "k"))
    assert session.editor.structure.filled


def test_an_edit_refills_only_what_depends_on_it_and_undo_refills_nothing(session):
    for k in range(0, 25, 4):
        edit_curves.set_curves(session, 1, SliceIndex(Axis.K, k), curve_on(k), "draw")
    settle(session)
    before = session.editor.structure.filled
    edit_curves.set_curves(session, 1, SliceIndex(Axis.K, 0), curve_on(0, radius=7), "draw")
    settle(session)
    refilled = [
        at.slice
        for at, filled in session.editor.structure.filled.items()
        if filled is not before[at]
    ]
    assert sorted(refilled) == [1, 2, 3]
    session.editor.undo()
    assert not session.scheduler.is_filling
    assert session.editor.structure.filled == before


def test_an_empty_fill_gives_no_outline_and_says_what_to_do(session):
    for k in (3, 21):
        edit_curves.set_curves(session, 1, SliceIndex(Axis.K, k), curve_on(k), "draw")
    settle(session)
    session.view.set_cursor(Axis.K, {Axis.K: 12})
    structure = session.editor.structure
    emptied = {at: replace(filled, mask=EMPTY_MASK) for at, filled in structure.filled.items()}
    session.editor.commit(
        "empty", session.editor.document.with_structure(replace(structure, filled=emptied))
    )
    edit_curves.take_outline(session)
    assert session.status.text == "The fill is empty here. Draw the curve yourself."
    assert session.editor.structure.keys.keys() == structure.keys.keys()


def test_stopping_leaves_no_outdated_slice(session):
    for k in (3, 21):
        edit_curves.set_curves(session, 1, SliceIndex(Axis.K, k), curve_on(k), "draw")
    settle(session)
    edit_curves.set_curves(session, 1, SliceIndex(Axis.K, 3), curve_on(3, radius=5), "draw")
    session.stop()
    assert session.scheduler.progress is None
    assert not session.editor.structure.filled
    session.resume()
    settle(session)
    assert len(session.editor.structure.filled) == 17


def test_label_numbers_stay_fixed(session):
    edit_structures.add(session)
    session.editor.select(1)
    edit_structures.delete(session)
    edit_structures.add(session)
    assert list(session.editor.document.structures) == [2, 3]


def test_undo_forgets_the_oldest_steps_past_its_budget():
    history, structure = History(Document(), budget=2000), Structure(1, "a", "red")
    for k in range(10):
        structure = structure.with_curves(SliceIndex(Axis.K, k), curve_on(k), TUBE.volume.grid)
        history.push(f"draw {k}", Document().with_structure(structure))
    undone = []
    while history.undo_name:
        undone.append(history.undo_name)
        history.undo()
    assert undone == ["draw 9", "draw 8", "draw 7", "draw 6"]
    assert len(history.document.structures[1].keys) == 6


def test_a_cut_is_shown_follows_undo_and_stops_with_its_regions_last_curve(session):
    def shown_area(label):
        settle(session)
        masks = session.editor.document.shown_masks(session.editor.document.structures[label])
        return sum(mask.area for mask in masks.values())

    edit_curves.set_curves(session, 1, SliceIndex(Axis.K, 3), curve_on(3), "draw")
    whole = shown_area(1)
    edit_structures.add(session)
    knife = Curve(((28.5, 0), (28.5, 9)), closed=False)
    edit_curves.set_curves(session, 2, SliceIndex(Axis.K, 3), (knife,), "draw")
    edit_curves.configure(session, "cut", cuts=1)
    assert shown_area(1) == whole - shown_area(2) == pytest.approx(whole / 2, rel=0.1)
    edit_curves.set_curves(session, 1, SliceIndex(Axis.K, 3), (), "delete")
    assert (session.editor.structure.cuts, shown_area(2)) == (None, 10)
    session.editor.undo()
    assert shown_area(1) < whole
    session.editor.undo()
    assert shown_area(1) == whole


def test_a_steady_drag_shows_fills_and_ends_in_that_of_its_last_place(session, monkeypatch):
    monkeypatch.setattr(scheduler, "_FILL_GRACE", 3600)
    for k in 3, 21:
        edit_curves.set_curves(session, 1, SliceIndex(Axis.K, k), curve_on(k), "draw")
    edit_curves.set_curves(session, 1, SliceIndex(Axis.K, 21), curve_on(21, 7), None)
    shown = set()

    def tick():
        session.tick()
        shown.update(filled.gap.end.area for filled in session.editor.structure.filled.values())

    tick_until(tick, lambda: session.scheduler.worker.is_idle)
    assert len(shown) == 2
    assert {filled.gap for filled in session.editor.structure.filled.values()} == {
        *session.editor.structure.gaps
    }


def test_edits_that_never_pause_are_autosaved_all_the_same(session):
    autosaver, deadline = Autosaver(session, pytest.fail), time.monotonic() + 60
    for radius in itertools.cycle((7, 9, 11)):
        edit_curves.set_curves(session, 1, SliceIndex(Axis.K, 3), curve_on(3, radius), None)
        autosaver.tick()
        if any(get_recovery_folder().glob("*/*.interslice")):
            break
        assert time.monotonic() < deadline
    autosaver.close()
