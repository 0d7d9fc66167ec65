"""How every row is timed: we and the peer take turns, and medians are compared."""

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Row(NamedTuple):
    """Times are in seconds. `floor` and `target` are the most that ours over the peer's may be."""

    work: str
    peer: str
    ours: float
    theirs: float
    floor: float
    target: float
    remark: str = ""
    is_right: bool = True


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(*works, rounds=5, least_seconds=0):
    """The median seconds of each work, after one round that warms it up."""
    for work in works:
        work()
    times, deadline = [], time.perf_counter() + least_seconds
    while len(times) < rounds or time.perf_counter() < deadline:
        times.append([seconds(work) for work in works])
    return [statistics.median(each) for each in zip(*times, strict=True)]


def in_a_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()
