"""Parameters, fingerprints, and what a circuit can describe, against numbers that can be checked by hand."""

import json
import pickle
import time
from dataclasses import replace

import brian2 as b2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tegmentum as tg
from tegmentum.circuits.checkpoint import brain_from_json, brain_to_json, fingerprint
from tegmentum.circuits.condition import Condition
from tegmentum.engine.simulation import Simulation
from tegmentum.interventions import Treatment

COUNTER = tg.CellModel(name="counter", equations="dv/dt = 0*Hz : 1", threshold="v > 0.5", reset="v -= 1")
METER = tg.CellModel(
    name="meter",
    equations="dv/dt = rate*dopamine*dopamine_d1 : 1  # counts dopamine",
    reset="v -= 1",
    parameters={"rate": tg.Parameter(value=10, unit="Hz", least=0)},
)
SENSES = (tg.Sense(event="outcome", add={"v": 2}),)
SMALL = tg.Circuit().add(
    tg.population("taste", COUNTER, channels="outcome", cells=1, senses=SENSES),
    tg.population("sign", COUNTER, channels="valence", cells=1, senses=SENSES),
    tg.population("dorsal", METER, cells=1),
    tg.population("ventral", METER, cells=1, modulators={"dopamine": "other"}),
    tg.population("varied", METER, channels="action", cells=20, rate=tg.Uniform(low=5, high=50)),
    tg.modulator("dopamine", "sign", receptors=("d1",), clamp=1),
    tg.modulator("other", "taste", receptors=("d1",), clamp=3),
)


def spikes(simulation, steps):
    simulation.run(steps)
    return dict(zip(simulation.channels, simulation.drain().counts.sum(axis=0), strict=True))


def test_the_default_circuit_cannot_be_changed_in_place():
    default = tg.doya2002()
    copies = (default, default.set({"snc.rate": 6}), pickle.loads(pickle.dumps(default)))
    tables = [
        table for c in copies for table in (c.populations, c.parameters, c.populations["snc"].parameters)
    ]
    for table in (*tables, tg.models.LEAKY.parameters, SENSES[0].add):
        with pytest.raises(TypeError):
            table["x"] = None
        with pytest.raises(AttributeError):
            table.clear()


@pytest.mark.parametrize("circuit", [tg.doya2002(), SMALL], ids=["default", "small"])
def test_a_value_that_is_read_and_set_again_is_unchanged(circuit):
    by_part = {f"{n}.{key}": part[key] for n, part in circuit.parts.items() for key in part.parameters}
    assert circuit.set(by_part) == circuit == circuit.set({"dt": circuit["dt"]})
    assert all(circuit[name] == value for name, value in by_part.items())


@pytest.mark.parametrize("value", [300, np.int64(300), np.float32(300), 300 * b2.ms, 0.3 * b2.second])
def test_numpy_numbers_and_quantities_are_accepted(value):
    assert tg.population("x", tg.models.LEAKY, tau=value)["tau"] == 300
    assert tg.Parameter(value=value, unit="ms").value == 300


@pytest.mark.parametrize(
    "delay", [(1, 5), [1, 5], np.array([1, 5]), [1, 5] * b2.ms, 5 * b2.Hz, True, "5"], ids=repr
)
def test_a_delay_is_one_time(delay):
    with pytest.raises(tg.InputError, match=r"a:b\.delay"):
        tg.projection("a:b", 1, delay=delay)


def test_a_quantity_never_passes_for_its_value_in_si_units():
    for make in (
        lambda: tg.Uniform(low=1 * b2.ms, high=5 * b2.ms),
        lambda: tg.Parameter(value=5 * b2.ms),
        lambda: Treatment(set={"snc.tau_fast": 5 * b2.ms}),
    ):
        with pytest.raises(ValueError, match="plain number"):
            make()


def test_a_fingerprint_ignores_prose_and_new_fields_but_nothing_else():
    class LaterCircuit(tg.Circuit):
        added: tuple[str, ...] = ("default",)

    brain = tg.Brain(SMALL, seed=1, outcomes=("pellet",))
    text = json.dumps(brain_to_json(brain))
    assert brain_from_json(json.loads(text)).circuit == SMALL
    for prose in ("time step", "counts dopamine", "tuned", "cells per channel"):
        assert prose in text
        assert fingerprint(brain_from_json(json.loads(text.replace(prose, "reworded")))) == fingerprint(brain)
    assert fingerprint(replace(brain, circuit=LaterCircuit(**dict(SMALL)))) == fingerprint(brain)
    others = [
        brain,
        replace(brain, seed=0),
        replace(brain, circuit=SMALL.with_roles(error="dorsal")),
        brain.with_channels(outcomes=["water"]),
        brain.lesion("sign"),
        brain.set({"varied.rate": tg.Uniform(low=5, high=51)}),
        brain_from_json(json.loads(text.replace("v -= 1", "v -= 2"))),
    ]
    assert len(set(map(fingerprint, others))) == len(others)


def test_an_outcome_reaches_one_population_by_name_and_another_by_sign():
    with Simulation(tg.Brain(SMALL).with_channels(outcomes=["pellet", "water", "punishment"])) as simulation:
        simulation.sense("outcome", "appetitive", 1, "pellet")
        simulation.sense("outcome", "aversive", 2, "water")
        simulation.sense("outcome", "aversive", 4)
        counts = spikes(simulation, 100)
    assert [counts["taste", name] for name in ("pellet", "water", "punishment")] == [2, 4, 8]
    assert [counts["sign", name] for name in ("appetitive", "aversive")] == [2, 12]


@pytest.mark.parametrize(
    ("drug", "rates"), [({}, [10, 30]), ({"other_d1_block": 0.5}, [10, 15]), ({"d1_block": 0.5}, [5, 15])]
)
def test_a_second_dopamine_has_its_own_targets_and_blockers(drug, rates):
    with Simulation(tg.Brain(SMALL)) as simulation:
        simulation.apply(simulation.wiring.settings(Condition(simulation.brain, [Treatment(drug=drug)])))
        counts = spikes(simulation, 2000)
    assert [counts[name, ""] / 2 for name in ("dorsal", "ventral")] == pytest.approx(rates, abs=0.5)


def test_each_cell_fires_at_the_rate_that_the_brains_seed_gave_it():
    brain = tg.Brain(SMALL, seed=4, actions=("left",))
    for run_seed in (1, 2):
        with Simulation(brain, run_seed) as simulation:
            simulation.record([("varied", "left", cell) for cell in range(20)])
            simulation.run(10_000)
            rates = np.bincount(simulation.drain().units) / 10
        assert rates == pytest.approx(brain.cell_values("varied", "rate"), abs=0.11)
    assert 5 <= rates.min() < 20 < 35 < rates.max() <= 50


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(0, 2**32), st.permutations(["a", "b", "c"]))
def test_a_channel_keeps_its_values_among_any_others(seed, actions):
    def values(seed, actions):
        brain = tg.Brain(SMALL.set({"varied.rate": tg.Normal(mean=1, sd=2)}), seed, actions=tuple(actions))
        return brain.cell_values("varied", "rate")[brain.slices["varied"]["a"]].tolist()

    assert values(seed, actions) == values(seed, ["a"]) != values(seed + 1, ["a"])
    assert min(values(seed, actions)) >= 0


def recurrent(pattern, states):
    cells = tg.population("x", tg.models.LEAKY, channels="stimulus", cells=100, state_share=0.1)
    circuit = tg.Circuit().add(cells, tg.projection("x:x", 1, pattern=pattern, indegree=20))
    brain = tg.Brain(circuit, seed=1).with_channels(states=map(str, range(states)))
    return brain.synapses(circuit.projections["x:x"])


@pytest.mark.parametrize(("pattern", "inputs"), [("scattered", 20), ("same", 2)])
def test_sparse_wiring_costs_only_as_much_as_its_states(pattern, inputs):
    start = time.process_time()
    assert sum(each.sources.size for each in recurrent(pattern, 10_000).values()) == 10_000 * 10 * inputs
    assert time.process_time() - start < 10  # a hundred million pairs of states would take a minute


def test_new_states_take_only_their_share_of_scattered_synapses():
    few, more = (np.vstack([c.sources for c in recurrent("scattered", n).values()]) for n in (80, 100))
    moved = more[:800] != few
    assert moved.mean() == pytest.approx(0.2, abs=0.03)
    assert (more[:800][moved] >= 800).all()


def test_a_second_critic_learns_from_its_own_dopamine():
    two = tg.doya2002().add(*tg.critic("ventral_", snc="vta", patch="accumbens"))
    task = tg.task_from({"iti": 2, "trial": {"paid": {"cues": [{"name": "tone"}], "outcomes": [{"at": 1}]}}})

    def responses(**options):
        rec = tg.run(two, task.with_episodes(60), seed=1, record="vta", **options).recording
        cues = tg.analysis.event_times(rec, "cue")[-10:]
        rate = tg.analysis.rate
        return [(rate(rec, n, cues, (0, 0.4)) - rate(rec, n, cues, (-0.4, 0))).mean() for n in ("snc", "vta")]

    first, second = responses()
    assert second == pytest.approx(first, rel=0.2) and first > 2
    assert responses(set={"ventral_dopamine.clamp": 1}) == pytest.approx([first, 0], abs=0.2 * first)
