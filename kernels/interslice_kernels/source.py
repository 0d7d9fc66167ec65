"""The source text of the kernels, and the types of the arguments that it declares."""

import re
from functools import cache
from importlib.resources import files

import numpy as np

# The files in cl/ make one program, in this order, so each may use what those before it define.
_SOURCES = (
    *("planes", "lanes", "reductions", "filters", "volumes", "warps", "resampling", "distances"),
    *("flow", "costs", "appearance", "scores", "extension", "marks", "paths"),
    *("orientation", "prior", "ridges", "gaps"),
)
_SIGNATURE = re.compile(r"^__kernel void (\w+)\(([^)]*)\)", re.MULTILINE)
_SCALAR_TYPES = {"int": np.int32, "float": np.float32}


@cache
def kernel_source() -> str:
    """Return the text of all the kernels, as one OpenCL C program."""
    folder = files("interslice_kernels") / "cl"
    return "\n".join((folder / f"{name}.cl").read_text("utf-8") for name in _SOURCES)


@cache
def parse_argument_types() -> dict[str, list[type | None]]:
    """Return, for each kernel, the type of each scalar argument and None for each buffer.

    They are read from the text, since a driver need not know them for a program from its cache.
    """
    return {
        name: [_parse_type(declaration) for declaration in arguments.split(",")]
        for name, arguments in _SIGNATURE.findall(kernel_source())
    }


def _parse_type(declaration: str) -> type | None:
    return None if "*" in declaration else _SCALAR_TYPES[declaration.split()[-2]]
