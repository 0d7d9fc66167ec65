"""The wheel, built by way of the sdist, works where the checkout cannot be seen."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

import interslice

ROOT = Path(__file__).parents[2]
PACKAGES = [path.parent for path in ROOT.glob("*/interslice*/__init__.py")]


@pytest.fixture(autouse=True)
def hide_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT], check=True
    )
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    """A virtual environment with the wheel installed.

    It borrows the dependencies by their folder, where Python then follows no editable install.
    """
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", wheel], check=True)
    (packages,) = home.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return home


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    expected = {
        path.relative_to(package.parent).as_posix()
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {".cl", ".svg", ".qss"} < {Path(name).suffix for name in expected}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
        assert any(name.endswith("/licenses/LICENSE") for name in archive.namelist())


def test_the_packages_load_from_the_wheel(environment, tmp_path):
    script = "import sys; print(*(__import__(name).__file__ for name in sys.argv[1:]), sep='\\n')"
    command = [environment / "bin/python", "-c", script, *(package.name for package in PACKAGES)]
    files = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [Path(file).is_relative_to(environment) for file in files] == [True] * 4


def test_the_installed_command_runs_the_demo(environment, tmp_path):
    subprocess.run([environment / "bin/interslice", "demo", "-o", "out"], cwd=tmp_path, check=True)
    keys, result = (
        np.flatnonzero(interslice.load(tmp_path / f"out/{name}.nii.gz").voxels.any(axis=(1, 2)))
        for name in ("keys", "result")
    )
    first, last = keys
    assert result.tolist() == list(range(first, last + 1))
    assert (tmp_path / "out/picture.png").read_bytes().startswith(b"\x89PNG")
