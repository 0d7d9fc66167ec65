"""Small cohorts on disk, and what a run leaves."""

import csv
from pathlib import Path

import interslice
from phantoms import BentTube, only_slices


def write_case(name, slices=(3, 21)):
    """Returns its image, keys and reference as cells of a row."""
    tube, folder = BentTube(), Path(name)
    folder.mkdir(parents=True, exist_ok=True)
    volumes = {"image": tube.volume.voxels, "keys": only_slices(tube.truth, list(slices))}
    for stem, voxels in (volumes | {"truth": tube.truth}).items():
        interslice.save(interslice.Volume(voxels, grid=tube.volume.grid), folder / f"{stem}.nii")
    return f"{name}/image.nii,{name}/keys.nii,{name}/truth.nii"


def write_table(*rows, header="image,keys,reference,name"):
    Path("cases.csv").write_text("\n".join([header, *rows]) + "\n", "utf-8")


def summary(folder="out"):
    with Path(folder, "summary.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def contents(folder):
    files = (each for each in Path(folder).rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}
