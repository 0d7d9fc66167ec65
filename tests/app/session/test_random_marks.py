"""Seeded runs of marks in all views, in which approved slices and clicks must always hold."""

import numpy as np
import pytest

from drawn import make_curve
from interslice.editing.paint import brush_footprint
from interslice.image.grid import Axis
from interslice.masks.sections import SectionReader, read_section
from interslice.masks.stack import SliceIndex, contains
from interslice.model.clicks import Click
from interslice_app.session import approve, edit_clicks, edit_curves
from interslice_app.session.scan import Scan
from interslice_app.session.session import Session
from phantoms import circle, imaged
from ticking import tick_until
from voxels import ball

VOLUME = imaged(ball((24, 24, 24), (1, 1, 1), 8), (1, 1, 1))
GRID = VOLUME.grid


def list_moves(session, random):
    """Return edits of the slice in view, of which the likelier ones are listed more often."""
    plane, structure = session.view.plane, session.editor.structure
    path = random.uniform(3, 20, (random.choice([1, 3]), 2))
    is_inside = bool(random.integers(2))

    def draw():
        curve = make_curve(circle(*random.uniform(9, 14, 2), random.uniform(3, 8), 8))
        edit_curves.add_curve(session, 1, plane, curve)

    def click():
        if structure.keys:
            points = tuple(map(tuple, path.tolist()))
            edit_clicks.add_click(session, 1, Click(plane, points, is_inside))

    def paint():
        pixels = read_section(structure.masks, GRID, plane)
        pixels[
            brush_footprint(path, 4 if is_inside else random.choice([4, 60]), plane.axis, GRID)
        ] = is_inside
        edit_curves.set_section(session, 1, plane, pixels, "paint")

    def delete():
        if structure.curves:
            edit_curves.set_curves(session, 1, min(structure.curves), (), "delete curve")

    actions = edit_curves.toggle_end, edit_curves.toggle_extended, approve.toggle_slice
    actions += edit_curves.take_outline, edit_curves.snap
    on_session = [lambda action=action: action(session) for action in actions]
    return [draw, click, click, paint, paint, delete, session.editor.undo, *on_session]


@pytest.mark.parametrize("seed", range(2))
def test_approved_slices_and_clicks_hold_after_every_edit(seed):
    random, errors = np.random.default_rng(seed), []
    session = Session(Scan(VOLUME), None, errors.append)
    checked_slices = checked_clicks = 0
    try:
        for _ in range(50):
            axis = random.choice([Axis.K, Axis.K, Axis.J, Axis.I])
            session.view.go_to(SliceIndex(Axis(axis), 3 * int(random.integers(2, 7))))
            random.choice(list_moves(session, random))()
            tick_until(session.tick, lambda: session.is_settled)
            assert not errors
            structure = session.editor.structure
            for plane, mask in structure.approved.items():
                assert SectionReader(structure.masks, plane.axis).at(plane.slice) == mask
                checked_slices += 1
            for click in structure.clicks:
                assert (contains(structure.masks, click.voxels) == click.is_inside).all()
                checked_clicks += 1
        assert checked_slices
        assert checked_clicks
    finally:
        session.close()
