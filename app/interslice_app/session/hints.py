"""The line that says what to do next."""

from interslice_app.session.state import Session

_HOW_TO_DRAW = "drag around it, or click points along its edge"


def drawing_hint(session: Session) -> str:
    structure, plane, background = session.structure, session.plane, session.background
    on_axis = sum(key.axis is plane.axis for key in structure.keys)
    if background.is_stopped and any(each.unfilled_gaps() for each in session.document.drawn):
        return "Filling was stopped. Press Resume to finish it."
    if background.is_stopped and structure.keys:
        return "The engine was stopped. Press Resume for the heat map, or go on drawing."
    if not structure.keys:
        return f"Scroll to where the structure starts, then {_HOW_TO_DRAW}."
    if plane in structure.keys:
        if on_axis == 1 and not structure.gaps:
            return "Now scroll on with the wheel. The heat map shows where the structure goes."
        return "Drag a point to adjust this curve. Scroll on to check or extend, then export."
    if any(gap.axis is plane.axis and gap.first < plane.slice < gap.last for gap in structure.gaps):
        return "This slice is filled for you. Draw on it if it strays; export when all is right."
    if not on_axis:
        return "A curve drawn in this view corrects the structure. Two of them fill between."
    if session.offered:
        return "Press Enter to take the dashed outline, or draw the curve yourself."
    if background.is_predicting and plane not in background.predictions:
        return "The cost field is on its way to this slice. You can draw without waiting."
    return f"To extend the structure to this slice, {_HOW_TO_DRAW}."
