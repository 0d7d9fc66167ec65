"""One open scan: its document, what is selected and shown, and the way in for every edit."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from interslice.image.grid import Axis
from interslice.interpolation.prediction import Prediction
from interslice.masks.stack import SliceIndex, to_array
from interslice.model.document import Document
from interslice.model.structure import Structure, default_name
from interslice.progress import Progress
from interslice_app.display.window_level import WindowLevel
from interslice_app.session.display import Display, Rendering
from interslice_app.session.gestures import Gesture, Sketch
from interslice_app.session.history import History
from interslice_app.session.operation_queue import OperationQueue
from interslice_app.session.parts import extract_part
from interslice_app.session.preferences import DevicePreference
from interslice_app.session.scan import Scan
from interslice_app.session.scheduler import ComputeScheduler
from interslice_app.session.vessel_search import VesselSearch


class SavedState(NamedTuple):
    """The `Document.work` that is safe on disk, and the project file that Save writes.

    `stamp` tells whether others have written that since. Without a file, Save offers `suggestion`.
    `sketch` is the half-drawn curve that the file holds.
    """

    work: object
    path: Path | None = None
    stamp: object = None
    suggestion: Path | None = None
    sketch: Sketch | None = None


class Session:
    """Views redraw when `revision` changes. `notice` is news that the next action clears.

    `wake` asks for a tick soon, and any thread may call it. The tools put in `gesture`, which
    gives the one under way.
    """

    def __init__(
        self,
        scan: Scan,
        device: DevicePreference,
        on_error: Callable[[Exception], object],
        document: Document | None = None,
        wake: Callable[[], object] = lambda: None,
    ) -> None:
        self.scan, self.grid, self.wake = scan, scan.volume.grid, wake
        document = (document or Document()).with_blank()
        self.history = History(document)
        self.gesture: Callable[[], Gesture | None] = lambda: None
        self._landings: deque[Callable[[], object]] = deque()
        self._on_error = on_error
        self.scheduler = ComputeScheduler(
            scan.volume, device, self.history, self._fail, self._leave_device, wake
        )
        self.operations = OperationQueue(self, on_error)
        self.saved = SavedState(document.work)
        self.folder = scan.path.parent if scan.path else Path.cwd()
        self.revision, self.notice = 0, ""
        self._moves = 0
        self.vessels: VesselSearch | None = None
        self.window_level: WindowLevel = scan.window_level
        self.display, self.rendering = Display(), Rendering.default(scan)
        self.axis = Axis.K
        self.cursor = {axis: self.grid.count(axis) // 2 for axis in Axis}
        self._label = next(iter(document.structures))
        if self.structure.keys:
            box, _ = to_array(self.structure.keys)
            self.cursor = {a: (box[a.dimension].start + box[a.dimension].stop) // 2 for a in Axis}
        self._changed()

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def work_revision(self) -> int:
        """It stays the same while only the crosshair moves, or another view becomes active."""
        return self.revision - self._moves

    @property
    def structure(self) -> Structure:
        """The structure being drawn."""
        return self.document.structures[self._label]

    @property
    def shown(self) -> list[Structure]:
        """What has voxels on screen: the document's structures, and vessels not yet accepted."""
        preview = self.vessels and self.vessels.preview
        found = [each for each in preview.structures if each.voxels] if preview else []
        return [each for each in self.document.drawn if each.is_visible] + found

    @property
    def progress(self) -> Progress | None:
        if self.operations.action and not self.scheduler.is_filling:
            return Progress(self.operations.action.capitalize())
        return (self.vessels and self.vessels.progress) or self.scheduler.progress

    @property
    def is_stopped(self) -> bool:
        """Whether there is anything to resume."""
        if self.vessels:
            return self.vessels.is_stopped
        return self.scheduler.is_stopped or self.scheduler.has_failures

    @property
    def plane(self) -> SliceIndex:
        """The slice in the view last used."""
        return self.get_plane(self.axis)

    def get_plane(self, axis: Axis) -> SliceIndex:
        return SliceIndex(axis, self.cursor[axis])

    @property
    def offered(self) -> Prediction | None:
        """The predicted outline on screen in the active view, if there is one."""
        prediction = self.scheduler.predictions.get(self.plane)
        return prediction if prediction and self.shows_prediction and prediction.outlines else None

    @property
    def shows_prediction(self) -> bool:
        return self.display.heat and self.structure.is_editable and not self.vessels

    @property
    def shown_rendering(self) -> Rendering | None:
        return self.rendering if self.display.volume else None

    @property
    def can_take_outline(self) -> bool:
        return self.plane in self.structure.filled or self.offered is not None

    @property
    def sketch(self) -> Sketch | None:
        gesture = self.gesture()
        return gesture.sketch if gesture else None

    @property
    def has_unsaved_work(self) -> bool:
        if self.vessels and self.vessels.preview and self.vessels.preview.kept_trees:
            return True
        return self.is_unsaved(self.document)

    def is_unsaved(self, document: Document) -> bool:
        if self.sketch not in (None, self.saved.sketch):
            return True
        is_blank = not (document.saved_structures or document.rulers or self.saved.path)
        return not is_blank and document.work != self.saved.work

    @property
    def is_settled(self) -> bool:
        """Whether the document has all that it is going to get, and nothing tentative."""
        if (gesture := self.gesture()) and gesture.moves_point:
            return False
        scheduler = self.scheduler
        is_done = scheduler.is_stopped or scheduler.has_given_up or self.document.is_complete
        return is_done and not self.operations.action

    def touch(self) -> None:
        self.revision += 1
        self.wake()

    def set_status(self, notice: str) -> None:
        self.notice = notice
        self.touch()

    def tick(self) -> None:
        if self.scheduler.tick():
            self.touch()
        self.operations.tick()
        if self.vessels:
            if self.vessels.is_running and self.vessels.request.mask and self.scheduler.is_stopped:
                self.resume()  # A half-filled mask would hide vessels.
            self.vessels.tick()
        self._land()

    def between_gestures(self, landing: Callable[[], object]) -> None:
        """Bring in a result now or, rather than under the user's hand, once the gesture ends."""
        self._landings.append(landing)
        self._land()

    def close(self) -> None:
        self.scheduler.worker.close()
        self.operations.close()

    def set_cursor(self, axis: Axis, cursor: dict[Axis, int] | None = None) -> None:
        """Make a view the active one, and move the crosshair."""
        self.axis = axis
        for each, index in (cursor or {}).items():
            self.cursor[each] = min(max(index, 0), self.grid.count(each) - 1)
        self._moves += 1
        self.set_status("")

    def scroll(self, axis: Axis, slices: int) -> None:
        self.set_cursor(axis, {axis: self.cursor[axis] + slices})

    def go_to_key(self, direction: int) -> None:
        here = self.plane
        marked = *self.structure.curves, *self.structure.ends
        offsets = [key.slice - here.slice for key in marked if key.axis is here.axis]
        self.scroll(here.axis, min((n for n in offsets if n * direction > 0), key=abs, default=0))

    def go_to_suggestion(self) -> None:
        if plane := self.structure.suggestion:
            self.set_cursor(plane.axis, {plane.axis: plane.slice})

    def set_window_level(self, window_level: WindowLevel) -> None:
        self.window_level = window_level
        self.touch()

    def show(self, **changes: Any) -> None:
        self.display = replace(self.display, **changes)
        self.touch()

    def render(self, rendering: Rendering) -> None:
        """Whoever changes it wants to see it."""
        self.rendering = rendering
        self.show(volume=True)

    def select(self, label: int) -> None:
        self._label = label
        self._changed()

    def may_edit(self, label: int) -> bool:
        """Says why not, before a gesture is wasted."""
        structure = self.document.structures[label]
        if locked := self.document.lock_on(structure):
            self._tell_of_lock(locked)
        elif not structure.is_visible:
            self.set_status(f"{structure.name} is hidden. Click its eye to show it.")
        return structure.is_visible and not locked

    def commit(
        self,
        action: str | None,
        document: Document,
        select: int | None = None,
        former: Mapping[int, int] | None = None,
    ) -> bool:
        """Make an undo step or, with no `action`, continue the last. A lock can refuse it."""
        if locked := self.document.lock_against(document):
            self._tell_of_lock(locked)
            return False
        if action:
            self.history.push(action, document, former)
        else:
            self.history.amend(document)
        self.select(select or self._label)
        return True

    def find_vessels(self) -> None:
        if not self.vessels:
            colour = self._home_for_vessels().colour
            self.vessels = VesselSearch(
                self.scan, self.scheduler, self.history, colour, self.set_status
            )
        if self.vessels.is_stopped:
            self.vessels.run()

    def with_found_vessels(self) -> Document:
        """The document as it would be if the vessels on screen were accepted."""
        if self.vessels and (voxels := self.vessels.result):
            return self.document.with_structure(replace(self._home_for_vessels(), voxels=voxels))
        return self.document

    def accept_vessels(self) -> None:
        if (document := self.with_found_vessels()) is not self.document:
            self.end_vessels()
            self.commit("accept vessels", document, self._home_for_vessels().label)

    def end_vessels(self) -> None:
        if self.vessels:
            self.vessels.stop()
        self.vessels = None
        self.touch()

    def _home_for_vessels(self) -> Structure:
        """The selected structure if nothing is drawn in it, or else a new one."""
        home = self.structure
        if home.curves or home.voxels or home.imported or not home.is_editable:
            home = self.document.blank_structure()
        is_unnamed = home.name == default_name(home.label)
        return replace(home, name="Vessels") if is_unnamed else home

    def undo(self) -> None:
        if name := self.history.undo_name:
            self._travel(self.history.undo)
            self.set_status(f"Undone: {name}.")

    def redo(self) -> None:
        if name := self.history.redo_name:
            self._travel(self.history.redo)
            self.set_status(f"Redone: {name}.")

    def retract(self, step: int | None) -> None:
        """Take back a gesture's step. If another has come since, both stay, to be undone."""
        if step == self.history.step:
            self._travel(self.history.retract)

    def stop(self) -> None:
        if self.vessels and self.vessels.is_running:
            self.vessels.stop()
        elif not self.operations.cancel():
            self.scheduler.stop()
        self.set_status("")

    def resume(self) -> None:
        if self.vessels and self.vessels.is_stopped:
            self.vessels.run()
        self._resume_background()

    def complete(self, labels: Iterable[int]) -> None:
        """Have the fill of these structures finished, also if it was stopped or has failed."""
        is_halted = self.scheduler.is_stopped or self.scheduler.has_failures
        if is_halted and not extract_part(self.document, labels).is_complete:
            self.resume()
        self.set_status("")

    def _fail(self, error: Exception) -> None:
        self.touch()
        self._on_error(error)

    def _leave_device(self, goes_on: bool) -> None:
        if self.vessels:
            self.vessels.leave_device(goes_on)
        if goes_on:
            self._resume_background()

    def _resume_background(self) -> None:
        self.scheduler.forget_failures()
        self.scheduler.precompute(self.plane)
        self._changed()

    def _land(self) -> None:
        while self._landings and not self.gesture():
            self._landings.popleft()()

    def _tell_of_lock(self, locked: Structure) -> None:
        self.set_status(f"{locked.name} is locked. Click its padlock to change it.")

    def _travel(self, move: Callable[[], None]) -> None:
        before = self.document.structures
        move()
        returned = [label for label in self.document.structures if label not in before]
        self.select(returned[0] if returned else self._label)

    def _changed(self) -> None:
        if self._label not in self.document.structures:
            self._label = max(self.document.structures)
        self.scheduler.follow(self.structure, self.plane)
        self.set_status("")
