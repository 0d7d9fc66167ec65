"""Remembers how each device did in the self-test, in the user's cache folder.

A verdict is a file, and that of a failure holds its cause. Devices are told apart by their `repr`.
"""

import hashlib
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from interslice_kernels.source import kernel_source

# A failure expires, since much that mends a device cannot be seen from here. Another program may
# have freed its memory, for instance.
_FAILURE_SECONDS = 24 * 60 * 60


def save(device: object, error: str | None) -> None:
    """Replace a device's verdict. It has passed if there is no `error`."""
    forget(device)
    path = _get_path(device, has_failed=bool(error))
    with suppress(OSError):  # With a read-only cache, the test just runs every time.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(error or "", "utf-8")


def forget(device: object) -> None:
    for has_failed in False, True:
        with suppress(OSError):
            _get_path(device, has_failed).unlink()


def has_passed(device: object) -> bool:
    with suppress(OSError):
        return _get_path(device, has_failed=False).exists()
    return False


def read_recent_failure(device: object) -> str | None:
    """Return why a device failed its self-test, if it did so within the last day."""
    path = _get_path(device, has_failed=True)
    with suppress(OSError):
        if abs(time.time() - path.stat().st_mtime) < _FAILURE_SECONDS:
            return path.read_text("utf-8", "replace") or None
    return None


def _get_path(device: object, has_failed: bool) -> Path:
    # PoCL ends the process when it has no linker, so a verdict holds only while that is the same.
    conditions = (device, sys.prefix, shutil.which("ld"), kernel_source())
    digest = hashlib.sha256(repr(conditions).encode()).hexdigest()
    suffix = "failed" if has_failed else "passed"
    return platformdirs.user_cache_path("interslice") / "devices" / f"{digest}.{suffix}"
