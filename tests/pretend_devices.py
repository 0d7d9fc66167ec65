"""Lets a test have devices of its own, and leave those of the other tests as they were."""

from interslice_kernels import devices


def forget_devices(monkeypatch):
    for name, empty in ("_listed", []), ("_opened", {}), ("_set_aside", {}):
        monkeypatch.setattr(devices, name, empty)
