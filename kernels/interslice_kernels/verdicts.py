"""Remembers how each device did in the self-test, in the user's cache folder.

A verdict is a file. That of a failure holds the fault.
"""

import hashlib
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from interslice_kernels.source import kernel_source

# Much that mends a device cannot be seen from here, such as another program freeing its memory.
_FAULT_SECONDS = 24 * 60 * 60


def remember(device: object, fault: str | None) -> None:
    """`device` is told from others by its repr."""
    forget(device)
    record = _record(device, has_failed=bool(fault))
    with suppress(OSError):  # With a read-only cache the test just runs every time.
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(fault or "", "utf-8")


def forget(device: object) -> None:
    for has_failed in False, True:
        with suppress(OSError):
            _record(device, has_failed).unlink()


def has_passed(device: object) -> bool:
    with suppress(OSError):
        return _record(device, has_failed=False).exists()
    return False


def recent_fault(device: object) -> str | None:
    record = _record(device, has_failed=True)
    with suppress(OSError):
        if abs(time.time() - record.stat().st_mtime) < _FAULT_SECONDS:
            return record.read_text("utf-8", "replace") or None
    return None


def _record(device: object, has_failed: bool) -> Path:
    # PoCL ends the process when it has no linker, so a verdict holds only while that is the same.
    conditions = (device, sys.prefix, shutil.which("ld"), kernel_source())
    digest = hashlib.sha256(repr(conditions).encode()).hexdigest()
    ending = "failed" if has_failed else "passed"
    return platformdirs.user_cache_path("interslice") / "devices" / f"{digest}.{ending}"
