"""Time and peak memory at 512 x 512 x 130 voxels of 16 bits, and at ten times that. Linux only.

    python tests/benchmarks/scale.py

Each mode runs in a process of its own. Memory is the peak during a step, above that of the idle
program, so it includes the image and all that earlier steps keep.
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
from interslice.interpolation.fill import fill_structures, structures_from_keys
from interslice.interpolation.methods import fill_gap
from interslice.interpolation.registration import Registration
from interslice.masks.stack import SliceIndex
from interslice.model.fill_options import FillOptions
from phantoms import organs

SIDE, DEPTH, GAP, MANY = 512, 130, 8, 20


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


class Meter:
    def __init__(self):
        self.idle, self.steps = resident("VmRSS"), {}

    def __call__(self, name, work):
        Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
        start, result = time.perf_counter(), work()
        self.steps[name] = time.perf_counter() - start, resident("VmHWM") - self.idle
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


def assisted(folder, meter):
    volume = meter("load", lambda: interslice.load(folder / "image.nii.gz"))
    registration = Registration(get_runtime(None), volume)
    meter("precompute", lambda: list(registration.precompute(SliceIndex(Axis.K, 0))))

    def fill(name):
        structures = structures_from_keys(
            interslice.load(folder / name), volume.grid, Axis.K, FillOptions()
        )
        return fill_structures(registration, structures)

    organ = meter("fill", lambda: fill("one.nii.gz")).structures[1]
    gap = organ.structure.gaps[1]
    refills = meter(
        "edit", lambda: [seconds(lambda: list(fill_gap(registration, gap))) for _ in range(21)]
    )
    meter.steps["edit"] = statistics.median(refills), meter.steps["edit"][1]
    meter("mesh export", lambda: interslice.save(organ.mesh, folder / "organ.stl"))
    meter(f"fill {MANY} structures", lambda: fill("many.nii.gz"))


def automatic(folder, meter):
    meter(
        "automatic mode",
        lambda: interslice.segment_vessels(interslice.load(folder / "angiogram.nii.gz")),
    )


def measured(mode, small, folder):
    mode(small, Meter())  # Loads the libraries and the kernels.
    mode(folder, meter := Meter())
    return meter.steps


def main():
    with tempfile.TemporaryDirectory() as root:
        small, results = write_scans(Path(root, "small"), 64, 24, 1), []
        for repeats in 1, 10:
            folder = in_a_process(write_scans, Path(root, str(repeats)), SIDE, DEPTH, repeats)
            steps = [in_a_process(measured, mode, small, folder) for mode in (assisted, automatic)]
            results.append(steps[0] | steps[1])
        (folder := Path(root, "paper")).mkdir()
        interslice.save(laminar_tree(shape=(30, 176, 256)).volume, folder / "angiogram.nii.gz")
        ((_, on_the_papers),) = in_a_process(measured, automatic, small, folder).values()
    print("| Step | Seconds, x 130 | x 1300 | Growth | MB, x 130 | x 1300 | Bytes a voxel |")
    print("|---|---|---|---|---|---|---|")
    for name, (brief, little) in results[0].items():
        (long, much), voxels = results[1][name], SIDE * SIDE * DEPTH
        cells = (
            f"{brief:.3g}",
            f"{long:.3g}",
            f"{long / brief:.1f}",
            f"{little / 1e6:.0f}",
            f"{much / 1e6:.0f}",
        )
        print(
            "|", " | ".join([name, *cells, f"{little / voxels:.1f}, {much / voxels / 10:.1f}"]), "|"
        )
    print(f"\nAutomatic mode at 256 x 176 x 30: {on_the_papers / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
