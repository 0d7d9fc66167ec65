import re
from pathlib import Path

import pytest

import interslice
from phantoms import BentTube, only_slices

EXAMPLES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8"), re.S
)


@pytest.mark.parametrize("number", [0, 1])
def test_the_python_examples_fill_the_middle_slice(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tube = BentTube()
    keys = interslice.Volume(only_slices(tube.truth, [3, 21]), grid=tube.volume.grid)
    interslice.save(tube.volume, "sample.nii.gz")
    interslice.save(keys, "keys.nii.gz")
    names = {}
    exec(EXAMPLES[number], names)
    assert names["labels"].voxels[10].sum() > 250
