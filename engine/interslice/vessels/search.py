"""The slow half of vessel segmentation, which does not depend on the sensitivity."""

from dataclasses import replace

import numpy as np

from interslice._typing import BoolArray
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
from interslice.vessels.roi import Guidance, NoVesselsError, make_search_roi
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
    guidance = Guidance(mask, crop)
    if not options.seeds:
        return (yield from _search_once(runtime, volume, options, guidance))
    if options.preset is Preset.PUBLISHED:
        if options.intensity_range is None:
            options = replace(options, intensity_range=_measure(volume, options).intensity_range)
        return (yield from _search_once(runtime, volume, options, guidance))

    if not options.dark and (is_ct_with_bone(volume) or looks_like_ct(volume)):
        example = _measure(volume, options)
        bone = find_bone(volume.voxels, volume.spacing, example.level, options.seeds)
        is_unguided = mask is None and options.intensity_range is None
        guidance = Guidance(mask, crop, bone, example if is_unguided else None)
    try:
        solver = yield from _search_once(runtime, volume, options, guidance)
    except NoVesselsError:
        guidance = guidance._replace(example=_measure(volume, options))
        solver = yield from _search_once(runtime, volume, options, guidance)

    # A seed only ever adds to what is found without it.
    found = solver.solve(DEFAULT_SENSITIVITY).indices
    for seed in options.seeds:
        added = find_path_to_vessels(found, seed, volume.shape)
        if added is None:
            alone = replace(options, seeds=(seed,), intensity_range=None)
            like_it = guidance._replace(example=_measure(volume, alone))
            again = yield from _search_once(runtime, volume, alone, like_it, is_quiet=True)
            again.pin(np.ravel_multi_index(np.c_[[*seed[::-1]]], volume.shape))
            added = extract_branch(again.solve(1).indices, found, seed, volume.shape)
        solver.pin(added)
        found = np.union1d(found, added)
    return solver


def _measure(volume: Volume, options: VesselOptions) -> Example:
    """Return what the seeds have in common, which is what the faintest of them shows."""
    examples = [
        measure_example(volume, seed, options.dark, options.parameters.seed)
        for seed in options.seeds
    ]
    return (max if options.dark else min)(examples, key=lambda example: example.level)


def _search_once(
    runtime: Runtime,
    volume: Volume,
    options: VesselOptions,
    guidance: Guidance,
    is_quiet: bool = False,
) -> Steps[IcmSolver]:
    roi = make_search_roi(volume, options, guidance)
    yield search_progress(0)
    is_published = options.preset is Preset.PUBLISHED
    gather_evidence = gather_published_evidence if is_published else gather_default_evidence
    evidence = yield from gather_evidence(runtime.with_memory_pool(), roi, options)
    return IcmSolver(runtime, evidence)
