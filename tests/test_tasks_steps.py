"""Step times, forced actions and progressive ratios, for scripted animals, agents and the circuit."""

import math
from itertools import pairwise

import pytest
from test_tasks import run

import tegmentum as tg
from tegmentum import analysis, plots, tasks
from tegmentum.analysis import references
from tegmentum.analysis.metaparameters import metaparameters
from tegmentum.errors import InputError
from tegmentum.plots.world import discount

CHAIN = {
    "transitions": [
        {"state": "fork", "action": "left", "next": "hall"},
        {"state": "fork", "action": "right", "next": "hall"},
        {"state": "hall", "next": "door"},
        {"state": "door", "reward": 1},
    ],
    "episodes": 1,
}
FORCED = {
    "arms": {"good": 0.9, "bad": 0.1},
    "trial": {"g": {"arms": ["good"]}, "b": {"arms": ["bad"]}, "free": {"arms": ["good", "bad"]}},
    "phase": [
        {"name": "forced", "trials": {"g": 100, "b": 100}},
        {"name": "probe", "trials": {"free": 100}, "learning": False},
    ],
    "iti": 1,
}


def times(puppet, *calls):
    return [line[0] for line in puppet.log if line[1] in calls]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [0, 0.4, 0.8, 1.2]),
        ({"step_time": 0.3}, [0, 0.3, 0.6, 0.9]),
        ({"step_time": 1}, [0, 1, 2, 3]),
        ({"movement_time": 0.1}, [0, 0.3, 0.6, 0.9]),
        ({"step_time": 0.1, "movement_time": 1}, [0, 1.2, 1.3, 1.4]),
    ],
)
def test_either_time_follows_from_the_other(keys, expected):
    task = tasks.from_dict(CHAIN).with_variables(**keys)
    assert times(run(task)[0], "state", "outcome") == expected
    played = references.play(references.TD(), task)
    assert list(played.events["time"] - played.trials["start_time"][0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "world",
    [
        {"arms": {"a": 1, "b": 1}},
        {"grid": "GSG"},
        {"levers": {"press": {}}, "max_rewards": 1, "effort": 0},
        {"gym": "CliffWalking-v1", "max_steps": 1},
    ],
)
def test_every_kind_with_actions_honours_the_movement_time(world):
    [puppet] = run({**world, "movement_time": 0.7, "episodes": 1}, 1 if "grid" in world else 0)
    assert times(puppet, "outcome") == [0.9]


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({**CHAIN, "step_time": 0.2}, "0.3 or more, or give a movement_time"),
        ({**CHAIN, "movement_time": 0.05}, "movement_time"),
        ({**CHAIN, "step_time": 61}, "step_time"),
        ({"arms": {"a": 1, "b": 1}, "movement_time": 60, "episodes": 10**6}, "seconds is over the limit"),
        ({"trial": {"a": {"outcomes": {"at": 1}}}, "step_time": 1}, "step_time"),
        ({"levers": {"press": {"ratio_factor": 0.5}}}, "ratio_factor"),
        ({"levers": {"press": {"ratio_step": 1, "variable": True}}}, "only one of"),
        (
            {"levers": {"press": {"ratio_step": 1}}, "phase": {"levers": {"press": {"ratio_factor": 2}}}},
            "only one of",
        ),
    ],
)
def test_refusals(task, message):
    with pytest.raises(InputError, match=message):
        tasks.from_dict(task)


@pytest.mark.parametrize(("gamma", "per_step"), [(None, math.exp(-1 / 4)), (0.5, 0.5)])
def test_an_agent_discounts_by_the_step_of_its_task(gamma, per_step):
    task = tasks.from_dict(CHAIN | {"step_time": 1, "episodes": 200})
    played = references.play(references.TD(alpha=0.5, gamma=gamma), task)
    assert list(played.values) == pytest.approx([per_step**2, per_step, 1])
    assert metaparameters(played).gamma == pytest.approx(per_step, abs=0.01)


def lever(schedule, **keys):
    return {"levers": {"press": schedule}, "feeding": 0, "effort": 0, "duration": 100, "episodes": 2, **keys}


@pytest.mark.parametrize(
    ("schedule", "ratios"),
    [({"ratio": 2, "ratio_step": 3}, [2, 5, 8, 11]), ({"ratio_factor": 1.5}, [1, 2, 2, 3, 5, 8])],
)
def test_a_progressive_ratio_grows_with_each_payment(schedule, ratios):
    for puppet in run(lever(schedule, max_rewards=len(ratios))):
        presses = [round(time / 0.4) for time in [0, *times(puppet, "outcome")]]
        assert [after - before for before, after in pairwise(presses)] == ratios
        assert [line[3] for line in puppet.log if line[1] == "breakpoint" and line[0]] == ratios


def test_a_progressive_ratio_resets_with_each_trial_and_grows_unpaid():
    first, second = run(lever({"ratio": 2, "ratio_step": 1, "probability": 0}, duration=2.8))
    assert times(first, "breakpoint") == times(second, "breakpoint") == [0, 0.8, 2.0]
    assert not first.calls("outcome")


def offers(task, *script):
    return [[line[2:] for line in puppet.log if line[1] == "offered"] for puppet in run(task, *script)]


def test_a_lone_action_is_offered_only_if_it_is_a_choice_elsewhere():
    shaping = [{"state": "fork", "action": "left", "next": "hall"}, {"state": "hall", "reward": 1}]
    table = {**CHAIN, "episodes": 2, "phase": [{"trials": 1, "transitions": shaping}, {"trials": 1}]}
    assert offers(table) == [[("left",)], [("left", "right")]]
    bandit = {
        "arms": {"a": 1, "b": 1, "c": 1},
        "trial": {"a": {"arms": "a"}, "c": {"arms": "c"}, "free": {"arms": ["a", "b"]}},
        "phase": {"order": ["a", "c"], "trials": 2},
    }
    assert offers(bandit) == [[("a",)], []]
    assert offers({"grid": "S.G", "policy": ">>G", "episodes": 1}) == [[]]
    assert offers({"grid": "S.G", "policy": ">.G", "episodes": 1}, "right")[0][0] == ("right",)


def test_a_forced_action_that_is_not_selected_is_not_carried_out():
    for puppet in run({**FORCED, "phase": {"trials": {"g": 3}}}, None):
        assert not puppet.calls("outcome") + puppet.calls("omission")


def test_runs_of_version_0_3_keep_their_plain_waits():
    data = tasks.from_dict({**FORCED, "phase": {"trials": {"g": 1}}}).to_dict()
    old = tasks.as_recorded({"task": data, "brain": {}})
    assert offers(old) == [[]]
    assert run(old)[0].time == 0.4
    for stored, expected in ((old.to_dict(), []), (data, [("good",)])):
        assert offers(tasks.as_recorded({"task": stored, "brain": {"format_version": 2}})) == [expected]


def test_forced_trials_teach_q_learning_and_give_no_beta():
    played = references.play(references.QLearning(), tasks.from_dict(FORCED))
    assert played.policy["choice"] == "good"
    assert math.isnan(metaparameters(played, "forced").beta)
    assert metaparameters(played).beta == metaparameters(played, "probe").beta


@pytest.fixture(scope="module")
def taught():
    return tg.run(tg.doya2002(), tasks.from_dict(FORCED), seed=1).recording


def test_forced_trials_alone_teach_the_circuit_the_better_arm(taught):
    unselected = tg.run(tg.doya2002(), tasks.from_dict(FORCED | {"select_forced": False}), seed=1)
    assert analysis.summary(taught)["probe.choice.good"] >= 0.8
    assert analysis.summary(unselected)["probe.choice.good"] < 0.7


def test_forced_actions_stay_out_of_the_measures_of_choice(taught):
    assert len(taught.choices) == 300
    found, table = analysis.summary(taught), analysis.trial_table(taught)
    for measure in ("choice.good", "reaction_time", "no_selection"):
        assert found[measure] == found[f"probe.{measure}"]
        assert f"forced.{measure}" not in found
    assert 0.05 < found["forced_reaction_time"] < 1
    assert list(table["forced"]) == list(1 - table["choices"]) == [1] * 200 + [0] * 100
    assert list(analysis.preferences(taught).index) == list(range(200, 300))
    assert analysis.action_values(taught, last=300).loc["choice"].idxmax() == "good"
    [axes] = plots.choices(taught, references=False).axes
    [curve] = [line for line in axes.lines if line.get_label() == "circuit"]
    assert math.isnan(curve.get_ydata()[100])


def test_a_run_reports_its_breakpoints_and_keeps_its_step_time(tmp_path):
    phases = [
        {"name": "fixed", "trials": 1},
        {"name": "rising", "trials": 2, "levers": {"press": {"ratio_step": 2}}},
        {"name": "too high", "trials": 1, "levers": {"press": {"ratio": 500, "ratio_step": 2}}},
    ]
    task = tasks.from_dict(lever({}, duration=15, episodes=4, step_time=0.5, phase=phases))
    tg.run(tg.doya2002(), task, seed=1).save(tmp_path / "run")
    rec = tg.load(tmp_path / "run").recording
    table, found = analysis.trial_table(rec), analysis.summary(rec)
    expected = 2 * table["reward"][1:3] - 1
    assert expected.min() >= 3
    assert list(table["breakpoint.press"][1:]) == [*expected, 0]
    assert found["rising.breakpoint.press"] == expected.mean()
    assert "fixed.breakpoint.press" not in found
    assert discount(rec, task, "fixed") == pytest.approx(math.exp(-0.5 / 4))
