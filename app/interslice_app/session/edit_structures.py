"""Edits to the list of structures: adding, deleting, and what each is called and how it looks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from interslice.masks.stack import interior_point
from interslice.model.colours import default_colour
from interslice.model.document import Document, spare_labels
from interslice.model.structure import Structure
from interslice_app.session.session import Session


def add(session: Session) -> None:
    structure = session.document.blank_structure()
    session.commit("new structure", session.document.with_structure(structure), structure.label)


def import_structures(session: Session, added: Document) -> None:
    """They keep their label numbers unless those are taken."""
    session.between_gestures(partial(_add_imported, session, added))


def _add_imported(session: Session, added: Document) -> None:
    document, is_blank = session.document, not session.document.saved_structures
    is_on_disk = is_blank and not (document.rulers or session.saved.path)
    if is_blank:
        document = Document(rulers=document.rulers)
    taken = {*document.structures, *added.structures}
    spare = spare_labels(max(document.next_label, added.next_label), taken)
    labels = {n: next(spare) if n < document.next_label else n for n in added.structures}
    for n, each in added.structures.items():
        colour, cuts = each.colour or default_colour(labels[n]), labels.get(each.cuts or 0)
        document = document.with_structure(replace(each, label=labels[n], colour=colour, cuts=cuts))
    if is_on_disk:
        session.saved = session.saved._replace(work=document.work)
    session.commit("add structures", document, labels[added.drawn[-1].label])
    if session.structure.keys:
        first = min(session.structure.keys)
        session.set_cursor(first.axis, {first.axis: first.slice})
    else:
        session.set_cursor(session.axis, interior_point(session.structure.voxels))


def replace_with_curves(
    session: Session,
    before: Structure,
    keyed: Structure,
    on_outdated: Callable[[], object] = lambda: None,
) -> None:
    """Replace a structure by its editable form, unless it has been changed meanwhile."""

    def put() -> None:
        now = session.document.structures.get(before.label)
        if now and now.drawing == before.drawing:
            made = replace(now, **keyed.drawing._asdict(), keys=keyed.keys, filled={}).with_gaps()
            session.commit("make editable", session.document.with_structure(made))
        else:
            on_outdated()

    session.between_gestures(put)


def delete(session: Session) -> None:
    session.commit(
        "delete structure", session.document.without(session.structure.label).with_blank()
    )


def rename(session: Session, label: int, name: str) -> None:
    if name.strip():
        _change(session, label, "rename", name=name)
    session.touch()


def recolour(session: Session, label: int, colour: str) -> None:
    _change(session, label, "change colour", colour=colour)


def toggle_visible(session: Session, label: int) -> None:
    was = session.document.structures[label].is_visible
    _change(session, label, "hide" if was else "show", is_visible=not was)


def toggle_lock(session: Session, label: int) -> None:
    was = session.document.structures[label].is_locked
    _change(session, label, "unlock" if was else "lock", is_locked=not was)


def relabel(session: Session, label: int) -> None:
    """Give the selected structure another number."""
    holder = session.document.structures.get(label)
    if holder is None:
        old = session.structure.label
        session.commit("change label", session.document.relabelled(old, label), label, {label: old})
    elif holder is not session.structure:
        session.set_status(f"Label {label} belongs to {holder.name}.")


def _change(session: Session, label: int, action: str, **changes: Any) -> None:
    structure = session.document.structures.get(label)
    if structure and any(getattr(structure, name) != value for name, value in changes.items()):
        session.commit(action, session.document.with_structure(replace(structure, **changes)))
