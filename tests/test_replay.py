"""The circuit lives through an animal's events, or makes its choices."""

import json

import numpy as np
import pandas as pd
import pytest

import tegmentum as tg
from tegmentum.cli import main
from tegmentum.experiments.replaying.evaluation import evaluate
from tegmentum.experiments.replaying.sessions import read_sessions

CIRCUIT = tg.doya2002()
SESSION = {"choice": ["a", "b"] * 8, "reward": [1, 0] * 8}


def p_choice(table, **options):
    return evaluate(CIRCUIT, read_sessions(pd.DataFrame(table)), wanted=["p_choice"], **options).table


def log_odds(table):
    return np.log(table["p.a"] / table["p.b"])


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """Two mice whose rows alternate, and for whom opposite sides pay."""
    folder = tmp_path_factory.mktemp("replay")
    first = pd.DataFrame(SESSION).assign(mouse="=m1", offered="")
    second = first.assign(mouse="m2", reward=1 - first["reward"])
    table = pd.concat([first, second]).sort_index(kind="stable").reset_index(drop=True)
    table.loc[len(table)] = ["", 0, "m2", ""]
    table.loc[len(table)] = ["a", 0, "m2", "a"]
    table.rename(columns={"reward": "water"}).to_csv(folder / "mice.csv.gz", index=False)
    command = ["replay", str(folder / "mice.csv.gz"), "--column", "reward=water", "--no-figures"]
    assert main([*command, "--out", str(folder / "run")]) == 0
    return table, folder / "run"


def test_each_row_gets_its_regressors_in_order(replayed):
    table, folder = replayed
    trials = pd.read_csv(folder / "trials.csv")
    assert trials["choice"].fillna("").tolist() == table["choice"].tolist()
    assert trials["animal"][0] == "'=m1"
    assert trials["p_choice"].iloc[-2:].fillna(-1).tolist() == [-1, 1]
    assert trials[["state_sensor", "serotonin", "noradrenaline", "acetylcholine"]].notna().all(axis=None)
    first, second = trials.iloc[:32:2], trials.iloc[1:32:2]
    assert first["p.a"].tail(4).mean() > 0.7 > 0.3 > second["p.a"].tail(4).mean()
    assert (first["q.a"] - first["q.b"]).tail(4).mean() > 0.1
    assert first["outcome_response"].iloc[0] > 4
    assert abs(second["value"].iloc[0]) < 0.15 < first["value"].tail(4).mean()  # it starts afresh
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["log_loss"] == pytest.approx(-np.log(trials["p_choice"][:32]).mean())
    assert "reaction_time" not in summary


def test_every_choice_passes_through_the_thalamus(replayed):
    rec = tg.load(replayed[1]).recording
    edges = rec.trials[["start_time", "stop_time"]].to_numpy()
    for action in "ab":
        fired = tg.analysis.rates(rec, "thalamus", edges, action)[:, 0] > 0
        assert fired.tolist() == (rec.choices["action"] == action).tolist()


def test_a_replay_is_rerun_and_drawn_and_a_light_one_agrees(replayed):
    table, folder = replayed
    saved = tg.load(folder)
    pd.testing.assert_frame_equal(tg.rerun(folder).regressors, saved.regressors)
    light = p_choice(table.rename(columns={"reward": "rewarded"}))
    assert light["p_choice"].to_numpy() == pytest.approx(
        saved.regressors["p_choice"].to_numpy(), nan_ok=True, abs=0.01
    )
    assert len(tg.plots.replayed(saved, session=1).axes) == 3


def test_p_choice_cannot_see_the_choice_or_what_follows():
    rng = np.random.default_rng(0)
    tosses = pd.DataFrame({"choice": rng.choice(["a", "b"], 80), "reward": rng.integers(2, size=80)})
    whole = p_choice(tosses)
    assert -np.log(whole["p_choice"]).mean() > np.log(2) - 0.02
    other = tosses.head(10).copy()
    other.loc[9] = ["b" if other["choice"][9] == "a" else "a", 1]
    assert p_choice(other)["p.a"].tolist() == pytest.approx(whole["p.a"].head(10).tolist())


def test_noradrenaline_sharpens_p_choice():
    tilted = {"drive": {"snr@a": -8}, "learning": False}
    low, high = (log_odds(p_choice(SESSION, set={"noradrenaline.clamp": n}, **tilted)) for n in (0.5, 1.5))
    assert high.mean() > 1.5 * low.mean() > 0


def test_a_choice_is_imposed_even_if_it_cannot_be_selected():
    done = evaluate(CIRCUIT, read_sessions(pd.DataFrame(SESSION)), wanted=["p_choice"], lesion="thalamus@b")
    assert done.recording.choices["action"].tolist() == SESSION["choice"]
    assert done.table["p.b"].max() < 0.1


@pytest.mark.parametrize(("trials", "error"), [(400, 0.1), pytest.param(4000, 0.06, marks=pytest.mark.seeds)])
def test_the_brain_chooses_freely_at_the_rates_that_p_choice_gives(trials, error):
    rng, options = np.random.default_rng(1), {"set": {"noradrenaline.clamp": 0.7}}

    def pays(row, action):
        return rng.random() < (0.7 if action == "ab"[row // 25 % 2] else 0.2)

    blank = pd.DataFrame(
        {"session": np.arange(trials) // 200, "choice": ["a", "b"] * (trials // 2), "reward": 1}
    )
    own = evaluate(CIRCUIT, read_sessions(blank), wanted=[], pays=pays, **options).table
    again = p_choice(own[["session", "choice", "reward"]], **options).dropna(subset="p_choice")
    favoured = again[["p.a", "p.b"]].max(axis=1)
    taken = again["p_choice"] == favoured
    assert taken.mean() > 0.6
    for half in (favoured < favoured.median(), favoured >= favoured.median()):
        assert taken[half].mean() == pytest.approx(favoured[half].mean(), abs=error)


@pytest.fixture(scope="module")
def pairings():
    """Two sessions of a tone and water, at times that no time step divides; the last water is left out."""
    rows = [
        (session, 1.7e9 + 8.00037 * k + 3 * (k % 3 == 1) + 1.3 * (k % 2) + delay, event, name, 4 * (k < 15))
        for session in "12"
        for k in range(16)
        for delay, event, name in ((0, "cue", "tone"), (1.5, "outcome", "water"))
    ]
    return pd.DataFrame(rows, columns=["session", "time", "event", "name", "amount"])


def test_events_come_at_their_own_times_and_teach(pairings, tmp_path):
    result = tg.replay(CIRCUIT, pairings, out=tmp_path / "run", figures=False)
    events = pd.read_csv(tmp_path / "run" / "events.csv")
    assert events["event"].tolist() == (["cue", "outcome"] * 15 + ["cue", "omission"]) * 2
    for _, own in events.groupby("session"):
        assert np.ptp(own["run_time"] - (own["time"] - 1.7e9)) <= 0.0011
        cue, outcome = own["response"].to_numpy().reshape(-1, 2).T
        assert abs(cue[0]) < 1.5 < cue[-3:].mean()
        assert outcome[0] > outcome[-2] + 3 and outcome[-1] < -1
        assert own["sensor"].iloc[1] > 0.2
    assert len(result.trials) == 32 and result.brain.reward_unit == 4
    assert len(tg.plots.replayed(result).axes) == 2


def test_sessions_follow_one_another_only_within_an_animal(pairings):
    table = pd.concat([pairings.assign(animal="m1"), pairings.head(2).assign(animal="m2")])
    found = evaluate(CIRCUIT, read_sessions(table), wanted=["response"], carry=True).table["response"]
    assert found[32] > 1.5 > abs(found[64])  # the first tone of the second session, and of the second mouse


@pytest.mark.seeds
def test_a_trained_brain_with_three_actions_and_a_window(replayed):
    table = pd.DataFrame({"choice": list("bcab"), "reward": 0, "time": [0, 5, 1e5, 1e5 + 0.1]})
    window = {"event": "choice", "name": "c", "duration": 0.1, "silence": "snc"}
    brain = tg.load(replayed[1]).brain  # that of the second mouse
    done = evaluate(brain, read_sessions(table), wanted=["p_choice"], window=window)
    assert done.table.loc[0, ["p.a", "p.b", "p.c"]].astype(float).idxmax() == "p.b"
    assert done.times["state"].diff().tolist()[1:] == pytest.approx([5, 10.54, 1.04], abs=0.02)
    assert tg.analysis.event_times(done.recording, "window") == pytest.approx([done.times["choice"][1]])


def test_a_long_gap_is_shortened():
    sessions = read_sessions(pd.DataFrame({"time": [0, 1e7, 2e7], "event": "outcome"}))
    done = evaluate(CIRCUIT, sessions, wanted=["response"])
    assert done.recording.duration < 70 and done.table["response"].min() > 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": {"task.iti": 3}}, "only task.reward_unit"),
        ({"deliberation": 0}, "deliberation"),
        ({"modulator": "dopamin"}, "did you mean 'dopamine'"),
        ({"lesion": "@c"}, "unknown action 'c'"),
        ({"subject": CIRCUIT.remove("snr")}, "cannot replay choices"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(tg.InputError, match=message):
        tg.replay(**{"subject": CIRCUIT, "table": pd.DataFrame(SESSION), **options})
