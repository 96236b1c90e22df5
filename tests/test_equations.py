"""Users' own equations: the answers that they have in Brian2, or a refusal that names the cause."""

from functools import cache

import brian2 as b2
import h5py
import numpy as np
import pytest

import tegmentum as tg
from tegmentum.circuits.condition import Condition
from tegmentum.engine.blueprint import Blueprint
from tegmentum.engine.simulation import Simulation
from tegmentum.interventions import Treatment

SQUID = tg.CellModel(
    name="squid",
    equations="""
    dv/dt = (gl*(-54.4*mV - v) + gna*m**3*h*(50*mV - v) + gk*n**4*(-77*mV - v) + drive)/C : volt
    dm/dt = (1 - m)/exprel(-(v + 40*mV)/(10*mV))/ms - 4*exp(-(v + 65*mV)/(18*mV))*m/ms : 1
    dh/dt = 0.07*exp(-(v + 65*mV)/(20*mV))*(1 - h)/ms - h/(1 + exp(-(v + 35*mV)/(10*mV)))/ms : 1
    dn/dt = 0.1*(1 - n)/exprel(-(v + 55*mV)/(10*mV))/ms - 0.125*exp(-(v + 65*mV)/(80*mV))*n/ms : 1
    """,
    threshold="v > 0*mV",
    reset="",
    refractory="v > -20*mV",
    method="exponential_euler",
    initial={"v": (-0.065, -0.065), "m": (0.05, 0.05), "h": (0.6, 0.6), "n": (0.32, 0.32)},
    parameters={
        "C": tg.Parameter(value=0.1, unit="nF"),
        "gl": tg.Parameter(value=30, unit="nS"),
        "gna": tg.Parameter(value=12, unit="µS"),
        "gk": tg.Parameter(value=3.6, unit="uS"),
        "drive": tg.Parameter(value=1, unit="nA"),
    },
)
# Each changes its target's v in another way, besides what the projection delivers.
RULES = {
    "summed": tg.Rule(equations="w : 1\nv_post = w : 1 (summed)"),
    "added": tg.Rule(on_pre="v += w"),
    "assigned": tg.Rule(on_pre="v_post = 3; hit_post = True; hits_post += 1  # whatever they were"),
}


def silent(name, equations, cells=1, **fields):
    model = tg.CellModel(name="silent", equations=equations, threshold="False", reset="", **fields)
    return tg.population(name, model, cells=cells)


@cache
def brain():
    """One circuit, because each takes seconds to compile."""
    common = "kick = randn() : 1 (shared, constant over dt)\ndv/dt = (kick - v)/(10*ms) : 1"
    unstable = {"tau": tg.Parameter(value=20, unit="ms")}
    circuit = tg.Circuit().add(
        tg.population("squid", SQUID, cells=2),
        silent("fading", "dv/dt = -v/(36000*second) : 1", initial={"v": (1, 1)}, method="exact"),
        silent("growing", "dv/dt = v*xi/sqrt(second) : 1", cells=2000, initial={"v": (1, 1)}),
        *(silent(name, common) for name in ("left", "right")),
        *(silent(name, "dv/dt = (1 - v)/tau : 1", parameters=unstable) for name in ("calm", "wild")),
        silent("stopwatch", "dv/dt = (t/second - v)/dt : 1"),
        tg.population("pacer", tg.CellModel(name="pacer", equations="dv/dt = 103*Hz : 1"), cells=1),
        tg.modulator("dopamine", "pacer", tau_tone=1_000_000, tonic=0.5),
    )
    for name, rule in RULES.items():
        circuit = circuit.add(
            silent(name, "v : 1\nunused : 1\nhit : boolean\nhits : integer"),
            tg.projection(f"pacer:{name}", 2, onto="unused", rule=rule),
        )
    return tg.Brain(circuit.set({"dt": 0.1}), seed=1, rest={"dopamine": 102})


def after(seconds, **treatment):
    """Each population's rate and potentials, and the tone of dopamine."""
    with Simulation(brain()) as simulation:
        simulation.apply(simulation.wiring.settings(Condition(brain(), [Treatment(**treatment)])))
        simulation.run(simulation.steps(seconds))
        rates, places = simulation.rates(simulation.drain().counts), simulation.wiring.blueprint.cells
        v = {name: simulation.process[f"{group}.v"][cells] for name, (group, cells) in places.items()}
        return rates, v, simulation.process["tissue.dopamine_tone"][0]


@pytest.fixture(scope="module")
def second():
    return after(1)


def test_a_hodgkin_huxley_cell_fires_at_its_rate_at_a_tenth_of_a_millisecond(second):
    assert second[0]["squid"] == pytest.approx(69, abs=4)  # 69 Hz in the limit of small steps


def test_slow_variables_and_tones_move(second):
    _, v, tone = second
    assert 1 - v["fading"][0] == pytest.approx(1 / 36000, rel=1e-3)
    assert tone - 1 == pytest.approx(0.5 / 1000, rel=0.05)


def test_multiplicative_noise_is_stratonovichs(second):
    logarithms = np.log(second[1]["growing"])
    assert (logarithms.mean(), logarithms.std()) == pytest.approx((0, 1), abs=0.1)  # Itô's mean is -0.5


def test_populations_of_one_model_have_their_own_shared_variables(second):
    assert second[1]["left"] != second[1]["right"]


def test_silencing_holds_a_cell_with_a_refractory_condition():
    assert after(0.1, silence={"squid": 1})[0]["squid"] == 0


@pytest.mark.parametrize(
    ("name", "whole", "halved"), [("summed", 2, 1), ("added", 20, 10), ("assigned", 3, 3)]
)
def test_what_a_rule_does_to_cells_obeys_lesion_and_gain(name, whole, halved):
    def v(**treatment):
        return after(0.1, **treatment)[1][name][0]

    projection = f"pacer:{name}"
    assert (v(), v(gain={projection: 0.5})) == (whole, halved)
    assert v(lesion={projection: 1}) == v(gain={projection: 0}) == v(lesion={"pacer": 1}) == 0


def test_a_population_that_diverges_stops_the_run_by_name():
    with pytest.raises(tg.TegmentumError, match=r"cells of wild diverged at dt = 0.1 ms"):
        after(0.1, set={"wild.tau": 0.01})


def test_t_is_the_recordings_time_and_its_file_names_volts(tmp_path):
    task = tg.task_from(
        {"iti": 0.5, "trial": {"paid": {"outcomes": [{"at": 0}]}}, "phase": [{"trials": {"paid": 1}}]}
    )
    recording = tg.run(brain().set({"growing.cells": 1}), task, record=["squid.v", "stopwatch.v"]).recording
    stopwatch = tg.analysis.voltages(recording, "stopwatch")
    np.testing.assert_allclose(stopwatch.iloc[:, 0], stopwatch.index, atol=1e-5)
    tg.recording.nwb.write(recording, tmp_path / "run.nwb")
    with h5py.File(tmp_path / "run.nwb") as file:
        assert list(file["processing/ecephys/probes/unit"].asstr()) == ["volts", "volts", "dimensionless"]
        assert file["processing/ecephys/voltages/data"].attrs["unit"] == "mixed"


@pytest.mark.parametrize(
    ("unit", "quantity"),
    [
        ("nA", b2.nA),
        ("µM", b2.umolar),
        ("mM", b2.mmolar),
        ("MΩ", b2.Mohm),
        ("mS/cm²", b2.msiemens / b2.cm**2),
        ("uF/cm**2", b2.ufarad / b2.cm**2),
        ("ohm*cm", b2.ohm * b2.cm),
        ("1/mV", 1 / b2.mV),
    ],
)
def test_a_unit_is_brians(unit, quantity):
    parameter = tg.Parameter(value=3 * quantity, unit=unit)
    assert (parameter.value, parameter.si) == pytest.approx((3, float(3 * quantity)), abs=0, rel=1e-12)


@pytest.mark.parametrize("unit", ["", "nanoamps", "mV/", "mV : 1\nx", "2"])
def test_what_is_no_unit_is_refused(unit):
    with pytest.raises(ValueError, match="is not a unit"):
        tg.Parameter(value=1, unit=unit)


def test_mistakes_in_a_population_are_named():
    with pytest.raises(tg.InputError, match=r"initial values of cells.*'vn'.*did you mean 'vm'"):
        silent("cells", "vm : 1", initial={"vn": (0, 1)})
    with pytest.raises(tg.InputError, match=r"tg\.models\.LEAKY"):
        tg.population("cells", "leaky")
    with pytest.raises(tg.InputError, match="é"):
        tg.population("é", tg.models.LEAKY)
    with pytest.raises(tg.InputError, match="é"):
        tg.modulator("é", "snc")


def test_built_in_cells_keep_single_precision_until_a_variable_could_stall():
    def doubled(values):
        blueprint = Blueprint(tg.Brain(tg.doya2002().set(values)), tuned=True)
        return {name for name, (group, _) in blueprint.cells.items() if not blueprint.groups[group].single}

    assert doubled({}) == set()
    assert doubled({"raphe.tau_fast": 500_000}) == {"raphe"}
    assert doubled({"dt": 0.01}) == set(tg.doya2002().populations)
