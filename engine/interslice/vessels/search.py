"""The slow half of vessel segmentation, which does not depend on the sensitivity."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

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
from interslice.vessels.seeds import extract_branch, find_path_to_vessels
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
    for seed in seeds:
        added = find_path_to_vessels(found, seed, volume.shape)
        if added is None:
            like_it = yield from _find_vessels_like(runtime, volume, options, guidance, seed)
            added = extract_branch(like_it, found, seed, volume.shape)
            found = np.union1d(found, added)
        solver.pin(added)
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


def _find_vessels_like(
    runtime: Runtime, volume: Volume, options: VesselOptions, guidance: Guidance, seed: Voxel
) -> Steps[NDArray[np.intp]]:
    """Search again, for whatever is about as bright as a seed's vessel, and with any shape."""
    parameters = options.parameters
    plain = replace(parameters.cores.plain, unit=parameters.seed.plain_unit, tube_score=math.inf)
    parameters = replace(parameters, cores=replace(parameters.cores, plain=plain))
    guidance = guidance._replace(example=_measure(volume, options, seed))
    solver = yield from _search_once(
        runtime, volume, replace(options, parameters=parameters), guidance
    )
    solver.pin(np.array([np.ravel_multi_index(seed[::-1], volume.shape)]))
    return solver.solve(1).indices
