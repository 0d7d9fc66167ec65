"""Writes a file so that a full disk or a kill leaves the old one whole."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from interslice.errors import OutputError

_PARTIAL = ".interslice-{}.part"
_ABANDONED_SECONDS = 3600


def check_is_writable(path: Path) -> None:
    """Renaming onto a file needs no leave to write it, so that is asked for here."""
    with suppress(OSError, ValueError):
        is_locked = not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
        as_user = os.access in os.supports_effective_ids
        if is_locked or not os.access(path, os.W_OK, effective_ids=as_user):
            raise OutputError(f"{path}: It is read-only. Choose another name, or allow writing.")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    check_is_writable(path)
    target = path.resolve()
    partial = target.with_name(_PARTIAL.format(secrets.token_hex(8)))
    _remove_abandoned(target.parent)
    try:
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise OutputError(f"{path}: It could not be written. {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _remove_abandoned(folder: Path) -> None:
    """A process that is killed outright leaves its hidden file, which nobody would find."""
    with suppress(OSError):
        for each in folder.glob(_PARTIAL.format("?" * 16)):
            if time.time() - each.stat().st_mtime > _ABANDONED_SECONDS:
                each.unlink()


def save_bytes(content: bytes, path: Path) -> None:
    with atomic_write(path) as stream:
        stream.write(content)


def save_text(text: str, path: Path) -> None:
    save_bytes(text.encode("utf-8", "replace"), path)
