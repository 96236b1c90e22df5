"""The tuned engine against the plain Brian2 network, and against numbers that can be worked out by hand."""

from functools import cache
from typing import NamedTuple

import brian2 as b2
import numpy as np
import pytest
from scipy import stats

import tegmentum as tg
from tegmentum.circuits.condition import Condition
from tegmentum.engine.blueprint import CLOCK_PERIOD, Blueprint
from tegmentum.engine.codegen import RewriteError, rewrite
from tegmentum.engine.simulation import Simulation
from tegmentum.interventions import Treatment


@pytest.fixture(autouse=True, scope="module")
def numpy_target():
    before, b2.prefs.codegen.target = b2.prefs.codegen.target, "numpy"
    yield
    b2.prefs.codegen.target = before


def given(**values):
    """Parameters from (value, unit) pairs."""
    return {name: tg.Parameter(value=value, unit=unit) for name, (value, unit) in values.items()}


# Fires regularly, each cell at its own rate, whatever its input.
PACER = tg.CellModel(
    name="pacer",
    precision="single",
    equations="""
    dv/dt = rate*(1 + 0.37*position) + kick*Hz : 1 (unless refractory)
    dfast/dt = -fast/(10*ms) : 1
    dtrace/dt = -trace/(30*ms) : 1
    kick : 1
    """,
    reset="v -= 1; trace += 1",
    parameters=given(rate=(23.1, "Hz")),
    initial={"v": (0, 1)},
)
# Still until an outcome, so the engine stops updating it; the first cells then run down before the last.
SLEEPER = tg.CellModel(
    name="sleeper",
    precision="single",
    equations="dv/dt = int(fuel > 0)*(61.3 - 50*position)*Hz : 1\nfuel : 1",
    reset="v -= 1; fuel -= 1",
    initial={"v": (0, 1.2)},
)
# Asleep until a spike arrives. That starts its clock, and it fires for as long as the clock is in a band.
TIMER = tg.CellModel(
    name="timer",
    precision="single",
    equations="""
    dclock/dt = -int(clock > 0)/second : 1
    dv/dt = int(clock > 0.1 + 0.5*position)*int(clock < 0.25 + 0.5*position)*47*Hz : 1
    """,
    reset="v -= 1",
    clocks=("clock",),
)
STARTER = tg.CellModel(name="starter", equations="v : 1")
LEAKY = tg.CellModel(
    name="leaky",
    precision="single",
    equations="""
    dv/dt = (bias - v)/(20*ms) + fast/(5*ms) : 1 (unless refractory)
    dfast/dt = -fast/(5*ms) : 1
    """,
    parameters=given(bias=(0.8, "1"), tau_refractory=(7, "ms")),
    initial={"v": (0, 1)},
)
# Brette and Gerstner's cell. Its w is also the name of every synapse's weight.
ADEX = tg.CellModel(
    name="adex",
    equations="""
    dv/dt = (leak*(rest - v) + leak*slope*exp((v + 50*mV)/slope) + g*(0*mV - v) + drive - w)/C : volt
    dw/dt = (4*nS*(v - rest) - w)/(144*ms) : amp
    dg/dt = -g/(5*ms) : siemens
    drive = injected + extra : amp
    dextra/dt = -extra/(50*ms) : amp
    """,
    threshold="v > -40*mV",
    reset="v = rest; w += 80*pA",
    parameters=given(
        C=(281, "pF"), leak=(30, "nS"), rest=(-70.6, "mV"), slope=(2, "mV"), injected=(500, "pA")
    ),
    initial={"v": (-0.07, -0.05)},
)
STDP = tg.Rule(
    equations="""
    w : 1
    dbefore/dt = -before/window : 1 (event-driven)
    dafter/dt = -after/window : 1 (event-driven)
    """,
    on_pre="before += 1; w = clip(w - learning*step*after, 0, 2*weight)",
    on_post="after += 1; w = clip(w + 2*learning*dopamine*step*before, 0, 2*weight)",
    parameters=given(window=(20, "ms"), step=(0.02, "1")),
)
CLOCKED = tg.Rule(equations="dw/dt = learning*(trace_pre*trace_post - w)/second : 1 (clock-driven)")

# Each is learned from "pacer" by a population of the same name.
THREE_FACTOR = {
    "pre_tag": (tg.ThreeFactor(factor="dopamine - 1", pre_tag="1"), {}),
    "post_tag": (tg.ThreeFactor(factor="dopamine - 1", post_tag="trace_pre"), {}),
    "lagged": (
        tg.ThreeFactor(factor="dopamine - 1", pre_tag="-0.5*trace_post", post_tag="trace_pre"),
        {"lag": 120, "delay": 6},
    ),
    "cellular": (
        tg.ThreeFactor(factor="dopamine*trace_post - cost", pre_tag="1", parameters=given(cost=(0.3, "1"))),
        {},
    ),
    "relaxing": (tg.ThreeFactor(factor="dopamine - 1", pre_tag="1", relaxation="0.05"), {"eligibility": 60}),
    "weighted_tag": (tg.ThreeFactor(factor="dopamine - 1", pre_tag="w", post_tag="0.2*(1 - w)"), {}),
    "weighted_step": (tg.ThreeFactor(factor="(dopamine - 1)*w*(1.5 - w)", pre_tag="1"), {"lag": 20}),
    "saturating": (tg.ThreeFactor(factor="dopamine - 1", pre_tag="1 - tag/2"), {}),
    "erased": (tg.ThreeFactor(factor="dopamine - 1", pre_tag="1", episodic=True), {}),
    "erased_step": (tg.ThreeFactor(factor="(dopamine - 1)*w/(0.1 + w)", pre_tag="1", episodic=True), {}),
    "bounded": (tg.ThreeFactor(factor="(dopamine - 1)*(2*position_post - 1)", pre_tag="1"), {"lowest": 0.3}),
}


@cache
def small():
    """A noiseless circuit with one of everything. One circuit, because each takes seconds to compile."""
    circuit = tg.Circuit().add(
        tg.population("pacer", PACER, cells=6, senses=(tg.Sense(event="outcome", add={"kick": 10.3}),)),
        tg.population("sleeper", SLEEPER, cells=70, senses=(tg.Sense(event="outcome", set={"fuel": 5}),)),
        tg.population("starter", STARTER, cells=1, senses=(tg.Sense(event="outcome", set={"v": 2}),)),
        tg.population("timer", TIMER, cells=70),
        tg.projection("starter:timer", 0.8, onto="clock", indegree=1, delay=23),
        tg.population("woken", SLEEPER, cells=70),
        tg.projection("starter:woken", 3, onto="fuel", indegree=1, delay=23),
        tg.population("leaky", LEAKY, cells=5),
        tg.population("direct", LEAKY, cells=3, tau_refractory=12),
        tg.population(
            "adex", ADEX, cells=4, injected=tg.Normal(mean=500, sd=60), C=tg.Uniform(low=200, high=300)
        ),
        tg.population("varied", LEAKY, cells=8, bias=tg.Uniform(low=1.2, high=2)),
        tg.projection("varied:varied", -0.4, pattern="scattered", indegree=3),
        tg.population("stdp", PACER, cells=3, rate=17.3),
        tg.population("clocked", PACER, cells=3, rate=17.3),
        tg.modulator("dopamine", "pacer", clearance=100),
        tg.projection("pacer:leaky", 1.9, indegree=3, delay=4),
        tg.projection("leaky:leaky", -0.7, indegree=2, delay=11),
        tg.projection("pacer:direct", 2.3, onto="v", indegree=6),
        tg.projection("pacer:varied", 0.3, indegree=2, delay=9),  # it shares a bundle with pacer:leaky
        tg.projection("leaky:direct", 4.1, via="dopamine"),
        tg.projection("pacer:adex", 4e-8, onto="g", indegree=4, delay=2),
        tg.projection("leaky:adex", 2e-9, onto="extra", via="dopamine"),
        tg.projection("pacer:stdp", 0.5, rule=STDP, indegree=6, delay=3),
        tg.projection("pacer:clocked", 0.5, rule=CLOCKED, indegree=6),
    )
    for name, (rule, values) in THREE_FACTOR.items():
        highest = 0.7 if name == "bounded" else 100
        values = {"learning_rate": 0.2, "eligibility": 200, "lowest": -100, "highest": highest} | values
        circuit = circuit.add(
            tg.population(name, PACER, cells=4, rate=17.8),
            tg.projection(f"pacer:{name}", 0.5, rule=rule, indegree=6, **values),
        )
    return tg.Brain(circuit, seed=1, rest={"dopamine": 15})


class Outcome(NamedTuple):
    spikes: dict
    weights: dict
    dopamine: float


def weights(simulation):
    """Each plastic projection's weights, as a matrix of targets by sources."""
    return {
        name: block.weights for name, b in simulation.current_brain().learned.items() for block in b.values()
    }


def on_engine(brain, seed=1):
    units = [(name, "", cell) for name, sizes in brain.channels.items() for cell in range(sizes[""])]
    with Simulation(brain, seed) as simulation:
        simulation.record(units)
        simulation.run(700)
        simulation.sense("outcome")
        simulation.run(800)
        activity = simulation.drain()
        spikes = {name: [] for name in brain.channels}
        for step, unit in sorted(zip(activity.steps.tolist(), activity.units.tolist(), strict=True)):
            spikes[units[unit][0]].append((step, units[unit][2]))
        return Outcome(spikes, weights(simulation), simulation.process["tissue.dopamine"][0])


@pytest.fixture(scope="module")
def tuned():
    return on_engine(small())


@pytest.fixture(scope="module")
def plain():
    network = tg.brian_network(small(), seed=1)
    monitors = {name: b2.SpikeMonitor(network[name]) for name in small().channels}
    network.add(*monitors.values())
    network.run(700 * b2.ms, namespace={})
    network.sense("outcome")
    network.run(800 * b2.ms, namespace={})
    spikes = {n: list(zip(np.rint(m.t / b2.ms).astype(int), m.i, strict=True)) for n, m in monitors.items()}
    learned = {}
    for name, projection in small().circuit.projections.items():
        if projection.rule:
            synapses = network[name.replace(":", "_to_")]
            learned[name] = synapses.w[:][np.lexsort((synapses.i, synapses.j))].reshape(-1, 6)
    return Outcome(spikes, learned, network["tissue"].dopamine[0])


@pytest.mark.parametrize("population", ["pacer", "sleeper", "woken", "leaky", "direct", "adex", "varied"])
def test_every_spike_is_brians(tuned, plain, population):
    assert len(plain.spikes[population]) > 50
    assert tuned.spikes[population] == plain.spikes[population]


def test_cells_that_keep_time_fire_within_a_tick_of_brians(tuned, plain):
    blueprint = Blueprint(small(), tuned=True)
    assert all(blueprint.can_sleep(blueprint.cells[name][0]) for name in ("timer", "woken"))
    for cell in range(70):
        ours, brians = ([t for t, k in run.spikes["timer"] if k == cell] for run in (tuned, plain))
        # A band's edges move by up to a tick, which can add or drop its last spike.
        assert len(brians) >= 6 and abs(len(ours) - len(brians)) <= 1
        assert ours[:6] == pytest.approx(brians[:6], abs=CLOCK_PERIOD / blueprint.dt)


def test_the_modulator_is_brians(tuned, plain):
    assert plain.dopamine > 2
    assert tuned.dopamine == pytest.approx(plain.dopamine, rel=1e-4)


@pytest.mark.parametrize("target", [*THREE_FACTOR, "stdp", "clocked"])
def test_weights_follow_the_clock_driven_equations(tuned, plain, target):
    assert tuned.spikes[target] == plain.spikes[target]
    expected = plain.weights[f"pacer:{target}"]
    change = np.abs(expected - 0.5).max()
    assert change > 0.05
    np.testing.assert_allclose(tuned.weights[f"pacer:{target}"], expected, rtol=0, atol=1e-3 * change)


def test_other_delays_lags_and_eligibilities_need_no_other_binary():
    changed = {"pacer:leaky.delay": 11, "leaky:leaky.delay": 0, "pacer:stdp.delay": 0, "pacer:lagged.lag": 0}
    changed |= {"pacer:pre_tag.lag": 35, "pacer:relaxing.eligibility": 20, "pacer:erased_step.eligibility": 9}
    assert Blueprint(small().set(changed), tuned=True).key() == Blueprint(small(), tuned=True).key()


def test_a_rewrite_of_generated_code_that_finds_nothing_fails():
    assert rewrite("a && b", "&&", "&") == "a & b"
    assert rewrite("b[k]", r"a\[i\]", "x", needed_if="a") == "b[k]"
    for needed_if in ("", "a"):
        with pytest.raises(RewriteError, match="Brian2"):
            rewrite("a[k]", r"a\[i\]", "x", needed_if)


def test_weights_stop_at_both_bounds(tuned):
    bounded = tuned.weights["pacer:bounded"]
    assert (bounded.min(), bounded.max()) == pytest.approx((0.3, 0.7))


def treat(simulation, **treatment):
    simulation.apply(simulation.wiring.settings(Condition(simulation.brain, [Treatment(**treatment)])))


def test_a_weight_leaves_its_bound_when_the_third_factor_turns():
    with Simulation(small().set({"dopamine.clamp": 2})) as simulation:
        simulation.run(20_000)
        assert weights(simulation)["pacer:bounded"][-1] == pytest.approx(0.7)
        treat(simulation, set={"dopamine.clamp": 0})
        simulation.run(1200)
        assert weights(simulation)["pacer:bounded"][-1] == pytest.approx(0.3)


@pytest.mark.parametrize("erase", [True, False])
def test_erased_tags_teach_nothing(erase):
    """The source falls silent, and dopamine comes only afterwards. The rule of `pre_tag` is not episodic."""
    with Simulation(small().set({"dopamine.clamp": 1})) as simulation:
        assert [simulation.wiring.event_driven(bundle) for bundle in simulation.episodic] == [True, False]
        simulation.run(530)
        treat(simulation, silence={"pacer": 1})
        simulation.run(10)
        if erase:
            simulation.erase_tags()
        treat(simulation, silence={"pacer": 1}, set={"dopamine.clamp": 2})
        simulation.run(500)
        change = {name: learned - 0.5 for name, learned in weights(simulation).items()}
    assert (change["pacer:pre_tag"] > 0.1).all()
    for name in ("pacer:erased", "pacer:erased_step"):
        assert (abs(change[name]) < 1e-6).all() if erase else (change[name] > 0.1).all()


def test_a_lowered_bound_reaches_synapses_that_are_not_in_use():
    brain = tg.Brain(tg.doya2002(), seed=1).with_channels(["tone"], [], [])
    with Simulation(brain) as simulation:
        treat(simulation, set={"cortex:patch.highest": -5})
        simulation.run(300)
        treat(simulation)
        assert (weights(simulation)["cortex:patch"] == -5).all()


def test_a_random_sense_draws_once_for_a_channel_and_anew_each_time():
    def draws(seed):
        with Simulation(tg.Brain(tg.doya2002(), seed=1).with_channels(["tone"], [], []), seed) as simulation:
            group, cells = simulation.wiring.span("cortex", "tone")
            for _ in range(200):
                simulation.sense("cue", "tone")
                [drawn] = set(simulation.process[f"{group}.speed_noise"][cells])
                yield drawn

    first = list(draws(1))
    assert (np.mean(first), np.std(first)) == pytest.approx((0, 1), abs=0.2)
    assert first == list(draws(1)) != list(draws(2))


def test_a_steady_tag_gives_the_weight_change_of_theory():
    """The mean tag is rate*eligibility, and this lasts through 500 fresh starts of the shared integrals."""
    with Simulation(small().set({"dopamine.clamp": 1.5})) as simulation:
        simulation.run(100_000)
        rates = 23.1 * (1 + 0.37 * (np.arange(6) + 0.5) / 6)
        expected = 0.5 + 0.2 * (rates * 0.2) * 0.5 * (100 - 0.2)
        np.testing.assert_allclose(weights(simulation)["pacer:pre_tag"][0], expected, rtol=2e-3)


@pytest.mark.parametrize("target", ["pre_tag", "lagged", "weighted_step", "stdp", "clocked"])
def test_cut_synapses_neither_transmit_nor_learn_and_come_back_unchanged(target):
    name = f"pacer:{target}"
    with Simulation(small()) as simulation:
        group, cells = simulation.wiring.span(target)
        simulation.run(500)
        before = weights(simulation)[name]
        treat(simulation, lesion={name: 1})
        simulation.run(1000)
        assert np.abs(simulation.process[f"{group}.fast"][cells]).max() < 1e-20
        np.testing.assert_array_equal(weights(simulation)[name], before)
        treat(simulation, lesion={name: 0.5})
        simulation.run(1000)
        half = weights(simulation)[name]
        assert (half == before).mean() == 0.5
        treat(simulation)
        np.testing.assert_array_equal(weights(simulation)[name], half)
        simulation.run(1000)
        assert (weights(simulation)[name] != half).all()
        assert np.abs(simulation.process[f"{group}.fast"][cells]).max() > 1e-4


def test_lesions_are_the_same_in_the_plain_network():
    brain = small().lesioned({"pacer:pre_tag": 0.5, "leaky": 0.4})
    network = tg.brian_network(brain, seed=1)
    monitor = b2.SpikeMonitor(network.cells("leaky"))
    network.add(monitor)
    network.run(300 * b2.ms, namespace={})
    expected = [spike for spike in on_engine(brain).spikes["leaky"] if spike[0] < 300]
    assert list(zip(np.rint(monitor.t / b2.ms), monitor.i, strict=True)) == expected
    assert len(set(monitor.i)) == 3
    assert (network["pacer_to_pre_tag"].w[:] == 0.5).mean() == 0.5


def test_nothing_is_learned_while_learning_is_off_or_rest_is_measured():
    with Simulation(tg.Brain(small().circuit.set({"dopamine.clamp": 2}))) as simulation:
        assert simulation.brain.rest["dopamine"] == pytest.approx(23.1 * (1 + 0.37 / 2), rel=0.01)
        treat(simulation, learning=False)
        simulation.run(1000)
        for learned in weights(simulation).values():
            np.testing.assert_allclose(learned, 0.5, rtol=1e-6)


def test_silenced_cells_are_still_and_recover():
    with Simulation(small()) as simulation:
        treat(simulation, silence={"leaky": 1})
        simulation.run(1000)
        assert simulation.rates(simulation.drain().counts)["leaky"] == 0
        treat(simulation)
        simulation.run(1000)
        assert simulation.rates(simulation.drain().counts)["leaky"] > 10


@cache
def probe():
    """Its cells show one step's noise, or a function of their position, as their potential."""
    sample = "dv/dt = ({} - v)/dt : 1"
    functions = {"normal": "sqrt(dt)*xi", "power": "(position - 2)**3 + position**4"}
    functions |= {"other": "sqrt(dt)*xi", "exponential": "exp(100*(position - 0.5))"}
    models = {
        name: tg.CellModel(
            name=name, equations=sample.format(code), threshold="position < 0", precision="single"
        )
        for name, code in functions.items()
    }
    models["poisson"] = tg.CellModel(name="poisson", equations="v : 1", threshold="rand() < 20*Hz*dt")
    return tg.Brain(tg.Circuit().add(*(tg.population(n, model, cells=500) for n, model in models.items())))


def potentials(steps, *populations):
    with Simulation(probe(), seed=3) as simulation:
        simulation.record(probes=[(name, "", cell) for name in populations for cell in range(500)])
        simulation.run(steps)
        return np.split(simulation.drain().voltages.astype(float), len(populations), axis=1)


def test_noise_is_white_and_normal():
    x, other = potentials(2000, "normal", "other")
    error = 4 / np.sqrt(x.size)  # four standard errors
    assert abs(x.mean()) < error
    assert abs(x.std() - 1) < error
    assert stats.kurtosis(x, axis=None) == pytest.approx(0, abs=0.025)
    for deviations in (2, 3, 4):
        expected = 2 * stats.norm.sf(deviations) * x.size
        assert (abs(x) > deviations).sum() == pytest.approx(
            expected, abs=4 * np.sqrt(expected) + 0.05 * expected
        )
    assert stats.kstest(x.ravel(), "norm").statistic < 0.004
    for a, b in [(x, other), (x[1:], x[:-1]), (x[:, 1:], x[:, :-1]), (x[1:, 1:], x[:-1, :-1])]:
        assert abs((a * b).mean()) < error
    assert x.sum(axis=1).var() / 500 == pytest.approx(1, abs=4 * np.sqrt(2 / 2000))
    assert x.sum(axis=0).var() / 2000 == pytest.approx(1, abs=4 * np.sqrt(2 / 500))


def test_rand_gives_poisson_spikes():
    with Simulation(probe(), seed=3) as simulation:
        simulation.record([("poisson", "", cell) for cell in range(500)])
        simulation.run(20_000)
        activity = simulation.drain()
    assert len(activity.steps) == pytest.approx(200_000, abs=4 * np.sqrt(200_000))
    intervals = np.concatenate([np.diff(activity.steps[activity.units == cell]) for cell in range(500)])
    assert intervals.std() / intervals.mean() == pytest.approx(np.sqrt(1 - 0.02), abs=0.015)


def test_the_engines_own_exp_and_powers_are_accurate():
    exponential, power = potentials(1, "exponential", "power")
    position = ((np.arange(500) + 0.5) / 500).astype(np.float32)
    np.testing.assert_allclose(exponential[0], np.exp(100 * (position - 0.5), dtype=float), rtol=1e-5)
    np.testing.assert_allclose(power[0], (position - 2) ** 3 + position**4, rtol=1e-5, atol=1e-6)


def default_spikes(seed, steps):
    brain = tg.Brain(tg.doya2002(), seed=1)
    with Simulation(brain, seed) as simulation:
        simulation.record([("snc", "", cell) for cell in range(brain.cells("snc"))])
        for part in steps:
            simulation.run(part)
        activity = simulation.drain()
    return activity.steps.tolist(), activity.units.tolist()


def test_the_same_seed_gives_the_same_spikes_however_the_run_is_split():
    assert default_spikes(1, [1000]) == default_spikes(1, [1, 299, 700]) != default_spikes(2, [1000])


@pytest.fixture(scope="module")
def network():
    return tg.brian_network(tg.doya2002(), cues=["tone", "light"], actions=["left", "right"], seed=1)


def test_the_default_circuit_fires_at_the_plain_networks_rates(network):
    """Over one trial, the plain network's spike counts lie within the engine's spread over seeds."""
    naive = tg.Brain(tg.doya2002(), seed=1).with_channels(["tone", "light"], [], ["left", "right"])
    with Simulation(naive, seed=1) as simulation:
        brain = simulation.brain

    def trial(subject, run):
        run(0.2)
        subject.sense("cue", "tone")
        run(0.8)
        subject.sense("outcome", "appetitive")
        run(0.4)

    def engine_rates(seed):
        with Simulation(brain, seed) as simulation:
            trial(simulation, lambda seconds: simulation.run(simulation.steps(seconds)))
            return list(simulation.rates(simulation.drain().counts).values())

    rates = np.array([engine_rates(seed) for seed in range(20)])
    b2.seed(1)
    monitors = {name: b2.SpikeMonitor(network[name], record=False) for name in brain.channels}
    network.add(*monitors.values())
    trial(network, lambda seconds: network.run(seconds * b2.second, namespace={}))
    for (name, monitor), mean, deviation in zip(monitors.items(), rates.mean(0), rates.std(0), strict=True):
        spike = 1 / len(monitor.source) / float(network.t)
        assert monitor.num_spikes * spike == pytest.approx(mean, abs=4 * deviation + 2 * spike), name


def test_a_circuits_plain_network_has_named_channels_and_live_modulators(network):
    network.sense("cue", "tone")
    assert network.cells("cortex", "tone").cued[:].all()
    assert not network.cells("cortex", "light").cued[:].any()
    assert (network["dopamine_release"].w[:] > 0).all()
    assert network["tissue"].dopamine_clamp[0] < 0
    with pytest.raises(tg.InputError, match="did you mean 'tone'"):
        network.sense("cue", "tome")
    with pytest.raises(tg.InputError, match="did you mean 'outcome'"):
        network.sense("outcomes")
    with pytest.raises(tg.InputError, match="did you mean 'left'"):
        network.cells("snr", "lift")
