"""Makes the 3D view's meshes and frames on a thread of its own, so a slow one stalls nothing."""

import time
from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QImage

from interslice_app.jobs import Worker
from interslice_app.session.session import Session
from interslice_app.views.canvas import Canvas
from interslice_app.views.volume.models import MeshKey, SurfaceModel
from interslice_app.views.volume.scene import RenderRequest, VolumeScene

_NICENESS = 10
_STILL_SECONDS = 0.15


class RenderThread:
    def __init__(
        self,
        session: Session,
        like: Canvas,
        on_frame: Callable[[QImage], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        self._session, self._like, self._on_frame = session, like, on_frame
        self._on_error = on_error
        self.worker = Worker(
            "3D view", on_error, session.changes.wake, self._close_scene, _NICENESS
        )
        self._scene: VolumeScene | None = None
        self._models: list[tuple[MeshKey, SurfaceModel | Exception]] = []
        self._work: object = None
        self._work_is_due: float | None = None
        self._subjects: list[MeshKey] = []
        self._veiled: list[bool] = []
        self._asked_for: object = None

    @property
    def lags_the_work(self) -> bool:
        return self._work_is_due is not None

    def ask_for(self, shot: RenderRequest, is_in_gesture: bool) -> None:
        """A frame is made when the last has arrived and something has changed since."""
        self._follow_work(is_in_gesture)
        wanted = shot, self._subjects, self._veiled
        if self.worker.is_idle and wanted != self._asked_for:
            self._asked_for = wanted
            self.worker.call("frame", partial(self._render, *wanted), self._show)

    def _show(self, rendered: tuple[QImage, list[Exception]]) -> None:
        self._on_frame(rendered[0])
        for error in rendered[1]:
            self._on_error(error)

    def _follow_work(self, is_in_gesture: bool) -> None:
        """Meshes would slow a drag or a fill, so they wait until those have come to rest."""
        session, now = self._session, time.monotonic()
        document, shown, scheduler = (
            session.editor.document,
            session.visible_structures,
            session.scheduler,
        )
        if self._work != (shown, document.mask_cache):
            is_busy = is_in_gesture or scheduler.is_filling or scheduler.is_predicting
            self._work = shown, document.mask_cache
            self._work_is_due = now + _STILL_SECONDS * is_busy
        if self._work_is_due is not None and now >= self._work_is_due:
            self._work_is_due = None
            self._subjects = [MeshKey.of(each, document.shown_masks(each)) for each in shown]
        if self._work_is_due is None:
            self._veiled = [session.mode.is_translucent(each) for each in shown]

    def _render(
        self, shot: RenderRequest, subjects: list[MeshKey], veiled: list[bool]
    ) -> tuple[QImage, list[Exception]]:
        """For the view's own thread only, like `_scene` and `_models`.

        A structure whose mesh fails is left out, and its error is given only the first time.
        """
        self._scene = self._scene or VolumeScene(self._session.scan, self._like)
        kept, self._models, errors = self._models, [], []
        for subject in subjects:
            model = next((model for shown, model in kept if shown == subject), None)
            try:
                self._models.append((subject, model or subject.model(self._session.grid)))
            except Exception as error:
                self._models.append((subject, error))
                errors.append(error)
        paired = zip(self._models, veiled, strict=True)
        models = {model: veil for (_, model), veil in paired if isinstance(model, SurfaceModel)}
        return self._scene.render(shot, models), errors

    def _close_scene(self) -> None:
        if self._scene:
            self._scene.close()
        self._scene = None
