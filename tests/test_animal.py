"""What of a task reaches the brain."""

import pytest
from lab_tasks import pavlov

import tegmentum as tg
from tegmentum import tasks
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
