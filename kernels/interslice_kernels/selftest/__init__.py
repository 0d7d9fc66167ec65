"""Checks every kernel of a device on small problems whose answers are known.

`answers.npz` holds what the kernels' NumPy twins give. `tests/reference/known_answers.py` makes it.
"""

from importlib.resources import files

import numpy as np

from interslice_kernels.runtime import Runtime
from interslice_kernels.selftest.problems import solve

ANSWERS = files(__name__) / "answers.npz"


def self_test(runtime: Runtime) -> str | None:
    """Run every kernel, and say which result is the first to be wrong. Return None if none is."""
    with ANSWERS.open("rb") as file, np.load(file) as answers:
        for name, values, tolerance in solve(runtime):
            if not np.allclose(np.ravel(values), answers[name], tolerance, tolerance):
                return f"it gave wrong values for {name}"
    return None
