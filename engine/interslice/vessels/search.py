"""The slow half of vessel segmentation, which does not depend on the sensitivity."""

from dataclasses import replace

from interslice._typing import BoolArray
from interslice.image.box import Box
from interslice.image.volume import Volume
from interslice.progress import Steps
from interslice.vessels.evidence import search_progress
from interslice.vessels.evidence_default import gather_default_evidence
from interslice.vessels.evidence_published import gather_published_evidence
from interslice.vessels.icm import IcmSolver
from interslice.vessels.options import Preset, VesselOptions
from interslice.vessels.roi import make_search_roi
from interslice.vessels.seed_range import learn_intensity_range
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
    is_learnt = bool(options.seeds) and options.intensity_range is None
    if is_learnt:
        learnt = learn_intensity_range(volume, options.seeds[0], options.dark)
        options = replace(options, intensity_range=learnt)
    roi = make_search_roi(volume, options, mask, crop, is_learnt)
    yield search_progress(0)
    is_published = options.preset is Preset.PUBLISHED
    gather_evidence = gather_published_evidence if is_published else gather_default_evidence
    evidence = yield from gather_evidence(runtime.with_memory_pool(), roi, options)
    return IcmSolver(runtime, evidence, volume.shape)
