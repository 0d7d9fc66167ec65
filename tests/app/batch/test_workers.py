"""Real processes, and a real Dask cluster on loopback, with workers that are killed."""

import json
import logging
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

from cohorts import contents, summary, write_case, write_table
from commands import status

CASES = 12


@pytest.fixture
def start():
    """Starts a Python module. All that it has started in turn ends with the test."""

    def start(*words, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | streams
        command = [sys.executable, "-m", *words]
        started.append(psutil.Popen(command, text=True, start_new_session=True, **streams))
        return started[-1]

    started = []
    yield start
    for each in started:
        with suppress(ProcessLookupError):
            os.killpg(each.pid, signal.SIGKILL)
        each.communicate()


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """A table, and the files of an undisturbed run on this computer."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cohort"))
        write_table(*(f"{write_case(f'{n}', (n % 5, 23 - n // 5))},c{n}" for n in range(CASES)))
        assert status("batch", "cases.csv", "-o", "out", "--meshes") == 0
        return str(Path("cases.csv").absolute()), contents("out")


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


def batch(start, table, *words, **streams):
    run = start("interslice_app", "batch", table, "-o", "out", "--meshes", *words, **streams)
    until(lambda: list(Path("out").glob("*/preview.png")) or run.poll() is not None)
    return run


def test_a_worker_that_dies_costs_one_case_which_the_next_run_makes(start, local):
    table, wanted = local
    run = batch(start, table, "--jobs", "1")
    (worker,) = run.children()
    worker.kill()
    said, _ = run.communicate(timeout=120)
    assert run.returncode == 1
    assert "Its worker died with signal 9" in said
    assert sorted(each["status"] for each in summary()) == ["failed"] + ["ok"] * (CASES - 1)
    assert status("batch", table, "-o", "out", "--meshes") == 0
    assert contents("out") == wanted


def test_ctrl_c_leaves_a_summary_and_no_worker_and_a_terminal_sees_progress(start, local):
    screen, terminal = pty.openpty()
    with Path("screen").open("wb") as copy:
        reader = subprocess.Popen(["cat"], stdin=screen, stdout=copy, stderr=subprocess.DEVNULL)
    run = batch(start, local[0], "--jobs", "1", stderr=terminal)
    (worker,) = run.children()
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) == 130
    assert not worker.is_running()
    assert {each["status"] for each in summary()} >= {"not run"}
    os.close(screen), os.close(terminal)
    reader.wait(60)
    shown = Path("screen").read_text("utf-8")
    assert re.search(rf"Segmenting.*\d/{CASES}", shown)
    assert "Traceback" not in shown


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_local_run(start, local, capsys):
    table, wanted = local
    here = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
    quiet = {"stdout": subprocess.DEVNULL}
    start("dask", "scheduler", "--port", "0", "--scheduler-file", "s.json", *here, **quiet)
    until(lambda: Path("s.json").exists() and Path("s.json").read_text().endswith("}"))
    address = json.loads(Path("s.json").read_text())["address"]

    assert status("batch", table, "-o", "none", "--scheduler", address, "--wait", "0") == 1
    assert "no worker" in capsys.readouterr().err
    assert {each["status"] for each in summary("none")} == {"not run"}

    joining = "dask", "worker", address, "--nthreads", "1", "--no-nanny", *here
    workers = [start(*joining, "--name", str(n), **quiet) for n in range(2)]
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)
        run = batch(start, table, "--scheduler", address)
        busy = until(lambda: [at for at, tasks in client.processing().items() if tasks])
        doomed = workers[int(client.scheduler_info()["workers"][busy[0]]["name"])]
        orphans = until(doomed.children)
        doomed.kill()
    said, _ = run.communicate(timeout=120)
    assert f"The Dask worker {busy[0]} is gone" in said
    assert run.returncode == 0
    assert contents("out") == wanted
    until(lambda: all(map(has_ended, orphans)))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_cluster_that_cannot_be_used_is_refused(local, capsys, monkeypatch):
    monkeypatch.setattr("interslice_app.batch.cluster._CONNECT_SECONDS", 0.2)
    words = "batch", local[0], "-o", "out", "--scheduler"
    level = logging.getLogger("distributed").level
    assert status(*words, "unknown://127.0.0.1") == status(*words, "") == 2
    assert logging.getLogger("distributed").level == level < logging.CRITICAL
    assert "No Dask scheduler answers" in capsys.readouterr().err
    monkeypatch.delitem(sys.modules, "interslice_app.batch.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert status(*words, "tcp://127.0.0.1:8786") == 2
    assert "[cluster]" in capsys.readouterr().err
