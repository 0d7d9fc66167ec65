"""Drives a session as the window's timer would, for tests that have no window."""

import time


def tick_until(tick, condition, seconds=60):
    """Call `tick` until `condition` holds. The deadline is there only to end a test that hangs."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.001)
        tick()


def let_work_advance(session, tick, random):
    """Take in none, some or all of the results of the work under way, as `random` decides.

    Results enter a session only on a tick. So with none, the next edit meets work that is still
    running, however quick the machine is.
    """
    scheduler, before = session.scheduler, session.changes.work
    conditions = [
        lambda: True,
        lambda: session.changes.work != before or scheduler.worker.is_idle,
        lambda: not scheduler.is_filling,
    ]
    tick_until(tick, conditions[random.choice(3, p=(0.4, 0.4, 0.2))])
