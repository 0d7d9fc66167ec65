"""Where each window keeps its unsaved work, and how another start finds what was left."""

import secrets
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from interslice.errors import InputError, write_errors
from interslice.io.project import project_file
from interslice_app.session.gestures import Sketch

_FILE_NAME = "work.interslice"


class RecoveryDir:
    """A folder with one project in it. The system frees its lock when the process ends."""

    def __init__(self, folder: Path) -> None:
        """Raises `OSError` if another window holds it."""
        self.path = folder / _FILE_NAME
        self._lock = FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)
        self._lock.acquire()

    @staticmethod
    def new() -> "RecoveryDir":
        with write_errors(get_recovery_folder()):
            get_recovery_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            recovery_dir = RecoveryDir(get_recovery_folder() / secrets.token_hex(8))
            recovery_dir.path.parent.mkdir()
        return recovery_dir

    @staticmethod
    def claim(path: Path) -> "RecoveryDir | None":
        """The slot of a recovery file, unless a running window has it."""
        with suppress(OSError):
            return RecoveryDir(path.parent)
        return None

    def release(self) -> None:
        self._lock.release()

    def discard(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)
        self.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()


class RecoverableWork(NamedTuple):
    time: datetime
    path: Path
    about: str


def get_recovery_folder() -> Path:
    return platformdirs.user_state_path("interslice") / "recovery"


def find_recoverable_work() -> list[RecoverableWork]:
    """The work of windows that ended without closing, the latest first."""
    found = []
    for folder in filter(Path.is_dir, get_recovery_folder().glob("*")):
        if not (recovery_dir := RecoveryDir.claim(folder / _FILE_NAME)):
            continue
        if recovery_dir.path.exists():
            time = datetime.fromtimestamp(recovery_dir.path.stat().st_mtime)
            recovery_dir.release()
            found.append(
                RecoverableWork(time, recovery_dir.path, _describe_work(recovery_dir.path))
            )
        else:
            recovery_dir.discard()
    return sorted(found, reverse=True)


def _describe_work(path: Path) -> str:
    try:
        saved = project_file.read_project(path)
    except InputError as error:
        return error.problem
    names = [each.name[:40] for each in saved.document.saved_structures]
    listed = ", ".join(names[:6]) + f" and {len(names) - 6} more" * (len(names) > 6)
    if Sketch.saved_in(saved):
        listed = f"{listed}\nA half-drawn curve".lstrip()
    return f"Scan: {saved.image.source.path if saved.image.source else 'not known'}\n{listed}"
