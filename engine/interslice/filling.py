"""Fills every label of a key volume, or every structure of a file of curves."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from interslice.compute import runtime_for, with_fallback
from interslice.curve_file import from_json
from interslice.document import Document
from interslice.grid import Axis, Grid
from interslice.keys import find_keys
from interslice.segmentation import Segmentation
from interslice.structures import Structure, default_name
from interslice.surfaces.gaps import Filled
from interslice.surfaces.methods import fill_gap
from interslice.surfaces.registration import Registration
from interslice.surfaces.settings import Settings
from interslice.volume import Volume, check_is_volume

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
    progress: Callable[[int, int], object] | None = None,
) -> Segmentation:
    """Fill each label of `keys` between its own key slices, which stay exactly as drawn.

    `keys` is a volume, placed by its affine, an array shaped like `volume.voxels`, or curves as
    `load_curves` gives them. `axis` is "i", "j" or "k" of `volume`, and is found from the keys
    when not given. `method` and the three numbers override those of the curves. `progress` is
    called with the slices done and their total. The labels returned are on `volume`'s grid.
    """
    check_is_volume(volume)
    chosen = Settings(method, k_d, k_g, search_width)  # type: ignore[arg-type]
    structures = keyed(keys, volume.grid, None if axis is None else Axis.named(axis), chosen)
    labels, notes = with_fallback(
        lambda: runtime_for(device),
        lambda runtime: fill_structures(Registration(runtime, volume), structures, progress),
    )
    labels.notes += notes
    return labels


def keyed(keys: _Keys, grid: Grid, axis: Axis | None, chosen: Settings) -> list[Structure]:
    return [_with_settings(each, chosen) for each in _structures(keys, grid, axis)]


def fill_structures(
    registration: Registration,
    structures: list[Structure],
    progress: Callable[[int, int], object] | None = None,
) -> Segmentation:
    gaps = [(each.label, gap) for each in structures for gap in each.gaps]
    # In slice order, labels share each registration before the cache can drop it.
    gaps.sort(key=lambda each: (each[1].axis, each[1].first))
    slices: dict[int, list[Filled]] = defaultdict(list)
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
    drawn = find_keys(keys if isinstance(keys, Volume) else Volume(keys, grid=grid), grid, axis)
    named = keys.structures if isinstance(keys, Segmentation) else {}
    return [
        Structure(label, named[label].name, named[label].structure.colour, keys=masks)
        if label in named
        else Structure(label, default_name(label), keys=masks)
        for label, masks in drawn.items()
    ]


def _with_settings(structure: Structure, chosen: Settings) -> Structure:
    structure = replace(structure, settings=replace(structure.settings, **chosen.given))
    structure.check_method()
    return structure.with_gaps()
