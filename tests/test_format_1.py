"""Runs that versions 0.1.0 and 0.3.0 stored, which later ones must open. Never write their archives again."""

import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from lab_tasks import corridor, pavlov

import tegmentum as tg
from tegmentum.analysis.metaparameters import metaparameters
from tegmentum.circuits.checkpoint import brain_from_json, has_fingerprint
from tegmentum.cli import main

SHAPES_AND_SUMS = {
    "spike_times": ((6545,), 4936.281),
    "spike_ends": ((344,), 1269945),
    "counts": ((73, 34), 20732),
    "levels": ((73, 4), 323.18647),
    "voltages": ((1460, 3), 999.23354),
    "weights": ((2, 6), 30.000023),
    "weight_times": ((2,), 1.46),
}
ROWS = {"units": 344, "channels": 34, "pathways": 6, "probes": 3, "trials": 2, "events": 4, "choices": 2}


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "stored")
    return tmp_path / "stored"


@pytest.fixture
def shunted(tmp_path):
    """One trial from version 0.3.0, whose dopamine cells had a shunt."""
    shutil.unpack_archive(Path(__file__).with_name("format-1-shunt.zip"), tmp_path / "shunted")
    return tmp_path / "shunted"


def test_all_of_it_opens(stored):
    result = tg.load(stored)
    rec, brain = result.recording, result.brain
    for name, (shape, total) in SHAPES_AND_SUMS.items():
        array = getattr(rec, name)[:]
        assert (array.shape, array.sum(dtype=float)) == (shape, pytest.approx(total))
    assert {name: len(getattr(rec, name)) for name in ROWS} == ROWS
    assert list(rec.choices["reaction_time"]) == pytest.approx([0.246, 0.205])
    assert result.summary["rest.snc"] == pytest.approx(6.479787)
    assert tg.task_from(rec.provenance["task"]).actions == brain.actions == ("left", "röt")
    assert brain.lesions == {"snc": 0.1}
    weights = sum(block.weights.sum(dtype=float) for block in brain.learned["cortex:matrix_d1"].values())
    assert weights == pytest.approx(925.9966)


def test_it_can_be_run_again(stored):
    """Spikes, and so choices, depend on the compiler; the brain and the task that they start from do not."""
    before, again = tg.load(stored), tg.rerun(stored)
    was, now = (result.recording.provenance for result in (before, again))
    assert (now["seed"], now["treatment"], now["record"]) == (was["seed"], was["treatment"], was["record"])
    assert {found.change for found in tg.diff(before.brain, again.brain)} <= {"learned"}
    assert again.recording.units.equals(before.recording.units)
    assert list(again.recording.choices["offered"]) == list(before.recording.choices["offered"])
    for name, by_pair in before.brain.learned.items():
        for pair, connections in by_pair.items():
            assert np.array_equal(again.brain.learned[name][pair].sources, connections.sources)


def test_its_circuit_gets_the_roles_that_went_by_name(stored):
    roles = tg.Roles(error="snc", value="patch", go="matrix_d1", no_go="matrix_d2")
    assert tg.load(stored).brain.circuit.roles == roles


def test_its_fingerprint_tells_its_first_brain_from_its_last(stored):
    result = tg.load(stored)
    described = {**result.recording.provenance["brain"], "circuit": result.recording.provenance["circuit"]}
    first = brain_from_json(described)
    assert has_fingerprint(first, described)
    assert not has_fingerprint(replace(first, learned=result.brain.learned), described)


def test_its_brain_can_be_continued(stored, tmp_path):
    options = ["--episodes", "2", "--no-learning", "--no-figures", "--out", str(tmp_path / "later")]
    assert main(["run", "bandit", "--from", str(stored), *options]) == 0
    before, later = tg.load(stored).brain, tg.load(tmp_path / "later")
    assert later.summary["no_selection"] == 0 and later.brain.lesions == before.lesions
    for name, blocks in before.learned.items():
        for pair, block in blocks.items():
            assert np.array_equal(later.brain.learned[name][pair].weights, block.weights)


def test_a_rerun_keeps_the_trial_lengths_of_its_time(shunted):
    """The default tail after an outcome at 6 s was 1.5 s then, and is 3 s now."""

    def length(result):
        return (result.trials["stop_time"] - result.trials["start_time"]).item()

    before, again = tg.load(shunted), tg.rerun(shunted)
    anew = tg.run(before.brain, tg.task_from(before.recording.provenance["task"]))
    assert [length(run) for run in (before, again, tg.rerun(again), anew)] == pytest.approx([7.5] * 3 + [9])


def test_its_action_values_are_still_v_and_a_preference(stored):
    """It chose left both times, so Q of left is V. Version 0.3.0 read 0.141 and 0.057."""
    found = tg.analysis.action_values(stored).loc["choice"]
    assert found["left"] == pytest.approx(tg.analysis.state_values(stored).loc["choice", "value"])
    assert found.to_dict() == pytest.approx({"left": 0.141, "röt": 0.057}, abs=0.02)


def test_an_actor_that_holds_only_preferences_gives_action_values(shunted):
    """That of version 0.4.0 is of this kind too."""
    task = tg.task_from({"arms": {"left": 1, "right": 0}, "iti": 1, "episodes": 50})
    rec = tg.run(tg.load(shunted).brain, task, seed=1).recording
    assert rec.roles.chosen is rec.roles.output is None
    found = tg.analysis.action_values(rec, last=15).loc["choice"]
    value = tg.analysis.state_values(rec, last=15).loc["choice", "value"]
    assert found[rec.choices["action"].tail(15)].mean() == pytest.approx(value)
    assert found["left"] > found["right"] + 0.3
    assert tg.analysis.greedy_policy(rec) == {"choice": "left"}


def test_it_is_drawn(shunted):
    assert main(["plot", str(shunted)]) == 0
    assert {"dopamine", "wiring"} <= {path.stem for path in shunted.glob("*.png")}


def test_its_brain_refuses_a_context(shunted):
    with pytest.raises(tg.InputError, match="has a context, but nothing in this brain's stored circuit"):
        tg.run(tg.load(shunted).brain, pavlov(context="box"))


def test_a_preset_or_a_file_changes_its_brains_own_circuit(shunted, tmp_path):
    brain = tg.load(shunted).brain
    (tmp_path / "mine.toml").write_text("base = 'parkinsons'\nset.snc.reversal = 12")
    changed = {found.name for found in tg.diff(brain, tg.preset(tmp_path / "mine.toml", brain))}
    assert changed == {"snc", "dopamine.release", "snc.reversal"}
    options = ["--circuit", "parkinsons", "--episodes", "1", "--no-figures", "--out", str(tmp_path / "ill")]
    assert main(["run", "conditioning", "--from", str(shunted), *options]) == 0
    assert tg.load(tmp_path / "ill").brain.lesions == tg.preset("parkinsons").lesions
    with pytest.raises(tg.InputError, match="earlier or resized circuit"):
        tg.preset("doya2002", brain)


def test_no_horizon_is_read_from_pauses_that_its_shunt_cut_short(shunted):
    naive = tg.load(shunted).brain.circuit

    def horizon(reward, **options):
        return metaparameters(tg.run(naive, corridor(reward), seed=1, **options)).horizon

    assert horizon(-0.4) == pytest.approx(4, rel=0.2)
    assert math.isnan(horizon(-0.9))
    assert horizon(-0.9, set={"snc.reversal": 12}) == pytest.approx(4, rel=0.2)
