"""The worker that runs long work on a thread."""

import itertools
import threading

import pytest

from interslice.progress import check_cancelled
from interslice_app.jobs import Worker
from ticking import tick_until


@pytest.fixture
def errors():
    return []


@pytest.fixture
def worker(errors):
    made = Worker("test", errors.append)
    yield made
    made.close()


def test_urgent_work_goes_first_and_equals_take_turns(worker):
    gate, seen = threading.Event(), []
    worker.submit("gate", (gate.wait(30) and None for _ in [0]), seen.append, priority=9)
    worker.submit("low", iter("zz"), seen.append)
    worker.submit("a", iter("aa"), seen.append, priority=1)
    worker.submit("b", iter("bb"), seen.append, priority=1)
    gate.set()
    tick_until(worker.drain, lambda: worker.is_idle)
    assert "".join(seen) == "ababzz"


def test_results_of_a_replaced_job_never_arrive(worker):
    computed, seen = threading.Event(), []
    worker.submit("kind", (computed.set() if n else "stale" for n in range(2)), seen.append)
    assert computed.wait(30)
    worker.call("kind", lambda: "fresh", seen.append)
    tick_until(worker.drain, lambda: worker.is_idle)
    assert seen == ["fresh"]


def test_endless_work_can_be_cancelled(worker):
    seen = []
    worker.submit("endless", itertools.repeat(None), seen.append, priority=1)
    worker.call("waiting", lambda: "ran", seen.append)
    worker.cancel("endless")
    tick_until(worker.drain, lambda: worker.is_idle)
    assert seen == ["ran"]


def test_an_error_arrives_as_a_result_and_the_thread_lives_on(worker, errors):
    seen = []
    worker.call("bad", lambda: 1 / 0, seen.append)
    worker.call("good", lambda: None, seen.append)
    tick_until(worker.drain, lambda: worker.is_idle)
    assert [type(error) for error in errors] == [ZeroDivisionError]
    assert seen == [None]


def test_the_end_and_an_awaited_step_wake_with_the_result_ready(errors):
    woken, gate, seen = threading.Semaphore(0), threading.Event(), []

    def steps():
        yield from ("early", "awaited")
        gate.wait(30)
        yield "last"

    worker = Worker("test", errors.append, woken.release)
    worker.submit("kind", steps(), seen.append, is_awaited=lambda step: step == "awaited")
    assert woken.acquire(timeout=30)
    worker.drain()
    assert seen == ["early", "awaited"]
    gate.set()
    assert woken.acquire(timeout=30)
    worker.drain()
    assert worker.is_idle
    worker.close()


def test_delayed_work_runs_in_the_end_and_holds_up_nothing(worker):
    seen = []
    worker.submit("far off", iter("x"), seen.append, priority=9, delay=3600)
    worker.submit("soon", iter("a"), seen.append, delay=0.01)
    tick_until(worker.drain, lambda: seen)
    assert seen == ["a"]
    assert worker.is_running("far off")


def test_a_failing_callback_ends_its_own_job_and_no_other(worker, errors):
    own, seen = [], []
    worker.submit("endless", itertools.count(), lambda n: 1 / n, on_error=own.append)
    worker.call("bad end", lambda: {}, lambda found: found["missing"])
    worker.submit("good", iter("abc"), seen.append)
    tick_until(worker.drain, lambda: worker.is_idle)
    assert [type(error) for error in own + errors] == [ZeroDivisionError, KeyError]
    assert seen == ["a", "b", "c"]


@pytest.mark.parametrize("is_atomic", [False, True])
def test_a_cancelled_step_gives_up_at_its_next_check_unless_it_is_atomic(worker, errors, is_atomic):
    begun, cancelled, seen = threading.Event(), threading.Event(), []

    def work():
        check_cancelled()
        begun.set()
        cancelled.wait(30)
        check_cancelled()
        seen.append("went on")

    worker.call("long", work, seen.append, is_atomic=is_atomic)
    assert begun.wait(30)
    worker.cancel("long")
    worker.call("next", lambda: check_cancelled() or "next", seen.append)
    cancelled.set()
    tick_until(worker.drain, lambda: worker.is_idle)
    assert seen == (["went on", "next"] if is_atomic else ["next"])
    assert not errors
