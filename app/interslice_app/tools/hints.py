"""Chooses the line in the status bar that says what to do next."""

from interslice.curves.spline import Kind
from interslice_app.session.edit_curves import enter_takes_whole
from interslice_app.session.editor import describe_approval
from interslice_app.session.parts import extract_part
from interslice_app.session.session import Session
from interslice_app.session.vessel_search import VesselSearch

_HOW_TO_DRAW = {
    Kind.REGION: "drag around it, or click points along its edge",
    Kind.SHEET: "drag along it, or click points on it and press Enter",
    Kind.TRACK: "click its centre",
}


def choose_drawing_hint(session: Session, kind: Kind) -> str:
    """Return the hint for a tool that draws this `kind` of curve."""
    structure, plane, scheduler = session.editor.structure, session.view.plane, session.scheduler
    on_axis, how = sum(key.axis is plane.axis for key in structure.keys), _HOW_TO_DRAW[kind]
    if scheduler.is_stopped and not session.editor.document.is_filled:
        return "Filling was stopped. Press Resume to finish it."
    if scheduler.is_stopped and structure.keys:
        return "The engine was stopped. Press Resume for the heat map, or go on drawing."
    if (
        scheduler.has_given_up
        and not extract_part(session.editor.document, [structure.label]).is_complete
    ):
        return f"Filling {structure.name} failed. Change its curves or method, or press Resume."
    if not structure.is_editable:
        state = "locked" if structure.is_locked else "hidden"
        return f"{structure.name} is {state}. Select another structure, or press Ctrl+N."
    if plane in structure.approved:
        return describe_approval(plane)
    if not (structure.is_empty or structure.keys) and kind is Kind.REGION:
        return f"Drawing adds to {structure.name}, and Ctrl erases. Ctrl+N starts a new structure."
    if structure.is_empty:
        return f"Scroll to where the structure starts, then {how}."
    if kind is not structure.kind:
        return f"The selected structure is a {structure.kind}. Press Ctrl+N to start a {kind}."
    if plane in structure.ends or plane in structure.blanks:
        return "The structure has ended by this slice. Press E to take that back."
    if plane in structure.keys:
        if enter_takes_whole(session):
            return "Press Enter to take the whole predicted structure, or scroll on and draw again."
        if on_axis == 1 and not structure.gaps:
            return "Now scroll on with the wheel. The heat map shows where the structure goes."
        if len(structure.keys) == 1 and structure.is_extended:
            return "Scroll through it. C corrects it with clicks, and E marks where it has ended."
        return "Drag a point, or stroke over a part to redraw it. N goes where you are needed most."
    if plane == structure.suggestion:
        if plane in structure.filled_within:
            return "A curve would help most here. Draw one, or press Enter to edit this outline."
        return "A curve would help most here. Draw all of the structure that this slice shows."
    if plane in structure.filled and plane not in structure.filled_within:
        return "The structure seems to have ended here. If not, draw it, or press C and click it."
    if any(gap.axis is plane.axis and gap.first < plane.slice < gap.last for gap in structure.gaps):
        if kind is not Kind.REGION:
            return "This slice is filled for you. Stroke over a part that strays, or press Enter."
        return "This slice is filled for you. Stroke over what strays, or press C and click it."
    if not on_axis and kind is not Kind.REGION:
        return f"Go on with this {kind} in the view where you began it."
    if session.offered_prediction:
        ending = " E says it has ended." if on_axis else ""
        return f"Press Enter to take this dashed outline, or W to take all.{ending}"
    if not on_axis:
        return "Draw all of the structure that this slice shows, and the fill follows it."
    if scheduler.is_predicting and plane not in scheduler.predictions:
        return "The cost field is on its way to this slice. You can draw without waiting."
    return f"To extend the structure to this slice, {how}."


def choose_vessel_hint(search: VesselSearch, keeps: bool) -> str:
    """Return the hint during a search. `keeps` says whether a plain click keeps a vessel."""
    preview = search.preview
    keep, remove = ("Click", "Ctrl+click") if keeps else ("Ctrl+click", "Click")
    if search.wants_example:
        return f"{keep} inside the vessel that you want, in a slice."
    if search.is_stopped:
        return "The search was stopped. Press Resume, or Discard to go back to drawing."
    if not (preview and preview.is_final) or search.is_searching:
        return "Looking for vessels. Esc stops."
    if not preview.found.tree_count:
        return " ".join([*preview.found.notes[:1], f"{keep} a vessel if you see one."])
    if not preview.kept.tree_count:
        return f"Nothing is kept. {keep} the vessel that you want, or press Ctrl+Z."
    if search.clicks.only_clicked:
        return (
            f"{keep} another vessel to add it. {remove} what hangs on to cut it off. Enter accepts."
        )
    if search.clicks.only_clicked is None:
        return (
            f"{keep} a tree to keep only that, or a missed vessel to add it. "
            f"{remove} removes. Enter accepts."
        )
    return f"{keep} a missed vessel to add it. {remove} what does not belong. Enter accepts."
