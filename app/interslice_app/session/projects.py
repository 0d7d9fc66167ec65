"""A session as a project, and back."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from interslice.image.grid import Axis
from interslice.io.load_labels import as_segmentation
from interslice.io.project import project_file
from interslice.io.project.image_link import same_geometry
from interslice.io.project.project_file import Project
from interslice.model.document import Document
from interslice.segmentation import Segmentation
from interslice_app.display.window_level import WindowLevel
from interslice_app.session.gestures import Sketch
from interslice_app.session.preferences import Preferences
from interslice_app.session.scan import Scan
from interslice_app.session.session import Session


@dataclass(frozen=True)
class OpenedProject:
    """A project and the best image found for it. `fault` says why that is not its own.

    `found_at` is where the user said that the image has moved to.
    """

    path: Path
    stamp: object
    project: Project
    scan: Scan | None
    fault: str
    found_at: Path | None

    @property
    def keeps_curves(self) -> bool:
        return self.scan is not None and same_geometry(self.scan.volume.grid, self.project.grid)

    @property
    def is_outdated(self) -> bool:
        return read_file_stamp(self.path) != self.stamp

    @property
    def sketch(self) -> Sketch | None:
        return Sketch.saved_in(self.project) if self.keeps_curves else None

    def placed(self) -> tuple[Document, tuple[str, ...]]:
        """The work on the image that was found, with notes. Other voxels cannot keep its curves."""
        assert self.scan
        saved = self.project
        if self.keeps_curves:
            return saved.document, ()
        labels = as_segmentation(Segmentation(saved.document, saved.grid), self.scan.volume.grid)
        return labels.document, labels.notes


def iter_open_project(path: Path, image: Path | None = None) -> Iterator[OpenedProject | None]:
    """Yield None until the last step. `image` is where the user says that it is now."""
    stamp, saved = read_file_stamp(path), project_file.read_project(path)
    for match in saved.image.search(saved.grid, image):
        scan = Scan(match.volume) if match and match.volume else None
        yield match and OpenedProject(path.absolute(), stamp, saved, scan, match.fault, image)


def read_file_stamp(path: Path) -> object:
    """Differs once anyone has written the file again. It is None if there is no file.

    Some disks keep times to two seconds, but a save also makes a new file, with another inode.
    """
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


def snapshot_project(session: Session, document: Document, **more: object) -> Callable[[], Project]:
    """Takes the view as it is now, and leaves the slow part to whoever calls the result."""
    view = {
        "selected": session.editor.structure.label,
        "axis": session.view.axis,
        "cursor": dict(session.view.cursor),
        "window": session.view.window_level._asdict(),
        "rendering": session.view.rendering.to_json(),
        **({"sketch": sketch.to_json()} if (sketch := session.editor.sketch) else {}),
        **more,
    }
    return lambda: Project(document, session.grid, session.scan.link, view)


def restore_view(session: Session, view: Preferences) -> None:
    grid, window_level, maximum = session.grid, view.part("window"), sys.float_info.max
    level = window_level.number("level", session.view.window_level.level, -maximum, maximum)
    session.view.window_level = WindowLevel(
        level, window_level.number("width", session.view.window_level.width, 1 / maximum, maximum)
    )
    session.view.rendering = session.view.rendering.from_preferences(view.part("rendering"), grid)
    cursor = {
        a: int(view.part("cursor").number(a, session.view.cursor[a], 0, maximum)) for a in Axis
    }
    session.view.set_cursor(view.get("axis", session.view.axis, list(Axis)), cursor)
    session.editor.select(
        view.get("selected", session.editor.structure.label, session.editor.document.structures)
    )
