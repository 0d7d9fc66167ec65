"""The mode in which vessels are searched for, from the button to the accepted structure."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from interslice._typing import BoolArray, Float64Array, Voxel
from interslice.errors import InputError
from interslice.image.box import Box
from interslice.masks.stack import MaskStack, from_indices, to_array
from interslice.model.derived import derive_masks
from interslice.model.document import Document
from interslice.model.structure import Structure, default_name
from interslice.progress import Progress
from interslice.vessels.icm import IcmSolver
from interslice.vessels.options import DEFAULT_SENSITIVITY, VesselOptions
from interslice.vessels.result import VesselResult
from interslice.vessels.roi import NoVesselsError
from interslice.vessels.search import search
from interslice.vessels.seed_range import learn_intensity_range
from interslice.vessels.tree_selection import TreeSelection, find_nearest_tree, select_trees
from interslice_app.session.mode import Mode
from interslice_app.session.parts import extract_part
from interslice_app.session.scheduler import AFTER_FILLS
from interslice_app.session.session import Session

_KEPT, _DROPPED = 0, -1
"""The labels of the preview's two structures, which no document holds."""

_JOB = "vessels"
_DROPPED_COLOUR = "#8d99aa"
_BACKLOG = 8


@dataclass(frozen=True)
class SearchRequest:
    """All that the slow half of a search depends on. `mask` is a structure's label."""

    options: VesselOptions = VesselOptions()  # noqa: RUF009 (it is frozen)
    mask: int | None = None
    crop: Box | None = None


@dataclass(frozen=True, eq=False)
class Preview:
    """The vessels on screen.

    `is_kept` has a flag for each voxel found. `structures` are the kept trees and the dropped ones.
    """

    found: VesselResult
    is_kept: BoolArray
    kept_trees: int
    structures: tuple[Structure, ...]


class VesselSearch(Mode):
    """Finds vessels, and lets the user choose among their trees before accepting them.

    There are three stages: the search for evidence, the growth by ICM, and the choice of trees.
    Each change redoes only the stages that depend on it. While it `wants_example`, it waits for a
    click on a vessel.
    """

    confirm_text = "Take vessels"
    accept_step = "accept vessels"
    return_hint = "Press A to choose vessels again."

    def __init__(self, session: Session) -> None:
        self._volume, self._shows_bone = session.scan.volume, session.scan.shows_bone
        self._scheduler, self._editor = session.scheduler, session.editor
        self._status = session.status
        self.colour = self._choose_target().colour
        self.request, self.sensitivity = SearchRequest(), DEFAULT_SENSITIVITY
        self.choices: list[TreeSelection] = []
        self.wants_example = False
        self.solver: IcmSolver | None = None
        self.preview: Preview | None = None
        self._final: VesselResult | None = None
        self._is_due = self._has_job = False
        self._unseen: deque[Preview] = deque()
        self._progress = Progress("")

    @property
    def is_running(self) -> bool:
        return self._is_due or bool(self._unseen) or self._has_job

    @property
    def is_stopped(self) -> bool:
        return not (self.is_running or self._final or self.wants_example)

    @property
    def progress(self) -> Progress | None:
        return self._progress if self.is_running and not self._is_due else None

    @property
    def result(self) -> MaskStack:
        """The voxels to accept. There are none until the preview has caught up."""
        if self.is_running or not self._final or not self.preview:
            return {}
        return self.preview.structures[0].voxels

    @property
    def has_result(self) -> bool:
        return bool(self.result)

    @property
    def has_unsaved_work(self) -> bool:
        return bool(self.preview and self.preview.kept_trees)

    @property
    def previews(self) -> list[Structure]:
        structures = self.preview.structures if self.preview else ()
        return [structure for structure in structures if structure.voxels]

    @property
    def crop_box(self) -> Box | None:
        return self.request.crop

    @property
    def undo_name(self) -> str | None:
        return "choice of tree" if self.choices else None

    def undo(self) -> None:
        self.take_back(1)

    def make_result(self) -> Structure | None:
        if not (self.result and self._final):
            return None
        return replace(self._choose_target(), voxels=self.result, wall=self._final.wall)

    def list_pickable_voxels(self) -> Float64Array | None:
        if not self.preview:
            return None
        indices = np.unravel_index(self.preview.found.indices, self._volume.shape)
        return np.column_stack(indices[::-1]).astype(float)

    def is_translucent(self, structure: Structure) -> bool:
        return structure.label != _KEPT

    def resume(self) -> None:
        if self.is_stopped:
            self.run()

    def run(self) -> None:
        """Bring the result up to date. Where bone would outshine the vessels, wait for a click."""
        self._cancel()
        request = self.request
        is_guided = request.mask or request.options.has_hint
        self.wants_example = self._shows_bone and not is_guided
        self._is_due = not self.wants_example
        self._status.clear()

    def tick(self) -> None:
        """Show the next sweep, and start a search that is due once its mask has been filled."""
        if self.is_running and self.request.mask and self._scheduler.is_stopped:
            self._scheduler.resume()  # A half-filled mask would hide vessels.
            self._status.clear()
        if self._unseen:
            # Sweeps can outrun the screen. All but a few of such a backlog are passed over.
            for _ in range(1 + len(self._unseen) // _BACKLOG):
                self.preview = shown = self._unseen.popleft()
            self._final = None if shown.found.trees is None else shown.found
            self._status.clear()
        if self._is_due and not (self.request.mask and self._scheduler.is_filling):
            self._start()

    def stop(self) -> None:
        """Stop, and drop what has half grown, so that nothing on screen misleads."""
        self._cancel()
        self._is_due, self._final, self.preview = False, None, None
        self._status.clear()

    def leave_device(self, goes_on: bool) -> None:
        """Drop the solver, which lives on the device. The vessels that were found stay."""
        self.solver = None
        if self.is_running:
            (self.run if goes_on else self.stop)()

    def ask_for_example(self, wanted: bool = True) -> None:
        """Have the next click say what to look for, or no longer."""
        self.wants_example = wanted
        self._status.clear()
        self.resume()

    def change(self, **changes: Any) -> None:
        """Change these fields of the request, and start over if they differ."""
        request = replace(self.request, **changes)
        if request != self.request:
            self.request, self.solver, self._final, self.preview = request, None, None, None
            self.run()

    def set_options(self, **changes: Any) -> None:
        self.change(options=replace(self.request.options, **changes))

    def set_sensitivity(self, sensitivity: float) -> None:
        self.sensitivity, self._final = sensitivity, None
        self.run()

    def learn_from(self, voxel: Voxel) -> None:
        """Look for what is as bright as this voxel, and keep its tree."""
        try:
            wanted = learn_intensity_range(self._volume, voxel, self.request.options.dark)
        except InputError as error:
            self._status.show(error.problem)
            return
        self.choices = [TreeSelection(voxel, keeps=True)]
        self.set_options(intensity_range=wanted)
        self.run()

    def choose(self, voxel: Voxel, keeps: bool) -> None:
        """Keep or remove the tree at a voxel."""
        if not self._final:
            return
        if find_nearest_tree(self._final, voxel, self._volume.shape) is None:
            self._status.show("No vessel was found there. A higher sensitivity finds fainter ones.")
            return
        self.choices.append(TreeSelection(voxel, keeps))
        self.run()

    def take_back(self, count: int) -> None:
        """Forget the last `count` choices of trees."""
        del self.choices[-count:]
        self.run()

    def _choose_target(self) -> Structure:
        """Return the structure that will take the vessels: the selected one, if it is unused."""
        target = self._editor.structure
        if (
            target.curves
            or target.voxels
            or target.approved
            or target.provenance
            or not target.is_editable
        ):
            target = self._editor.document.blank_structure()
        is_unnamed = target.name == default_name(target.label)
        return replace(target, name="Vessels") if is_unnamed else target

    def _start(self) -> None:
        self._is_due, scheduler = False, self._scheduler
        masking = extract_part(self._editor.document, filter(None, [self.request.mask]))
        if not masking.is_filled:
            self.stop()
            self._status.show(f"The mask is not whole, because {scheduler.unfilled_cause}.")
            return
        self._progress = Progress("Growing the vessels" if self.solver else "Finding vessels")
        state = self.request, self.solver, self._final, self.sensitivity, tuple(self.choices)
        steps, fail = self._iter_stages(masking, *state), partial(scheduler.fail, self.stop)
        self._has_job = True  # Also once it has failed, until that is dealt with.
        scheduler.worker.submit(_JOB, steps, self._receive, self._end, AFTER_FILLS, on_error=fail)

    def _end(self) -> None:
        self._has_job = False

    def _cancel(self) -> None:
        self._scheduler.worker.cancel(_JOB)
        self._has_job = False
        self._unseen.clear()

    def _receive(self, step: Progress | IcmSolver | Preview) -> None:
        """Take in one step of the job."""
        if isinstance(step, IcmSolver):
            self.solver, self._progress = step, Progress("Growing the vessels")
        elif isinstance(step, Preview):
            self._unseen.append(step)
        else:
            self._progress = step

    def _iter_stages(
        self,
        document: Document,
        request: SearchRequest,
        solver: IcmSolver | None,
        found: VesselResult | None,
        sensitivity: float,
        choices: tuple[TreeSelection, ...],
    ) -> Iterator[Progress | IcmSolver | Preview | None]:
        """Run the stages that are not given, on the compute thread."""
        is_first = solver is None
        if not solver and not found:
            mask = self._make_mask(document, request.mask) if request.mask else None
            runtime = self._scheduler.runtime
            try:
                solver = yield from search(
                    runtime, self._volume, request.options, mask, request.crop
                )
            except NoVesselsError as error:
                found = VesselResult.empty(str(error))
            yield solver
        if solver and not found:
            # Under the slider, growing from nothing each time would flicker.
            for found in solver.sweeps(sensitivity, watched=is_first):
                yield self._make_preview(found, ()) if found and found.trees is None else None
        assert found
        yield self._make_preview(found, choices)

    def _make_mask(self, document: Document, label: int) -> BoolArray:
        grid = self._volume.grid
        box, inside = to_array(derive_masks(document, grid)[label].masks)
        mask = np.zeros(grid.shape, bool)
        mask[box] = inside
        return mask

    def _make_preview(self, found: VesselResult, choices: tuple[TreeSelection, ...]) -> Preview:
        grid = self._volume.grid
        trees = select_trees(found, choices, grid.shape)
        is_kept = np.ones(len(found.indices), bool) if found.trees is None else trees[found.trees]
        structures = (
            Structure(
                _KEPT,
                "",
                self.colour,
                voxels=from_indices(found.indices[is_kept], grid),
                wall=found.wall,
            ),
            Structure(
                _DROPPED,
                "",
                _DROPPED_COLOUR,
                voxels=from_indices(found.indices[~is_kept], grid),
                wall=found.wall,
            ),
        )
        return Preview(found, is_kept, int(trees.sum()), structures)


def start_search(session: Session) -> None:
    """Enter the search for vessels or, if the session is in it already, resume it."""
    if not isinstance(session.mode, VesselSearch):
        session.enter_mode(VesselSearch(session))
    session.mode.resume()
