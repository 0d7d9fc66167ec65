"""Keeps labels from being written over the scan that they were made on."""

from contextlib import suppress
from pathlib import Path

from interslice.errors import InputError, OutputError
from interslice.image.volume import Volume
from interslice.io import load
from interslice.io.names import is_among
from interslice.masks.label_regions import find_label_regions
from interslice.segmentation import Segmentation


def check_spares_scan(volume: Volume, path: Path) -> None:
    """Raise `OutputError` if `volume` holds labels, and `path` is the scan that they were made on.

    A volume may replace its own file, and a filtered scan or edited labels their original.
    """
    if is_among(path, volume.files):
        return
    if is_among(path, volume.grid.files):
        is_result = type(volume) is not Volume
        is_scan = is_result or (_holds_labels(volume) and _is_scan(path))
    else:
        link = volume.image if isinstance(volume, Segmentation) else None
        is_scan = link is not None and link.is_image(path)
    if is_scan:
        raise OutputError(
            f"{path}: That is an input: the scan that these labels were made on. "
            "Choose another name for the output."
        )


def _holds_labels(volume: Volume) -> bool:
    with suppress(InputError):
        find_label_regions(volume.voxels, "labels")
        return True
    return False


def _is_scan(path: Path) -> bool:
    with suppress(InputError):
        return not _holds_labels(load.load(path, pick=1))
    return False
