"""Users' Gymnasium environments: masks, observations, marked trials, seeds and failures."""

import os
import pickle
import random
import subprocess
import sys
from itertools import count

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from hypothesis import given, settings
from hypothesis import strategies as st
from test_tasks import recorded, run

from tegmentum import tasks
from tegmentum.errors import InputError, SeedWarning, TegmentumError

pytestmark = pytest.mark.filterwarnings("error::tegmentum.errors.SeedWarning")

TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))
RANDOM_LAKE = {"gym": "FrozenLake-v1", "kwargs": {"map_name": None, "is_slippery": False}, "episodes": 30}
_numbers = count()


class OneStep(gymnasium.Env):
    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(3, start=5)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.see(), self.info()

    def step(self, action):
        return self.see(), self.pay(), True, False, self.info()

    def see(self):
        return 0

    def info(self):
        return {}

    def pay(self):
        return 1


def registered(entry_point, **keys):
    gymnasium.register(name := f"Lab{next(_numbers)}-v0", entry_point)
    return tasks.from_dict({"gym": name, "episodes": 3, **keys})


def world(keys=None, **members):
    """A task in `OneStep` with these attributes and methods in place of its own."""
    return registered(type("Changed", (OneStep,), members), **keys or {})


def offers(puppet):
    return [line[2:] for line in puppet.log if line[1] == "offered"]


def logs(task, seed):
    return [puppet.log for puppet in run(task, 0, 1, 2, 1, 2, seed=seed)]


@pytest.mark.parametrize(
    "members",
    [
        {"info": lambda env: {"action_mask": np.array([1, 0, 1], np.int8)}},
        {"action_masks": lambda env: [True, False, True]},
        {
            "observation_space": spaces.Dict(place=spaces.Discrete(2), action_mask=spaces.MultiBinary(3)),
            "see": lambda env: {"place": 0, "action_mask": [1, 0, 1]},
        },
    ],
)
def test_a_masked_action_is_not_offered(members):
    task = world(**members)
    assert task.states == ("0", "1")
    assert offers(run(task)[0]) == [("5", "7")]
    assert offers(run(world({"action_mask": False}, **members))[0]) == [("5", "6", "7")]


def test_a_lone_allowed_action_is_a_forced_one():
    assert offers(run(world(info=lambda env: {"action_mask": [0, 1, 0]}))[0]) == [("6",)]


def test_taxi_offers_what_its_arrays_say():
    task = tasks.from_dict({"gym": TAXI, "episodes": 5, "max_steps": 30})
    mdp = task.mdp()
    assert 0.4 < mdp.offered[~mdp.terminal].mean() < 0.6
    for puppet in run(task, 0, -1, -1, 0, 0):
        assert len(offers(puppet)) == 30
        for state, offer in zip(puppet.calls("state"), offers(puppet), strict=False):
            assert offer == tuple(np.compress(mdp.offered[mdp.states.index(state)], mdp.actions))


def test_runs_up_to_version_0_4_are_played_as_they_were():
    taxi = {"gym": TAXI, "episodes": 1, "max_steps": 1}
    assert [len(offer) for offer in offers(run(recorded(recorded(taxi).to_dict()))[0])] == [6]
    assert len(offers(run(recorded(tasks.from_dict(taxi).to_dict()))[0])[0]) < 6
    assert recorded(RANDOM_LAKE).layout() is None
    assert recorded({"gym": "FrozenLake-v1"}).layout().shape == (4, 4)


@pytest.mark.parametrize(
    ("space", "observation", "states", "sensed"),
    [
        (spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]), (2, 1), 6, ["2_1"]),
        (spaces.MultiDiscrete([3, 2], start=[-1, 0]), np.array([-1, 1]), 6, ["-1_1"]),
        (spaces.MultiBinary([2, 2]), np.eye(2), 16, ["1_0_0_1"]),
        (spaces.Dict(a=spaces.Discrete(3), b=spaces.MultiBinary(1)), {"b": [1], "a": 2}, 6, ["2_1"]),
        (spaces.MultiDiscrete([100, 100]), [7, 9], 200, ["0=7", {"0=7": 0.5, "1=9": 0.5}]),
        (
            spaces.Dict(cue=spaces.Discrete(2), x=spaces.Box(0, 15)),
            {"cue": 1, "x": [1.5]},
            18,
            ["cue=1", {"cue=1": 0.5, "x=p1": 0.25, "x=p2": 0.25}],
        ),
        (spaces.Box(0, 4, (7,)), 4 * np.eye(7)[2], 8, ["f2", {"f2": 1}]),
        (spaces.Box(-4, 4, (7,)), -np.eye(7)[2], 15, ["blank", {"-f2": 0.25, "blank": 0.75}]),
        (spaces.Box(-np.inf, np.inf, (7,)), np.zeros(7), 15, ["blank", {"blank": 1}]),
    ],
)
def test_observations_become_states(space, observation, states, sensed):
    task = world(observation_space=space, see=lambda env: observation)
    assert len(task.states) == states
    assert list(run(task)[0].log[0][2:]) == sensed


_LEAVES = st.one_of(
    st.builds(spaces.Discrete, st.integers(1, 40), start=st.integers(-2, 2)),
    st.builds(spaces.MultiDiscrete, st.lists(st.integers(1, 40), min_size=1, max_size=3)),
    st.builds(spaces.MultiBinary, st.integers(1, 20)),
    st.builds(
        spaces.Box,
        st.sampled_from([-np.inf, -2.0, 0.0, 1.0]),
        st.sampled_from([1.0, 3.0, np.inf]),
        st.sampled_from([(), (2,), (7,), (3, 4)]),
    ),
)
_SPACES = st.recursive(
    _LEAVES,
    lambda parts: (
        st.lists(parts, min_size=1, max_size=3).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("aé0"), parts, min_size=1).map(spaces.Dict)
    ),
    max_leaves=4,
)


@pytest.mark.filterwarnings("ignore:.*Box")
@settings(max_examples=60, derandomize=True, deadline=None)
@given(_SPACES)
def test_any_observation_shares_one_unit_of_activity_among_the_task_s_states(space):
    def see(env):
        space.seed(int(env.np_random.integers(99)))
        return space.sample()

    task = world(observation_space=space, see=see)
    assert len(set(task.states)) == len(task.states)
    for puppet in run(task):
        _, _, name, *features = puppet.log[0]
        levels = features[0] if features else {name: 1}
        assert name in levels
        assert set(levels) <= set(task.states)
        assert min(levels.values()) > 0
        assert sum(levels.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Tuple([spaces.Text(5)]), "Text observation space"),
        (spaces.Box(0, 255, (210, 160, 3)), "100,800 numbers in an observation is over the limit"),
        (spaces.Discrete(10**12), "states is over the limit"),
        (spaces.Tuple([]), "empty"),
    ],
)
def test_a_space_that_cannot_be_sensed_is_refused(space, message):
    with pytest.raises(InputError, match=message):
        world(observation_space=space)


class Endless(OneStep):
    """Counts its steps, and marks a trial on every second one, as NeuroGym does."""

    observation_space = spaces.Discrete(100)

    def reset(self, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return self.steps, 1, False, False, {"new_trial": self.steps % 2 == 0}


def test_a_marked_trial_ends_without_a_reset_and_the_limit_is_for_each():
    puppets = run(registered(Endless, max_steps=3))
    assert [puppet.calls("state") for puppet in puppets] == [["0", "1"], ["2", "3"], ["4", "5"]]
    assert {puppet.log[-1][1] for puppet in puppets} == {"outcome"}
    unmarked = run(registered(Endless, max_steps=3, new_trial=False))
    assert [puppet.calls("state") for puppet in unmarked] == [["0", "1", "2", "3"]] * 3


@pytest.mark.parametrize(
    "members",
    [
        {"pay": lambda env: env.np_random.random()},
        {"pay": lambda env: np.random.randn()},
        {"pay": lambda env: random.random()},
        {"pay": lambda env: np.random.default_rng().random()},
        {
            "pay": lambda env: env.rng.rand(),
            "__init__": lambda env: setattr(env, "rng", np.random.RandomState()),
        },
        {
            "pay": lambda env: env.rng.random(),
            "seed": lambda env, seed: setattr(env, "rng", random.Random(seed)),
        },
    ],
)
def test_one_seed_gives_one_run_and_leaves_the_user_s_generators_alone(members):
    task = world(**members)
    random.seed(1)
    np.random.seed(1)
    np.random.randn()  # which keeps a second number for the next call
    first = logs(task, 0)
    assert (random.random(), np.random.randn()) == (
        random.Random(1).random(),
        np.random.RandomState(1).randn(2)[1],
    )
    assert first == logs(task, 0) != logs(task, 1)
    assert first[0] != first[1]


def test_a_run_that_no_seed_can_fix_says_so():
    with pytest.warns(SeedWarning, match="cannot be repeated"):
        run(world(pay=lambda env: random.SystemRandom().random()))


def test_a_random_map_is_the_one_that_the_task_describes():
    task = tasks.from_dict(RANDOM_LAKE)
    assert logs(task, 1) == logs(tasks.from_dict(RANDOM_LAKE), 1)
    assert task.layout() != task.with_variables(map_seed=1).layout()
    mdp = task.mdp()
    for puppet in run(task, "1", "2", "2", "1", "1", "2", "0"):
        visited = [mdp.states.index(state) for state in puppet.calls("state")]
        assert not mdp.terminal[visited].any()
        assert mdp.terminal[mdp.transitions[visited[-1]].any(axis=0)].any()
    each_run = tasks.from_dict(RANDOM_LAKE | {"map_seed": "run"})
    assert (each_run.mdp(), each_run.layout()) == (None, None)
    assert logs(each_run, 1) == logs(each_run, 1) != logs(each_run, 2)


class ShapedLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 0.1, *rest


class ShiftingLake(FrozenLakeEnv):
    def reset(self, **options):
        self.__init__(map_name=None)
        return super().reset(**options)


@pytest.mark.parametrize(
    "make",
    [
        ShapedLake,
        ShiftingLake,
        lambda: gymnasium.wrappers.TransformReward(FrozenLakeEnv(), lambda reward: -reward),
        lambda: gymnasium.make(TAXI, fickle_passenger=True).unwrapped,
    ],
)
def test_a_table_that_is_not_the_played_world_is_withheld(make):
    task = registered(make)
    assert (task.mdp(), task.layout()) == (None, None)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"pay": lambda env: {}["oops"]}, r"in step: KeyError: 'oops' \(.*test_tasks_gym.py, line \d+\)"),
        ({"pay": lambda env: sys.exit(0)}, r"in step: it called sys.exit\(0\) \(.*test_tasks_gym.py, line"),
        ({"see": lambda env: random.choice([])}, r"in reset: IndexError.*test_tasks_gym.py, line"),
        ({"__init__": lambda env: len(1)}, r"cannot make .*TypeError.*test_tasks_gym.py, line"),
        ({"__init__": lambda env: sys.exit()}, r"cannot make .*sys.exit\(None\)"),
        ({"reset": lambda env, **_: 0}, r"must return \(observation, info\)"),
        ({"step": lambda env, action: (0, 1, True, {})}, "must return .*terminated, truncated"),
        ({"pay": lambda env: 1e30}, "1e\\+30, over the limit"),
        ({"see": lambda env: 0.5}, "0.5 is outside its space"),
        ({"see": lambda env: [0, 1]}, "does not fit its space"),
        ({"info": lambda env: {"action_mask": [1, 1]}}, "2 entries for 3 actions"),
        ({"info": lambda env: {"action_mask": [0, 0, 0]}}, "allows no action"),
    ],
)
def test_a_failure_names_its_cause_and_its_line(members, message):
    with pytest.raises(TegmentumError, match=message):
        run(world(**members))


def test_every_copy_of_an_environment_is_closed():
    still_open = []
    run(world(__init__=lambda env: still_open.append(env), close=lambda env: still_open.remove(env)))
    assert not still_open


def test_a_pickled_task_carries_its_registration():
    task = world(pay=lambda env: 2)
    sent = pickle.dumps(task)
    del gymnasium.registry[task.to_dict()["gym"]]
    forwarded = pickle.dumps(pickle.loads(sent))  # as by a scheduler
    assert run(pickle.loads(forwarded).with_episodes(1))[0].calls("outcome") == [2]


SCRIPT = """
import sys, gymnasium, tegmentum as tg

class Mine(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(2)
    steps = 0

    def reset(self, **_):
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, 1.0, False, False, {"new_trial": self.steps < 3 or sys.exit(0)}

if __name__ == "__main__":
    gymnasium.register("Mine-v0", "__main__:Mine")
    tg.sweep(tg.doya2002(), tg.task("gym:Mine-v0"), {"episodes": [2, 3]}, jobs=2, out="out")
"""


def test_a_script_s_own_environment_runs_in_other_processes(tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 1
    finished, exited = pd.read_csv(tmp_path / "out" / "results.csv").to_dict("records")
    assert (finished["trials"], finished["mean_reward"]) == (2, 1)
    assert exited["error"].endswith("mine.py, line 13)")
