"""The measured gains, against a circuit whose gains follow from its weights."""

import math

import pytest
from lab_tasks import trained

import tegmentum as tg
from tegmentum.engine import simulation
from tegmentum.engine.calibration import gains

INTEGRATOR = tg.models.INTEGRATOR
SENSES = (tg.Sense(event="outcome", add={"sensed": 1}),)
# A reward gives 4*0.5 spikes. A step of 1 Hz in the value gives 2/20 spikes in each `change` cell, and
# 0.8 times as many in each error cell. So one reward is worth 2/0.08 = 25 Hz.
BY_HAND = (
    tg.Circuit()
    .add(
        tg.population("taste", INTEGRATOR, channels="valence", cells=50, responsiveness=4, senses=SENSES),
        tg.population("worth", INTEGRATOR, channels="valence", cells=50),
        tg.population("change", INTEGRATOR, channels="valence", cells=50, rate=60, adaptation=20),
        tg.population("error", INTEGRATOR, cells=100, rate=20),
        tg.population("mirror", INTEGRATOR, cells=50, rate=20),
        tg.modulator("serotonin", "mirror"),  # which integrators sense
        tg.projection("worth:change", 2, pattern="same"),
        tg.projection("change:error", 0.8, pattern="opponent"),
        tg.projection("taste:error", 0.5, pattern="opponent"),
        tg.projection("taste:mirror", -0.25, pattern="opponent"),
    )
    .with_roles(error="error", value="worth")
)


def test_gains_are_those_of_the_weights():
    expected = {"error": 2, "value": 25, "advantage": math.nan}
    assert gains(tg.Brain(BY_HAND, seed=1)) == pytest.approx(expected, rel=0.03, nan_ok=True)


def test_a_negative_errors_spikes_are_subtracted():
    found = gains(tg.Brain(BY_HAND.with_roles(negative_error="mirror"), seed=1))
    assert (found["error"], found["value"]) == pytest.approx((3, 37.5), rel=0.03)


@pytest.mark.parametrize(
    ("circuit", "measured"),
    [
        (BY_HAND.with_roles(error=None), []),
        (BY_HAND.with_roles(value=None), ["error"]),
        (BY_HAND.set({"taste:error.weight": 0}), []),
        (BY_HAND.set({"change:error.weight": 0}), ["error"]),
    ],
)
def test_a_gain_that_cannot_be_measured_is_nan(circuit, measured):
    assert [
        name for name, gain in gains(tg.Brain(circuit, seed=1)).items() if not math.isnan(gain)
    ] == measured


def test_gains_ignore_training_lesions_and_drugs():
    treated = trained().lesion("snc", 0.5).set({"dopamine.release": 2, "serotonin.clamp": 4})
    assert gains(treated) == gains(tg.Brain(tg.doya2002(), trained().seed))


def test_a_large_brain_is_measured_small_on_its_own_binary(monkeypatch):
    seen = []

    def note(blueprint):
        seen.append(blueprint)
        raise InterruptedError

    monkeypatch.setattr(simulation, "compiled", note)
    large = tg.Brain(tg.doya2002(), seed=987).with_channels(states=map(str, range(2000)))
    for start in (gains, simulation.Simulation):
        with pytest.raises(InterruptedError):
            start(large)
    small, whole = (sum(group.size for group in blueprint.groups.values()) for blueprint in seen)
    assert seen[0].key() == seen[1].key() and small < whole / 10


def test_a_certain_reward_is_decoded_as_an_advantage_of_about_one():
    """This checks the gain, so learning must be complete: both arms are forced, and nothing fades."""
    types = {"paid": {"arms": ["left"]}, "unpaid": {"arms": ["right"]}, "free": {}}
    probe = {"name": "probe", "trials": {"free": 10}, "learning": False}
    phases = [{"trials": {"paid": 60, "unpaid": 60}}, probe]
    task = tg.task_from({"arms": {"left": 1, "right": 0}, "trial": types, "phase": phases, "iti": 1})
    fading = [f"cortex:matrix_{cells}.{name}" for cells in ("d1", "d2") for name in ("turnover", "doubt")]
    lasting = {"acetylcholine.clamp": 1, **dict.fromkeys(fading, 0)}
    found = tg.analysis.choice_values(tg.run(tg.doya2002(), task, seed=1, set=lasting)).mean()
    assert found["left"] - found["right"] == pytest.approx(1, abs=0.15)
