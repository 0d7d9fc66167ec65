"""How every row is timed: we and the peer take turns, and medians are compared."""

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Row(NamedTuple):
    """One comparison with a peer, with the times in seconds.

    Our time over the peer's must be at most `floor`, if any, and should be at most `target`.
    """

    work: str
    peer: str
    ours: float
    theirs: float
    floor: float | None
    target: float
    note: str = ""
    is_right: bool = True


def seconds(work):
    """Return how long one call of `work` takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(*works, rounds=5, min_seconds=0):
    """Return the median seconds of each work, after one round that warms it up."""
    for work in works:
        work()
    times, deadline = [], time.perf_counter() + min_seconds
    while len(times) < rounds or time.perf_counter() < deadline:
        times.append([seconds(work) for work in works])
    return [statistics.median(samples) for samples in zip(*times, strict=True)]


def in_a_process(work, *arguments):
    """Call `work` in a fresh process, and return its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
