"""Fills every label of a key volume, or every structure of a file of curves."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from interslice.device import get_runtime, with_fallback
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume
from interslice.interpolation.key_detection import find_keys
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.io.inputs import ImageLike, as_volume, load_keys
from interslice.masks.label_values import colour_labels
from interslice.masks.labelmap import SMALLEST, are_neighbours, count_shared_voxels
from interslice.model.curve_json import from_json
from interslice.model.document import Document
from interslice.model.fill_options import FillOptions
from interslice.model.gaps import FilledSlice
from interslice.model.structure import Structure, default_name
from interslice.progress import ProgressCallback
from interslice.segmentation import Segmentation

SHARED = "voxels belong to more than one structure, of which a label volume holds one."
_Keys = Volume | Mapping[str, Any]


def fill(
    volume: ImageLike,
    keys: ImageLike | Mapping[str, Any],
    axis: str | None = None,
    *,
    method: str | None = None,
    k_d: float | None = None,
    k_g: float | None = None,
    search_width: int | None = None,
    device: str | None = None,
    progress: ProgressCallback | None = None,
) -> Segmentation:
    """Fill each structure between its key slices, which stay exactly as drawn.

    Parameters
    ----------
    volume : path, array, Volume, nibabel image or SimpleITK image
        The scan. A plain array takes the geometry of `keys`, or else voxels of 1 mm.
    keys : path, array, Volume, dict, nibabel image or SimpleITK image
        Labels that are drawn on some slices only, or curves as `load_curves` returns them. Labels
        are placed by their own geometry, and a plain array is shaped like the scan's.
    axis : {"i", "j", "k"}, optional
        The scan's axis that the key slices lie across. By default it is found from the keys.
    method : {"regions", "paths", "shape"}, optional
        See `Method`. The default is "regions" for closed curves, and "paths" for the others.
    k_d : float, optional
        How far a step between two slices may stray from their registration, in pixels of the
        working grid, from 0.1 to 20.
    k_g : float, optional
        How much the intensity may change in such a step, as a fraction of the local contrast, from
        0.01 to 10.
    search_width : int, optional
        How far to search around the registration, in pixels of the working grid, from 1 to 16.
    device : str, optional
        The OpenCL device: "gpu", "cpu", its number in ``interslice doctor``, or part of its name.
        The default is the best one that works.
    progress : callable, optional
        It is called as ``progress(done, total)`` during the work. An exception in it cancels.

    Returns
    -------
    Segmentation
        The labels on the scan's grid, with each structure's doubt and where to draw next.

    Raises
    ------
    InputError
        If the keys are empty or ambiguous, or do not line up with the scan's voxels.
    DeviceError
        If no OpenCL device works.

    Notes
    -----
    `method`, `k_d`, `k_g` and `search_width` override those that curves bring with them.

    Examples
    --------
    >>> import numpy as np
    >>> import interslice
    >>> voxels = np.zeros((20, 64, 64), np.int16)
    >>> voxels[:, 20:40, 20:40] = 100
    >>> keys = np.zeros(voxels.shape, np.uint8)
    >>> keys[[2, 17], 20:40, 20:40] = 1
    >>> labels = interslice.fill(interslice.Volume(voxels, spacing=(1, 1, 2.5)), keys)
    >>> labels[[1, 2, 10, 17, 18], 30, 30].tolist()
    [0, 1, 1, 1, 0]
    """
    chosen = FillOptions(method, k_d, k_g, search_width)  # type: ignore[arg-type]
    image = as_volume(volume, keys)
    keys = load_keys(keys, image)
    structures = structures_from_keys(
        keys, image.grid, None if axis is None else Axis.named(axis), chosen
    )
    labels, notes = with_fallback(
        lambda: get_runtime(device),
        lambda runtime: fill_structures(Registration(runtime, image), structures, progress),
    )
    whole = [] if isinstance(keys, Mapping) else [each for each in structures if each.voxels]
    labels.notes += tuple(f"Label {e.label} is whole already, so it stays as drawn." for e in whole)
    labels.notes += notes
    if image is not volume:  # The caller has not seen its notes.
        labels.notes += image.notes
    _settle_overlap(labels, keys)
    return labels


def _settle_overlap(labels: Segmentation, keys: _Keys) -> None:
    """Neighbours that only the fill has made overlap need no choice when they are written."""
    structure_masks = [each.structure_mask for each in labels.structures.values()]
    is_flat = keys.order if isinstance(keys, Segmentation) else not isinstance(keys, Mapping)
    if is_flat or are_neighbours(structure_masks):
        labels.order = SMALLEST
    if shared := count_shared_voxels([each.masks for each in structure_masks]):
        labels.notes += (f"{shared:,} {SHARED}",)


def structures_from_keys(
    keys: _Keys, grid: Grid, axis: Axis | None, chosen: FillOptions
) -> list[Structure]:
    return [_with_settings(each, chosen) for each in _structures(keys, grid, axis)]


def fill_structures(
    registration: Registration,
    structures: list[Structure],
    progress: ProgressCallback | None = None,
) -> Segmentation:
    gaps = [(each.label, gap) for each in structures for gap in each.gaps]
    # In slice order, labels share each registration before the cache can drop it.
    gaps.sort(key=lambda each: (each[1].axis, each[1].first))
    slices: dict[int, list[FilledSlice]] = defaultdict(list)
    done, total = 0, sum(len(gap.planes) for _, gap in gaps)
    for label, gap in gaps:
        for filled in filter(None, fill_gap(registration, gap)):
            slices[label].append(filled)
            done += 1
            if progress:
                progress(done, total)
    document = Document({each.label: each.with_slices(slices[each.label]) for each in structures})
    return Segmentation(document, registration.volume.grid)


def _structures(keys: _Keys, grid: Grid, axis: Axis | None) -> list[Structure]:
    if isinstance(keys, Mapping):
        return from_json(keys, grid, axis).drawn
    named = colour_labels(keys)
    if isinstance(keys, Segmentation):
        named = {label: (e.name, e.structure.colour) for label, e in keys.structures.items()}
    return [
        Structure(label, *named.get(label, (default_name(label), "")), keys=own, voxels=voxels)
        for label, (own, voxels) in find_keys(keys, grid, axis).items()
    ]


def _with_settings(structure: Structure, chosen: FillOptions) -> Structure:
    structure = replace(structure, settings=replace(structure.settings, **chosen.given))
    structure.check_method()
    return structure.with_gaps()
