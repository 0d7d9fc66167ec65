"""The tool that keeps or removes one connected part of the selected structure."""

from functools import partial

import numpy as np

from interslice._typing import Voxel
from interslice.masks import morphology
from interslice.masks.stack import contains
from interslice_app.session.operation_queue import Operation
from interslice_app.tools.base import Pointer, Tool


class IslandTool(Tool):
    name = "islands"

    @property
    def hint(self) -> str:
        name = self.session.editor.structure.name
        return f"Click the piece of {name} to keep, in a slice or in 3D. Ctrl+click removes one."

    def press(self, pointer: Pointer) -> None:
        self.click(pointer.voxel, pointer.ctrl)

    def drag(self, pointer: Pointer) -> None:
        """The press has done the work."""

    def double_click(self, pointer: Pointer) -> None:
        """So has its first click."""

    def click(self, voxel: Voxel | None, removes: bool) -> None:
        session, structure = self.session, self.session.editor.structure
        if not (
            voxel and contains(session.editor.document.shown_masks(structure), np.array([voxel]))[0]
        ):
            session.status.show(f"That is not part of {structure.name}, the selected structure.")
            return
        apply = partial(morphology.select_island, voxel=voxel, keeps=not removes)
        action = "remove island" if removes else "keep island"
        session.operations.submit(Operation(action, (structure.label,), apply))
