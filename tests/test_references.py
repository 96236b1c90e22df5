import math

import numpy as np
import pytest

from tegmentum import tasks
from tegmentum.analysis import references as ref
from tegmentum.errors import InputError
from tegmentum.recording.recording import COLUMNS

RUSSELL_NORVIG = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]


def test_the_4x3_world_has_its_published_values():
    active, passive = tasks.load("gridworld").mdp(), tasks.load("gridworld-passive").mdp()
    expected = pytest.approx([*RUSSELL_NORVIG, 0, 0], abs=6e-4)
    assert list(ref.optimal_values(active, 1)) == expected
    assert list(ref.policy_value(passive, None, 1)) == expected
    best = ref.true_q(active, 1).dropna().idxmax(axis=1)
    assert list(ref.policy_value(active, best, 1)) == expected


@pytest.mark.parametrize(("maze", "steps"), [("maze-small", 5), ("maze-detour", 8), ("maze-rooms", 11)])
def test_shortest_paths(maze, steps):
    mdp = tasks.load(maze).mdp()
    assert mdp.start @ ref.optimal_values(mdp, 0.9) == pytest.approx(0.9 ** (steps - 1))
    assert mdp.start @ ref.optimal_values(mdp, 1) == pytest.approx(1, abs=1e-5)


def test_toy_text_worlds_are_solved_in_the_circuits_units():
    cliff = tasks.load("gym:CliffWalking-v1", reward_unit=10).mdp()
    assert cliff.start @ ref.optimal_values(cliff, 1) == pytest.approx(-1.3)
    lake = tasks.load("gym:FrozenLake-v1").mdp()
    assert lake.start @ ref.optimal_values(lake, 1) == pytest.approx(14 / 17, abs=1e-5)


def test_a_policy_that_never_ends_is_worth_next_to_nothing():
    mdp = tasks.load("gridworld").mdp()
    assert mdp.start @ ref.policy_value(mdp, dict.fromkeys(mdp.states, "left"), 1) < -1e6
    with pytest.raises(InputError, match="did you mean 'left'"):
        ref.policy_value(mdp, {"x1y1": "lefd"}, 1)


@pytest.mark.parametrize("lam", [0, 0.7])
def test_td_learns_the_passive_world(lam):
    task = tasks.load("gridworld-passive").with_episodes(1500)
    values = ref.play(ref.TD(alpha=0.02, gamma=1, lam=lam), task, seed=1).values
    assert list(values[:6]) == pytest.approx(RUSSELL_NORVIG[:6], abs=0.12)


def test_q_learning_finds_the_true_q():
    task = tasks.load("maze-small").with_episodes(100)
    learned = ref.play(ref.QLearning(alpha=1, gamma=0.9, beta=0), task).action_values
    np.testing.assert_allclose(learned, ref.true_q(task.mdp(), 0.9).loc[learned.index])


@pytest.mark.parametrize("agent", [ref.TD, ref.QLearning])
def test_a_time_limit_is_not_an_ending(agent):
    rows = [{"state": "s", "action": action, "next": "s", "reward": 1} for action in "ab"]
    task = tasks.from_dict({"transitions": rows, "max_steps": 3})
    assert ref.play(agent(alpha=0.5, gamma=0.5), task).values["s"] == pytest.approx(2)


def test_a_delay_is_discounted_by_its_length():
    task = tasks.from_dict({"arms": {"soon": 1, "late": {"delay": 2}}})
    q = ref.play(ref.QLearning(alpha=0.5, gamma=0.9, beta=0), task).action_values.loc["choice"]
    assert list(q) == pytest.approx([1, 0.9**5], abs=1e-4)


def test_the_actor_learns_a_maze():
    task = tasks.load("maze-small")
    policy = ref.play(ref.ActorCritic(alpha=0.3, actor_alpha=2), task).policy
    assert task.mdp().start @ ref.policy_value(task.mdp(), policy, 0.9) == pytest.approx(0.9**4)


def test_place_cells_let_an_agent_balance_the_pole():
    task = tasks.load("gym:CartPole-v1", max_steps=60, reward_unit=1).with_episodes(120)
    rewards = ref.play(ref.ActorCritic(alpha=0.5, actor_alpha=3, gamma=0.95, lam=0.8), task).trials["reward"]
    assert rewards[-30:].mean() > 40


def test_the_serial_compound_moves_the_error_to_the_cue():
    played = ref.play(ref.SerialCompound(alpha=0.3), tasks.load("conditioning"))
    events = played.events.assign(error=played.errors).join(played.trials[["phase", "type"]], on="trial")
    error = events.groupby(["phase", "type", "kind"])["error"].mean()
    assert (error["before", "paired", "cue"], error["before", "paired", "outcome"]) == (0, 1)
    assert error["test", "paired", "cue"] == pytest.approx(math.exp(-1.5 / 4), abs=0.01)
    assert error["test", "paired", "outcome"] == pytest.approx(0, abs=0.01)
    assert error["test", "omitted", "omission"] == pytest.approx(-1, abs=0.01)
    assert error["test", "uncued", "outcome"] == 1


@pytest.mark.parametrize("continuous", [False, True])
def test_value_crosses_trials_only_in_a_continuous_task(continuous):
    types = {"cue": {"cues": {"name": "tone"}, "duration": 1}, "food": {"outcomes": {"at": 0}, "duration": 1}}
    phase = {"order": ["cue", "food"], "trials": 100}
    task = tasks.from_dict({"trial": types, "phase": phase, "iti": 1, "continuous": continuous})
    played = ref.play(ref.SerialCompound(alpha=0.3), task)
    assert played.errors.iloc[-1] == pytest.approx(0 if continuous else 1, abs=0.05)
    endless = tasks.from_dict(
        {"transitions": {"state": "s", "reward": 1}, "iti": 0, "continuous": continuous}
    )
    value = ref.play(ref.TD(alpha=0.5, gamma=0.5), endless).values["s"]
    assert value == pytest.approx(2 if continuous else 1, abs=0.01)


@pytest.mark.parametrize("agent", [ref.TD, ref.QLearning, ref.ActorCritic, ref.SerialCompound])
@pytest.mark.parametrize("name", ["conditioning", "reversal", "skinner", "gridworld-passive"])
def test_every_agent_gives_a_recordings_tables(agent, name):
    task = tasks.load(name).with_episodes(4)
    played, again = (ref.play(agent(), task, seed=3) for _ in range(2))
    for table in ("trials", "events", "choices"):
        assert list(getattr(played, table)) == list(COLUMNS[table])
        assert getattr(played, table).equals(getattr(again, table))
    assert len(played.trials) == task.n_trials
    assert len(played.errors) == len(played.events)
    assert set(played.policy) <= set(task.actions)
