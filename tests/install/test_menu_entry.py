"""The Linux bundle's script adds it to the applications menu, and takes it out again."""

import shutil
import subprocess
from pathlib import Path

import pytest

LINUX = Path(__file__).parents[2] / "packaging/freeze/linux"


def pretend_bundle(folder):
    """Make a bundle whose program prints the path that it was started by, and its arguments."""
    shutil.copytree(LINUX, folder)
    (folder / "interslice.png").write_bytes(b"picture")
    (folder / "interslice").write_text('#!/bin/sh\nprintf "%s|" "$0" "$@"\n')
    (folder / "interslice").chmod(0o755)
    return folder


@pytest.mark.parametrize("name", ["plain", "a b 'c' \"d\" $(e) `f` \\n \\\\ 5%f g=h & ; é\n\t*"])
def test_the_entry_starts_the_program_wherever_it_is(tmp_path, own_home, name):
    bundle, scan = pretend_bundle(tmp_path / name), tmp_path / "my scan.nii"
    subprocess.run([bundle / "add-to-menu"], check=True)
    entry = own_home / "data/applications/interslice.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    started = subprocess.check_output(["gio", "launch", entry, scan], text=True)
    assert started == f"{bundle / 'interslice'}|{scan}|"


def test_removing_leaves_nothing_behind(tmp_path, own_home):
    script = pretend_bundle(tmp_path / "bundle") / "add-to-menu"
    subprocess.run([script], check=True)
    assert {path.suffix for path in own_home.rglob("interslice*")} == {".desktop", ".png"}
    subprocess.run([script, "--remove"], check=True)
    assert not list(own_home.rglob("interslice*"))
