"""Runs cases on a Dask cluster, whose workers see the inputs under the same paths."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker

from interslice.errors import InputError
from interslice_app.batch.cases import Case
from interslice_app.batch.messages import BatchConfig, Failure, Interrupted, Outcomes, Result
from interslice_app.batch.worker import WorkerProcess

_CONNECT_SECONDS, _POLL_SECONDS = 10, 0.5
_LOST = "The connection to the Dask scheduler was lost."
_of_thread = threading.local()


def run_on_cluster(
    cases: Sequence[Case],
    recipe: BatchConfig,
    address: str,
    patience: float,
    say: Callable[[str], None],
) -> Outcomes:
    """`patience` is how many seconds the cluster may have no worker."""
    with _quiet_dask_logs(), _connect(address) as client:
        watch, done = _Watch(client, patience, say), queue.SimpleQueue[Any]()
        futures = client.map(_segment, cases, recipe=recipe, pure=False, key="interslice")
        waiting = dict(zip(futures, cases, strict=True))
        while futures:  # A worker keeps each result until its future is dropped.
            futures.pop().add_done_callback(done.put)
        while waiting:
            watch.look()
            with suppress(queue.Empty):
                future = done.get(timeout=_POLL_SECONDS)
                if future.status == "cancelled":
                    raise Interrupted(_LOST)
                if outcome := _outcome(future):
                    yield waiting.pop(future), outcome
                    future.release()
                else:
                    done.put(future)


@contextmanager
def _quiet_dask_logs() -> Iterator[None]:
    """Silence Dask's client within the block. What matters is reported here, in fewer words."""
    loggers = map(logging.getLogger, ("distributed", "distributed.client"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: No Dask scheduler answers there. Check the address."
        ) from error


def _segment(case: Case, recipe: BatchConfig) -> Result | Failure:
    """In a child of the Dask worker, or a case that crashes would take one worker after another."""
    if not hasattr(_of_thread, "worker"):
        _of_thread.worker = WorkerProcess()
    worker: WorkerProcess = _of_thread.worker
    return worker.segment(case, recipe)


def _outcome(future: Any) -> Result | Failure | None:
    """None if the result has gone with its worker, and is being made again."""
    try:
        outcome: Result | Failure = future.result(timeout=20 * _POLL_SECONDS)
    except TimeoutError:
        return None
    except KilledWorker:
        return Failure("Every Dask worker that took it died.")
    except Exception as error:
        return Failure(
            f"The cluster could not run it ({type(error).__name__}). "
            "The scheduler and the workers need the same Interslice as this computer."
        )
    return outcome


class _Watch:
    """Tells of workers that go. Dask itself gives their cases to others."""

    def __init__(self, client: Client, patience: float, say: Callable[[str], None]) -> None:
        self._client, self._patience, self._say = client, patience, say
        self._workers: set[str] | None = None
        self._looked, self._staffed = 0.0, time.monotonic()

    def look(self) -> None:
        now = time.monotonic()
        if now < self._looked + _POLL_SECONDS:
            return
        try:
            workers = set(self._client.nthreads())
        except Exception as error:  # Dask has no one type for a scheduler that is gone.
            raise Interrupted(_LOST) from error
        for each in sorted((self._workers or set()) - workers):
            self._say(f"The Dask worker {each} is gone. Others take over its cases.")
        if workers or self._workers:
            self._staffed = now
        if not workers and self._workers != workers:
            self._say(f"The cluster has no worker. Waiting {self._patience:g} s for one (--wait).")
        if not workers and now >= self._staffed + self._patience:
            raise Interrupted("The cluster has no worker.")
        self._workers, self._looked = workers, now
