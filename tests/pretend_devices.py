"""Gives a test devices of its own, and leaves those of the other tests as they were."""

import copy
import json

from interslice_kernels import devices

_DESCRIPTIONS = [
    {"name": "Some CPU", "kind": "cpu", "driver": "a", "speed": 90, "has_own_memory": False},
    {
        "name": "Built-in Graphics",
        "kind": "gpu",
        "driver": "b",
        "speed": 50,
        "has_own_memory": False,
    },
    {"name": "Card 3000", "kind": "gpu", "driver": "c", "speed": 40, "has_own_memory": True},
]


class _IdleRuntime:
    """Stands in for a runtime that does no work."""


class Laptop:
    """Pretends that the computer has a CPU, a built-in GPU and a graphics card.

    They are copies of `runtime` if they are to do any work. Those whose numbers are in `broken`
    fail the self-test, and `tried` lists the number of each device that has been tested.
    """

    def __init__(self, monkeypatch, cache, runtime=None):
        self.described, self.broken, self.tried = copy.deepcopy(_DESCRIPTIONS), set(), []
        self._monkeypatch, self._runtime = monkeypatch, runtime or _IdleRuntime()
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        monkeypatch.setattr(devices, "_run_probe", self._run_probe)
        monkeypatch.setattr(devices, "opencl_devices", lambda: [0, 1, 2])
        monkeypatch.setattr(devices, "Runtime", self.start)
        self.restart()

    def restart(self):
        """Forget what a new process would not know."""
        for name, empty in ("_devices", []), ("_runtimes", {}), ("_failures", {}):
            self._monkeypatch.setattr(devices, name, empty)

    def open(self, request=None):
        """Return the number of the device that a new process chooses."""
        self.restart()
        return devices.open_runtime(request).number

    def start(self, number):
        """Stand in for the constructor of `Runtime`."""
        runtime = copy.copy(self._runtime)
        runtime.number, runtime.name = number, self.described[number]["name"]
        return runtime

    def _run_probe(self, *arguments):
        if not arguments:
            return f"a chatty driver\n{json.dumps(self.described)}\n", None
        self.tried.append(int(arguments[0]))
        return "", "it crashed" if self.tried[-1] in self.broken else None
