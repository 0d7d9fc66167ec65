"""Reads the JSON of a curve file."""

import json
import os
from pathlib import Path
from typing import Any

from interslice.errors import DamagedFileError, InputError
from interslice.io.guards import read_errors, read_up_to

MAX_JSON_BYTES = 64 * 2**20


def load_curves(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a JSON file of curves, as the window exports it.

    Parameters
    ----------
    path : str or os.PathLike
        The file. Its points are ``(i, j, k)`` in voxels.

    Returns
    -------
    dict
        Its content, to change or to give to `fill`, which checks it.

    Examples
    --------
    >>> from pathlib import Path
    >>> import interslice
    >>> text = '{"structures": [{"curves": [{"points": [[4, 5, 6]]}]}]}'
    >>> _ = Path("curves.json").write_text(text)
    >>> interslice.load_curves("curves.json")["structures"][0]["curves"]
    [{'points': [[4, 5, 6]]}]
    """
    path = Path(path)
    with read_errors(path):
        text = read_up_to(path, MAX_JSON_BYTES, "curves")
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise DamagedFileError(f"It is not valid JSON. {error}.") from error
        if not isinstance(content, dict):
            raise InputError('It must hold an object with "structures".')
        return content
