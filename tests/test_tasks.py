"""What each kind of task does to a scripted animal."""

import json
import pickle
import subprocess
import sys
import tomllib
from collections import Counter
from itertools import cycle, groupby

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from tegmentum import tasks
from tegmentum.errors import InputError, TegmentumError


class Puppet:
    """Takes its actions from a script and logs (time, call, arguments)."""

    def __init__(self, script):
        self.time, self.log, self.script = 0.0, [], script
        self.names = []

    def wait(self, seconds):
        assert seconds > 0
        self.time += seconds

    def choose(self, actions, timeout):
        self.offered(*actions)
        action = next(self.script)
        self.time += timeout if action is None else 0.2
        return actions[action] if isinstance(action, int) else action

    def outcome(self, amount, name):
        self.names.append(name)
        self.log.append((round(self.time, 6), "outcome", amount))

    def omission(self, amount, name):
        self.names.append(name)
        self.log.append((round(self.time, 6), "omission", amount))

    def __getattr__(self, call):
        return lambda *values: self.log.append((round(self.time, 6), call, *filter(None, values)))

    def calls(self, name):
        return [line[2] for line in self.log if line[1] == name]


def recorded(data):
    return tasks.as_recorded({"task": data, "brain": {"format_version": 2}})


def run(task, *script, seed=0):
    """A puppet per trial; they follow one script, which repeats."""
    task = tasks.from_dict(task) if isinstance(task, dict) else task
    actions, puppets = cycle(script or [0]), []
    for trial in task.trials(np.random.default_rng(seed)):
        puppets.append(puppet := Puppet(actions))
        puppet.phase, puppet.type = trial.phase.name, trial.type
        trial.play(puppet)
    assert len(puppets) == task.n_trials
    return puppets


@pytest.mark.parametrize("name", tasks.builtin())
def test_builtins_use_their_own_names_and_survive_storage(name):
    task = tasks.load(name).with_episodes(3)
    copies = [tasks.from_dict(json.loads(json.dumps(task.to_dict()))), pickle.loads(pickle.dumps(task))]
    assert copies == [task, task]
    assert tasks.from_dict(tomllib.loads(tasks.source(name))).states == task.states
    for puppet, twin in zip(run(task, 0, 1), run(copies[0], 0, 1), strict=True):
        assert puppet.log == twin.log
        assert set(puppet.calls("state")) <= set(task.states)
        assert set(puppet.calls("cue")) <= set(task.cues)
        assert set(puppet.names) <= set(task.outcomes)


def test_loading_imports_nothing_slow():
    code = "import sys, tegmentum.tasks as t; [t.load(name) for name in t.builtin()]; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"brian2", "pynwb", "pandas", "scipy", "gymnasium", "numpy"} & set(modules.split())


def test_conditioning():
    puppets = run(tasks.load("conditioning", delay=2, pairings=5))
    logs = {puppet.type: puppet.log for puppet in puppets}
    tone = [(0, "cue", "tone"), (1, "cue_off", "tone")]
    assert logs["paired"] == [*tone, (2, "outcome", 1)]
    assert logs["omitted"] == [*tone, (2, "omission", 1)]
    assert logs["uncued"] == [(0, "outcome", 1)]
    assert {puppet.time for puppet in puppets} == {3.5}
    test = [puppet.type for puppet in puppets if puppet.phase == "test"]
    assert Counter(test) == {"paired": 20, "omitted": 20, "uncued": 20}
    assert len(list(groupby(test))) > 20


def test_outcomes_are_drawn_by_probability_and_weight():
    outcome = {"at": 1, "amount": [2, 10], "weights": [3, 1], "probability": 0.5}
    puppets = run({"trial": {"a": {"outcomes": outcome}}, "episodes": 2000, "reward_unit": 2})
    shares = {event: n / 2000 for event, n in Counter(puppet.log[0][1:] for puppet in puppets).items()}
    expected = {("omission", 2): 0.5, ("outcome", 1): 0.375, ("outcome", 5): 0.125}
    assert shares == pytest.approx(expected, abs=0.03)


def test_an_omission_is_due_at_the_usual_time_unless_listed():
    cues = {"cues": {"name": "tone"}}
    types = {
        "early": {**cues, "outcomes": {"at": 0.5}},
        "usual": {**cues, "outcomes": {"at": 2}},
        "inferred": cues,
        "listed": {**cues, "omissions": {"at": 3}},
        "none": {**cues, "omissions": []},
    }
    order = ["usual", "usual", "early", "inferred", "listed", "none"]
    puppets = run({"trial": types, "phase": {"order": order}})
    assert [puppet.type for puppet in puppets] == order
    assert [[t for t, call, _ in p.log if call == "omission"] for p in puppets[3:]] == [[2], [3], []]


def test_times_are_drawn_and_events_can_follow_them():
    tone = {"name": "tone", "at": [0, 1], "duration": {"from": 1, "to": "$longest"}}
    light = {"name": "light", "after_onset": "tone", "at": {"among": [5, 6], "weights": [3, 1]}}
    types = {
        "paid": {"cues": [tone, light], "outcomes": {"after_offset": "tone"}},
        "probe": {"cues": [tone, light]},
    }
    puppets = run({"trial": types, "episodes": 1000, "variables": {"longest": 3}})
    onset, offset, due, second, _ = np.array([[line[0] for line in puppet.log] for puppet in puppets]).T
    assert set(onset) == {0, 1}
    assert np.quantile(offset - onset, [0, 0.25, 0.5, 1]) == pytest.approx([1, 1.5, 2, 3], abs=0.1)
    assert list(due) == list(offset)
    assert np.mean(second - onset) == pytest.approx(5.25, abs=0.05)
    assert {round(puppet.time, 6) for puppet in puppets} == {12}


@pytest.mark.parametrize(
    ("iti", "mean", "sd"),
    [
        ([3, 5], 4, 0.577),
        ({"to": 6}, 3, 1.73),
        ({"among": [3, 5]}, 4, 1),
        ({"from": 1, "exponential": 2}, 3, 2),
    ],
)
def test_intervals(iti, mean, sd):
    task, rng = tasks.from_dict({"trial": {"a": {}}, "iti": iti}), np.random.default_rng(0)
    intervals = [task.interval(rng) for _ in range(4000)]
    assert (np.mean(intervals), np.std(intervals)) == pytest.approx((mean, sd), rel=0.05)


def test_outcomes_have_names():
    arms = {"a": {"name": "pellet"}, "b": {"amount": -1, "probability": 0}}
    task = tasks.from_dict({"arms": arms, "episodes": 2})
    assert task.outcomes == ("pellet", "punishment")
    assert [puppet.names for puppet in run(task, "a", "b")] == [["pellet"], ["punishment"]]
    assert tasks.from_dict({"levers": {"press": {"name": "food", "cost": 0.1}}}).outcomes == (
        "food",
        "punishment",
    )


def test_similar_cues_share_stimuli():
    similar = {
        f"{hz} Hz": {"continuum": "pitch", "place": hz, "spacing": 100} for hz in range(1000, 1500, 50)
    }
    similar["card"] = {"features": {"red": 3, "round": 4}}
    task = tasks.from_dict(
        {"cue": similar, "trial": {"a": {"cues": [{"name": n} for n in [*similar, "bell"]]}}}
    )
    *tones, card, bell = (line[3:] for line in run(task)[0].log if line[1] == "cue")
    assert (card, bell) == (({"red": 0.6, "round": 0.8},), ())
    assert tones[0][0] == pytest.approx({"pitch 900": 0.5, "pitch 1000": 0.5**0.5, "pitch 1100": 0.5})
    assert all(len(tone) <= 4 and sum(x**2 for x in tone.values()) == pytest.approx(1) for (tone,) in tones)
    overlap = [sum(x * tone.get(name, 0) for name, x in tones[0][0].items()) for (tone,) in tones]
    assert overlap == sorted(overlap, reverse=True)
    assert (overlap[2], overlap[6]) == pytest.approx((0.5**0.5, 0))
    assert set(task.stimuli) == {"bell", "red", "round", *(name for (tone,) in tones for name in tone)}


@pytest.mark.parametrize(
    ("data", "unit"),
    [
        *(({"arms": {"a": {"amount": size}, "b": {"amount": 0}}}, 1) for size in (0, 0.1, -2)),
        *(({"arms": {"a": {"amount": size}, "b": {"amount": 0}}}, abs(size)) for size in (0.01, 5, -100)),
        ({"arms": {"a": {"amount": 20}, "b": 1}, "reward_unit": 4}, 4),
        ({"grid": "SG", "step_reward": -1, "legend": {"G": {"reward": 101}}}, 100),
        ({"grid": "SG", "step_reward": -5, "legend": {"G": {}}}, 50),
        ({"grid": "SG", "step_reward": -0.04, "legend": {"G": {}}}, 1),
        ({"gym": "CliffWalking-v1"}, 10),
        ({"gym": "CartPole-v1"}, 10),
        ({"gym": "MountainCar-v0", "step_time": 1}, 4),
        ({"gym": "FrozenLake-v1"}, 1),
        ({"gym": "Blackjack-v1"}, 1),
    ],
)
def test_a_task_finds_its_own_scale(data, unit):
    task = tasks.from_dict(data)
    assert (task.reward_unit, task.standard_reward) == (data.get("reward_unit"), unit)
    assert recorded(task.after_training(None, {}).to_dict()).standard_reward == unit
    assert recorded(data).standard_reward == data.get("reward_unit", 1)
    assert task.after_training(7, {}).standard_reward == data.get("reward_unit", 7)


@pytest.mark.parametrize(("delay", "keys", "seconds"), [(2, {}, 3.5), (6, {}, 9), (6, {"tail": 0.5}, 6.5)])
def test_a_trial_outlasts_its_latest_event_by_a_tail(delay, keys, seconds):
    [puppet] = run(tasks.from_dict({"trial": {"late": {"outcomes": {"at": delay}}}, "episodes": 1, **keys}))
    assert puppet.time == seconds


def test_probes_wait_for_what_an_earlier_task_foretold():
    training = tasks.load("conditioning", delay=6, amount=20)
    assert training.foretold == {"tone": [{"delay": 6, "amount": 1, "name": "reward"}]}
    assert "foretold" not in training.after_training(20, training.foretold).to_dict()
    probes = tasks.from_dict({"trial": {"probe": {"cues": {"name": "tone", "at": 1}}}, "episodes": 1})
    [puppet] = run(recorded(probes.after_training(20, training.foretold).to_dict()))
    assert (puppet.log[-1], puppet.time) == ((7, "omission", 1), 10.5)


def test_episodes_go_to_the_phases_that_learn():
    counts = Counter(puppet.phase for puppet in run(tasks.load("conditioning").with_episodes(7)))
    assert counts == {"before": 20, "training": 7, "test": 60}
    assert tasks.load("reversal").with_episodes(7).n_trials == 7


def test_variables_reach_numbers_and_leave_names():
    phase = {"set": {"serotonin.clamp": "$x"}, "window": {"duration": "$x", "event": "cue", "name": "$x"}}
    data = {"variables": {"x": 1}, "trial": {"a": {"cues": {"name": "$x"}}}, "phase": phase, "iti": "$x"}
    task = tasks.from_dict(data).with_variables(x=np.int64(2))
    assert task.cues == ("$x",)
    assert task.phases[0].set["serotonin.clamp"] == task.phases[0].window[0].duration == 2
    assert task.interval(np.random.default_rng(0)) == 2
    assert task.with_variables(iti="7").interval(np.random.default_rng(0)) == 7


def test_random_blocks_reverse_and_keep_their_total():
    phases = [{"name": "a", "trials": [10, 20]}, {"name": "b", "trials": [10, 20], "reverse": True}]
    puppets = run({"arms": {"left": 1, "right": 0}, "phase": phases, "repeat": 10}, "left")
    lengths = [len(list(block)) for _, block in groupby(puppet.phase for puppet in puppets)]
    assert (len(lengths), sum(lengths)) == (20, 300)
    assert 10 <= min(lengths) < 13 < 17 < max(lengths) <= 20
    assert all(bool(puppet.calls("outcome")) == (puppet.phase == "a") for puppet in puppets)


@pytest.mark.parametrize(("baiting", "rate"), [(False, 0.3), (True, 1 - 0.7**2)])
def test_a_bait_waits_until_it_is_taken(baiting, rate):
    puppets = run({"arms": {"a": 0.3, "b": 0.3}, "baiting": baiting, "episodes": 2000}, "a", "b")
    assert np.mean([len(puppet.calls("outcome")) for puppet in puppets]) == pytest.approx(rate, abs=0.03)


def test_bandit_pairs_delays_and_no_selection():
    arms = {"A": 1, "B": 1, "C": {"amount": -2, "delay": 3}}
    chosen, missed = run({"arms": arms, "trial": {"AC": {"arms": ["A", "C"]}}, "episodes": 2}, "C", None)
    assert missed.log == [(0, "state", "choice"), (0, "offered", "A", "C")]
    assert chosen.log == [*missed.log, (0.4, "state", "after C"), (3.4, "outcome", -2)]


def test_a_step_and_a_missed_step():
    [puppet] = run({"grid": "S.G", "step_reward": -0.5, "episodes": 1}, "right", None, "right")
    assert [line for line in puppet.log if line[1] != "offered"] == [
        (0, "state", "x1y1"),
        (0.4, "outcome", -0.5),
        (0.4, "state", "x2y1"),
        (1.6, "outcome", -0.5),
        (1.6, "state", "x2y1"),
        (2, "outcome", 0.5),
    ]


def test_a_step_limit_shows_the_last_state_and_interrupts():
    [puppet] = run({"grid": "S.G", "policy": ">>G", "max_steps": 1, "episodes": 1})
    assert puppet.log == [(0, "state", "x1y1"), (0.4, "state", "x2y1"), (0.8, "interrupt")]


def test_layout_and_arrays():
    task = tasks.load("gridworld", reward_unit=2)
    layout, mdp = task.layout(), task.mdp("training")
    assert (layout.shape, layout.cells["x1y1"]) == ((3, 4), (2, 0))
    assert layout.terminals == {"x4y3": 0.5, "x4y2": -0.5}
    assert mdp.states[: len(task.states)] == task.states
    np.testing.assert_allclose(mdp.transitions.sum(axis=2), mdp.offered)
    assert mdp.terminal.sum() == 2


def test_each_phase_can_have_its_own_world():
    chain = [{"state": "a", "next": "b"}, {"state": "b", "reward": 1}]
    fork = [{"state": "c", "action": action, "next": "goal"} for action in "xy"]
    phases = [{"trials": 1}, {"name": "fork", "trials": 1, "transitions": fork}]
    task = tasks.from_dict({"transitions": chain, "terminal": "goal", "phase": phases})
    first, second = run(task)
    assert (task.states, task.actions) == (("a", "b", "c"), ("x", "y"))
    assert first.log == [(0, "state", "a"), (0.4, "state", "b"), (0.8, "outcome", 1)]
    assert second.log == [(0, "state", "c"), (0, "offered", "x", "y")]
    assert list(task.mdp("fork").start) == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("lever", "rewards"),
    [
        ({}, 1000),
        ({"ratio": 4}, 250),
        ({"ratio": 4, "variable": True}, 250),
        ({"interval": 1.9}, 200),
        ({"interval": 1.8, "variable": True}, 200),
        ({"probability": 0.5}, 500),
    ],
)
def test_schedules_over_a_thousand_presses(lever, rewards):
    puppets = run({"levers": {"press": lever}, "duration": 4, "feeding": 0, "effort": 0}, "press")
    assert sum(len(puppet.calls("outcome")) for puppet in puppets) == pytest.approx(rewards, rel=0.15)


def test_a_lever_costs_always_and_pays_under_its_cue():
    task = {
        "levers": {"press": {"cost": 0.1, "cue": "light"}},
        "trial": {"go": {"cue": "light"}, "nogo": {}},
        "phase": [{"order": ["go", "nogo"]}, {"order": "go", "levers": {"press": {"probability": 0}}}],
        "duration": 0.4,
    }
    assert [puppet.calls("outcome") for puppet in run(task, "press")] == [[-0.1, 1], [-0.1], [-0.1]]
    assert not any(puppet.calls("outcome") for puppet in run(task, "wait", None))


@pytest.mark.parametrize(
    ("keys", "lever", "outcomes"),
    [
        ({}, {}, [-0.1, 1]),
        ({}, {"amount": 20}, [-0.1, 1]),  # effort is in standard rewards, whatever the task's unit
        ({"effort": 0.3}, {}, [-0.3, 1]),
        ({"effort": 0}, {}, [1]),
        ({}, {"cost": 0}, [1]),
        ({"effort": 0.3}, {"amount": 20, "cost": 1}, [-0.05, 1]),
    ],
)
def test_a_press_takes_effort_unless_its_lever_has_a_cost(keys, lever, outcomes):
    task = tasks.from_dict({"levers": {"press": lever}, "duration": 0.4, "episodes": 1, **keys})
    [puppet] = run(task, "press")
    assert puppet.calls("outcome") == pytest.approx(outcomes)
    assert set(puppet.names) <= set(task.outcomes)


def test_a_stored_lever_keeps_the_effort_of_its_time():
    """Up to version 0.4.0 a press was free, and a stored task had no such key."""
    old = {"kind": "operant", "levers": {"press": {}}, "duration": 0.4, "episodes": 1}
    then, now = recorded(old), recorded(tasks.from_dict(old).to_dict())
    for task, outcomes in ((then, [1]), (recorded(then.to_dict()), [1]), (now, [-0.1, 1])):
        assert run(task, "press")[0].calls("outcome") == outcomes


class Corridor(gymnasium.Env):
    """Pays the action's number, and never ends."""

    action_space = spaces.Discrete(2, start=5)
    observation_space = spaces.Discrete(4, start=-1)

    def __init__(self, fault=None):
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        self.place = -1
        return self.place, {}

    def step(self, action):
        if self.fault == "raise":
            raise KeyError("door")
        self.place += 1
        return self.place, np.nan if self.fault == "nan" else action, False, False, {}


gymnasium.register("TegmentumCorridor-v0", Corridor, max_episode_steps=2)
CORRIDOR = {"gym": "TegmentumCorridor-v0", "episodes": 1}


def test_gym_offsets_units_and_truncation():
    [puppet] = run(CORRIDOR | {"reward_unit": 2}, "5", None, "6")
    assert puppet.calls("state") == ["-1", "0", "0", "1"]
    assert puppet.calls("outcome") == [2.5, 3]
    assert puppet.log[-1] == (2.4, "interrupt")


def test_gym_is_not_stepped_without_a_selection():
    [puppet] = run(CORRIDOR | {"kwargs": {"fault": "raise"}}, None)
    assert (len(puppet.calls("offered")), puppet.log[-1][1]) == (5, "interrupt")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kwargs": {"fault": "raise"}}, "KeyError: 'door'"),
        ({"kwargs": {"fault": "nan"}}, "the reward is NaN"),
        ({"max_steps": 9}, "outside its space"),
    ],
)
def test_a_failing_environment_is_named(change, message):
    with pytest.raises(TegmentumError, match=f"TegmentumCorridor-v0.*{message}") as caught:
        run(CORRIDOR | change)
    assert not isinstance(caught.value, InputError)


def test_place_cells_share_one_unit_of_activity():
    task = tasks.load("gym:CartPole-v1").with_episodes(2)
    first, again, other = (run(task, seed=seed)[1].log for seed in (0, 0, 1))
    assert first == again != other
    for _, _, name, features in (line for line in first if line[1] == "state"):
        assert name in features
        assert set(features) <= set(task.states)
        assert sum(features.values()) == pytest.approx(1)
