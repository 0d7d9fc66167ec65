"""Segments the vessels of a scan in one call."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interslice._typing import BoolArray, Voxel
from interslice.device import get_runtime, with_fallback
from interslice.errors import InputError, VesselHintRequiredError, check_number
from interslice.image.grid import Grid
from interslice.image.modality import is_ct_with_bone
from interslice.image.volume import Volume, as_volume, check_is_volume
from interslice.masks.placement import reorient_to_grid
from interslice.masks.stack import StructureMask, from_indices
from interslice.mesh.mesh import Mesh
from interslice.model.structure import Structure
from interslice.progress import ProgressCallback, Steps, run_steps
from interslice.segmentation import Segment
from interslice.vessels.components import label_trees
from interslice.vessels.evidence import search_progress
from interslice.vessels.icm import VesselResult
from interslice.vessels.options import DEFAULT_SENSITIVITY, VesselOptions
from interslice.vessels.roi import NoVesselsError
from interslice.vessels.search import search
from interslice.vessels.seed_range import range_from_seed
from interslice_kernels.prior import Prior
from interslice_kernels.runtime import Runtime


class Vessels(Volume):
    """1 in the vessels and 0 elsewhere. If there are none, `notes` says why."""

    def __init__(
        self, found: VesselResult, grid: Grid, notes: Sequence[str], doubt: float | None
    ) -> None:
        voxels = np.zeros(grid.shape, np.uint8)
        voxels.ravel()[found.indices] = 1
        reasons = [f"No vessels were found. {found.reason}"] if found.reason else []
        super().__init__(voxels, grid=grid, notes=[*reasons, *notes])
        self.doubt, self._indices, self._trees = doubt, found.indices, found.tree_count
        self._segment: Segment | None = None

    @property
    def millilitres(self) -> float:
        return self.grid.millilitres(int(np.count_nonzero(self.voxels)))

    @property
    def trees(self) -> int:
        self._take_in_edits()
        return self._trees

    @property
    def segment(self) -> Segment:
        self._take_in_edits()
        if self._segment is None:
            masks = from_indices(self._indices, self.grid)
            self._segment = Segment(
                Structure(1, "Vessels", voxels=masks), StructureMask(masks, {}), self.grid
            )
        return self._segment

    def _take_in_edits(self) -> None:
        """A script may have changed the voxels."""
        is_as_many = np.count_nonzero(self.voxels) == len(self._indices)
        if not (is_as_many and self.voxels.ravel()[self._indices].all()):
            self._indices, self._segment = np.flatnonzero(self.voxels), None
            self._trees = len(np.unique(label_trees(self._indices, self.shape)))

    @property
    def mesh(self) -> Mesh:
        return self.segment.mesh


def segment_vessels(
    volume: Volume,
    *,
    mask: Volume | ArrayLike | None = None,
    intensity_range: Sequence[float] | None = None,
    like: Sequence[int] | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    dark: bool = False,
    preset: str = "default",
    tensor: str | None = None,
    mixture: str = "auto",
    sigma_g: float = Prior.sigma_g,
    sigma_h: float = Prior.sigma_h,
    beta1: float = Prior.beta1,
    beta2: float = Prior.beta2,
    with_doubt: bool = False,
    device: str | None = None,
    progress: ProgressCallback | None = None,
) -> Vessels:
    """Find the vessels of `volume`, on its grid.

    Only the voxels where `mask` is not 0 are looked at; it is a volume, placed by its affine, or
    an array shaped like `volume.voxels`. Vessels lie within `intensity_range`, or are as bright as
    the one at the voxel `like`, given as (i, j, k). `sensitivity` runs from 0 to 1. `with_doubt`
    grows them twice more, to measure their `doubt`. `progress` is called with the steps done and
    their total.
    """
    check_is_volume(volume)
    prior = {"sigma_g": sigma_g, "sigma_h": sigma_h, "beta1": beta1, "beta2": beta2}
    options = VesselOptions.checked(preset, tensor, mixture, dark, intensity_range, **prior)
    sensitivity, notes = check_number("sensitivity", sensitivity, 0, 1), []
    inside = None if mask is None else place_mask(volume.grid, mask)
    if like is not None:
        if intensity_range is not None:
            raise InputError("Give a range or a voxel to learn one from, not both.")
        low, high = range_from_seed(volume, _checked_voxel(like, volume.grid), options.dark)
        options = replace(options, intensity_range=(low, high))
        notes.append(f"Vessels like that one were looked for from {low:g} to {high:g}.")
    if inside is None and not options.names_its_vessels and is_ct_with_bone(volume):
        raise VesselHintRequiredError("This is a CT, on which bone is brighter than vessels.")

    def find(runtime: Runtime) -> Steps[tuple[VesselResult, float | None]]:
        try:
            solver = yield from search(runtime, volume, options, inside, None)
        except NoVesselsError as error:
            return VesselResult.nothing(str(error)), None
        found = deque(solver.sweeps(sensitivity), maxlen=1).pop()
        assert found
        return found, solver.doubt(sensitivity) if with_doubt and found.tree_count else None

    (found, doubt), device_notes = with_fallback(
        lambda: get_runtime(device), lambda runtime: run_steps(find(runtime), progress)
    )
    if progress:
        progress(*search_progress(1)[1:])
    return Vessels(found, volume.grid, [*notes, *device_notes], doubt)


def place_mask(grid: Grid, mask: Volume | ArrayLike) -> BoolArray:
    inside: BoolArray = reorient_to_grid(as_volume(mask, grid), grid, "mask's voxels") != 0
    if not inside.any():
        raise InputError("The mask is empty: every voxel is 0.")
    return inside


def _checked_voxel(voxel: Any, grid: Grid) -> Voxel:
    if not np.iterable(voxel) or len(given := list(voxel)) != 3:
        raise InputError(f"A voxel is three whole numbers, i, j and k, not {voxel!r:.60}.")
    i, j, k = (
        int(check_number(f"The voxel's {name}", value, 0, count - 1, whole=True))
        for name, value, count in zip("ijk", given, grid.shape[::-1], strict=True)
    )
    return i, j, k
