"""The text of the kernels, and the types of the arguments that it declares."""

import re
from functools import cache
from importlib.resources import files

import numpy as np

_SOURCES = (
    *("planes", "lanes", "groups", "filters", "volumes", "warps", "resampling", "distances"),
    *("flow", "costs", "looks", "scores", "paths", "orientation", "prior", "ridges", "contrasts"),
)
_SIGNATURE = re.compile(r"^__kernel void (\w+)\(([^)]*)\)", re.MULTILINE)
_SCALAR_TYPES = {"int": np.int32, "float": np.float32}


@cache
def kernel_source() -> str:
    folder = files("interslice_kernels") / "cl"
    return "\n".join((folder / f"{name}.cl").read_text("utf-8") for name in _SOURCES)


@cache
def argument_types() -> dict[str, list[type | None]]:
    """For each kernel, the type of each scalar argument, and None for each buffer.

    They are read from the text, since a driver need not know them for a program from its cache.
    """
    return {
        name: [None if "*" in each else _SCALAR_TYPES[each.split()[-2]] for each in text.split(",")]
        for name, text in _SIGNATURE.findall(kernel_source())
    }
