"""A folder whose record says which of its files a run wrote, so that no other is replaced."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from interslice.errors import OutputError, write_errors
from interslice.io.atomic import check_is_writable, save_bytes, save_text

_FORMAT = "interslice-batch"


class OutputFolder:
    """`inputs` are real paths, which not even `force` replaces."""

    def __init__(self, path: Path, record: str, inputs: Collection[str], force: bool) -> None:
        self.path, self._record, self._inputs, self._force = path, record, inputs, force

    def intact_record(self) -> dict[str, Any] | None:
        """What `replace` was given, if every file is still as it wrote it."""
        fields = self._stored()
        written = fields.pop("files", None)
        with suppress(OSError):
            if written and all(self._checksum(name) == was for name, was in written.items()):
                return {name: each for name, each in fields.items() if name != "format"}
        return None

    def check(self, coming: Mapping[str, str | None]) -> None:
        """Refuse to replace an input, or what someone else has written or edited.

        `coming` has the checksum of each new file, where that is known.
        """
        written = self._stored().get("files", {})
        for name in *coming, self._record:
            path = self.path / name
            with write_errors(path):
                if os.path.realpath(path) in self._inputs:
                    raise OutputError(f"{path}: That is an input. Choose another output folder.")
                check_is_writable(path)
                if self._force or not path.exists() or not path.stat().st_size:
                    continue
                is_own = self._checksum(name) in (written.get(name), coming.get(name))
                if not (written if name == self._record else is_own):
                    cause = "has been edited" if name in written else "exists already"
                    raise OutputError(
                        f"{path}: It {cause}. Move it away, or add --force to replace it."
                    )

    def replace(self, files: Mapping[str, bytes], record: Mapping[str, Any]) -> None:
        """In this order, a kill leaves files missing, and never one that the record disowns."""
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        self.check(checksums)
        fields = {"format": _FORMAT, **record, "files": checksums}
        with write_errors(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        for name, was in self._stored().get("files", {}).items():
            path = self.path / name
            with write_errors(path):
                is_input = os.path.realpath(path) in self._inputs
                if not is_input and path.exists() and self._checksum(name) == was:
                    check_is_writable(path)
                    path.unlink()
        save_text(json.dumps(fields, indent=1, ensure_ascii=False) + "\n", self.path / self._record)
        for name, content in files.items():
            save_bytes(content, self.path / name)

    def _stored(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            fields = dict(json.loads((self.path / self._record).read_bytes()))
            is_plain = all(name == Path(name).name for name in fields["files"].keys())  # noqa: SIM118
            if fields["format"] == _FORMAT and is_plain:
                return fields
        return {}

    def _checksum(self, name: str) -> str:
        with (self.path / name).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
