"""Opens a DICOM series against SimpleITK, and has other programs judge our RTSTRUCT and SEG.

Usage: dicom_exchange.py SERIES_FOLDER [RTSTRUCT]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import highdicom
import numpy as np
import SimpleITK as sitk

import interslice
from interslice.masks.slice_mask import dice

sys.path.insert(0, str(Path(__file__).parents[1]))
from peers import dicom_errors, plastimatch_masks, read_series

ROUNDS = 15


def compare_opening(folder):
    """Print the median time that Interslice and SimpleITK each take to read a series."""
    readers = {"Interslice": interslice.load, "SimpleITK": read_series}
    seconds = {name: [] for name in readers}
    for _ in range(1 + ROUNDS):
        for name, read in readers.items():
            start = time.perf_counter()
            read(folder)
            seconds[name].append(time.perf_counter() - start)
    assert np.array_equal(interslice.load(folder), sitk.GetArrayFromImage(read_series(folder)))
    ours, theirs = (statistics.median(times[1:]) for times in seconds.values())
    print(f"Opening: {ours:.3f} s, SimpleITK {theirs:.3f} s, {theirs / ours:.2f} times as fast.")
    ours, theirs = (times[0] for times in seconds.values())
    print(f"The first time, with our imports: {ours:.3f} s and {theirs:.3f} s.")


def judge_exports(folder, rtstruct, out):
    """Export an RTSTRUCT's structures again, and print what other programs make of the files."""
    image = interslice.load(folder)
    labels = interslice.load_labels(rtstruct, image)
    interslice.export(labels, out / "kept.dcm", image=image, format="rtstruct")
    interslice.export(labels, out / "seg.dcm", image=image, format="seg")
    # By way of a mask, no contour is left to be handed on.
    interslice.export(labels, out / "masks.seg.nrrd")
    interslice.export(out / "masks.seg.nrrd", out / "traced.dcm", image=image, format="rtstruct")
    source, kept, traced = (
        {
            name: sitk.GetArrayFromImage(mask) > 0
            for name, mask in plastimatch_masks(path, folder).items()
        }
        for path in (rtstruct, out / "kept.dcm", out / "traced.dcm")
    )
    seg = highdicom.seg.segread(out / "seg.dcm")
    uids = [source.instance for source in image.series.references]
    print("\n| Structure | mL | plastimatch, mL | Dice, handed on | Dice, traced | SEG is exact |")
    print("|---|---|---|---|---|---|")
    for number, segment in enumerate(labels.structures.values(), 1):
        theirs = source[segment.name]
        frames = seg.get_pixels_by_source_instance(
            uids, segment_numbers=[number], assert_missing_frames_are_empty=True
        )
        print(
            f"| {segment.name} | {segment.millilitres:.1f} "
            f"| {image.grid.millilitres(theirs.sum()):.1f} "
            f"| {dice(kept[segment.name], theirs):.4f} | {dice(traced[segment.name], theirs):.4f} "
            f"| {np.array_equal(frames[..., 0], segment.mask)} |"
        )
    known = dicom_errors(rtstruct) | dicom_errors(image.files[0])
    for name in "kept.dcm", "traced.dcm", "seg.dcm":
        errors = dicom_errors(out / name)
        print(f"{name}: {len(errors)} errors by dciodvfy; not in the source: {errors - known or 0}")


if __name__ == "__main__":
    compare_opening(sys.argv[1])
    if len(sys.argv) > 2:
        with tempfile.TemporaryDirectory() as scratch:
            judge_exports(*sys.argv[1:], Path(scratch))
