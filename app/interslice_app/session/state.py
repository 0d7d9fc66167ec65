"""One open scan: its document, what is selected, and every edit that can be made."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

from interslice.colours import colour_of
from interslice.curves import Curve, Kind
from interslice.grid import Axis
from interslice.planes import Masks, Plane, cropped_union, without
from interslice.structures import Document, Structure, default_name
from interslice.surfaces.prediction import Prediction
from interslice_app.contrast import Window
from interslice_app.session.background import Background, Progress
from interslice_app.session.history import History
from interslice_app.session.scan import Scan
from interslice_app.session.vessels import VesselSearch


class Session:
    """Views redraw when `revision` changes. `notice` is news that the next action clears."""

    def __init__(
        self,
        scan: Scan,
        device: str | None,
        on_error: Callable[[Exception], object],
        structure: Structure | None = None,
    ) -> None:
        self.scan, self.grid = scan, scan.volume.grid
        structure = structure or _new_structure(1)
        self.history = History(Document().with_structure(structure))
        self._on_error = on_error
        self.background = Background(scan.volume, device, self.history, self._fail)
        self.exported = self.document.drawing
        self.revision, self.notice = 0, ""
        self.vessels: VesselSearch | None = None
        self.window: Window = scan.window
        self.shows_prediction = True
        self.axis = Axis.K
        self.cursor = {axis: self.grid.count(axis) // 2 for axis in Axis}
        self._label = structure.label
        if structure.keys:
            box, _ = cropped_union(structure.keys)
            self.cursor = {a: (box[a.dimension].start + box[a.dimension].stop) // 2 for a in Axis}
        self.resume()

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def structure(self) -> Structure:
        """The structure being drawn."""
        return self.document.structures[self._label]

    @property
    def shown(self) -> list[Structure]:
        """What has voxels on screen: the document's structures, and vessels not yet accepted."""
        preview = self.vessels and self.vessels.preview
        found = [each for each in preview.structures if each.voxels] if preview else []
        return self.document.drawn + found

    @property
    def progress(self) -> Progress | None:
        return (self.vessels and self.vessels.progress) or self.background.progress

    @property
    def is_stopped(self) -> bool:
        return self.vessels.is_stopped if self.vessels else self.background.is_stopped

    @property
    def plane(self) -> Plane:
        """The slice in the view last used."""
        return self.plane_on(self.axis)

    def plane_on(self, axis: Axis) -> Plane:
        return Plane(axis, self.cursor[axis])

    @property
    def offered(self) -> Prediction | None:
        """The predicted outline on screen in the active view, if there is one."""
        prediction = self.background.predictions.get(self.plane)
        return prediction if prediction and self.shows_prediction and prediction.outlines else None

    @property
    def can_take_outline(self) -> bool:
        return self.plane in self.structure.filled or self.offered is not None

    @property
    def has_unexported_work(self) -> bool:
        if self.vessels and self.vessels.preview and self.vessels.preview.kept_trees:
            return True
        return bool(self.document.drawn) and self.document.drawing != self.exported

    def touch(self) -> None:
        self.revision += 1

    def tell(self, notice: str) -> None:
        self.notice = notice
        self.touch()

    def tick(self) -> None:
        if self.background.tick():
            self.touch()
        if self.vessels:
            if self.vessels.is_running and self.vessels.request.mask and self.background.is_stopped:
                self.resume()  # A half-filled mask would hide vessels.
            self.vessels.tick()

    def close(self) -> None:
        self.background.worker.close()

    def look_at(self, axis: Axis, cursor: dict[Axis, int] | None = None) -> None:
        """Make a view the active one, and move the crosshair."""
        self.axis = axis
        for each, index in (cursor or {}).items():
            self.cursor[each] = min(max(index, 0), self.grid.count(each) - 1)
        self.tell("")

    def scroll(self, axis: Axis, slices: int) -> None:
        self.look_at(axis, {axis: self.cursor[axis] + slices})

    def go_to_key(self, direction: int) -> None:
        here = self.plane
        marked = *self.structure.curves, *self.structure.ends
        offsets = [key.slice - here.slice for key in marked if key.axis is here.axis]
        self.scroll(here.axis, min((n for n in offsets if n * direction > 0), key=abs, default=0))

    def go_to_suggestion(self) -> None:
        if plane := self.structure.suggestion:
            self.look_at(plane.axis, {plane.axis: plane.slice})

    def set_window(self, window: Window) -> None:
        self.window = window
        self.touch()

    def show_prediction(self, shown: bool) -> None:
        self.shows_prediction = shown
        self.touch()

    def select(self, label: int) -> None:
        self._label = label
        self._changed()

    def add_structure(self) -> None:
        structure = _new_structure(self.document.next_label)
        self._label = structure.label
        self._commit("new structure", self.document.with_structure(structure))

    def add_structures(self, added: Document) -> None:
        """Add saved structures. They keep their label numbers unless those are taken."""
        document, is_blank = self.document, not self.document.worth_keeping
        if is_blank:
            document = Document()
        spare = count(max(document.next_label, added.next_label))
        labels = {n: next(spare) if n < document.next_label else n for n in added.structures}
        for n, each in added.structures.items():
            self._label, cuts = labels[n], labels.get(each.cuts or 0)
            colour = each.colour or colour_of(self._label)
            document = document.with_structure(
                replace(each, label=self._label, colour=colour, cuts=cuts)
            )
        if is_blank:
            self.exported = document.drawing
        self._label = labels[added.drawn[-1].label]
        self._commit("add structures", document)
        if self.structure.keys:
            first = min(self.structure.keys)
            self.look_at(first.axis, {first.axis: first.slice})
        else:
            self.look_at(self.axis, _inside(self.structure.voxels))

    def put_keys(self, before: Structure, keyed: Structure) -> None:
        """Replace a structure by its editable form, unless it has been changed meanwhile."""
        now = self.document.structures.get(before.label)
        if now and now.drawing == before.drawing:
            self._commit(
                "make editable", self.document.with_structure(replace(keyed, name=now.name))
            )

    def delete_structure(self) -> None:
        document = self.document.without(self._label)
        if not document.structures:
            document = document.with_structure(_new_structure(document.next_label))
        self._commit("delete structure", document)

    def rename(self, label: int, name: str) -> None:
        structure = self.document.structures[label]
        if name.strip() not in ("", structure.name):
            self._commit("rename", self.document.with_structure(replace(structure, name=name)))
        self.touch()

    def set_curves(
        self, label: int, plane: Plane, curves: tuple[Curve, ...], action: str | None
    ) -> None:
        """Replace the curves on a slice. With no `action`, this continues the last undo step."""
        structure = self.document.structures[label].with_curves(plane, curves, self.grid)
        self._commit(action, self.document.with_structure(structure).without_idle_cuts())
        self.background.precompute(plane)

    def configure(self, action: str, **changes: Any) -> None:
        """Change fields of the selected structure that its voxels depend on."""
        changed = replace(self.structure, **changes).with_gaps()
        if changed.drawing != self.structure.drawing:
            self._commit(action, self.document.with_structure(changed))

    def erase(self, label: int, masks: Masks) -> bool:
        """Remove some of a structure's accepted voxels. Returns whether there were any."""
        structure = self.document.structures[label]
        left = without(structure.voxels, masks, self.grid)
        if left == structure.voxels:
            return False
        document = self.document.with_structure(replace(structure, voxels=left))
        self._commit("erase", document.without_idle_cuts())
        return True

    def find_vessels(self) -> None:
        if not self.vessels:
            colour = self._home_for_vessels().colour
            self.vessels = VesselSearch(self.scan, self.background, self.history, colour, self.tell)
        if self.vessels.is_stopped:
            self.vessels.run()

    def accept_vessels(self) -> None:
        if self.vessels and (voxels := self.vessels.result):
            structure = replace(self._home_for_vessels(), voxels=voxels)
            self._label = structure.label
            self.end_vessels()
            self._commit("accept vessels", self.document.with_structure(structure))

    def end_vessels(self) -> None:
        if self.vessels:
            self.vessels.stop()
        self.vessels = None

    def _home_for_vessels(self) -> Structure:
        """The selected structure if nothing is drawn in it, or else a new one."""
        home = self.structure
        if home.curves or home.voxels:
            home = _new_structure(self.document.next_label)
        is_unnamed = home.name == default_name(home.label)
        return replace(home, name="Vessels") if is_unnamed else home

    def take_outline(self) -> None:
        """Make a key of the filled or the predicted outline on this slice."""
        if filled := self.structure.filled.get(self.plane):
            if curves := filled.curves():
                self.set_curves(self._label, self.plane, curves, "edit filled slice")
            else:
                self.tell("The fill is empty here. Draw the curve yourself.")
        elif prediction := self.offered:
            self.set_curves(self._label, self.plane, prediction.curves(), "take predicted outline")

    def toggle_end(self) -> None:
        structure, plane = self.structure, self.plane
        if structure.kind is not Kind.REGION:
            self.tell(f"A {structure.kind} ends on the last slice that you draw it on.")
        elif plane in structure.curves:
            self.tell("There is a curve here. Mark the first slice that is clear of the structure.")
        elif plane.axis not in structure.axes:
            self.tell("Draw the structure on a slice in this view first.")
        else:
            action = "remove end" if plane in structure.ends else "mark end"
            self.configure(action, ends=structure.ends ^ {plane})

    def undo(self) -> None:
        self._travel(self.history.undo)

    def redo(self) -> None:
        self._travel(self.history.redo)

    def retract(self) -> None:
        self._travel(self.history.retract)

    def stop(self) -> None:
        if self.vessels and self.vessels.is_running:
            self.vessels.stop()
        else:
            self.background.stop()
        self.tell("")

    def resume(self) -> None:
        if self.vessels and self.vessels.is_stopped:
            self.vessels.run()
        self.background.precompute(self.plane)
        self._changed()

    def _fail(self, error: Exception) -> None:
        if self.vessels:
            self.vessels.stop()
        self._on_error(error)

    def _travel(self, move: Callable[[], None]) -> None:
        before = self.document.structures
        move()
        returned = [label for label in self.document.structures if label not in before]
        self._label = returned[0] if returned else self._label
        self._changed()

    def _commit(self, action: str | None, document: Document) -> None:
        if action:
            self.history.push(action, document)
        else:
            self.history.amend(document)
        self._changed()

    def _changed(self) -> None:
        if self._label not in self.document.structures:
            self._label = max(self.document.structures)
        self.background.follow(self.structure, self.plane)
        self.tell("")


def _inside(voxels: Masks) -> dict[Axis, int]:
    """A voxel amid the largest slice."""
    plane, mask = max(voxels.items(), key=lambda each: each[1].area)
    rows, columns = mask.pixels().nonzero()
    j = int(rows[len(rows) // 2])
    on_row = columns[rows == j]
    i = int(on_row[len(on_row) // 2])
    return {Axis.I: mask.box.left + i, Axis.J: mask.box.top + j, Axis.K: plane.slice}


def _new_structure(label: int) -> Structure:
    return Structure(label, default_name(label), colour_of(label))
