"""What is loaded before the window appears."""

import subprocess
import sys

import pytest

import interslice


def test_the_welcome_page_needs_no_slow_library():
    modules = "sys, interslice_app.cli.window, interslice_app.gui.window.startup"
    script = f"import {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "interslice_app.gui.window.welcome" in loaded
    assert not {"numpy", "scipy", "nibabel", "vtkmodules", "pyopencl", "rich"} & set(loaded)


def test_every_public_name_can_be_had_and_no_other():
    assert all(getattr(interslice, name).__name__ == name for name in interslice.__all__)
    assert set(interslice.__all__) <= set(dir(interslice))
    with pytest.raises(AttributeError):
        _ = interslice.fil
