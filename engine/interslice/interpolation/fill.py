"""Fills every label of a key volume, or every structure of a file of curves."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from interslice.device import get_runtime, with_fallback
from interslice.image.grid import Axis, Grid
from interslice.image.volume import Volume, as_volume, check_is_volume
from interslice.interpolation.key_detection import find_keys
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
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
_Keys = Volume | ArrayLike | Mapping[str, Any]


def fill(
    volume: Volume,
    keys: _Keys,
    axis: str | None = None,
    *,
    method: str | None = None,
    k_d: float | None = None,
    k_g: float | None = None,
    search_width: int | None = None,
    device: str | None = None,
    progress: ProgressCallback | None = None,
) -> Segmentation:
    """Fill each label of `keys` between its own key slices, which stay exactly as drawn.

    `keys` is a volume, placed by its affine, an array shaped like `volume.voxels`, or curves as
    `load_curves` gives them. `axis` is "i", "j" or "k" of `volume`, and is found from the keys
    when not given. `method` and the three numbers override those of the curves. `progress` is
    called with the slices done and their total. The labels returned are on `volume`'s grid.
    """
    check_is_volume(volume)
    chosen = FillOptions(method, k_d, k_g, search_width)  # type: ignore[arg-type]
    structures = structures_from_keys(
        keys, volume.grid, None if axis is None else Axis.named(axis), chosen
    )
    labels, notes = with_fallback(
        lambda: get_runtime(device),
        lambda runtime: fill_structures(Registration(runtime, volume), structures, progress),
    )
    whole = [] if isinstance(keys, Mapping) else [each for each in structures if each.voxels]
    labels.notes += tuple(f"Label {e.label} is whole already, so it stays as drawn." for e in whole)
    labels.notes += notes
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
    volume = as_volume(keys, grid)
    named = colour_labels(volume)
    if isinstance(keys, Segmentation):
        named = {label: (e.name, e.structure.colour) for label, e in keys.structures.items()}
    return [
        Structure(label, *named.get(label, (default_name(label), "")), keys=own, voxels=voxels)
        for label, (own, voxels) in find_keys(volume, grid, axis).items()
    ]


def _with_settings(structure: Structure, chosen: FillOptions) -> Structure:
    structure = replace(structure, settings=replace(structure.settings, **chosen.given))
    structure.check_method()
    return structure.with_gaps()
