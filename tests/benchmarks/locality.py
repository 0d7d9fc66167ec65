"""Measures how much of a structure moves beyond the neighbouring keys when one key changes.

    python tests/benchmarks/locality.py [--method shape] CASE...

A case is a folder with image.nii.gz and labels.nii.gz. Each structure is filled by itself, from
keys on every 8th slice.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage
from sparse_keys import load_case, thinned

from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.slice_mask import SliceMask
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions
from interslice.model.structure import Structure
from interslice.progress import run_steps

GAP = 8
ERROR = 2  # A key that has to be corrected is too large by this many pixels all round.


def fill(registration, keys, method):
    masks = {SliceIndex(Axis.K, k): SliceMask.from_pixels(pixels) for k, pixels in keys.items()}
    structure = Structure(1, "", keys=masks, fill_options=FillOptions(method))
    structures = [structure.with_gaps(registration.volume.grid)]
    return run_steps(fill_structures(registration, structures)).voxels > 0


def list_edits(keys):
    """Yield each kind of edit, the slice that it is made on, and the keys before it."""
    middle, last = sorted(keys)[len(keys) // 2], max(keys)
    too_large = ndimage.binary_dilation(keys[middle], iterations=ERROR)
    yield "correct a key", middle, keys | {middle: too_large}
    for name, k in ("add a key between", middle), ("add an outermost key", last):
        yield name, k, {at: key for at, key in keys.items() if at != k}


def measure(case, method):
    """Yield each edit with the fractions of the structure that move within and beyond."""
    image, truth = load_case(case)
    registration = Registration(get_runtime(None), image)
    drawn, left_out = thinned(truth, GAP)
    for label in left_out:
        keys = {k: pixels for k, pixels in enumerate(drawn == label) if pixels.any()}
        after = fill(registration, keys, method)
        for name, k, before in list_edits(keys) if len(keys) > 3 else ():
            moved = np.count_nonzero(after != fill(registration, before, method), axis=(1, 2))
            first = max(at for at in keys if at < k)
            last = min((at for at in keys if at > k), default=k)
            within = moved[first : last + 1].sum()
            beyond = moved.sum() - within
            yield name, (within / after.sum(), beyond / after.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--method", default="regions", choices=["regions", "paths", "shape"])
    arguments, results = parser.parse_args(), defaultdict(list)
    for case in arguments.cases:
        for name, result in measure(case, arguments.method):
            results[name].append(result)
    print(f"{'edit':22} structures  within  beyond  most beyond")
    for name, rows in results.items():
        within, beyond = np.transpose(rows)
        figures = f"{within.mean():7.2%} {beyond.mean():7.2%} {beyond.max():12.2%}"
        print(f"{name:22} {len(rows):10} {figures}")


if __name__ == "__main__":
    main()
