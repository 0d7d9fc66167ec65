"""Fills every label of a key volume."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from interslice.compute import runtime_for
from interslice.errors import InputError
from interslice.grid import Axis
from interslice.keys import find_keys
from interslice.labels import merge
from interslice.masks import SliceMask
from interslice.planes import Plane
from interslice.surfaces.gaps import find_gaps
from interslice.surfaces.regions import fill_gap
from interslice.surfaces.registration import Registration
from interslice.volume import Volume


def fill(
    volume: Volume,
    keys: Volume | ArrayLike,
    axis: str | None = None,
    *,
    device: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Volume:
    """Fill each label of `keys` between its own key slices, which stay exactly as drawn.

    `keys` is a volume, placed by its affine, or an array shaped like `volume.voxels`. `axis` is
    "i", "j" or "k" of `volume`, and is found from the keys when not given. `progress` is called
    with the slices done and their total. The labels returned are on `volume`'s grid.
    """
    if not isinstance(volume, Volume):
        raise InputError("The image must be a Volume. Make one with Volume(array, spacing).")
    if axis is not None and axis not in tuple(Axis):
        raise InputError(f"The axis must be 'i', 'j' or 'k', not {axis!r}.")
    if not isinstance(keys, Volume):
        keys = Volume(keys, grid=volume.grid)
    drawn = find_keys(keys, volume.grid, Axis(axis) if axis else None)
    gaps = [(label, gap) for label, masks in drawn.items() for gap in find_gaps(masks)]
    # In slice order, labels share each registration before the cache can drop it.
    gaps.sort(key=lambda each: (each[1].axis, each[1].first))

    registration = Registration(runtime_for(device), volume)
    fills: dict[int, dict[Plane, SliceMask]] = {label: {} for label in drawn}
    done, total = 0, sum(len(gap.planes) for _, gap in gaps)
    for label, gap in gaps:
        for plane, mask in filter(None, fill_gap(registration, gap)):
            fills[label][plane] = mask
            done += 1
            if progress:
                progress(done, total)

    notes = [
        f"Label {label} has no empty slice between two drawn ones, so it stays as drawn."
        for label, masks in fills.items()
        if not masks
    ]
    return Volume(merge(volume.grid, drawn, fills).voxels, grid=volume.grid, notes=notes)
