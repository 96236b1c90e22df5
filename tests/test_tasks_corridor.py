"""The corridor: where it carries a scripted animal, its true values, and the circuit in it."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_tasks import run

import tegmentum as tg
from tegmentum import analysis, plots, tasks
from tegmentum.analysis import references
from tegmentum.errors import InputError


def corridor(passage, **keys):
    return {"length": 10, "speed": 5, "place_cells": 11, "trial": {"a": passage}, "episodes": 1, **keys}


def sensed_positions(puppet):
    """Cell k lies at position k, so the mean of the active cells is the position."""
    states = (line for line in puppet.log if line[1] == "state")
    return {time: sum(int(cell[1:]) * level for cell, level in cells.items()) for time, _, _, cells in states}


@pytest.mark.parametrize(
    ("passage", "positions"),
    [
        ({}, [0, 2.5, 5, 7.5]),
        ({"speed": 10}, [0, 5]),
        ({"start": 5}, [5, 7.5]),
        ({"teleports": {"at": 2.5, "to": 7.5}}, [0, 7.5]),
        (
            {"teleports": {"at": 5, "to": 0}, "pauses": {"at": 2.5, "duration": 1}},
            [0, 2.5, 2.5, 2.5, 0, 2.5, 5, 7.5],
        ),
        ({"pauses": {"at": 10, "duration": 0.5}}, [0, 2.5, 5, 7.5, 10]),
    ],
)
def test_the_animal_senses_only_its_place_until_the_reward(passage, positions):
    [puppet] = run(corridor(passage, step_time=0.5))
    assert sensed_positions(puppet) == pytest.approx({k / 2: place for k, place in enumerate(positions)})
    assert puppet.log[len(positions) :] == [(len(positions) / 2, "outcome", 1)]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 99), st.integers(0, 100), st.floats(1, 20), st.floats(0.001, 3))
def test_a_trial_lasts_its_distance_over_its_speed_plus_its_pauses(at, to, speed, pause):
    passage = {"teleports": {"at": at / 10, "to": to / 10}, "pauses": {"at": 0, "duration": pause}}
    [puppet] = run(corridor(passage, speed=speed))
    assert puppet.time == pytest.approx((10 + at / 10 - to / 10) / speed + pause)
    assert max(np.diff([line[0] for line in puppet.log])) < 0.10001


def test_a_trial_type_can_withhold_the_reward():
    [puppet] = run(corridor({"reward": {"probability": 0, "name": "water"}}))
    assert (puppet.log[-1], puppet.names) == ((2, "omission", 1), ["water"])


@pytest.mark.parametrize(
    ("passage", "message"),
    [
        ({"teleports": {"at": 2, "to": 11}}, "11 lies beyond"),
        ({"teleports": [{"at": 2, "to": 8}, {"at": 5, "to": 9}]}, "teleport at 5 is never reached"),
        (
            {"teleports": {"at": 2, "to": 8}, "pauses": {"at": 5, "duration": 1}},
            "pause at 5 is never reached",
        ),
        ({"start": 10}, "takes no time"),
        ({"speed": 0}, "speed"),
        ({"speed": 0.001}, "10,000 seconds is over the limit"),
    ],
)
def test_an_impossible_passage_is_refused(passage, message):
    with pytest.raises(InputError, match=message):
        tasks.from_dict(corridor(passage))


def test_true_errors_arise_only_where_a_trial_departs_from_the_usual():
    task = tasks.load("corridor")
    truth = {type: analysis.corridor_values(task, type) for type in task.types}
    assert truth["standard"]["value"].iloc[[0, -1]].tolist() == pytest.approx([math.exp(-7.6 / 4), 1])
    errors = {type: table["error"].iloc[1:] for type, table in truth.items()}
    assert errors["standard"].abs().max() < 1e-12
    assert errors["slow"].max() < 0 < errors["fast"].min()
    assert errors["fast"].is_monotonic_increasing
    jump = math.exp(-0.1 / 4) * (math.exp(-2 / 4) - math.exp(-4.4 / 4))
    assert errors["long teleport"].sum() == pytest.approx(jump)
    assert errors["pause"].sum() == pytest.approx(50 * math.exp(-2 / 4) * math.expm1(-0.1 / 4))


def test_a_textbook_agent_learns_the_true_values():
    task = tasks.from_dict(corridor({}, episodes=300))
    learned = references.play(references.TD(alpha=0.3), task).values
    assert list(learned) == pytest.approx([math.exp(-(10 - place) / 5 / 4) for place in range(11)], abs=0.04)


def test_the_circuit_bursts_at_a_teleport_and_the_figure_shows_it():
    types = {"usual": {}, "jump": {"teleports": {"at": 2, "to": 16}}}
    phases = [{"trials": {"usual": 50}}, {"name": "test", "trials": 10, "learning": False}]
    task = tasks.from_dict(
        {"length": 20, "speed": 5, "place_cells": 8, "iti": 1, "trial": types, "phase": phases}
    )
    result = tg.run(tg.doya2002(), task, seed=1)
    usual, jump = (
        analysis.rate(
            result, "snc", analysis.event_times(result, "start", phase="test", type=type), (0.4, 0.6)
        )
        for type in types
    )
    assert jump.min() > usual.max()
    axes = plots.corridor(result).axes
    assert [ax.get_title("left") for ax in axes[:2]] == list(types)
    decoded, true = axes[2].lines
    assert np.interp(3, *decoded.get_data()) == pytest.approx(np.interp(3, *true.get_data()), abs=0.15)
