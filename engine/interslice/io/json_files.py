"""Reads the JSON of a curve file."""

import json
import os
from pathlib import Path
from typing import Any

from interslice.errors import InputError
from interslice.io.entry import reading

MAX_JSON_BYTES = 64 * 2**20


def load_curves(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a JSON file of curves, to give to `fill`, which checks its content."""
    path = Path(path)
    with reading(path), path.open("rb") as stream:
        text = stream.read(MAX_JSON_BYTES + 1)
        if len(text) > MAX_JSON_BYTES:
            raise InputError(f"It is past the limit of {MAX_JSON_BYTES // 2**20} MB for curves.")
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"It is not valid JSON. {error}.") from error
        if not isinstance(content, dict):
            raise InputError('It must hold an object with "structures".')
        return content
