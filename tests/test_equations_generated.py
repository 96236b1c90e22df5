"""Models drawn from Brian2's documented features, on the engine and in a Brian2 script written without it."""

import random
from functools import cache
from typing import NamedTuple

import brian2 as b2
import numpy as np
import pytest

import tegmentum as tg
from tegmentum.engine.simulation import Simulation

STEPS, CELLS, INDEGREE = 250, 4, 2
PAIRS = 4  # of populations in a circuit, which is compiled once

# Each is a term of the drive, with the equations and the reset that it needs.
FEATURES = [
    ("0.2*sin(2*pi*7*Hz*t)", "", ""),
    ("0.3*int(t_in_timesteps % 50 < 20)", "", ""),
    ("0.3*i/N + 0.1*(i // 2)", "", ""),
    ("0.3*exp(-(t - lastspike)/(30*ms))", "", ""),
    ("0.2*int(not_refractory)", "", ""),
    ("common", "common = 0.2*cos(t/(20*ms)) : 1 (shared)", ""),
    ("offset", "offset : 1 (shared)  # the same in every cell", ""),
    ("sampled", "sampled = 0.1*v**2/unit**2 : 1 (constant over dt)", ""),
    ("0.1*(spikes % 3)", "spikes : integer", "spikes += 1"),
    ("0.2*int(odd)", "odd : boolean", "odd = not odd"),
    ("-a", "da/dt = (0.1*tanh(v/unit) - a)/(40*ms) : 1", "a += 0.05"),
    (
        "-a2",
        "da2/dt = (-a2  # over\n + 0.01)/(25*ms) : 1 (unless refractory)",
        "a2 = clip(a2 + 0.1, 0, 0.15)",
    ),
    ("1e5*(slow - 1)", "dslow/dt = -slow/(36000*second) : 1", ""),
    ("0.1*sqrt(abs(a3)) + 0.1*log1p(a3**2)", "da3/dt = (1 - a3)/(50*ms) : 1", "a3 *= -0.5"),
    ("0.1/exprel(position) + 0.1*sign(position - 0.5)*ceil(2*position)", "", ""),
    ("current*resistance/(100*mV)", "", ""),
]
REFRACTORY = [None, "period", "4*ms", "(2 + 5*position)*ms", "v < 0.1*unit and g < 5"]
RESETS = ["v = 0*unit", "v -= 0.95*unit  # keeps the excess"]
METHODS = [None, None, "euler", "rk2", "rk4"]
RULES = [
    None,
    tg.Rule(
        equations="w : 1\ndearly/dt = -early/(20*ms) : 1 (event-driven)",
        on_pre="early += 0.01; w *= 0.99",
        on_post="w = clip(w + early, 0, 1)",
    ),
    tg.Rule(
        equations="w : 1\nds/dt = -s/(30*ms) : 1 (clock-driven)\ntotal_post = 0.1*w*s : 1 (summed)",
        on_pre="s += 1",
        method="rk2",
    ),
    tg.Rule(equations="w : 1\ntotal_post = 0.1*(v_pre - v_post)/unit_post : 1 (summed)"),
    tg.Rule(on_pre="v_post += 0.1*unit_post*(1 + i + j)/(N_pre + N_post)\ng = 0.9*g + 0.01/N_incoming"),
    tg.Rule(on_post="w += 0.02*exp(-(t - lastspike_pre)/(20*ms)); g_pre += 0.01"),
]


class Case(NamedTuple):
    """Two populations of one model, and a projection from the first to the second."""

    model: tg.CellModel
    rule: tg.Rule | None
    onto: str
    weight: float
    delay: int


def generated(rng):
    terms, equations, resets = zip(*rng.sample(FEATURES, 3), strict=True)
    volts, refractory, rule = rng.random() < 0.5, rng.choice(REFRACTORY), rng.choice(RULES)
    parameters = {
        "unit": tg.Parameter(value=16, unit="mV") if volts else tg.Parameter(value=1),
        "current": tg.Parameter(value=0.2, unit="nA"),
        "resistance": tg.Parameter(value=100, unit="Mohm"),
    }
    if refractory == "period":
        refractory, parameters["tau_refractory"] = None, tg.Parameter(value=3, unit="ms")
    conditional = refractory and "<" in refractory  # then v must move, or the cell would stay refractory
    flags = "" if conditional else rng.choice(["", "(unless refractory)"])
    drive = f"1.9 + position + g + total + {' + '.join(terms)}"
    own = [f"dv/dt = (({drive})*unit - v)/(20*ms) : {'volt' if volts else 1} {flags}"]
    own += ["dg/dt = -g/(10*ms) : 1", "total : 1", *equations]
    starts = {"offset": 0.25, "slow": 1}
    model = tg.CellModel(
        name="generated",
        equations="\n".join(own),
        threshold="v > unit  # a comment",
        reset="\n".join([rng.choice(RESETS), *resets]),
        refractory=refractory,
        method=rng.choice(METHODS),
        parameters=parameters,
        initial={name: (value, value) for name, value in starts.items() if name in drive},
    )
    onto = "g" if rule else rng.choice("gv")
    return Case(model, rule, onto, 2**-8 if volts and onto == "v" else 0.25, rng.choice([0, 3]))


def in_brian(case, name, connections):
    """The populations, monitors of their spikes and potentials, and the synapses."""
    model, clock = case.model, b2.Clock(b2.ms)
    constants = {"current": 0.2 * b2.nA, "resistance": 100 * b2.Mohm, "tau_refractory": 3 * b2.ms}
    unit = "volt" if model.parameters["unit"].unit == "mV" else "1"
    refractory = model.refractory or ("tau_refractory" if "tau_refractory" in model.parameters else "0*ms")
    groups = []
    for end in "ab":
        cells = b2.NeuronGroup(
            CELLS,
            f"{model.equations}\nposition : 1\nunit : {unit}",
            threshold="v > unit",
            reset=model.reset,
            refractory=refractory,
            method=model.method or "euler",
            namespace=constants,
            clock=clock,
            name=f"{name}{end}",
        )
        cells.position, cells.unit_ = (np.arange(CELLS) + 0.5) / CELLS, model.parameters["unit"].si
        cells.set_states({variable: low for variable, (low, _) in model.initial.items()})
        groups.append(cells)
    rule = case.rule or tg.Rule()
    synapses = b2.Synapses(
        *groups,
        rule.equations,
        on_pre=f"{case.onto} += w*{unit if case.onto == 'v' else 1}/{INDEGREE}\n{rule.on_pre}",
        on_post=rule.on_post or None,
        delay=case.delay * b2.ms,
        method=rule.method or "euler",
        clock=clock,
        name=f"a_{name}",  # Brian2 updates objects in the order of their names
    )
    synapses.connect(i=connections.sources.ravel(), j=np.arange(CELLS).repeat(INDEGREE))
    synapses.w = case.weight
    spikes = [b2.SpikeMonitor(cells) for cells in groups]
    potentials = [b2.StateMonitor(cells, "v", record=True, when="end") for cells in groups]
    b2.Network(*groups, synapses, *spikes, *potentials).run(STEPS * b2.ms, namespace={})
    return spikes, potentials, synapses


@cache
def on_engine(seed):
    rng, circuit, cases = random.Random(seed), tg.Circuit(), {}
    for name in (f"pair{k}" for k in range(PAIRS)):
        case = cases[name] = generated(rng)
        options = {"onto": case.onto, "rule": case.rule, "delay": case.delay, "indegree": INDEGREE}
        circuit = circuit.add(
            *(tg.population(name + end, case.model, cells=CELLS) for end in "ab"),
            tg.projection(f"{name}a:{name}b", case.weight, **options),
        )
    cells = [(name, "", k) for name in circuit.populations for k in range(CELLS)]
    with Simulation(tg.Brain(circuit, seed=seed)) as simulation:
        simulation.record(cells, cells)
        simulation.run(STEPS)
        return cases, simulation.drain(), simulation.current_brain()


@pytest.mark.parametrize("pair", range(PAIRS))
@pytest.mark.parametrize("seed", [0, *(pytest.param(k, marks=pytest.mark.seeds) for k in range(1, 25))])
def test_a_generated_model_does_what_it_does_in_brian(seed, pair, monkeypatch):
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")
    cases, activity, brain = on_engine(seed)
    name = f"pair{pair}"
    [connections] = brain.synapses(brain.circuit.projections[f"{name}a:{name}b"]).values()
    spikes, potentials, synapses = in_brian(cases[name], name, connections)
    for end in range(2):
        first = (2 * pair + end) * CELLS
        own = (activity.units >= first) & (activity.units < first + CELLS)
        assert spikes[end].num_spikes > 8
        assert activity.steps[own].tolist() == np.rint(spikes[end].t / b2.ms).tolist()
        assert (activity.units[own] - first).tolist() == spikes[end].i[:].tolist()
        ours = activity.voltages[:, first : first + CELLS]
        np.testing.assert_allclose(ours, potentials[end].v_.T, rtol=1e-6, atol=1e-9)
    if cases[name].rule:
        np.testing.assert_allclose(connections.weights.ravel(), synapses.w[:], rtol=1e-6)
