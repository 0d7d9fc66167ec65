"""Measures time and peak memory at 512 x 512 x 130 voxels of 16 bits, and at ten times that.

    python tests/benchmarks/scale.py

It runs on Linux only. Each mode has a process of its own. Memory is the peak during a step, above
that of the idle program, so it includes the image and all that earlier steps keep.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from speed.timing import in_a_process, seconds

import interslice
from angiograms import laminar_tree
from interslice.device import get_runtime
from interslice.image.grid import Axis
from interslice.interpolation.fill import read_structures
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.interpolation.structures import fill_structures
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions
from interslice.progress import run_steps
from phantoms import organs

SIDE, DEPTH, GAP, MANY = 512, 130, 8, 20


def read_memory(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


class Meter:
    """Runs named steps, and records the seconds and the peak bytes of each."""

    def __init__(self):
        self.idle, self.steps = read_memory("VmRSS"), {}

    def __call__(self, name, work):
        Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
        start, result = time.perf_counter(), work()
        self.steps[name] = time.perf_counter() - start, read_memory("VmHWM") - self.idle
        return result


def write_scans(folder, side, depth, repeats):
    image, labels = organs(side, depth, MANY)
    labels = np.tile(labels, (repeats, 1, 1))
    labels[np.arange(len(labels)) % GAP > 0] = 0
    scans = {"image": np.tile(image, (repeats, 1, 1)), "many": labels, "one": labels == 1}
    scans["angiogram"] = np.tile(laminar_tree(shape=image.shape).volume.voxels, (repeats, 1, 1))
    folder.mkdir()
    for name, voxels in scans.items():
        interslice.save(interslice.Volume(voxels), folder / f"{name}.nii.gz")
    return folder


def run_fill(folder, meter):
    volume = meter("load", lambda: interslice.load(folder / "image.nii.gz"))
    registration = Registration(get_runtime(None), volume)
    meter("precompute", lambda: list(registration.precompute(SliceIndex(Axis.K, 0))))

    def fill(name):
        structures = read_structures(
            interslice.load(folder / name), volume.grid, Axis.K, FillOptions()
        )
        return run_steps(fill_structures(registration, structures))

    organ = meter("fill", lambda: fill("one.nii.gz")).structures[1]
    gap = organ.structure.gaps[1]
    refills = meter(
        "edit", lambda: [seconds(lambda: list(fill_gap(registration, gap))) for _ in range(21)]
    )
    meter.steps["edit"] = statistics.median(refills), meter.steps["edit"][1]
    meter("mesh export", lambda: interslice.save(organ.mesh, folder / "organ.stl"))
    meter(f"fill {MANY} structures", lambda: fill("many.nii.gz"))


def run_vessels(folder, meter):
    meter(
        "automatic mode",
        lambda: interslice.segment_vessels(interslice.load(folder / "angiogram.nii.gz")),
    )


def measure(mode, small, folder):
    mode(small, Meter())  # Loads the libraries and the kernels.
    mode(folder, meter := Meter())
    return meter.steps


def main():
    with tempfile.TemporaryDirectory() as root:
        small, results = write_scans(Path(root, "small"), 64, 24, 1), []
        for repeats in 1, 10:
            folder = in_a_process(write_scans, Path(root, str(repeats)), SIDE, DEPTH, repeats)
            steps = [in_a_process(measure, mode, small, folder) for mode in (run_fill, run_vessels)]
            results.append(steps[0] | steps[1])
        (folder := Path(root, "paper")).mkdir()
        interslice.save(laminar_tree(shape=(30, 176, 256)).volume, folder / "angiogram.nii.gz")
        ((_, paper_bytes),) = in_a_process(measure, run_vessels, small, folder).values()
    print("| Step | Seconds, x 130 | x 1300 | Growth | MB, x 130 | x 1300 | Bytes a voxel |")
    print("|---|---|---|---|---|---|---|")
    for name, (small_seconds, small_bytes) in results[0].items():
        (large_seconds, large_bytes), voxels = results[1][name], SIDE * SIDE * DEPTH
        cells = (
            f"{small_seconds:.3g}",
            f"{large_seconds:.3g}",
            f"{large_seconds / small_seconds:.1f}",
            f"{small_bytes / 1e6:.0f}",
            f"{large_bytes / 1e6:.0f}",
            f"{small_bytes / voxels:.1f}, {large_bytes / voxels / 10:.1f}",
        )
        print("|", " | ".join([name, *cells]), "|")
    print(f"\nAutomatic mode at 256 x 176 x 30: {paper_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
