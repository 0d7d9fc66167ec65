"""The mouse hits the voxel that it points at, on displays of any scale."""

import json
import os
import subprocess

import numpy as np
import pytest

import interslice
from other_process import command

BRIGHT = [27, 8, 5]


@pytest.mark.parametrize("scale", [1, 1.5, 2])
def test_a_click_hits_the_same_voxel(scale, tmp_path):
    voxels = np.zeros((16, 30, 36), np.int16)
    voxels[tuple(BRIGHT[::-1])] = 1000
    interslice.save(interslice.Volume(voxels, (0.7, 0.9, 1.5)), tmp_path / "dot.nii")
    screen = "xvfb-run", "--auto-servernum", "--server-args=-screen 0 2400x1900x24"
    done = subprocess.run(
        [*screen, *command("click_the_bright_voxel", tmp_path / "dot.nii")],
        env=os.environ | {"QT_SCALE_FACTOR": str(scale)},
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.stdout.startswith("{"), done.stdout + done.stderr
    hits = dict.fromkeys(["Axial", "Coronal", "Sagittal", "brush", "3D"], BRIGHT)
    assert json.loads(done.stdout) == {"ratio": scale, **hits}
