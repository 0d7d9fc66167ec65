"""The tool that keeps or removes one connected part of the selected structure."""

from functools import partial

import numpy as np

from interslice._typing import Voxel
from interslice.masks import morphology
from interslice.masks.stack import contains
from interslice_app.session.operation_queue import Operation
from interslice_app.tools.base import Cursor, Tool
from interslice_app.tools.pointer import Click3D, Pointer


class IslandTool(Tool):
    """Keeps the island that is clicked, or removes it while Ctrl is held."""

    cursor_3d = Cursor.CROSS

    @property
    def hint(self) -> str:
        name = self.session.editor.structure.name
        return f"Click the piece of {name} to keep, in a slice or in 3D. Ctrl+click removes one."

    def press(self, pointer: Pointer) -> None:
        self._choose_island(pointer.voxel, pointer.ctrl)

    def double_click(self, pointer: Pointer) -> None:
        """Do nothing, since the first click has done the work."""

    def click_3d(self, click: Click3D) -> None:
        editor = self.session.editor
        masks = [editor.document.shown_masks(editor.structure)]
        self._choose_island(click.pick_in(masks if editor.structure.is_visible else []), click.ctrl)

    def _choose_island(self, voxel: Voxel | None, removes: bool) -> None:
        session, structure = self.session, self.session.editor.structure
        masks = session.editor.document.shown_masks(structure)
        if not (voxel and contains(masks, np.array([voxel]))[0]):
            session.status.show(f"That is not part of {structure.name}, the selected structure.")
            return
        apply = partial(morphology.select_island, voxel=voxel, keeps=not removes)
        action = "remove island" if removes else "keep island"
        session.operations.submit(Operation(action, (structure.label,), apply))
