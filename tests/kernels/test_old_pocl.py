"""The PoCL from pip works on this processor, and its memory is written only where that is safe."""

import ctypes
import tomllib
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

from interslice_kernels import devices, old_pocl

PINNED = old_pocl._PLATFORM
FIELD = old_pocl._NAME_OFFSET // ctypes.sizeof(ctypes.c_char_p)


def test_the_pinned_build_works_on_this_processor_and_again_from_its_cache():
    pytest.importorskip("pocl_binary_distribution")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    pin = f"pocl-binary-distribution=={version('pocl-binary-distribution')};"
    assert any(line.startswith(pin) for line in project["dependencies"])
    (device,) = (found for found in devices.list_devices() if found.driver.endswith("3.0-rc2"))
    assert [devices.try_device(device), devices.try_device(device)] == [None, None]


@pytest.mark.parametrize(
    ("build", "reported", "width", "stored", "expected"),
    [
        (PINNED, "generic", 16, b"generic", b"skylake-avx512"),
        (PINNED, "generic", 8, b"generic", b"haswell"),
        (PINNED, "znver3", 16, b"znver3", b"skylake-avx512"),
        (PINNED, "generic", 4, b"generic", b"generic"),
        (PINNED, "znver3", 8, b"znver3", b"znver3"),
        (PINNED, "generic", 16, b"some other field", b"some other field"),
        (PINNED, "generic", 16, None, None),
        ("OpenCL 3.0 PoCL 3.1", "generic", 16, b"generic", b"generic"),
    ],
)
def test_only_a_wrong_name_in_that_build_is_replaced(build, reported, width, stored, expected):
    record = (ctypes.c_char_p * (FIELD + 2))()
    record[FIELD] = stored
    device = SimpleNamespace(
        platform=SimpleNamespace(version=build),
        version=f"OpenCL 3.0 PoCL HSTR: pthread-x86_64-unknown-linux-gnu-{reported}",
        native_vector_width_float=width,
        int_ptr=ctypes.addressof(record),
    )
    old_pocl.correct_processor_name(device)
    assert list(record) == [*[None] * FIELD, expected, None]
