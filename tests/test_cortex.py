"""What cortex makes of cues, outcomes and contexts, and what the critic can therefore learn."""

from math import exp

import numpy as np
import pytest

import tegmentum as tg
from tegmentum import analysis
from tegmentum.engine.simulation import Simulation
from tegmentum.findings.lab import probe, training, trial
from tegmentum.findings.measures import starts, values_after

NEAR = 0.1
WORTH = exp(-0.75 / 4)
"""Of a reward that comes 1 s after a cue, when V is read."""
CUES = [f"cue {k}" for k in range(15)]


def run(task, subject=None, **options):
    return tg.run(subject or tg.doya2002(), tg.task_from({"iti": 0.5, **task}), seed=1, **options)


def worth(result, type):
    return values_after(result.recording, starts(result.recording, "test", type)).mean()


def rates_after(cues, lesion=None):
    """Each population's rate once it has settled after these cues came on together."""
    brain = tg.Brain(tg.doya2002(), seed=1).with_channels(CUES).lesioned(lesion or {})
    with Simulation(brain) as simulation:
        for cue in cues:
            simulation.sense("cue", cue)
        simulation.run(200)
        simulation.drain()
        simulation.run(800)
        return simulation.rates(simulation.drain().counts)


def test_association_answers_pairs_and_no_lone_cue():
    assert [rates_after([cue])["association"] for cue in CUES[:3]] == [0, 0, 0]
    assert rates_after(CUES[:2])["association"] > 0
    assert rates_after(CUES[:2], {"memory": 1})["association"] == 0


def test_basket_cells_bound_the_activity_of_cortex():
    def growth(lesion):
        return rates_after(CUES, lesion)["cortex"] / rates_after(CUES[:1], lesion)["cortex"]

    assert growth({}) < 5
    assert growth({"basket": 1}) == pytest.approx(15, rel=0.1)


def test_without_association_a_cue_is_learned_but_a_compound_is_the_sum_of_its_parts():
    types = {"a": trial("a", at=1), "b": trial("b", at=1), "both": trial("a", "b", at=1, probability=0)}
    phases = [training("alone", a=40), probe("test", {"a": 2})]
    assert worth(run({"trial": types, "phase": phases}, lesion="association"), "a") == pytest.approx(
        WORTH, abs=NEAR
    )
    phases = [training(a=20, b=20, both=40), probe("test", 6)]
    lesioned = run({"trial": types, "phase": phases}, lesion="association")
    a, b, both = (worth(lesioned, type) for type in types)
    assert both == pytest.approx(a + b, abs=NEAR) and both > max(a, b)


def generalised(appearances):
    """The value of each cue after the first alone has been paid."""
    types = {cue: trial(cue, at=1) for cue in appearances}
    phases = [training(**{next(iter(types)): 40}), probe("test", dict.fromkeys(types, 3))]
    result = run({"cue": appearances, "trial": types, "phase": phases})
    return [worth(result, cue) for cue in types]


def test_value_spreads_along_a_continuum():
    paid, near, far, beyond = generalised(
        {f"{k} kHz": {"continuum": "pitch", "place": k} for k in (1, 2, 3, 6)}
    )
    assert [paid, beyond] == pytest.approx([WORTH, 0], abs=NEAR)
    assert paid - NEAR > near > far + NEAR > beyond + NEAR


@pytest.fixture(scope="module")
def by_features():
    cues = {name: {"features": name.split()} for name in ("red square", "red circle", "blue circle")}
    return generalised(cues)


def test_value_spreads_by_shared_features(by_features):
    paid, similar, unlike = by_features
    assert [paid, unlike] == pytest.approx([WORTH, 0], abs=NEAR)
    assert paid - NEAR > similar > unlike + NEAR


@pytest.mark.xfail(reason="the combination's own cells take a share, which leaves about 0.37", strict=False)
def test_one_shared_feature_of_two_carries_half_of_the_value(by_features):
    assert by_features[1] == pytest.approx(WORTH / 2, abs=NEAR)


def test_an_outcome_is_not_mistaken_for_a_cue_of_the_same_name():
    types = {"sight": trial("food", at=1, name="food"), "taste": {"outcomes": {"at": 0, "name": "food"}}}
    result = run({"trial": types, "phase": [training(sight=40), probe("test", 6)]})
    assert [worth(result, "sight"), worth(result, "taste")] == pytest.approx([WORTH, 0], abs=NEAR)


def test_a_context_gains_the_value_of_the_rewards_that_come_in_it():
    def test(context):
        return probe(f"in {context}", {"wait": 3}, context=context)

    types = {"drop": {"outcomes": {"at": 0}, "duration": 0.1}, "wait": {"duration": 5}}
    # A first stay lets the memory of the last reward fade.
    leaving = probe("leaving", {"wait": 25}, context="bare")
    phases = [training(drop=60) | {"context": "rich"}, leaving, test("rich"), test("bare")]
    rec = run({"trial": types, "phase": phases, "continuous": True, "iti": {"exponential": 3}}).recording
    rich, bare = (values_after(rec, starts(rec, f"in {name}"), (0, 5)).mean() for name in ("rich", "bare"))
    assert rich > NEAR and abs(bare) < rich / 4


def test_large_amounts_set_a_scale_that_the_brain_keeps():
    def task(amount, *phases):
        return {"trial": {"paid": trial("tone", at=1, amount=amount)}, "phase": phases}

    first = run(task(20, training(paid=40), probe("test", 3)))
    assert worth(first, "paid") == pytest.approx(WORTH, abs=NEAR) and analysis.warnings(first) == []

    def surprise(subject):
        rec = run(task(10, probe("test", 5)), subject).recording
        return np.mean(analysis.error(rec, starts(rec, "test") + 1, (0, 0.8)))

    assert [surprise(first.brain), surprise(None)] == pytest.approx([-0.5, 1], abs=1.5 * NEAR)
