"""The estimators on agents whose settings are known, and then on the circuit."""

import math
from statistics import fmean

import pandas as pd
import pytest
from lab_tasks import corridor

import tegmentum as tg
from tegmentum.analysis.metaparameters import _beta, metaparameters
from tegmentum.analysis.references import TD, QLearning, play

PATH = {
    "transitions": [
        {"state": "a", "next": "b"},
        {"state": "b", "next": "c"},
        {"state": "c", "probability": 0.5, "reward": 1},
        {"state": "c", "probability": 0.5},
    ],
    "phase": {"trials": 400},
}


@pytest.mark.parametrize("alpha", [0.05, 0.2, 0.8])
@pytest.mark.parametrize("gamma", [0.7, 0.9, 0.98])
def test_td_learners_rate_and_discount_are_recovered(alpha, gamma):
    found = metaparameters(play(TD(alpha=alpha, gamma=gamma), tg.task_from(PATH), seed=1))
    assert found.alpha == pytest.approx(alpha, rel=0.05)
    assert found.horizon == pytest.approx(0.4 / (1 - gamma), rel=0.01)
    assert found.gamma == pytest.approx(gamma, abs=0.05)
    assert math.isnan(found.beta)


@pytest.mark.parametrize("beta", [1, 4, 12])
def test_q_learners_gain_is_recovered(beta):
    task = tg.task("bandit", left=0.6, right=0.4).with_episodes(4000)
    found = metaparameters(play(QLearning(alpha=0.3, beta=beta), task, seed=1))
    assert found.beta == pytest.approx(beta, rel=0.15)


def test_the_gain_of_choices_without_a_mistake_follows_their_number():
    def gain(choices):
        return _beta(pd.DataFrame({"a": 0.1, "b": [0.0] * choices}), pd.Series(["a"] * choices))

    # Firth's estimate adds half a choice to each side.
    assert [gain(20), gain(200)] == pytest.approx([10 * math.log(41), 10 * math.log(401)], rel=0.01)


@pytest.mark.parametrize("reward", [1, -0.9])
def test_the_default_horizon_is_four_seconds(reward):
    runs = [tg.run(tg.doya2002(), corridor(reward), seed=seed) for seed in range(3)]
    assert fmean(metaparameters(run).horizon for run in runs) == pytest.approx(4, rel=0.2)


def test_a_run_too_short_gives_no_estimates():
    found = metaparameters(play(QLearning(), tg.task("bandit").with_episodes(3)))
    assert all(map(math.isnan, found))


def test_clamps_set_the_horizon_and_learning_rate_in_conditioning():
    task = tg.task("conditioning", probability=0.5, pairings=60).to_dict()
    task = tg.task_from(task | {"iti": 2, "phase": task["phase"][1:2]})

    def estimate(level):
        held = {"serotonin.clamp": level, "acetylcholine.clamp": level / 2}
        return metaparameters(tg.run(tg.doya2002(), task, seed=1, set=held).recording)

    low, high = estimate(0.5), estimate(2)
    assert high.horizon / low.horizon == pytest.approx(4, rel=0.25)
    assert high.alpha > 2 * low.alpha > 0
