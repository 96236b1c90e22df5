"""A run that version 0.4.0 stored, which later ones must open. Never write its archive again."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import tegmentum as tg
from tegmentum.circuits.checkpoint import brain_from_json, has_fingerprint


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.zip"), tmp_path / "stored")
    return tg.load(tmp_path / "stored")


def test_all_of_it_opens(stored):
    rec, brain = stored.recording, stored.brain
    assert (rec.counts[:].sum(), rec.spike_times.shape) == (7015, (5135,))
    assert list(rec.events.query("kind == 'outcome'")["name"]) == ["pellet", "pellet"]
    assert (brain.cues, brain.outcomes, brain.reward_unit) == (("tone", "box"), ("pellet",), 20)
    assert brain.foretold == {"tone": [{"delay": 0.3, "amount": 1, "name": "pellet"}]}
    assert brain.circuit["gpe.tau"] == tg.Uniform(low=10, high=30)
    assert brain.circuit.roles.negative_error == "snl"
    for name, total in {"cortex:patch": 2968.8076, "association:patch": 4096.9058}.items():
        sizes = [abs(connections.weights).sum(dtype=float) for connections in brain.learned[name].values()]
        assert sum(sizes) == pytest.approx(total)


def test_roles_that_came_later_leave_its_fingerprint_as_it_was(stored):
    provenance = stored.recording.provenance
    described = {**provenance["brain"], "circuit": provenance["circuit"]}
    first = brain_from_json(described)
    assert "chosen" not in described["circuit"]["roles"] and first.circuit.roles.chosen is None
    assert has_fingerprint(first, described)
    assert not has_fingerprint(replace(first, circuit=first.circuit.with_roles(chosen="gpe")), described)
