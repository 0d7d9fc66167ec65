"""Dice of a simulated hand's curves before and after snapping, and the time for one slice.

The hand smooths each reference outline on three slices of each structure, and strays from it by a
share of its radius. Means are over a case's slices, and then over the cases.

Usage: python tests/benchmarks/snap.py CASE...
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

import interslice
from interslice.curves.contours import trace_outlines
from interslice.curves.polyline import signed_area
from interslice.curves.rasterise import rasterise
from interslice.curves.spline import Curve
from interslice.editing.snap import snap_curves
from interslice.masks.slice_mask import SliceMask

HAND_ERRORS = {"careful": 0.03, "rough": 0.08, "very rough": 0.12}
MIN_AREA = 20  # In pixels.


def read_slices(case):
    """Yield the scan, a slice of it, and a structure's reference mask there."""
    image, labels = (interslice.load(Path(case) / f"{name}.nii.gz") for name in ("image", "labels"))
    for label in np.unique(labels.voxels)[1:]:
        inside = labels.voxels == label
        slices = np.flatnonzero(inside.any(axis=(1, 2)))
        for k in np.quantile(slices, [0.25, 0.5, 0.75], method="nearest").tolist():
            if (mask := SliceMask.from_pixels(inside[k])).area >= MIN_AREA:
                yield image, interslice.SliceIndex(interslice.Axis.K, k), mask


def draw_by_hand(mask, error, random):
    """Return a curve for each outline of a mask but its holes and specks."""
    curves = []
    for line in trace_outlines(mask):
        if (area := signed_area(line)) >= MIN_AREA:
            radius = np.sqrt(area / np.pi)
            smooth, stray = (
                ndimage.gaussian_filter1d(values, share * radius, 0, mode="wrap")
                for values, share in ((line, 0.15), (random.normal(size=line.shape), 0.5))
            )
            curves.append(Curve.fit(smooth + stray * error * radius / stray.std(), 0.3))
    return curves


def score(image, plane, truth, error, random, times):
    """Return the Dice before and after, and add the time to `times`."""
    drawn, start = draw_by_hand(truth, error, random), time.perf_counter()
    snapped = snap_curves(image, plane, drawn)
    times.append(time.perf_counter() - start)
    shape = image.grid.slice_shape(plane.axis)
    return [truth.dice(rasterise(curves, shape)) for curves in (drawn, snapped)]


def main():
    random, times, table = np.random.default_rng(0), [], []
    for case in sys.argv[1:]:
        rows = [
            [score(*where, error, random, times) for error in HAND_ERRORS.values()]
            for where in read_slices(case)
        ]
        table.append(np.mean(rows, axis=0))
    print(f"{len(table)} cases\nHand        Drawn  Snapped  Cases that gain")
    for name, column in zip(HAND_ERRORS, np.swapaxes(table, 0, 1), strict=True):
        drawn, snapped = column.T
        print(f"{name:10}  {drawn.mean():.3f}  {snapped.mean():.3f}    {np.sum(snapped > drawn)}")
    print(f"A slice takes {np.median(times) * 1e3:.0f} ms, and at most {max(times) * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
