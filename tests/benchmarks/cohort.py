"""Times `interslice batch` against a loop of single commands, and scores its order of doubt.

    python tests/benchmarks/cohort.py [--vessels] CASE...

A case is a folder with image.nii.gz and labels.nii.gz. For a fill, every 8th slice is a key.
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scipy.stats import spearmanr
from sparse_keys import load_case, thinned

import interslice

COMMAND = sys.executable, "-m", "interslice_app"


def time_commands(*commands):
    """Run the commands one after another, and return how many seconds they took."""
    start = time.perf_counter()
    for words in commands:
        subprocess.run([*COMMAND, *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - start


def main(cases, are_vessels, scratch):
    rows, loop = [("name", "image", "keys", "reference")], []
    for case in cases:
        image, keys = case / "image.nii.gz", "" if are_vessels else scratch / f"{case.name}.nii.gz"
        if keys:
            volume, truth = load_case(case)
            interslice.save(interslice.Volume(thinned(truth, 8)[0], grid=volume.grid), keys)
        labels, output = case / "labels.nii.gz", scratch / f"{case.name}-out.nii.gz"
        loop += [(*(("fill", image, keys) if keys else ("auto", image)), "-o", output)]
        loop += [("stats", output, "--reference", labels)]
        rows.append((case.name, image, keys, labels))
    with (scratch / "cases.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    batch = "batch", scratch / "cases.csv", "-o", scratch / "out"
    looped, first, again = time_commands(*loop), time_commands(batch), time_commands(batch)
    print(f"{len(cases)} cases: a loop {looped:.1f} s, batch {first:.1f} s ({looped / first:.1f}x)")
    alone = time_commands((*batch, "--force", "--jobs", 1))
    print(f"Run again: {again:.1f} s. With --jobs 1: {alone:.1f} s")
    with (scratch / "out/summary.csv").open(encoding="utf-8-sig") as stream:
        # Where only a part of a case is labelled, its Dice means nothing.
        whole = {case.name for case in cases if not (case / "scored.nii.gz").exists()}
        found = [row for row in csv.DictReader(stream) if row["doubt"] and row["case"] in whole]
    rank, _ = spearmanr([(float(row["doubt"]), 1 - float(row["dice"])) for row in found])
    print(f"Rank correlation of doubt with lost Dice, over {len(found)} structures: {rank:.2f}")


if __name__ == "__main__":
    folders = [Path(word).absolute() for word in sys.argv[1:] if word != "--vessels"]
    with tempfile.TemporaryDirectory() as folder:
        labelled = [case for case in folders if (case / "labels.nii.gz").exists()]
        main(labelled, "--vessels" in sys.argv, Path(folder))
