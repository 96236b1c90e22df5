"""A run outside the circuit's working range says so, and a sound one says nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from test_recording_synthetic import by_hand

import tegmentum as tg
from tegmentum import analysis


def parameters(**values):
    return {"parameters": {name: {"value": value} for name, value in values.items()}}


def circuit(lowest):
    bounded = {"target": "patch", **parameters(weight=7, lowest=lowest, highest=50)}
    return {"populations": {"snc": parameters(rate=5)}, "projections": {"cortex:patch": bounded}}


def made_up(
    amount=1, value=0.8, rest=5, dead=0, weights=(20, 0), lowest=0, delay=1, choice=False, **provenance
):
    """Forty trials, in which V is `value` for the second before an outcome. `value` may differ by trial."""
    starts = 3 + (delay + 3) * np.arange(40)
    seconds = starts[-1] + delay + 3
    trials = [(start, start + delay, "p", "t", amount) for start in starts]
    events = [(start + delay, trial, "outcome", "", amount) for trial, start in enumerate(starts)]
    choices = [(start, trial, "s", '["go"]', "go", 0.1) for trial, start in enumerate(starts) if choice]
    course = np.zeros(50 * seconds)
    for end, size in zip(50 * (starts + delay), np.broadcast_to(value, 40), strict=True):
        course[end - 50 : end] = size
    counts = {("patch", "appetitive"): 10 * course.clip(0), ("patch", "aversive"): 10 * (-course).clip(0)}
    spikes = [np.arange(0, seconds, 1 / rest) if rest else [], *[[]] * dead]
    rec = by_hand(
        trials,
        events,
        choices,
        spikes,
        counts,
        seconds,
        circuit=circuit(lowest),
        readout={"value": 500},
        **provenance,
    )
    pathways = pd.DataFrame(
        {"projection": "cortex:patch", "source": "tone", "target": ["appetitive", "aversive"]}
    )
    return replace(rec, pathways=pathways, weight_times=np.array([seconds]), weights=np.array([weights]))


def causes(run):
    return [name.removeprefix("warning.") for name in analysis.summary(run) if name.startswith("warning.")]


@pytest.mark.parametrize(
    ("run", "cause", "words"),
    [
        ({"rest": 0}, "error_silent", "snc never fired"),
        ({"rest": 3.5}, "error_off_rest", "rests at 3.5 Hz, but its cells are set to 5 Hz"),
        ({"weights": (0, 49.9)}, "weights_at_bound", "cortex:patch from 'tone'"),
        ({"weights": (20, -29.9), "lowest": -30}, "weights_at_bound", "lower bound of -30"),
        ({"value": -3, "task": {"continuous": True}}, "values_diverge", "V reached -3"),
        ({"value": -4}, "values_diverge", "V reached -4"),
        ({"amount": 10, "value": 3}, "values_saturate", "stops at a size of 3"),
        ({"amount": -2.5}, "values_saturate", "a size of 2.5 standard rewards"),
        ({"amount": 0.01, "value": 0}, "lost_in_noise", "more than 0.01"),
        ({"delay": 20, "choice": True}, "lost_in_noise", "worth 0.007"),
    ],
)
def test_each_cause_is_named(run, cause, words):
    rec = made_up(**run)
    [text] = analysis.warnings(rec)
    assert words in text and causes(rec) == [cause]


@pytest.mark.parametrize(
    "run",
    [
        {},
        {"amount": -2, "value": -2, "weights": (0, 25)},
        {"amount": 0.1, "value": 0.1},
        {"amount": 0, "value": 0},
        {"amount": 0, "value": 2, "brain": {"trained": True}},
        {"weights": (20, -20), "lowest": -30},
        {"value": 3, "task": {"continuous": True}},
        {"dead": 3},
        {"delay": 20},
    ],
)
def test_no_false_alarm(run):
    assert analysis.warnings(made_up(**run)) == []


def test_values_that_still_grow_are_not_said_to_have_stopped():
    [text] = analysis.warnings(made_up(amount=10, value=np.linspace(0, 6, 40)))
    assert text.startswith("an outcome had a size of 10")


def paired(amount=1, **keys):
    types = {"paired": {"cues": {"name": "tone"}, "outcomes": {"at": 1, "amount": amount}}}
    return tg.task_from({"iti": 1, "tail": 0.5, "trial": types, "phase": {"trials": 40}, **keys})


def lesioned_later(iti=5, **keys):
    phases = [{"name": "intact", "trials": 5}, {"name": "lesioned", "trials": 12, "lesion": {"snc": 0.6}}]
    return paired(iti=iti, phase=phases, **keys)


@pytest.mark.filterwarnings("ignore::tegmentum.errors.RangeWarning")
@pytest.mark.parametrize(
    ("task", "options", "expected"),
    [
        (paired(4, reward_unit=1), {}, set()),
        (paired(-4, reward_unit=1), {}, set()),
        (paired(20, reward_unit=1), {}, {"values_saturate"}),
        (paired().with_episodes(6), {"set": {"acetylcholine.clamp": 16}}, {"values_diverge"}),
        (lesioned_later(), {}, set()),
        (lesioned_later(continuous=True, context="box"), {}, set()),
        # Only the lesioned phase has a rest long enough to measure.
        (lesioned_later(iti=1), {}, set()),
    ],
    ids=["4", "-4", "20", "fast learning", "lesion", "lesion in a context", "lesion with short intervals"],
)
def test_the_circuit_itself(task, options, expected):
    assert set(causes(tg.run(tg.doya2002(), task, **options))) - {"weights_at_bound"} == expected


def test_one_outcome_far_too_large_for_a_trained_brain_is_enough():
    trained = tg.run(tg.doya2002(), paired().with_episodes(1)).brain
    with pytest.warns(tg.RangeWarning, match="20 standard rewards, but amygdala senses any above 4 as 4"):
        tg.run(trained, paired(20).with_episodes(1))
