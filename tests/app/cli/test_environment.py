"""The program copes with any terminal, with no display and with a broken driver."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import interslice
from commands import prepend_python_path, status
from interslice_app.samples.abdomen import make_sample
from phantoms import BentTube, dice

FILL = ["fill", "image.nii", "keys.nii", "-o", "out.nii.gz"]
COMMAND = [sys.executable, "-m", "interslice_app"]
pytestmark = pytest.mark.usefixtures("tube_files")


def run(*words, **environment):
    return subprocess.run(
        [*COMMAND, *words], capture_output=True, text=True, env=os.environ | environment
    )


def test_a_name_that_the_terminal_cannot_spell_is_still_written():
    assert run("export", "keys.nii", "-o", "肺.nrrd", PYTHONIOENCODING="ascii").returncode == 0
    assert interslice.load("肺.nrrd").shape == BentTube().shape


def test_a_terminal_shows_a_progress_bar():
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([*COMMAND, *FILL], stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):  # This is how Linux says that the other end has closed.
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    assert b"Filling" in shown


def test_with_no_display_the_demo_writes_files_and_keeps_older_ones(monkeypatch):
    monkeypatch.delenv("DISPLAY")
    Path("interslice-demo").mkdir()
    assert status("demo") == 0
    folder, liver = Path("interslice-demo-2"), make_sample().liver
    first, last = np.flatnonzero(interslice.load(folder / "keys.nii.gz").voxels.any(axis=(1, 2)))
    assert (
        dice(interslice.load(folder / "result.nii.gz").voxels[first:last], liver[first:last]) > 0.95
    )
    assert interslice.load(folder / "sample.nii.gz").shape == liver.shape
    assert np.ptp(np.asarray(Image.open(folder / "picture.png")), axis=2).max() > 100
    assert status("image.nii") == 2


def test_doctor_on_a_healthy_machine():
    report = run("doctor")
    assert report.returncode == 0
    for finding in ("Mesa", "self-test passed", "will use device"):
        assert finding in report.stdout


@pytest.fixture(params=["no driver", "no linker", "a driver that crashes"])
def broken_opencl(request, tmp_path):
    """Environment variables that break OpenCL for a child process."""
    if request.param == "no driver":
        return {"POCL_DEVICES": "none"}
    if request.param == "no linker":
        (tmp_path / "ld").write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "ld").chmod(0o755)
        folder = str(tmp_path)
        return {"PATH": folder, "COMPILER_PATH": folder, "XDG_CACHE_HOME": folder}
    (tmp_path / "sitecustomize.py").write_text(
        "import os, pyopencl\npyopencl.get_platforms = os.abort\n"
    )
    return {"PYTHONPATH": prepend_python_path(tmp_path)}


@pytest.mark.parametrize("words", [["doctor"], FILL])
def test_broken_opencl_gives_advice_and_no_crash(runtime, broken_opencl, words):
    if runtime.lanes == 1:
        pytest.skip("a GPU's driver goes on working")
    report = run(*words, DISPLAY="", **broken_opencl)
    assert (report.returncode, report.stderr.count("\n")) == (2, 1)
    assert "apt install pocl-opencl-icd" in report.stderr
    assert not Path("out.nii.gz").exists()


def test_a_display_that_is_gone_gives_a_message_and_no_crash():
    report = run("image.nii", DISPLAY="unix:9999")
    assert report.returncode == 2
    assert "interslice doctor" in report.stderr
