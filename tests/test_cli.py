"""The commands, as a user types them."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tegmentum as tg
from tegmentum.cli import main
from tegmentum.errors import RangeWarning

TASK = """
iti = 1.5
variables.delay = 1
trial.paired = { cues = { name = "=tone $1", duration = 0.5 }, outcomes = { at = "$delay" } }
phase.trials = 4
"""
BROKEN_WORLD = """
import gymnasium

class World(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)
    steps = 0

    def reset(self, **_):
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, 1.0 if self.steps < 4 else float("nan"), True, False, {}

gymnasium.register("Broken-v0", World, disable_env_checker=True)
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task.toml").write_text(TASK)


def test_a_run_is_continued_drawn_and_compared(tmp_path, capsys):
    first = "a é/$(run) 1"
    changes = [
        "--lesion",
        "snc=0.2",
        "--set",
        "snc.rate=6",
        "--set",
        "task.delay=0.8",
        "--drug",
        "d2_block=0.5",
    ]
    assert main(["run", "task.toml", "--out", first, "--no-figures", "--episodes", "3", *changes]) == 0
    assert {path.name for path in (tmp_path / first).iterdir()} == {
        "brain.npz", "recording.nwb", "summary.json", "trials.csv",
    }  # fmt: skip
    events = tg.load(first).recording.events.groupby("kind")["time"].first()
    assert events["outcome"] - events["cue"] == pytest.approx(0.8)
    assert capsys.readouterr().out.split("\n")[0] == first

    assert main(["run", "task.toml", "--from", first, "--no-figures"]) == 0
    said = capsys.readouterr().out
    assert "snc: lesioned from 0% to 20%" in said and "to 6 Hz" in said and "d2" not in said
    assert "runs/task-1" in said and "rest.snc (Hz)" in said

    before = (tmp_path / first / "recording.nwb").read_bytes()
    assert main(["run", "task.toml", "--out", first]) == 2
    assert "already holds a run" in capsys.readouterr().err
    assert main(["plot", first]) == 0
    assert (tmp_path / first / "recording.nwb").read_bytes() == before
    assert (tmp_path / first / "populations.svg").exists()

    (tmp_path / "mine.csv").write_text("time,rate\n-0.1,5\n0,9\n0.1,20\n0.2,8\n0.3,5\n")
    assert main(["compare", first, "mine.csv", "--align", "outcome"]) == 0
    assert json.loads((tmp_path / first / "compare-mine.json").read_text())[0]["r"] > 0.5

    (tmp_path / "small.toml").write_text("set.patch.cells = 7")
    assert main(["run", "task.toml", "--from", first, "--circuit", "small.toml"]) == 2
    assert "cortex:patch" in capsys.readouterr().err


def test_the_command_draws_what_python_does(tmp_path):
    assert main(["run", "task.toml", "--out", "command"]) == 0
    tg.run(tg.doya2002(), tg.task("task.toml")).save("python")
    command, python = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).glob("*.??g")}
        for folder in ("command", "python")
    )
    assert {"wiring.png", "dopamine.svg"} <= set(python) and command == python


def test_ctrl_c_while_drawing_costs_only_figures(monkeypatch, capsys):
    monkeypatch.setattr("tegmentum.plots.save", lambda *_: signal.raise_signal(signal.SIGINT))
    assert main(["run", "task.toml", "--out", "run"]) == 130
    assert "interrupted" in capsys.readouterr().err and tg.load("run").recording.complete


def test_a_world_that_fails_leaves_its_finished_trials(tmp_path, monkeypatch, capsys):
    (tmp_path / "broken_world.py").write_text(BROKEN_WORLD)
    monkeypatch.syspath_prepend(tmp_path)
    assert main(["run", "gym:broken_world:Broken-v0", "--out", "run"]) == 1
    assert "3 finished trials are in run" in capsys.readouterr().err
    assert tg.load("run").summary["complete"] == 0 and len(pd.read_csv("run/trials.csv")) == 3


def test_a_rest_far_from_the_cells_setting_is_warned_of(capsys):
    assert main(["run", "task.toml", "--no-figures"]) == 0
    assert capsys.readouterr().err == ""
    assert main(["run", "task.toml", "--no-figures", "--drive", "snc=-2"]) == 0
    assert capsys.readouterr().err.count("warning: snc rests at") == 1
    assert main(["sweep", "task.toml", "--vary", "drive.snc=0,-2", "--jobs", "1", "--out", "swept"]) == 0
    assert "warning: in 1 of 2 runs, such as drive.snc=-2.0_seed=0: snc rests at" in capsys.readouterr().err
    assert list(pd.read_csv("swept/results.csv")["warning.error_off_rest"]) == [0, 1]
    with pytest.warns(RangeWarning, match="snc rests at") as warned:
        tg.run(tg.doya2002(), tg.task("task.toml"), drive={"snc": -2})
    assert warned[0].filename == __file__


def test_reproduce_scores_the_circuit_that_is_named(capsys):
    names = ["schultz1997", "waelti2001", "--skip", "waelti2001"]
    assert main(["reproduce", *names, "--circuit", "parkinsons", "--jobs", "1", "--out", "card"]) == 0
    card = json.loads(Path("card/scorecard.json").read_text())
    assert (card["circuit"], card["lesion"]) == ("parkinsons", tg.preset("parkinsons").lesions)
    assert [found["name"] for found in card["findings"]] == ["schultz1997"]
    assert "schultz1997" in capsys.readouterr().out


def test_a_listed_task_can_be_copied(tmp_path, capsys):
    assert main(["list"]) == 0
    assert "conditioning" in [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert main(["list", "bandit"]) == 0
    (tmp_path / "bandit.toml").write_text(capsys.readouterr().out)
    assert tg.task("bandit.toml") == tg.task("bandit")


def test_describe_shows_every_name_and_each_change(tmp_path, capsys):
    assert (
        main(["describe", "--circuit", "parkinsons", "--set", "snc.rate=7", "--lesion", "stn", "--out", "d"])
        == 0
    )
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert {*tg.doya2002().parts, *tg.doya2002().all_parameters} <= set(lines)
    assert (
        "7 Hz" in lines["snc.rate"] and "[set by the user]" in lines["snc.rate"] and "100%" in lines["stn:"]
    )
    assert "lesioned" in (tmp_path / "d" / "wiring.svg").read_text()
    for part, expected in {
        "snc": "dv/dt",
        "cortex:patch": "factor",
        "dopamine": "reuptake",
        "drugs": "d2_block",
    }.items():
        assert main(["describe", part]) == 0
        assert expected in capsys.readouterr().out


REFUSALS = {
    "rnu": "did you mean 'run'",
    "run": "TASK",
    "run condtioning": "did you mean 'conditioning'",
    "run missing.toml": "missing.toml",
    "run task.toml --lesoin snc": "did you mean '--lesion'",
    "run task.toml --lesion habenla": "did you mean 'habenula'",
    "run task.toml --lesion snc=half": "half",
    "run task.toml --set snc.rate": "NAME=NUMBER",
    "run task.toml --set snc.rate=nan": "snc.rate",
    "run task.toml --set task.dealy=2": "did you mean 'delay'",
    "run task.toml --episodes 0": "--episodes",
    "run task.toml --from nowhere": "nowhere",
    "run task.toml --circuit parkinson": "did you mean 'parkinsons'",
    "run task.toml --set scale=100 --set cortex.cells=100000": "limit",
    "sweep task.toml --vary snc.rate=5,-1": "snc.rate",
    "sweep task.toml --vary snc.rate=5,fast": "'fast'",
    "sweep task.toml --vary snc.rate=5 --vary snc.rate=6": "twice",
    "sweep task.toml --vary lesion=none,habenla": "did you mean 'habenula'",
    "sweep task.toml --seeds 1000000000000": "100,000",
    "study task.toml": "needs a treatment",
    "atlas task.toml --only cortex:pach": "did you mean 'cortex:patch'",
    "describe habenla": "did you mean 'habenula'",
    "describe snk": "did you mean 'snc' or ",
    "list bandti": "did you mean 'bandit'",
    "run task.toml --out .": "not empty",
    "sweep task.toml --out .": "not empty",
    "plot nowhere": "nowhere",
    "reproduce shultz1997": "did you mean 'schultz1997'",
    "reproduce 99": "unknown finding '99'",
    "reproduce --lesion habenla": "did you mean 'habenula'",
    "reproduce --circuit parkinson": "did you mean 'parkinsons'",
    "reproduce --skip shultz1997": "did you mean 'schultz1997'",
    "reproduce --out .": "not empty",
    "compare nowhere mine.csv": "nowhere",
    "compare task.toml task.toml": "no header row has a column 'time'",
}


@pytest.mark.parametrize(("command", "message"), REFUSALS.items())
def test_a_mistake_is_refused_in_a_line_and_leaves_nothing(command, message, tmp_path, capsys):
    assert main(command.split()) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["task.toml"]


def test_a_missing_compiler_is_explained_and_leaves_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert main(["run", "task.toml"]) == 1
    assert "C++ compiler" in capsys.readouterr().err and not (tmp_path / "runs").exists()


def test_running_out_of_memory_is_explained_and_leaves_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tegmentum.experiments.session.Simulation", lambda *_: bytearray(2**60))
    assert main(["run", "task.toml"]) == 1
    assert "out of memory" in capsys.readouterr().err and not (tmp_path / "runs").exists()


def test_runs_without_figures_import_no_matplotlib(tmp_path):
    script = """
import sys
from tegmentum.cli import main
for command in ("run bandit --no-figures", "sweep bandit --jobs 1"):
    assert main([*command.split(), "--episodes", "2"]) == 0
assert "matplotlib" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_help_lists_and_refusals_import_nothing_slow():
    script = f"""
import contextlib, sys
from tegmentum.cli import main
for command in {["--help", "run --help", "list", "describe", *REFUSALS]}:
    with contextlib.suppress(SystemExit):
        main(command.split())
sys.exit(" ".join({{"brian2", "pynwb", "pandas", "matplotlib"}} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr.splitlines()[-1]
