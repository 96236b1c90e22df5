"""A run against tables made from that same run, so that the right score is known."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from test_recording_synthetic import by_hand

import tegmentum as tg
from tegmentum import analysis
from tegmentum.analysis.sensor import fluorescence, photometry
from tegmentum.experiments.compare import compare, read_psth
from tegmentum.findings.lab import Lab, probe, training, trial

TRIALS = {"paired": trial("tone", at=1), "$free <b>": trial(at=0), "none": trial("tone", at=1, probability=0)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    lab = Lab()
    result = lab.run(lab.animal(), {"trial": TRIALS, "phase": [training(paired=25), probe("test", 18)]})
    return result.save(tmp_path_factory.mktemp("run"), figures=False), result.recording


def own_psth(rec, type, kind="start"):
    mean = analysis.psth(
        rec, "snc", analysis.event_times(rec, kind, phase="test", type=type), (-0.5, 1.5)
    ).mean()
    return mean.rename("rate").reset_index()


def saved(tmp_path, table):
    path = tmp_path / "cells.csv"
    path.write_text(table if isinstance(table, str) else table.to_csv(index=False), encoding="utf-8")
    return path


def test_conditions_find_their_trials(run, tmp_path):
    folder, rec = run
    table = pd.concat(
        [
            own_psth(rec, "paired").assign(condition="Expected"),
            own_psth(rec, "$free <b>").assign(condition="$free <b>", rate=lambda rows: rows["rate"] + 2),
            own_psth(rec, "none").assign(condition="airpuff"),
        ]
    )
    found = compare(folder, saved(tmp_path, table), tmp_path / "out")
    scores = found.scores.set_index("condition")
    assert scores["rmse"].to_dict() == pytest.approx(
        {"Expected": 0, "$free <b>": 2, "together": 2**0.5}, abs=1e-6
    )
    assert scores["r"].iloc[:2].tolist() == pytest.approx([1, 1])
    assert "'airpuff' is left out" in str(found)
    assert [path.suffix for path in found.files if path.stat().st_size] == [".png", ".svg", ".json"]
    assert json.loads(found.files[-1].read_text())[0]["points"] == 100


def test_a_run_that_was_never_saved_is_scored_and_nothing_is_written(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = saved(tmp_path, own_psth(run[1], "paired"))
    found = tg.compare(tg.Result(run[1], brain=None), path)
    assert found.scores["r"][0] == pytest.approx(1) and not found.files
    assert list(tmp_path.iterdir()) == [path]
    assert {file.parent for file in compare(run[0], path).files} == {run[0]}


def test_an_omission_aligns_to_its_due_time(run, tmp_path):
    folder, rec = run
    path = saved(tmp_path, own_psth(rec, "none", "omission").assign(condition="none"))
    assert compare(folder, path, tmp_path, align="reward").scores["r"][0] == pytest.approx(1)
    assert compare(folder, path, tmp_path, align="tone").scores["r"][0] < 0.3


@pytest.mark.parametrize(("gain", "r"), [(40, 1), (-40, -1)])
def test_photometry_is_scaled_but_never_inverted(run, tmp_path, gain, r):
    folder, rec = run
    times = np.linspace(-0.5, 1.5, 41)
    signal = photometry(rec, analysis.event_times(rec, "start", phase="test", type="paired"), times).mean(0)
    path = saved(tmp_path, pd.DataFrame({"time": times, "dF/F": gain * signal + 3}))
    score = compare(folder, path, tmp_path, signal="sensor").scores.iloc[0]
    assert score["r"] == pytest.approx(r)
    assert (score["rmse"] < 1e-6) == (gain > 0)


def test_the_sensor_follows_a_step_with_its_time_constant():
    rec = replace(by_hand(), levels=np.r_[np.ones(10), np.full(490, 10.0)][:, np.newaxis])
    signal = fluorescence(rec, tau=0.2, half_saturation=10)
    assert not signal.loc[:0.21].any()
    assert signal.iloc[-1] == pytest.approx(4.5)  # half of the sensor is bound, against an eleventh at rest
    assert signal.loc[0.4] == pytest.approx(4.5 * (1 - np.exp(-1)))


@pytest.mark.parametrize(
    "text",
    [
        "time,rate\n0,5.5\n0.1,7\n0.2,6\n",
        "\ufeffMy cells\r\n\r\nTime (ms);Firing rate (Hz)\r\n0;5,5\r\n100;7\r\n200;6\r\n",
        "   0.0000000e+00   5.5000000e+00\n   1.0000000e-01   7.0000000e+00\n   2.0e-01   6.0e+00\n",
        "type,time,rate\nCued,0,5.5\ncued,0.1,7\nCUED,0.2,6\n",
        "t\tFR\n0.2\t6\n0\t5.5\n0.3\tNaN\n0.1\t7\n",
        "size,time,rate\n1,0,9\n1,0.1,9\n1,0.2,9\nall,0,5.5\nall,0.1,7\nall,0.2,6\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    rows, _ = read_psth(saved(tmp_path, text))
    assert rows[["time", "recorded"]].to_numpy().tolist() == [[0, 5.5], [0.1, 7], [0.2, 6]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,rate\n0,5\n100,7\n200,6\n", {}, "time_ms or time_s"),
        ("time,rate\n0,5\n1,7\n1,6\n2,6\n", {}, "line 4: this time occurs twice"),
        ("time,rate\n0,5\n1,7\n", {}, "3 or more times"),
        ("time,dff\n0,5\n1,7\n2,6\n", {}, "fluorescence"),
        ("time,mean\n0,0.1\n1,-0.2\n2,6\n", {}, "line 3 has -0.2, but a rate cannot be negative"),
        ("0,5,1\n1,7,-1\n2,6,1\n", {}, "an SEM cannot be negative"),
        ("time_s,rate\n9000,5\n9001,7\n9002,6\n", {}, "outside the run"),
        ("time,rate,condition\n0,5,a\n1,7,\n2,6,\n", {}, "line 3: the condition is empty"),
        ("time,rate,condition\n0,5,a\n1,7,a\n2,6,a\n", {}, "It has: .*paired"),
        ("time,rate\n0,5\n1,7\n2,6\n", {"align": "tones"}, "did you mean 'tone'"),
        ("time,rate\n0,5\n1,7\n2,6\n", {"signal": "senser"}, "did you mean 'sensor'"),
    ],
)
def test_mistakes_are_named(run, tmp_path, text, options, message):
    with pytest.raises(tg.InputError, match=message):
        compare(run[0], saved(tmp_path, text), tmp_path, **options)
