"""The slow half of vessel segmentation, which does not depend on the sensitivity."""

from dataclasses import replace

import numpy as np

from interslice._typing import BoolArray, Voxel
from interslice.image.box import Box
from interslice.image.volume import Volume
from interslice.progress import Steps
from interslice.vessels.evidence import search_progress
from interslice.vessels.evidence_default import gather_default_evidence
from interslice.vessels.evidence_published import gather_published_evidence
from interslice.vessels.example import measure_example
from interslice.vessels.guidance import Guidance, guide_search
from interslice.vessels.icm import IcmSolver
from interslice.vessels.options import DEFAULT_SENSITIVITY, Preset, VesselOptions
from interslice.vessels.roi import make_search_roi
from interslice.vessels.seeds import find_path_to_vessels, grow_missed_vessel
from interslice_kernels.runtime import Runtime


def search(
    runtime: Runtime,
    volume: Volume,
    options: VesselOptions,
    mask: BoolArray | None,
    crop: Box | None,
) -> Steps[IcmSolver]:
    """Gather the evidence for vessels in a scan, and return the solver that grows them.

    It raises `NoVesselsError` where it is plain before any growth that there are none.
    """
    if options.preset is Preset.PUBLISHED:
        if options.seeds and not options.intensity_range:
            example = measure_example(volume, options.seeds[0], options)
            options = replace(options, intensity_range=example.intensity_range)
        return (yield from _search_once(runtime, volume, options, Guidance(mask, crop)))
    guidance = guide_search(volume, options, mask, crop)
    solver = yield from _search_once(runtime, volume, options, guidance)
    if not (seeds := [seed for seed in options.seeds if _is_within(seed, mask, crop)]):
        return solver

    if guidance.example:  # It was searched for, so it starts a vessel however weak its cores are.
        candidates = solver.evidence.to_scan_indices(slice(None))
        if (path := find_path_to_vessels(candidates, seeds[0], volume.grid)) is not None:
            solver.pin(path)
    # A seed only ever adds to what is found without it.
    found = solver.solve(DEFAULT_SENSITIVITY).indices
    added = found[:0]
    for seed in seeds:
        if (path := find_path_to_vessels(found, seed, volume.grid)) is not None:
            solver.pin(path)
        elif (path := find_path_to_vessels(added, seed, volume.grid)) is not None:
            added = np.union1d(added, path)
        else:
            added = np.union1d(added, grow_missed_vessel(volume, seed, found, options, guidance))
    solver.added = added
    return solver


def _is_within(seed: Voxel, mask: BoolArray | None, crop: Box | None) -> bool:
    is_in_box = crop is None or crop.contains(Box.whole((1, 1, 1)).shift(seed[::-1]))
    return is_in_box and (mask is None or bool(mask[seed[::-1]]))


def _search_once(
    runtime: Runtime, volume: Volume, options: VesselOptions, guidance: Guidance
) -> Steps[IcmSolver]:
    roi = make_search_roi(volume, options, guidance)
    yield search_progress(0)
    is_published = options.preset is Preset.PUBLISHED
    gather_evidence = gather_published_evidence if is_published else gather_default_evidence
    evidence = yield from gather_evidence(runtime.with_memory_pool(), roi, options)
    return IcmSolver(runtime, evidence)
