import pytest

import interslice
from phantoms import BentTube, only_slices


@pytest.fixture
def tube_files(tmp_path, monkeypatch):
    """Works in a new folder that holds image.nii and keys.nii."""
    monkeypatch.chdir(tmp_path)
    tube = BentTube()
    interslice.save(tube.volume, "image.nii")
    keys = interslice.Volume(only_slices(tube.truth, [3, 21]), grid=tube.volume.grid)
    interslice.save(keys, "keys.nii")
