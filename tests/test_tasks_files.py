"""Task files and tables as people write them, well and badly."""

import json
import math
import re
import tomllib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tegmentum import tasks
from tegmentum.analysis import references
from tegmentum.errors import InputError
from tegmentum.tables import read_table

TRIAL = "[trial.a]\n"
LETTERS = st.characters(codec="utf-8", exclude_characters="\0")
ARMS = "arms = {a = 1, b = 0}\n"


def load(folder, text, **others):
    for name, content in others.items():
        (folder / name.replace("_", ".")).write_bytes(content.encode())
    (folder / "mine.toml").write_bytes(text.encode())
    return tasks.load(folder / "mine.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TRIAL + "outcomes = [{at = 1, probability = 90}]",
            "trial.a.outcomes[1].probability: should be less",
        ),
        (TRIAL + "outcomes = [{at = -1}]", "outcomes[1].at: should be greater than or equal to 0, not -1"),
        (TRIAL + "outcomes = [{at = 1, amount = nan}]", "amount[1]: should be a finite number"),
        (TRIAL + "outcomes = [{at = true}]", "at: should be a number, not true"),
        (TRIAL + "outcomes = [{at = 1e9}]", "3600"),
        (TRIAL + "outcomes = [{amount = 1}]", "'at' is missing"),
        (TRIAL + "outcomes = [{at = '$dely'}]\n[variables]\ndelay = 1", "did you mean 'delay'"),
        (TRIAL + "outcoms = []", "did you mean 'outcomes'"),
        (TRIAL + "duration = 1\noutcomes = [{at = 2}]", "ends before the event at 2 s"),
        (TRIAL + "cues = [{name = 'x'}, {name = 'x', at = 0.5}]", "still on"),
        (TRIAL + "[[phase]]\ntrials = {aa = 1}", "unknown trial type 'aa'"),
        (TRIAL + "[[phase]]\ntrials = {a = -1}", "phase[1].trials.a: should be greater"),
        (TRIAL + "[[phase]]\ntrials = 10_000_000", "1000000"),
        (TRIAL + "[[phase]]\ntrials = 0", "no trials"),
        (TRIAL + "[[phase]]\nlesion = ['snc=60']", "lesion.snc: should be less than or equal to 1"),
        (TRIAL + "[[phase]]\nwindow = [{event = 'cue', name = 'x', duration = 1}]", "unknown cue name 'x'"),
        (TRIAL + "outcomes = {at = {from = 3, to = 1}}", "at: to = 1 is before from = 3"),
        (TRIAL + "outcomes = {at = {from = 3}}", "at: give { among"),
        (TRIAL + "outcomes = {at = {form = 3}}", "did you mean 'from'"),
        (TRIAL + "outcomes = {at = [1, -1]}", "at[2]: should be greater"),
        (TRIAL + "outcomes = {at = []}", "at least 1 item"),
        (TRIAL + "outcomes = {at = {among = [1, 2], weights = [1]}}", "weights needs 2 numbers"),
        (TRIAL + "cues = {name = 'tone'}\noutcomes = {after_offset = 'ton'}", "did you mean 'tone'"),
        (TRIAL + "cues = {name = 'x', after_onset = 'x'}", "unknown earlier cue 'x'"),
        (TRIAL + "cues = {name = 'x', duration = {to = 1}}", "duration is at least"),
        (TRIAL + "cues = [{name = 'x', duration = [1, 3]}, {name = 'x', at = 2}]", "still on"),
        ("cue.ton.features = ['a']\n" + TRIAL + "cues = {name = 'tone'}", "did you mean 'tone'"),
        ("cue.x.place = 1\n" + TRIAL + "cues = {name = 'x'}", "a continuum and a place"),
        ("context = 'x'\n" + TRIAL + "cues = {name = 'x'}", "both a context and a cue"),
        ("iti = [5, 3]\n" + TRIAL, "iti: give one number or [lowest, highest]"),
        ("iti = 3600\nepisodes = 100000\n" + TRIAL, "seconds is over the limit"),
        ("iti = 1,5", "line 1"),
        ("iti = 1\nITI = 2", "given twice"),
        ("", "needs one of these keys"),
        ("kind = 'bandet'", "did you mean 'bandit'"),
        ("arms = {a = 80, b = 20}", "arms.a: should be less than or equal to 1, not 80"),
        ("arms = {a = {probability = 80}, b = 0}", "arms.a.probability"),
        (ARMS + "[[phase]]\narms = {aa = 1}", "unknown arm 'aa'"),
        ("grid = '..G'", "no start"),
        ("grid = 'S?G'", "unknown symbol '?'"),
        ('grid = "S.G\\n.."', "row 2 has 2 cells"),
        ("grid = 'absent.txt'", "cannot read"),
        pytest.param(f"grid = 'S{'.' * 6000}'", "over the limit of 5,000", id="huge grid"),
        ("grid = 'S,,G'", "row 1 has an empty cell"),
        ('grid = "S;.;\\n;.;G"', "row 2 has an empty cell"),
        ("transitions = [{state = 'start', next = 'strat'}]", "did you mean 'start'"),
        ("transitions = [{state = 's', probability = 0.9}]", "add up to 0.9"),
        ("transitions = [{state = 'a', next = 'a'}, {state = 'A'}]", "did you mean 'a'"),
        (TRIAL + 'cues = {name = "a\\u0000b"}', "NUL character"),
        ('arms = {"a\\u0000" = 1, b = 0}', "NUL character"),
        ("levers = {press = {cue = 'light'}}", "unknown cue 'light'"),
        ("gym = 'CartPol-v1'", "Did you mean: `CartPole`"),
        ("gym = 'Pendulum-v1'", "Box action space"),
        ("gym = 'CartPole-v1'\nplace_cells = 100", "place cells is over the limit"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.toml.*{re.escape(message)}") as caught:
        load(tmp_path, text)
    assert "\n" not in str(caught.value)


def test_unknown_tasks_and_variables():
    with pytest.raises(InputError, match="did you mean 'conditioning'"):
        tasks.load("conditoning")
    with pytest.raises(InputError, match="did you mean 'delay'"):
        tasks.load("conditioning", dealy=1)


def test_a_windows_file_with_other_letter_case(tmp_path):
    text = tasks.source("conditioning").replace("cues", "Cues").replace("[trial", "[TRIAL")
    task = load(tmp_path, "\ufeff" + text.replace("\n", "\r\n"))
    assert (task.name, task.cues, task.n_trials) == ("mine", ("tone",), 230)


def test_files_beside_the_task_are_inlined(tmp_path):
    grid = load(tmp_path, "grid = 'maze.csv'", maze_csv="\ufeffs;.;g\r\n;;\r\n#;.;.\r\n")
    rows = "My world\n\nFrom;Next State;P;Reward\n;;;\nA;B;0,25;-1,5\nA;;75%;\nB;;1;2\n"
    table = load(tmp_path, "transitions = 'rows.csv'", rows_csv=rows)
    assert tasks.from_dict(grid.to_dict()).states == ("x1y2", "x2y2", "x2y1", "x3y1")
    assert list(tasks.from_dict(table.to_dict()).mdp().rewards.ravel()) == [-0.375, 2, 0]
    with pytest.raises(InputError, match="did you mean 'reward'"):
        load(tmp_path, "transitions = 'rows.csv'", rows_csv="state,next,rewrd\nA,,1\n")


def read(folder, text):
    (path := folder / "psth.csv").write_bytes(text.encode())
    return read_table(path, {"time": ["time_s"], "rate": ["hz"]}, {"sem": []}, positional=["time", "rate"])


@pytest.mark.parametrize(
    "text",
    [
        "time,rate\n-0.5,1.234\n1000,2",
        "\ufeffCell 3, rate\r\n\r\nHz,Time (s),note\r\n1.234,-5e-1,x\r\n,,\r\n2,1000\r\n",
        "sep=;\ntime;rate;\n\N{MINUS SIGN}0,5;1,234;\n1.000,0;2;",
        'time,rate\n"-0,5","1,234"\n1000,2',
        'time\trate\n-0.5\t1.234\n"1,000"\t2',
        "  -5.0000000e-01   1.2340000e+00\n   1.0000000e+03   2.0000000e+00 \n",
        "-0.5,1.234\n1000,2",
    ],
)
def test_a_table_in_any_dress(tmp_path, text):
    table = read(tmp_path, text)
    assert (table.numbers("time"), table.numbers("rate")) == ([-0.5, 1000], [1.234, 2])
    assert all(map(math.isnan, table.numbers("sem", blank=math.nan)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time;rate\n1;1,234", "line 2: rate '1,234' could have a decimal mark or a thousands mark"),
        ('time,rate\n1,"1,234"', "could have a decimal mark"),
        ("time,rate\n0,5,1,5", "line 2: 4 cells under 2"),
        ("time,rate\n1,NaN", "line 2: rate 'NaN' is not a number"),
        ("time,spikes\n1,2", "'rate' or 'hz'"),
        ("time,rate,hz\n1,2,3", "mean the same"),
        ("time,rate\n", "no rows"),
        ("time,rate\n1,2\nFrom cell 3", "line 3: 'From cell 3' is not a row"),
        ("cell,time,rate\na,1,2\nTotal,1,2", "line 3: 'Total' looks like a summary"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text).numbers("rate")


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.text(LETTERS, min_size=1, max_size=20) | st.sampled_from(["$x", "=1+1", "*/", "<b>", 'é "a"']))
def test_any_name_stays_text(name):
    phase = {"name": name, "trials": {name: 1}}
    task = tasks.from_dict({"variables": {"x": 1}, "trial": {name: {"cues": {"name": name}}}, "phase": phase})
    [trial] = tasks.from_dict(json.loads(json.dumps(task.to_dict()))).trials(np.random.default_rng(0))
    assert task.cues == (name,) == (trial.type,) == (trial.phase.name,)


def places(data):
    """Every (container, key) in a task."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, dict | list):
            yield from places(value)


SLIPS = [None, True, 0, -1, 0.5, 90, 1e300, math.nan, "", "x", "$x", [], [1, 2], ["x"], {}, {"x": 1}, [{}]]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(["conditioning", "reversal", "skinner", "gridworld-passive"]), st.data())
def test_a_slip_of_the_pen_is_refused_or_runs(name, data):
    content = tomllib.loads(tasks.source(name))
    container, key = data.draw(st.sampled_from(list(places(content))))
    container[key] = data.draw(st.sampled_from(SLIPS))
    with suppress(InputError):
        task = tasks.from_dict(content).with_episodes(2)
        assert len(references.play(references.TD(), task).trials) == task.n_trials
