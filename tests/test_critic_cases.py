"""Protocols on which a critic is easily wrong, each with its right answer. Errors and V are in rewards."""

from math import exp

import numpy as np
import pytest

import tegmentum as tg
from tegmentum import analysis
from tegmentum.findings.lab import probe, training, trial
from tegmentum.findings.measures import chose, ripple, starts, values_after

HORIZON = 4
NEAR = 0.1


def run(task, circuit="doya2002", **options):
    return tg.run(tg.preset(circuit), tg.task_from(task), seed=1, **options).recording


def error(rec, type, at):
    return analysis.error(rec, starts(rec, "test", type) + at).mean()


def discounted(seconds):
    return exp(-seconds / HORIZON)


def test_a_second_drop_is_predicted_too():
    drops = {
        "cues": {"name": "tone", "duration": 3.5},
        "outcomes": [{"at": t, "amount": 0.5} for t in (1.5, 2.5)],
    }
    rec = run({"trial": {"paid": drops}, "phase": [training(paid=150), probe("test", 15)], "iti": 3})
    assert [error(rec, "paid", 1.5), error(rec, "paid", 2.5)] == pytest.approx([0, 0], abs=NEAR)


def test_a_cue_for_a_small_cost_and_a_large_reward_is_good():
    both = {"cues": {"name": "tone"}, "outcomes": [{"at": 1, "amount": -0.3}, {"at": 2.5}]}
    rec = run({"trial": {"paid": both}, "phase": [training(paid=150), probe("test", 20)]})
    worth = discounted(2.5) - 0.3 * discounted(1)
    assert [error(rec, "paid", at) for at in (0, 1, 2.5)] == pytest.approx([worth, 0, 0], abs=NEAR)


def test_two_cues_can_pay_alone_and_not_together():
    types = {"a": trial("a", at=1.5), "b": trial("b", at=1.5), "both": trial("a", "b", at=1.5, probability=0)}
    rec = run({"trial": types, "phase": [training(a=80, b=80, both=160), probe("test", 45)], "iti": 2})
    alone = discounted(1.5)
    assert [error(rec, type, 0) for type in types] == pytest.approx([alone, alone, 0], abs=NEAR)


@pytest.mark.seeds
def test_dopamine_is_flat_along_a_row_of_landmarks():
    landmarks = [{"name": f"landmark {k}", "at": 0.75 * k, "duration": 0.75} for k in range(8)]
    walk = {"cues": landmarks, "outcomes": {"at": 6}}
    rec = run({"trial": {"walk": walk}, "phase": [training(walk=60), probe("test", 16)], "iti": 3})
    assert ripple(rec, starts(rec, "test"), until=6) < 0.4


def test_a_long_cue_with_sustained_cells_converges():
    task = {"trial": {"paid": trial("tone", at=4, lasting=4)}, "episodes": 60, "iti": 3}
    rec = run(task, set={"cortex.sustained": 0.3})
    at_reward = analysis.error(rec, starts(rec, "training")[-20:] + 4)
    assert abs(at_reward.mean()) < 0.5 and at_reward.std() < 0.2


@pytest.mark.seeds
def test_value_falls_through_a_long_tone_before_a_shock():
    rec = run(
        {"trial": {"shock": trial("tone", at=30, lasting=30, amount=-1)}, "episodes": 20, "iti": [60, 120]}
    )
    tones = starts(rec, "training")
    early, middle, late = analysis.value(rec, np.add.outer(tones[-5:], [0, 20, 26, 30])).mean(axis=0)
    assert early > middle > late and late < -NEAR
    shocks = analysis.error(rec, tones + 30)
    assert shocks[0] + NEAR < shocks[-5:].mean() < 0


def test_fifteen_cues_at_once_are_worth_one_reward():
    rec = run({"trial": {"paid": trial(*(f"cue {k}" for k in range(15)), at=1.5)}, "episodes": 60})
    assert values_after(rec, starts(rec, "training")[-20:]).mean() == pytest.approx(
        discounted(1.25), abs=NEAR
    )


def test_a_short_interval_leaves_a_state_its_value():
    rec = run({"transitions": [{"state": "only", "reward": 1}], "episodes": 150, "iti": 0.3})
    assert analysis.state_values(rec)["value"]["only"] == pytest.approx(1, abs=NEAR)


def test_a_short_interval_leaves_the_good_arm_learnable():
    rec = run({"arms": {"good": 0.8, "poor": 0.2}, "episodes": 150, "iti": 0.3})
    assert chose(rec, "good").tail(100).mean() > 0.8


def test_a_mouse_grades_its_cue_response_by_probability():
    # Paid trials are counted out, since in a few draws a chance of 50% can pay as often as one of 75%.
    cues = {f"{quarters} in 4": quarters for quarters in (1, 2, 3, 4)}
    types = {f"{cue} {paid}": trial(cue, at=1.5, probability=paid) for cue in cues for paid in (0, 1)}
    block = {f"{cue} {paid}": n if paid else 4 - n for cue, n in cues.items() for paid in (0, 1)}
    phases = [training(**block)] * 15 + [training("test", **block)] * 6
    rec = run({"trial": types, "phase": phases, "iti": 3}, "mouse")
    responses = np.array(
        [
            analysis.response(rec, analysis.event_times(rec, "cue", name=cue, phase="test")).mean()
            for cue in cues
        ]
    )
    # In proportion to the probability, each step would be a quarter of the largest response.
    assert (np.diff(responses) > 0.1 * responses[-1]).all()


def test_a_costly_lever_is_given_up_once_it_stops_paying():
    choices = tg.run(tg.doya2002(), tg.task("skinner").with_episodes(30), seed=1).recording.choices
    pressing = (choices["action"] == "press").groupby(choices["trial"] // 5).mean()
    assert pressing[2] > 0.7 and pressing[5] < 0.3
