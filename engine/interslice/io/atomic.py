"""Writes a file so that a full disk or a kill leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from interslice.errors import OutputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    partial = target.with_name(f".interslice-{secrets.token_hex(8)}.part")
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


def save_bytes(content: bytes, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(content)


def save_text(text: str, path: Path) -> None:
    save_bytes(text.encode("utf-8", "replace"), path)
