"""Tables as labs save them: an animal's sessions, recorded traces and a sensor's kernel."""

import gzip
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_recording_synthetic import by_hand

from tegmentum import InputError
from tegmentum.analysis.sensor import fluorescence
from tegmentum.experiments.compare import read_psth
from tegmentum.experiments.replaying.script import Pace, Script
from tegmentum.experiments.replaying.sessions import read_sessions

CHOICES = [["left", 1], ["right", 0], ["", 0]]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("choice,reward\nleft,1\nright,0\nNaN,\n", {}),
        ("\ufeffMouse 7\r\n\r\nChoice;Rewarded\r\nleft;TRUE\r\nright;FALSE\r\nmiss;FALSE\r\n", {}),
        ("subjID\tchoice\toutcome\n1\tleft\t1\n1\tright\t0\n1\t\t0\n", {}),
        ("choice,reward,outcome,action\nleft,1,hit,a\nright,0,error,b\n,0,miss,c\n", {}),
        (
            "side,reward,ul\nleft,9,1\nright,9,0\n0,9,0\n",
            {"columns": {"choice": "side", "reward": "UL"}, "missed": "0"},
        ),
    ],
)
@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_choices_as_labs_save_them(saved, text, options, name):
    sessions = read_sessions(saved(text, name), **options)
    assert sessions.rows[["choice", "reward"]].to_numpy().tolist() == CHOICES
    assert (sessions.name, sessions.actions) == ("table", ("left", "right"))


def test_labels_offers_and_units(saved):
    text = 'time_ms,choice,offered,reward,dff\n500,1.0,1|2,10,.5\n2500,2,"[2, 3]",20,\n4000,1,,0,-1\n'
    sessions = read_sessions(saved(text), extra=["dff"])
    assert sessions.rows["offered"].tolist() == [("1", "2"), ("2", "3"), ("1", "2", "3")]
    assert sessions.rows["time"].tolist() == [0.5, 2.5, 4]
    part = sessions.subset([True, False, True])
    assert (part.reward_unit, part.actions, part.extra["dff"].to_dict()) == (
        20,
        ("1", "2", "3"),
        {0: 0.5, 2: -1},
    )


def test_an_nwb_file_gives_its_trials(tmp_path):
    from pynwb import NWBHDF5IO, NWBFile

    file = NWBFile("a session", "1", datetime(2020, 1, 1, tzinfo=UTC))
    for name in ("choice", "water", "cue_time", "reward_time", "offered"):
        file.add_trial_column(name, name, index=name == "offered")
    for k, (choice, water) in enumerate(CHOICES):
        times = {"cue_time": 10.0 * k, "reward_time": 10.0 * k + 1.125 if choice else np.nan}
        file.add_trial(10.0 * k, 10.0 * k + 2, choice=choice, water=water, offered=["left", "right"], **times)
    with NWBHDF5IO(path := tmp_path / "mouse.nwb", "w") as writer:
        writer.write(file)
    rows = read_sessions(path, {"reward": "water"}).rows
    assert rows[["choice", "reward"]].to_numpy().tolist() == CHOICES
    assert (rows["time"].tolist(), rows["offered"][0]) == ([0, 10, 20], ("left", "right"))
    events = read_sessions(path, {"amount": "water"}).rows
    assert events["event"].tolist() == ["cue", "outcome", "cue", "omission", "cue"]
    assert (events["time"].tolist(), events["group"].tolist()) == (
        [0, 1.125, 10, 11.125, 20],
        [0, 0, 1, 1, 2],
    )
    with pytest.raises(InputError, match=r"mouse\.nwb, row 1: choice 'left' is not a number"):
        read_sessions(path, {"reward": "choice"})


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("side,reward\nleft,1\n", {}, "--column choice=NAME. The columns are: 'side', 'reward'"),
        ("side,reward\nleft,1\n", {"choice": "sides"}, "did you mean 'side'"),
        ("side,reward\nleft,1\n", {"choise": "side"}, "did you mean 'choice'"),
        ("side,reward\nleft,1\n", {"choice": "side", "event": "side"}, "no kind of table"),
        ("choice,rewarded,outcome\nleft,1,1\n", {}, "choose one with --column reward=NAME"),
        ("choice,ul\nleft,1\nleft,much\n", {"reward": "ul"}, "line 3: ul 'much' is not a number"),
        ("choice,reward\nleft,1\nleft,NaN\n", {}, "line 3: reward 'NaN' is missing after a choice"),
        ("choice,reward\nleft,1e9\n", {}, "line 2: reward '1e9' is over the limit"),
        ("choice,reward\nNA,0\n", {}, "every trial in 'choice' was missed"),
        ("choice,reward\n" + "".join(f"{k},0\n" for k in range(65)), {}, "65 different choices"),
        ("choice,reward,offered\na,1,b|c\n", {}, "line 2: offered 'b|c' lacks the choice"),
        ("choice,reward,time\na,1,9\nb,1,2\n", {}, "line 3: time '2' is earlier"),
        ("choice,reward,session\na,1,1\nb,1,\n", {}, "line 3: session '' is missing"),
        ("time,event\n1,cue\n2,lick\n", {}, "line 3: event 'lick' is not cue"),
        ("time,event,amount\n1,outcome,2\n2,outcome,\n", {}, "line 3: amount '' is missing"),
        ("time,event,duration\n1,cue,-2\n", {}, "line 2: duration '-2' is not from 0"),
        ("cue_time,outcome_time\n20,1.5\n", {}, "line 2: outcome_time '1.5' is before the cue"),
    ],
)
def test_what_cannot_be_understood_is_refused_by_column_and_line(saved, text, columns, message):
    with pytest.raises(InputError, match=message):
        read_sessions(saved(text), columns)


@pytest.mark.parametrize(("name", "message"), [("t.csv.gz", "not a whole gzip file"), ("t.nwb", "as NWB")])
def test_a_damaged_file_is_refused(tmp_path, name, message):
    (tmp_path / name).write_bytes(gzip.compress(b"choice,reward\n" * 50)[:-12])
    with pytest.raises(InputError, match=message):
        read_sessions(tmp_path / name)


GAPS = st.sampled_from([0, 0.001, 0.3, 1, 2.5, 20, 1e6])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("12"), GAPS, st.sampled_from(["a", "b", ""]), GAPS), min_size=1))
def test_a_script_plays_each_event_once_and_keeps_every_short_gap(events):
    table = pd.DataFrame(events, columns=["session", "gap", "name", "duration"])
    table = table.assign(
        time=table.groupby("session")["gap"].cumsum(), duration=table["duration"].clip(upper=50)
    )
    rows = read_sessions(table.assign(event=np.where(table["name"] == "", "outcome", "cue"))).rows
    script, played = Script(rows, Pace()), []
    for _, trials in script.sessions():
        lit, waited, last = set(), 0, None
        for step in (step for trial in trials for step in trial):
            waited += step.wait
            assert 0 <= step.wait <= 120
            if step.kind == "cue_off":
                lit.remove(step.row.name)
                continue
            if step.kind == "cue":
                assert step.row.name not in lit
                lit.add(step.row.name)
            if last is not None and step.row.time - last <= 30:
                assert waited == pytest.approx(step.row.time - last, abs=1e-5)
            played.append(step.row.Index)
            waited, last = 0, step.row.time
        assert not lit
    assert sorted(played) == list(rows.index)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",12.5,48.0,timestamps,mean,err\n0,9,9,-.5,-1,1\n1,9,9,0,2,1\n2,9,9,.5,4,1\n3,9,9,1,3,1\n", {}),
        (
            "---,Analog In. | Ch.1,\nTime(s),AIn-1,\n-.5,-1,\n0,2,\n.5,4,\n1,3,\n",
            {"columns": {"rate": "AIn-1"}},
        ),
        (
            "FrameCounter,Timestamp,Flags,Region0G\n"
            + "".join(
                f"0,{70 + k / 2},18,{y}\n0,{70.25 + k / 2},17,99\n" for k, y in enumerate([-1, 2, 4, 3])
            ),
            {"columns": {"signal": "Region0G"}, "start": -0.5},
        ),
        ("trial,time,dff\n1,-.5,0\n1,0,2\n1,.5,5\n1,1,3\n2,-.5,-2\n2,0,2\n2,.5,3\n2,1,NaN\n", {}),
        ("time,trial 1,trial 2\n-.5,0,-2\n0,2,2\n.5,5,3\n1,3,3\n", {}),
        ("mouse,t_-0.50,t_0.00,t_0.50,t_1.00\na,0,2,5,3\nb,-2,2,3,3\n", {}),
        ("-500ms,0ms,500ms,1000ms\n0,2,5,3\n-2,2,3,3\n", {}),
        ("trial,p.1,p.2,p.3,p.4\n1,0,2,5,3\n2,-2,2,3,3\n", {"start": -0.5, "sampling_rate": 2}),
        ("p-1,p-10,p-2,p-3\n0,3,2,5\n-2,3,2,3\n", {"start": -0.5, "sampling_rate": 2}),
        ("0,2,5,3\n-2,2,3,3\n", {"start": -0.5, "sampling_rate": 2}),
        ("Time,12:05\ntime,dff\n-.5,-1\n0,2\n.5,4\n1,3\n", {}),
    ],
)
def test_traces_as_programs_export_them(saved, text, options):
    rows, _ = read_psth(saved(text), "sensor", **options)
    assert rows[["time", "recorded"]].to_numpy().tolist() == [[-0.5, -1], [0, 2], [0.5, 4], [1, 3]]


def test_a_column_per_condition(saved):
    rows, _ = read_psth(saved("time,cued,cued_sem,omitted,remarks\n0,5,1,4,checked\n1,6,1,3\n2,7,2,2\n"))
    assert rows.groupby("condition")["recorded"].agg(list).to_dict() == {
        "cued": [5, 6, 7],
        "omitted": [4, 3, 2],
    }
    assert rows["sem"].dropna().tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,cued,omitted\n0,5,4\n1,6,-3\n2,7,2\n", "line 3 has -3, but a rate cannot be negative"),
        ("time,cued,cued_sem\n0,5,4\n1,6,-3\n2,7,2\n", "an SEM cannot be negative"),
        ("trial,p.1,p.2,p.3,p.4\n1,0,2,5,3\n", "'p.1' to 'p.4' do not give times.*--sampling-rate"),
        ("FrameCounter,Timestamp,Flags,Region0G\n0,1,18,2\n", "--column rate=NAME.*'Region0G'"),
    ],
)
def test_traces_that_need_more_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_psth(saved(text))


def test_a_kernel_of_any_size_and_sampling_shapes_the_sensor(saved):
    rec = replace(by_hand(), levels=np.r_[np.ones(10), np.full(490, 3.0)][:, np.newaxis])
    times = np.arange(-100, 3000, 7)
    kernel = pd.DataFrame({"time_ms": times, "response": 40 * np.exp(-times / 200)})
    own = fluorescence(rec, kernel=saved(kernel.to_csv(index=False)))
    assert own.to_numpy() == pytest.approx(fluorescence(rec, tau=0.2).to_numpy(), abs=0.04)
    with pytest.raises(InputError, match="is it in ms"):
        fluorescence(rec, kernel=kernel.set_index("time_ms")["response"])
