"""What of a task reaches the brain."""

from math import exp

import pytest
from lab_tasks import pavlov

import tegmentum as tg
from tegmentum import tasks
from tegmentum.analysis.references import observe
from tegmentum.engine.simulation import Simulation


@pytest.fixture
def sensed(monkeypatch):
    """Every sensation of a run, as the arguments of `Simulation.sense`."""
    calls, sense = [], Simulation.sense

    def spy(simulation, *arguments, **keywords):
        calls.append(arguments)
        sense(simulation, *arguments, **keywords)

    monkeypatch.setattr(Simulation, "sense", spy)
    return calls


def test_a_shared_feature_stays_on_until_both_cues_are_off(sensed):
    similar = {"A": {"features": {"own": 3, "shared": 4}}, "B": {"features": "shared"}}
    trial = {"cues": [{"name": "A"}, {"name": "B", "at": 0.5}]}
    task = tasks.from_dict({"cue": similar, "trial": {"both": trial}, "episodes": 1})
    events = tg.run(tg.doya2002(), task).recording.events
    assert list(events["name"]) == ["A", "B", "A", "B"]
    assert [call for call in sensed if call[0] in ("cue", "cue_off")][-5:] == [
        ("cue", "own", 0.6),
        ("cue", "shared", 0.8),
        ("cue", "shared", 1),
        ("cue_off", "own", 0.6),
        ("cue_off", "shared", 1),
    ]


def test_a_brain_brings_its_scale_and_its_training_to_the_next_task():
    tone = {"name": "tone"}
    training = {"trial": {"paired": {"cues": tone, "outcomes": {"at": 6, "amount": 20}}}, "episodes": 1}
    probes = {"alone": {"cues": tone}, "small": {"outcomes": {"at": 0, "amount": 5}}}
    brain = tg.run(tg.doya2002(), tasks.from_dict(training)).brain
    task = tasks.from_dict({"trial": probes, "phase": {"order": ["alone", "small"], "learning": False}})
    result = tg.run(brain, task)
    for rec in (result.recording, tg.rerun(result, brain).recording):
        cue, _, omission, outcome = rec.events.itertuples()
        assert (omission.time - cue.time, omission.amount, outcome.amount) == pytest.approx((6, 1, 0.25))


def test_the_observer_reads_a_recording_with_drawn_times():
    trial = {"cues": {"name": "tone", "at": {"to": 0.1}}, "outcomes": {"after_offset": "tone", "at": 1 / 3}}
    task = tasks.from_dict({"trial": {"paired": trial}, "episodes": 3})
    rec = tg.run(tg.doya2002(), task).recording
    assert list(observe(task, rec).errors) == pytest.approx([exp(-1 / 3), 0, 0] * 3, abs=1e-3)


def test_a_continuous_task_has_contexts_and_no_ends(sensed):
    phases = [
        {"order": "paired"},
        {"name": "same", "order": "paired"},
        {"order": "uncued", "context": "away"},
    ]
    rec = tg.run(tg.doya2002(), pavlov(*phases, continuous=True, context="home")).recording
    first_cue = sensed.index(("cue", "tone", 1))
    assert ("end",) not in sensed[first_cue:]
    contexts = rec.events.query("kind == 'context'")
    assert list(zip(contexts["name"], contexts["trial"], strict=True)) == [("home", 0), ("away", 2)]
    assert list(rec.events.query("kind == 'outcome'")["name"]) == ["reward"] * 3
