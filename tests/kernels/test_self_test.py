"""The self-test passes right kernels, and catches a wrong value in any one."""

import copy
import re

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_allclose

from interslice_kernels.selftest import ANSWERS, inputs, self_test
from interslice_kernels.selftest.problems import solve
from interslice_kernels.source import kernel_source
from reference.known_answers import compute_answers

SIGNATURES = dict(re.findall(r"__kernel\s+void\s+(\w+)\(([^)]*)\)", kernel_source()))


def with_hook(runtime, hook):
    """Return a copy of a runtime whose launches go through `hook(launch, name, arguments)`.

    Its memory starts as 0, since fresh memory could still hold the right answer from the last run.
    """

    def enqueue(name, size, group, arguments):
        hook(lambda: runtime._enqueue(name, size, group, arguments), name, arguments)

    hooked = copy.copy(runtime)
    hooked._enqueue = enqueue
    hooked.buffer = lambda size: runtime.constants(np.zeros(size, np.uint8))
    return hooked


def spoil(runtime, buffer, declaration):
    """Raise all floats by a thousandth, or one count by 1, or clear the last true byte."""
    dtype = {"float": np.float32, "int": np.int32, "uchar": np.uint8}[declaration.split()[1]]
    values = runtime.read(buffer, buffer.size // np.dtype(dtype).itemsize, dtype)
    if dtype is np.float32:
        values *= 1.001
    elif dtype is np.int32:
        values[values.argmax()] += 1
    else:
        values[np.flatnonzero(values)[-1:]] = 0
    cl.enqueue_copy(runtime._queue, buffer, values)


def test_it_runs_every_kernel_and_passes_at_every_width(form):
    launched = set()
    watched = with_hook(form, lambda launch, name, _: launched.add(name) or launch())
    assert self_test(watched) is None
    assert launched == set(form._kernels) == set(SIGNATURES)


@pytest.mark.parametrize("kernel", SIGNATURES)
def test_it_catches_a_kernel_that_is_slightly_wrong(runtime, kernel):
    def hook(launch, name, arguments):
        launch()
        for declaration, argument in zip(SIGNATURES[name].split(","), arguments, strict=True):
            if name == kernel and "__global" in declaration and "const" not in declaration:
                spoil(runtime, getattr(argument, "buffer", argument), declaration)

    assert "wrong values" in self_test(with_hook(runtime, hook))


@pytest.mark.parametrize("kernel", SIGNATURES)
def test_it_catches_a_kernel_that_does_nothing(runtime, kernel):
    idle = with_hook(runtime, lambda launch, name, _: name == kernel or launch())
    assert "wrong values" in self_test(idle)


def test_the_answers_are_the_twins_and_lie_at_no_threshold(runtime):
    """Another device rounds otherwise, which must not tip any comparison in a kernel."""
    jitter = np.random.default_rng(0).uniform(-1e-6, 1e-6, inputs.NOISE.shape)
    exact, near = compute_answers(), compute_answers(inputs.NOISE + jitter)
    tolerances = {name: tolerance for name, _, tolerance in solve(runtime)}
    with ANSWERS.open("rb") as file, np.load(file) as stored:
        assert set(stored) == set(exact) == set(tolerances)
        for name, tolerance in tolerances.items():
            assert_allclose(stored[name], exact[name], 1e-6, 1e-6, err_msg=name)
            allowed = max(tolerance / 2, 2e-6)
            assert_allclose(near[name], exact[name], allowed, allowed, err_msg=name)
