"""Ctrl-C, kill -9, a full disk, and many runs at once, with real processes."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pandas as pd
import psutil
import pytest
from lab_tasks import pavlov, same_spikes

import tegmentum as tg
from tegmentum.cli import main

COMMAND = [sys.executable, "-m", "tegmentum"]
LONG = ["bandit", "--episodes", "500000"]


@pytest.fixture
def start(tmp_path):
    """Start a command as a terminal would: in a process group of its own, which hears Ctrl-C."""
    started = []

    def start(*arguments, **environment):
        started.append(
            subprocess.Popen(
                [*COMMAND, *arguments],
                cwd=tmp_path,
                env=os.environ | {"TMPDIR": str(tmp_path)} | environment,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stop(process, send, number):
    """Signal a command, see all its descendants end, and return its standard error."""
    family = psutil.Process(process.pid).children(recursive=True)
    assert family
    send(process.pid, number)
    error = process.communicate(timeout=120)[1]
    until(lambda: not any(map(alive, family)))
    return error


def simulating(process):
    """Whether a command's simulator is well past the settling that comes before the first trial."""
    with suppress(psutil.NoSuchProcess):  # a compiler that has just ended
        children = psutil.Process(process.pid).children()
        return any(child.name() == "main" and child.cpu_times().user > 1.5 for child in children)


def test_after_ctrl_c_the_finished_trials_open_and_plot(start, tmp_path):
    process = start("run", *LONG, "--out", "run")
    until(lambda: simulating(process))
    error = stop(process, os.killpg, signal.SIGINT)
    assert process.returncode == 130 and "finished trials are in run" in error and "Traceback" not in error
    result = tg.load(tmp_path / "run")
    assert not result.recording.complete and len(result.trials) == len(result.recording.choices) > 0
    assert main(["plot", str(tmp_path / "run")]) == 0 and (tmp_path / "run" / "behaviour.png").exists()


def test_a_killed_run_leaves_no_file_and_no_process(start, tmp_path):
    process = start("run", *LONG, "--out", "run")
    until(lambda: simulating(process))
    stop(process, os.kill, signal.SIGKILL)
    assert list(tmp_path.rglob("*")) == [tmp_path / "run"]


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_a_stopped_sweep_keeps_its_finished_runs_and_no_worker(start, tmp_path, send, number):
    process = start("sweep", "bandit", "--vary", "episodes=2,100000,90000", "--jobs", "2", "--out", "out")
    until(lambda: any(tmp_path.glob("out/episodes*")))
    error = stop(process, send, number)
    assert "Traceback" not in error and (process.returncode == 130) == (number == signal.SIGINT)
    (finished,) = tmp_path.glob("out/*/recording.nwb")
    assert same_spikes(tg.load(finished.parent), tg.run(tg.doya2002(), tg.task("bandit").with_episodes(2)))
    written = finished.stat().st_mtime_ns
    tg.sweep(tg.doya2002(), tg.task("bandit"), {"episodes": [2, 3]}, out=tmp_path / "out", jobs=1)
    assert list(pd.read_csv(tmp_path / "out" / "results.csv")["trials"]) == [2, 3]
    assert finished.stat().st_mtime_ns == written


@contextmanager
def room_for(size):
    """No file can grow past this many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_nothing_that_passes_for_a_run(tmp_path):
    result = tg.run(tg.doya2002(), pavlov(), out=tmp_path / "earlier", figures=False)
    size = (tmp_path / "earlier" / "recording.nwb").stat().st_size
    for room, culprit in ((1000, "brain.npz"), (size - 20_000, "recording.nwb")):
        with pytest.raises(tg.TegmentumError, match=f"cannot write .*{culprit}"), room_for(room):
            result.save(tmp_path / "run")
    with pytest.raises(tg.TegmentumError, match=r"cannot write .*spikes"), room_for(size):
        tg.run(tg.doya2002(), pavlov({"trials": 1000}), out=tmp_path / "run")
    assert [path.name for path in tmp_path.iterdir()] == ["earlier"]
    assert same_spikes(result, tg.load(tmp_path / "earlier"))


def test_a_full_disk_stops_a_sweep_at_once(tmp_path):
    tg.run(tg.doya2002(), pavlov({"trials": 1}), out=tmp_path / "earlier", figures=False)
    size = (tmp_path / "earlier" / "recording.nwb").stat().st_size
    with pytest.raises(tg.TegmentumError, match=r"^cannot write .*recording.nwb"), room_for(size - 20_000):
        tg.sweep(tg.doya2002(), pavlov({"trials": 1}), seeds=2, out=tmp_path / "out", jobs=1)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"sweep.json", "results.csv"}
    assert list(pd.read_csv(tmp_path / "out" / "results.csv")["error"]) == ["not run yet"] * 2


@pytest.mark.seeds
def test_eight_runs_start_at_once_on_a_cold_cache(start, tmp_path):
    command, cache = ("run", "bandit", "--episodes", "3", "--no-figures"), tmp_path / "cache"
    processes = [start(*command, TEGMENTUM_CACHE=str(cache)) for _ in range(8)]
    assert [(p.communicate(timeout=600)[1], p.returncode) for p in processes] == [("", 0)] * 8
    summaries = [path.read_text() for path in tmp_path.glob("runs/*/summary.json")]
    assert len(summaries) == 8 and len(set(summaries)) == 1 and len(list(cache.glob("*/main"))) == 1
