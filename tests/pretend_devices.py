"""Gives a test devices of its own, and leaves those of the other tests as they were."""

import copy
import json

from interslice_kernels import devices

_DESCRIBED = [
    {"name": "Some CPU", "kind": "cpu", "driver": "a", "power": 90, "own_memory": 0},
    {"name": "Built-in Graphics", "kind": "gpu", "driver": "b", "power": 50, "own_memory": 0},
    {"name": "Card 3000", "kind": "gpu", "driver": "c", "power": 40, "own_memory": 1},
]


class _Idle:
    pass


class Laptop:
    """Three devices, which are copies of `runtime` if they are to do any work.

    Those whose numbers are in `broken` fail the self-test, and `tried` lists the self-tests.
    """

    def __init__(self, monkeypatch, cache, runtime=None):
        self.described, self.broken, self.tried = copy.deepcopy(_DESCRIBED), set(), []
        self._monkeypatch, self._runtime = monkeypatch, runtime or _Idle()
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        monkeypatch.setattr(devices, "_probe", self._probe)
        monkeypatch.setattr(devices, "opencl_devices", lambda: [0, 1, 2])
        monkeypatch.setattr(devices, "Runtime", self.start)
        self.restart()

    def restart(self):
        """Forget what a new process would not know."""
        for name, empty in ("_listed", []), ("_opened", {}), ("_set_aside", {}):
            self._monkeypatch.setattr(devices, name, empty)

    def open(self, wanted=None):
        """The number of the device that a new process chooses."""
        self.restart()
        return devices.open_runtime(wanted).number

    def start(self, number):
        runtime = copy.copy(self._runtime)
        runtime.number, runtime.name = number, self.described[number]["name"]
        return runtime

    def _probe(self, *arguments):
        if not arguments:
            return f"a chatty driver\n{json.dumps(self.described)}\n", None
        self.tried.append(int(arguments[0]))
        return "", "it crashed" if self.tried[-1] in self.broken else None
