"""The exact errors of conditioning, against numbers worked out by hand and against sampled returns."""

from math import exp

import numpy as np
import pytest

from tegmentum import tasks
from tegmentum.analysis import references as ref
from tegmentum.errors import InputError
from tegmentum.tasks import generated

A, B = {"name": "A", "duration": 0.5}, {"name": "B", "at": 1, "duration": 0.5}


def observed(task, **options):
    run = ref.play(ref.TD(), task)
    return run, ref.observe(task, run, **options)


def probe(trained, shown, **keys):
    """The (seconds into the trial, kind, error) of one probe after training, without errors of 0."""
    phases = [{"trials": dict.fromkeys(trained, 1)}, {"name": "test", "order": "probe", "learning": False}]
    run, exact = observed(tasks.from_dict({"trial": trained | {"probe": shown}, "phase": phases, **keys}))
    moments = exact.moments[(exact.moments["trial"] == len(trained)) & ~(exact.moments["error"].abs() < 1e-9)]
    start = run.trials["start_time"].iloc[-1]
    return [
        (round(m.time - start, 3), m.kind, pytest.approx(m.error, nan_ok=True)) for m in moments.itertuples()
    ]


def test_the_three_panels_of_schultz():
    run, exact = observed(tasks.load("conditioning", delay=2))
    events = run.events.assign(error=exact.errors).join(run.trials[["phase", "type"]], on="trial")
    error = events.groupby(["phase", "type", "kind"])["error"].mean()
    assert dict(error["before", "paired"]) == {"cue": 0, "cue_off": 0, "outcome": 1}
    assert dict(error["test", "paired"]) == pytest.approx({"cue": exp(-0.5), "cue_off": 0, "outcome": 0})
    assert (error["test", "omitted", "omission"], error["test", "uncued", "outcome"]) == (-1, 1)
    cue = events.query("phase == 'training'")["time"].iloc[0]
    values = exact.value(cue + np.array([-0.1, 0, 1.5, 2, 3]))
    assert values == pytest.approx([0, exp(-0.5), exp(-0.125), 0, 0])


def test_an_expected_cue_fails_to_come():
    trained = {"paid": {"cues": [A, B], "outcomes": {"at": 2}}, "alone": {"cues": A}}
    assert probe(trained, {"cues": A}) == [(0, "cue", exp(-0.5) / 2), (1, "absence", -exp(-0.25) / 2)]
    del trained["alone"]
    assert probe(trained, {"cues": A}) == [(0, "cue", exp(-0.5)), (1, "absence", -exp(-0.25))]


def test_an_outcomes_name_and_amount_tell_what_follows():
    water = {"at": 0, "name": "water", "amount": 0.5}
    trained = {
        "twice": {"outcomes": [water, {"at": 1}]},
        "other name": {"outcomes": water | {"name": "juice"}},
        "other amount": {"outcomes": water | {"amount": 0.4}},
    }
    assert probe(trained, trained["twice"]) == [(0, "outcome", 0.5 + exp(-0.25))]


def test_a_hazard_rises_until_the_outcome_comes():
    trained = {"paid": {"cues": A, "outcomes": {"at": [1, 2]}}}
    assert probe(trained, {"cues": A, "outcomes": {"at": 2}}) == [
        (0, "cue", (exp(-0.25) + exp(-0.5)) / 2),
        (1, "absence", (exp(-0.25) - 1) / 2),
    ]


def test_probes_that_training_never_had():
    trained = {"paid": {"cues": A, "outcomes": {"at": 1, "amount": 20}}}
    cue = (0, "cue", exp(-0.25))
    assert probe(trained, {"cues": A, "outcomes": {"at": 1, "amount": 5}}) == [cue, (1, "outcome", -0.75)]
    late = {"cues": A, "outcomes": {"at": 2, "amount": 20}}
    assert probe(trained, late) == [cue, (1, "absence", -1), (2, "outcome", 1)]
    assert probe(trained, {"cues": A, "duration": 0.6}) == [cue, (0.6, "end", -exp(-0.1))]
    assert probe(trained, {"cues": B})[0] == (1, "cue", np.nan)


def test_a_test_phase_takes_after_the_last_training_in_its_context():
    types = {"paid": {"cues": A, "outcomes": {"at": 1}}, "alone": {"cues": A}}
    phases = [
        {"name": "training", "order": "paid", "context": "home"},
        {"name": "extinction", "order": "alone", "context": "away"},
        {"name": "renewal", "order": "alone", "context": "home", "learning": False},
        {"name": "elsewhere", "order": "alone", "context": "new", "learning": False},
    ]
    _, exact = observed(tasks.from_dict({"trial": types, "phase": phases}))
    assert list(exact.moments.query("kind == 'cue'")["error"]) == pytest.approx([exp(-0.25), 0] * 2)


DRAWN = {
    "a": {
        "cues": {"name": "A", "at": [0, 1], "duration": {"from": 0.5, "to": 0.6}},
        "outcomes": [
            {"after_offset": "A", "at": {"exponential": 0.1, "to": 0.2}, "probability": 0.7},
            {"at": 3, "amount": [-1, 0, 2], "weights": [1, 1, 2]},
        ],
    },
    "b": {"outcomes": [{"at": 0, "probability": 0.5}, {"at": 1, "sd": 0.5}, {"at": 1, "probability": 0.5}]},
    "c": {"cues": A, "outcomes": {"at": {"among": [1, 2], "weights": [3, 1]}, "amount": -1}},
}


@pytest.mark.parametrize(
    "task",
    [tasks.from_dict({"trial": DRAWN, "episodes": 1200}), *(generated.protocol(seed) for seed in range(4))],
)
def test_the_value_is_the_mean_of_the_returns_that_follow(task):
    run, exact = observed(task, tau=3)
    paid = dict(iter(run.events.query("kind == 'outcome'").groupby("trial")))
    sensed = exact.moments.query("kind in ['cue', 'cue_off', 'outcome']")
    returns = np.zeros(len(sensed))
    for k, (trial, time) in enumerate(zip(sensed["trial"], sensed["time"], strict=True)):
        if trial in paid:
            delays = paid[trial]["time"].to_numpy() - time
            returns[k] = paid[trial]["amount"].to_numpy() @ (np.exp(-delays / 3) * (delays > 1e-6))
    groups = sensed.assign(miss=returns - sensed["value"]).groupby(["kind", sensed["value"].round(1)])["miss"]
    common = groups.size() >= 20
    assert common.sum() >= 3
    assert (groups.mean().abs() <= 4 * groups.sem() + 1e-9)[common].all()
    # Discounted to a trial's first moment, its errors add up to its rewards.
    first = exact.moments.groupby("trial")["time"].transform("min")
    errors = (exact.moments["error"] * np.exp((first - exact.moments["time"]) / 3)).sum()
    starts = first.groupby(exact.moments["trial"]).first()
    rewards = sum(rows["amount"] @ np.exp((starts[k] - rows["time"]) / 3) for k, rows in paid.items())
    assert errors == pytest.approx(rewards)


def test_what_has_no_exact_answer_is_refused():
    for task, message in [
        (tasks.load("bandit").with_episodes(2), "is a bandit task"),
        (tasks.from_dict({"trial": DRAWN, "continuous": True, "episodes": 2}), "is a continuous task"),
        (tasks.from_dict({"trial": {"a": {"outcomes": [{"at": {"to": 9}}] * 2}}}), "combinations of drawn"),
    ]:
        with pytest.raises(InputError, match=message):
            observed(task)


def test_generated_protocols_hold_surprises():
    assert generated.protocol(3) == generated.protocol(3) != generated.protocol(4)
    moments = [observed(generated.protocol(seed, trials=1))[1].moments for seed in range(30)]
    errors = np.concatenate([m.query("kind not in ['cue_off', 'end']")["error"] for m in moments])
    assert 0.25 < np.sqrt(np.mean(errors**2)) < 0.4
    assert errors.min() < -0.7 < 0.7 < errors.max()


def test_generated_bandits_span_their_sizes_signs_and_intervals():
    assert generated.bandit(3) == generated.bandit(3) != generated.bandit(4)
    bandits = [generated.bandit(seed) for seed in range(100)]
    assert all(task.n_trials == 100 + 20 * len(task.actions) for task in bandits)
    stored = [task.to_dict() for task in bandits]
    amounts = [np.array([arm["amount"] for arm in each["arms"].values()]) for each in stored]
    counts, sizes = [len(each) for each in amounts], abs(np.concatenate(amounts))
    assert min(counts) == 2 and 25 <= max(counts) <= 30
    assert 0.1 <= sizes.min() < 0.2 and 80 < sizes.max() <= 100
    assert {tuple(np.unique(np.sign(each))) for each in amounts} == {(1,), (-1,), (-1, 1)}
    intervals = [each["iti"] for each in stored]
    assert 0.3 <= min(intervals) < 0.4 and 2.5 < max(intervals) <= 3


@pytest.mark.parametrize("seed", range(6))
def test_generated_worlds_span_their_values(seed):
    task = generated.world(seed)
    values = ref.policy_value(task.mdp(), None, ref.GAMMA)[list(task.states)]
    assert 5 <= len(task.states) <= 30
    assert bool(task.actions) == bool(seed % 2)
    assert list(values) == pytest.approx(np.linspace(-2, 2, len(values)), abs=0.03)
