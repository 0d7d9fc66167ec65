import pytest

from interslice_kernels.probe import opencl_devices
from interslice_kernels.runtime import Runtime


@pytest.fixture(scope="session", params=[1, 4, 8, 16], ids="{}-lanes".format)
def form(request, runtime):
    if request.param > runtime.lanes:
        pytest.skip("wider than this device's vectors")
    device = next(each for each in opencl_devices() if each.name.strip() == runtime.name)
    return Runtime(device, request.param)


@pytest.fixture(params=[False, True], ids=["shared", "alone"])
def either_way(request, form, monkeypatch):
    """Phases run once on all cores, and once on one."""
    if request.param and form.lanes == 1:
        pytest.skip("the GPU form always shares them")
    monkeypatch.setattr(form, "is_for_one_core", lambda *_: request.param)
