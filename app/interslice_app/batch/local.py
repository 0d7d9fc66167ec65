"""Runs cases on this computer."""

import os
import queue
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from interslice.device import get_runtime
from interslice_app.batch.cases import Case
from interslice_app.batch.messages import BatchConfig, Failure, Outcomes, Result
from interslice_app.batch.worker import WorkerProcess

_MOST_USUAL_JOBS = 4  # Each holds a whole scan.


def run_locally(cases: Sequence[Case], recipe: BatchConfig, jobs: int | None = None) -> Outcomes:
    get_runtime(recipe.device)  # With no device, say so once and not for every case.
    usual = min(os.cpu_count() or 1, _MOST_USUAL_JOBS)
    workers = [WorkerProcess() for _ in range(min(jobs or usual, len(cases)))]
    idle: queue.SimpleQueue[WorkerProcess] = queue.SimpleQueue()
    for each in workers:
        idle.put(each)

    def segment(case: Case) -> tuple[Case, Result | Failure]:
        worker = idle.get()
        try:
            return case, worker.segment(case, recipe)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    try:
        for done in as_completed([threads.submit(segment, each) for each in cases]):
            yield done.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for each in workers:
            each.close()
