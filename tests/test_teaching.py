"""The signal that teaches: two kinds of dopamine cell, their set point, and the tags that it acts on."""

import numpy as np
import pytest

import tegmentum as tg
from tegmentum import analysis
from tegmentum.circuits.condition import Condition
from tegmentum.engine.simulation import Simulation
from tegmentum.findings.lab import probe, training, trial
from tegmentum.findings.measures import starts, values_after
from tegmentum.interventions import Treatment


def set_point(treatment=None, context=False, rewards=False):
    """Dopamine's set point and its mean level after half a minute of this."""
    brain = tg.Brain(tg.doya2002(), seed=1).with_channels(["box"], outcomes=["reward"])
    with Simulation(brain) as simulation:
        simulation.run(10_000)
        if context:
            simulation.sense("context", "box")
            simulation.run(1000)
        treatments = [Treatment(learning=False, **(treatment or {}))]
        simulation.apply(simulation.wiring.settings(Condition(simulation.brain, treatments)))
        simulation.drain()
        for _ in range(30):
            if rewards:
                simulation.sense("outcome", "appetitive")
            simulation.run(500)
            simulation.sense("end")
            simulation.run(500)
        level = simulation.drain().levels[:, list(brain.circuit.modulators).index("dopamine")].mean()
        return simulation.process["tissue.dopamine_set_point"][0], level


@pytest.mark.parametrize(
    ("treatment", "level"), [({"lesion": {"snc": 0.6}}, 0.4), ({"set": {"dopamine.tonic": 0.3}}, 1.3)]
)
def test_the_set_point_follows_dopamine_only_while_cortex_is_silent(treatment, level):
    assert set_point(treatment) == pytest.approx((level, level), abs=0.04)
    assert set_point(treatment, context=True) == pytest.approx((1, level), abs=0.04)


def test_a_stream_of_rewards_is_not_taken_for_a_new_baseline():
    point, level = set_point(rewards=True)
    assert level > 1.4 and point == pytest.approx(1, abs=0.04)
    point, level = set_point({"lesion": {"cortex": 1}}, rewards=True)
    assert point > 1.1


def test_the_mirror_bursts_at_bad_news_and_then_pauses_with_snc():
    types = {"good": trial(at=0), "bad": trial(at=0, amount=-1)}
    task = tg.task_from({"trial": types, "phase": probe("test", 16), "iti": 2})
    rec = tg.run(tg.doya2002(), task, seed=1).recording

    def extra_spikes(population, type):
        """Per cell, in the first 0.2 s and in the 0.8 s after them."""
        edges = np.array([-1, 0, 0.2, 1])
        rates = analysis.spikes.rates(rec, population, starts(rec, "test", type)[:, None] + edges).mean(
            axis=0
        )
        return ((rates - rates[0]) * np.diff(edges))[1:]

    reward = rec.gains.error
    assert extra_spikes("snc", "good") == pytest.approx([reward, 0], abs=0.3)
    assert extra_spikes("snl", "good") == pytest.approx([0, 0], abs=0.3)
    snc, snl = extra_spikes("snc", "bad"), extra_spikes("snl", "bad")
    assert snc[0] > -reward / 2 and snc[1] < -1 and snl[0] > 1 and snl[1] < -1
    assert snc - snl == pytest.approx([-reward, 0], abs=0.4)


@pytest.mark.parametrize("erasing", [True, False])
def test_a_reward_is_not_credited_to_the_last_episodes_cue(erasing, monkeypatch):
    if not erasing:
        monkeypatch.setattr(Simulation, "erase_tags", lambda simulation: None)
    types = {"cue": {"cues": {"name": "tone"}, "duration": 1}, "drop": {"outcomes": {"at": 0}, "duration": 1}}
    phases = [{"name": type, "trials": {type: 1}} for type in types]
    task = tg.task_from({"trial": types, "phase": phases, "repeat": 15, "iti": 0.3})
    rec = tg.run(tg.doya2002(), task, seed=1).recording
    value = analysis.value(rec, starts(rec, "cue")[-5:, None] + [0.5, 1]).mean()
    assert abs(value) < 0.05 if erasing else value > 0.2


@pytest.mark.parametrize("setting", [{"iti": 1}, {"iti": 4, "continuous": True, "context": "box"}])
def test_a_lesion_that_begins_in_a_later_phase_is_no_standing_punishment(setting):
    types = {"paid": trial("paid", at=1), "empty": trial("empty", at=1, probability=0)}
    lesioned = training("lesioned", paid=10, empty=10) | {"lesion": "snc=0.6"}
    task = tg.task_from({"trial": types, "phase": [training(paid=20, empty=10), lesioned], **setting})
    rec = tg.run(tg.doya2002(), task, seed=1).recording
    paid, empty = (values_after(rec, starts(rec, "lesioned", type)[-5:]).mean() for type in types)
    assert paid > 0.6 and -0.1 < empty < 0.4  # in a continuous task, the next reward is never far
