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


CIRCUIT = {
    "populations": {"snc": parameters(rate=5)},
    "projections": {"cortex:patch": {"target": "patch", **parameters(weight=7, lowest=0, highest=50)}},
}


def made_up(amount=1, value=0.8, rest=5, dead=0, weights=(20, 0), delay=1, choice=False, **provenance):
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
        circuit=CIRCUIT,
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
        ({"value": -4}, "values_diverge", "V reached a size of 4"),
        ({"amount": 10, "value": 3}, "values_saturate", "stops at a size of 3"),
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
        {"amount": 10, "value": np.linspace(0, 6, 40)},
        {"dead": 3},
        {"delay": 20},
    ],
)
def test_no_false_alarm(run):
    assert analysis.warnings(made_up(**run)) == []


@pytest.mark.filterwarnings("ignore::tegmentum.errors.RangeWarning")
@pytest.mark.parametrize(("amount", "expected"), [(1, set()), (-1, set()), (40, {"values_saturate"})])
def test_the_circuit_itself(amount, expected):
    paired = {"cues": {"name": "tone"}, "outcomes": {"at": 1, "amount": amount}}
    task = {"iti": 2, "reward_unit": 1, "trial": {"paired": paired}, "phase": {"trials": {"paired": 60}}}
    assert set(causes(tg.run(tg.doya2002(), tg.task_from(task)))) - {"weights_at_bound"} == expected
