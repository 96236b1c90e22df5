"""Signals, a simulator that dies, a full disk, and many runs at once, with real processes."""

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
from tegmentum.circuits.checkpoint import fingerprint, read_brain, write_brain
from tegmentum.cli import main
from tegmentum.experiments.animal import Animal
from tegmentum.experiments.stopping import StopRequest

COMMAND = [sys.executable, "-m", "tegmentum"]
LONG = ["bandit", "--episodes", "500000"]
HUNG_WORLD = """
import pathlib, time, gymnasium

class World(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)
    steps = 0

    def reset(self, **_):
        return 0, {}

    def step(self, action):
        self.steps += 1
        if self.steps > 3:
            pathlib.Path("hung").touch()
            time.sleep(1000)
        return 0, 1.0, True, False, {}

gymnasium.register("Hung-v0", World)
"""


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


def busy_simulator(process):
    """A command's simulator, once it is well past the settling that comes before the first trial."""
    with suppress(psutil.NoSuchProcess):  # a compiler that has just ended
        for child in psutil.Process(process.pid).children():
            if child.name() == "main" and child.cpu_times().user > 1.5:
                return child


def signal_all(pid, number):
    """Signal every process of a job, as SLURM does."""
    parent = psutil.Process(pid)
    for process in (*parent.children(recursive=True), parent):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (signal_all, signal.SIGTERM), (os.kill, signal.SIGHUP)]
)
def test_a_signal_keeps_the_finished_trials_and_the_brain(start, tmp_path, send, number):
    process = start("run", *LONG, "--out", "run")
    until(lambda: busy_simulator(process))
    error = stop(process, send, number)
    assert process.returncode == 128 + number
    assert "finished trials are in run" in error and "Traceback" not in error and "simulator" not in error
    result = tg.load(tmp_path / "run")
    assert not result.recording.complete and len(result.trials) == len(result.recording.choices) > 0
    assert result.brain.learned
    if number == signal.SIGINT:
        assert main(["plot", str(tmp_path / "run")]) == 0 and (tmp_path / "run" / "behaviour.png").exists()


@pytest.mark.parametrize(("fault", "status"), [("dies", 1), ("hangs", 130)])
def test_a_lost_simulator_leaves_the_run_as_it_was_at_its_last_checkpoint(
    start, tmp_path, monkeypatch, fault, status
):
    # With certain rewards, a shorter run has the same first trials.
    process = start("run", *LONG, "--set", "task.left=1", "--set", "task.right=0", "--out", "run")
    until(lambda: busy_simulator(process))
    if fault == "dies":
        busy_simulator(process).kill()
    else:
        busy_simulator(process).suspend()
        press_ctrl_c_twice(process, after=1)
    error = process.communicate(timeout=120)[1]
    assert process.returncode == status and "finished trials are in run" in error and "Traceback" not in error
    kept = tg.load(tmp_path / "run")
    assert not kept.recording.complete and kept.recording.duration > kept.trials["stop_time"].max()
    brains, play = [], Animal.play

    def note_the_brain(animal, *trial):
        brains.append(animal.simulation.current_brain())
        play(animal, *trial)

    monkeypatch.setattr(Animal, "play", note_the_brain)
    whole = tg.run(tg.doya2002(), tg.task("bandit", left=1, right=0).with_episodes(len(kept.trials) + 1))
    pd.testing.assert_frame_equal(kept.recording.choices, whole.recording.choices[:-1])
    assert fingerprint(kept.brain) == fingerprint(brains[-1]) != fingerprint(brains[-2])


def press_ctrl_c_twice(process, after=0):
    for pause in (after, 1):
        time.sleep(pause)
        os.killpg(process.pid, signal.SIGINT)


@pytest.mark.parametrize("sender", ["user", "scheduler"])
def test_a_hung_environment_can_be_ended(start, tmp_path, sender):
    (tmp_path / "hung_world.py").write_text(HUNG_WORLD)
    process = start("run", "gym:hung_world:Hung-v0", "--out", "run")
    until((tmp_path / "hung").exists)
    if sender == "user":
        press_ctrl_c_twice(process)
    else:
        process.terminate()
    assert "3 finished trials are in run" in process.communicate(timeout=60)[1]
    assert len(tg.load(tmp_path / "run").trials) == 3


def test_a_killed_run_leaves_no_file_and_no_process(start, tmp_path):
    process = start("run", *LONG, "--out", "run")
    until(lambda: busy_simulator(process))
    stop(process, os.kill, signal.SIGKILL)
    assert list(tmp_path.rglob("*")) == [tmp_path / "run"]


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (signal_all, signal.SIGTERM), (os.kill, signal.SIGKILL)]
)
def test_a_stopped_sweep_keeps_its_finished_runs_and_no_worker(start, tmp_path, send, number):
    process = start("sweep", "bandit", "--vary", "episodes=2,100000,90000", "--jobs", "2", "--out", "out")
    until(lambda: any(tmp_path.glob("out/episodes*")))
    error = stop(process, send, number)
    assert "Traceback" not in error
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number and "resumes" in error
        assert pd.read_csv(tmp_path / "out" / "results.csv")["trials"][0] == 2
    (finished,) = tmp_path.glob("out/*/recording.nwb")
    assert same_spikes(tg.load(finished.parent), tg.run(tg.doya2002(), tg.task("bandit").with_episodes(2)))
    written = finished.stat().st_mtime_ns
    tg.sweep(tg.doya2002(), tg.task("bandit"), {"episodes": [2, 3]}, out=tmp_path / "out", jobs=1)
    assert list(pd.read_csv(tmp_path / "out" / "results.csv")["trials"]) == [2, 3]
    assert finished.stat().st_mtime_ns == written


def test_a_signal_that_is_ignored_or_handled_by_the_program_is_left_so():
    for handler in (signal.SIG_IGN, lambda *_: None):
        before = signal.signal(signal.SIGHUP, handler)
        try:
            with StopRequest() as request:
                signal.raise_signal(signal.SIGHUP)
        finally:
            assert signal.signal(signal.SIGHUP, before) is handler
        assert request.stop is None


def test_a_signal_while_saving_waits_until_all_is_saved(tmp_path, monkeypatch):
    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        write_brain(*arguments)

    monkeypatch.setattr("tegmentum.experiments.result.write_brain", interrupted)
    with pytest.raises(KeyboardInterrupt) as stopped:
        tg.run(tg.doya2002(), pavlov(), out=tmp_path)
    assert same_spikes(stopped.value.result, tg.load(tmp_path)) and tg.load(tmp_path).recording.complete


@contextmanager
def room_for(size):
    """No file can grow past this many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_keeps_the_small_files(tmp_path):
    def names(folder):
        return {path.name for path in (tmp_path / folder).iterdir()}

    result = tg.run(tg.doya2002(), pavlov(), out=tmp_path / "earlier", figures=False)
    tables = {"summary.json", "trials.csv"}
    for culprit, kept in (("brain.npz", tables), ("recording.nwb", tables | {"brain.npz"})):
        room = (tmp_path / "earlier" / culprit).stat().st_size - 2000
        with pytest.raises(tg.TegmentumError, match=f"cannot write .*{culprit}"), room_for(room):
            result.save(tmp_path / culprit)
        assert names(culprit) == kept
    with pytest.raises(tg.TegmentumError, match=r"cannot write the run's"), room_for(room):
        tg.run(tg.doya2002(), pavlov({"trials": 1000}), out=tmp_path / "long")
    assert names("long") == {"trials.csv", "brain.npz"} and read_brain(tmp_path / "long").learned
    assert 0 < len(pd.read_csv(tmp_path / "long" / "trials.csv")) < 1000


def test_a_fault_in_the_measures_does_not_cost_the_recording(tmp_path, monkeypatch):
    monkeypatch.setattr("tegmentum.experiments.summaries.trial_table", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tg.run(tg.doya2002(), pavlov(), out=tmp_path)
    assert same_spikes(tg.load(tmp_path), tg.run(tg.doya2002(), pavlov()))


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
