"""The Python entry points, and running a recording again."""

import inspect
import json
from collections import Counter

import numpy as np
import pytest
from lab_tasks import bandit, pavlov, same_spikes, trained

import tegmentum as tg
from tegmentum.engine.calibration import gains
from tegmentum.experiments.options import Options
from tegmentum.experiments.recorder import chosen_cells
from tegmentum.populations.distributions import Uniform


def test_a_brain_that_moved_to_another_task_can_be_run_again(tmp_path):
    first = tg.run(tg.doya2002(), pavlov(), out=tmp_path / "first", figures=False)
    moved = tg.run(tg.load(tmp_path / "first").brain, bandit(), seed=3, lesion="stn=0.2", set={"snc.rate": 6})
    assert same_spikes(moved, tg.rerun(moved))
    assert same_spikes(moved, tg.rerun(moved, first.brain))
    with pytest.raises(tg.InputError, match="not the brain that the run began with"):
        tg.rerun(moved, trained())


def test_a_recording_holds_the_measured_gains_and_null_for_the_others():
    circuit = tg.doya2002()
    without_value = circuit.model_copy(update={"roles": circuit.roles.model_copy(update={"value": None})})
    result = tg.run(without_value, pavlov())
    readout = json.loads(json.dumps(result.recording.provenance, allow_nan=False))["readout"]
    assert readout["value"] is None and readout["error"] == gains(result.brain)["error"] > 0
    assert readout["rest"] == pytest.approx(result.summary[f"rest.{circuit.roles.error}"], rel=0.2)


def test_every_cell_of_the_error_population_is_recorded_whatever_its_name():
    circuit = tg.doya2002()
    roles = circuit.roles.model_copy(update={"error": "habenula", "negative_error": "raphe"})
    brain = tg.Brain(circuit.model_copy(update={"roles": roles}))
    kept = Counter(population for population, *_ in chosen_cells(brain, [])[0])
    assert [kept[name] == brain.cells(name) for name in ("habenula", "raphe", "snc")] == [True, True, False]


@pytest.mark.parametrize("name", ["run", "sweep", "study", "atlas"])
def test_each_entry_point_names_and_documents_every_option(name):
    function = getattr(tg, name)
    parameters = inspect.signature(function).parameters
    assert set(Options.model_fields) <= set(parameters)
    assert all(p.kind is not p.VAR_KEYWORD and p.name in function.__doc__ for p in parameters.values())


def test_numpy_scalars_and_brian_quantities_are_plain_numbers(tmp_path):
    from brian2 import Hz, ms

    plain = tg.run(tg.doya2002(), pavlov(), seed=2, set={"snc.rate": 6, "dopamine.clearance": 150})
    typed = {"snc.rate": 6 * Hz, "dopamine.clearance": 150 * ms}
    assert same_spikes(plain, tg.run(tg.doya2002(), pavlov(), seed=np.int64(2), set=typed))
    vary = {"dopamine.clearance": [150] * ms}
    given = {
        "seed": np.int8(2),
        "seeds": np.int64(1),
        "jobs": np.int64(1),
        "set": {"snc.rate": np.float32(6)},
    }
    table = tg.sweep(tg.doya2002(), pavlov(), vary, out=tmp_path, **given)
    assert list(table["dopamine.clearance"]) == [150]
    assert same_spikes(plain, tg.load(tmp_path / table["folder"][0]))
    with pytest.raises(tg.InputError, match=r"snc\.rate"):
        tg.run(tg.doya2002(), pavlov(), set={"snc.rate": 6 * ms})
    with pytest.raises(tg.InputError, match=r"task\.iti"):
        tg.run(tg.doya2002(), pavlov(), set={"task.iti": 6 * Hz})
    with pytest.raises(tg.InputError, match=r"give a distribution to Circuit\.set"):
        tg.run(tg.doya2002(), pavlov(), set={"snc.rate": Uniform(low=4, high=6)})


def test_the_observer_takes_a_result_or_a_folder(tmp_path):
    result = tg.run(tg.doya2002(), pavlov(), out=tmp_path, figures=False)
    expected = tg.analysis.references.observe(pavlov(), result.recording).moments
    for run in (result, tmp_path):
        assert len(expected) and tg.analysis.references.observe(pavlov(), run).moments.equals(expected)
