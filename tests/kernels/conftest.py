"""Fixtures that run a test on each form in which the kernels can be built and launched."""

import pytest

from interslice_kernels.drivers import opencl_devices
from interslice_kernels.runtime import Runtime


@pytest.fixture(scope="session", params=[1, 4, 8, 16], ids="{}-lanes".format)
def form(request, runtime):
    """A runtime with this many lanes. One lane is the form that a GPU runs."""
    if request.param > runtime.lanes:
        pytest.skip("wider than this device's vectors")
    device = next(device for device in opencl_devices() if device.name.strip() == runtime.name)
    return Runtime(device, request.param)


@pytest.fixture(params=[False, True], ids=["shared", "alone"])
def either_way(request, form, monkeypatch):
    """Runs a test with a kernel's phases shared among all cores, and again on a single core."""
    if request.param and form.lanes == 1:
        pytest.skip("the GPU form always shares them")
    monkeypatch.setattr(form, "is_for_one_core", lambda *_: request.param)
