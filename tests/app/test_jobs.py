import itertools
import threading
import time

import pytest

from interslice_app.jobs import Worker


@pytest.fixture
def errors():
    return []


@pytest.fixture
def worker(errors):
    made = Worker("test", errors.append)
    yield made
    made.close()


def drain_until(worker, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        worker.drain()
        time.sleep(0.001)


def test_urgent_work_goes_first_and_equals_take_turns(worker):
    gate, seen = threading.Event(), []
    worker.submit("gate", (gate.wait() and None for _ in [0]), seen.append, priority=9)
    worker.submit("low", iter("zz"), seen.append)
    worker.submit("a", iter("aa"), seen.append, priority=1)
    worker.submit("b", iter("bb"), seen.append, priority=1)
    gate.set()
    drain_until(worker, lambda: worker.is_idle)
    assert "".join(seen) == "ababzz"


def test_results_of_a_replaced_job_never_arrive(worker):
    computed, seen = threading.Event(), []
    worker.submit("kind", (computed.set() if n else "stale" for n in range(2)), seen.append)
    computed.wait()
    worker.call("kind", lambda: "fresh", seen.append)
    drain_until(worker, lambda: worker.is_idle)
    assert seen == ["fresh"]


def test_endless_work_can_be_cancelled(worker):
    seen = []
    worker.submit("endless", itertools.repeat(None), seen.append, priority=1)
    worker.call("waiting", lambda: "ran", seen.append)
    worker.cancel("endless")
    drain_until(worker, lambda: worker.is_idle)
    assert seen == ["ran"]


def test_an_error_arrives_as_a_result_and_the_thread_lives_on(worker, errors):
    seen = []
    worker.call("bad", lambda: 1 / 0, seen.append)
    worker.call("good", lambda: None, seen.append)
    drain_until(worker, lambda: worker.is_idle)
    assert [type(error) for error in errors] == [ZeroDivisionError]
    assert seen == [None]
