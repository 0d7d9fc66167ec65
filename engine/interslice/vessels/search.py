"""The slow half of vessel segmentation, which does not depend on the sensitivity."""

from dataclasses import replace

import numpy as np

from interslice._typing import BoolArray, Voxel
from interslice.image.box import Box
from interslice.image.modality import is_ct_with_bone, looks_like_ct
from interslice.image.volume import Volume
from interslice.progress import Steps
from interslice.vessels.bone import find_bone
from interslice.vessels.evidence import search_progress
from interslice.vessels.evidence_default import gather_default_evidence
from interslice.vessels.evidence_published import gather_published_evidence
from interslice.vessels.example import Example, measure_example
from interslice.vessels.icm import IcmSolver
from interslice.vessels.options import DEFAULT_SENSITIVITY, Preset, VesselOptions
from interslice.vessels.roi import Guidance, make_search_roi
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
    seeds = [seed for seed in options.seeds if _is_within(seed, mask, crop)]
    guidance = Guidance(mask, crop)
    if options.preset is Preset.PUBLISHED and options.seeds and not options.intensity_range:
        example = _measure(volume, options, options.seeds[0])
        options = replace(options, intensity_range=example.intensity_range)
    if options.preset is Preset.PUBLISHED or not options.seeds:
        return (yield from _search_once(runtime, volume, options, guidance))

    if not options.dark and (is_ct_with_bone(volume) or looks_like_ct(volume)):
        example = _measure(volume, options, options.seeds[0])
        bone = find_bone(volume.voxels, volume.spacing, example.level, options.seeds)
        is_guided = mask is not None or options.intensity_range
        guidance = Guidance(mask, crop, bone, None if is_guided else example)
    solver = yield from _search_once(runtime, volume, options, guidance)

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


def _measure(volume: Volume, options: VesselOptions, seed: Voxel) -> Example:
    return measure_example(volume, seed, options.dark, options.parameters.seed)


def _search_once(
    runtime: Runtime, volume: Volume, options: VesselOptions, guidance: Guidance
) -> Steps[IcmSolver]:
    roi = make_search_roi(volume, options, guidance)
    yield search_progress(0)
    is_published = options.preset is Preset.PUBLISHED
    gather_evidence = gather_published_evidence if is_published else gather_default_evidence
    evidence = yield from gather_evidence(runtime.with_memory_pool(), roi, options)
    return IcmSolver(runtime, evidence)
