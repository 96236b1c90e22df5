"""Compiling, caching, and what the user is told when either fails."""

import errno
import fcntl
import os
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import tegmentum as tg
from tegmentum.engine import compiler
from tegmentum.engine.blueprint import Blueprint
from tegmentum.engine.simulation import Simulation
from tegmentum.engine.values import Wiring


def tiny(equations="dv/dt = 9.5*Hz : 1", rule=None):
    cells = tg.population("odd", tg.CellModel(name="odd", equations=equations))
    return tg.Brain(tg.Circuit().add(cells, tg.projection("odd:odd", 0, onto="v", rule=rule)))


def key(brain):
    return Blueprint(brain, tuned=True).key()


def test_settings_lesions_seeds_and_tasks_share_one_binary():
    brain = tg.Brain(tg.doya2002())
    parameters = brain.circuit.all_parameters
    changed = {n: (p.value or 1) * 0.9 for n, p in parameters.items() if not p.structural}
    changed |= {n: round(value) for n, value in changed.items() if parameters[n].unit == "count"}
    changed = {n: min(max(value, parameters[n].least), parameters[n].most) for n, value in changed.items()}
    variants = [
        brain.set(changed),
        brain.lesioned({"snc": 0.5, "cortex:patch": 1}),
        replace(brain, seed=7),
        brain.with_channels(["tone", "light"], [], []),
        brain.with_channels([], map(str, range(50)), "nesw"),
    ]
    assert {key(variant) for variant in variants} == {key(brain)}
    assert key(brain.set({"dt": 0.5})) != key(brain)


def test_a_cache_with_spaces_and_accents_serves_every_size_that_fits(tmp_path, monkeypatch):
    cache = tmp_path / "mémoire à l'été"
    monkeypatch.setenv("TEGMENTUM_CACHE", str(cache))
    for cells in (1, 33, 4096):
        with Simulation(tiny().set({"odd.cells": cells})) as simulation:
            simulation.run(1000)
            assert simulation.drain().counts.sum() == 9 * cells
    assert len(list(cache.glob("*/main"))) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: os.truncate(entry / "main", 5000),
        lambda entry: os.truncate(entry / "manifest.json", 0),
        lambda entry: (entry / "main").chmod(0o644),
        lambda entry: [path.unlink() for path in entry.iterdir()],
    ],
    ids=["cut binary", "empty manifest", "not executable", "emptied"],
)
def test_damage_to_a_cache_entry_is_noticed(tmp_path, damage):
    entry = shutil.copytree(compiler.compiled(Blueprint(tiny(), tuned=True)), tmp_path / "entry")
    assert compiler._usable(entry)
    damage(entry)
    assert not compiler._usable(entry)


def test_a_damaged_cache_entry_is_built_again(tmp_path, monkeypatch):
    good = compiler.compiled(Blueprint(tiny(), tuned=True))
    os.truncate(shutil.copytree(good, tmp_path / good.name) / "main", 5000)
    monkeypatch.setenv("TEGMENTUM_CACHE", str(tmp_path))
    with Simulation(tiny().set({"odd.cells": 1})) as simulation:
        simulation.run(1000)
        assert simulation.drain().counts.sum() == 9


def test_other_flags_in_cxx_get_another_binary(monkeypatch):
    blueprint = Blueprint(tiny(), tuned=True)
    usual = compiler.compiled(blueprint)
    monkeypatch.setenv("CXX", shlex.join([*compiler.compiler(), "-funroll-loops"]))
    assert compiler.compiled(blueprint) != usual


def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(tg.TegmentumError, match=r"CXX=no-such-compiler.*apt install g\+\+"):
        Simulation(tiny())
    monkeypatch.setenv("CXX", "false")
    with pytest.raises(tg.TegmentumError, match="found none that works"):
        Simulation(tiny())
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(compiler, "find_spec", lambda name: None)
    with pytest.raises(tg.TegmentumError, match="pip install ziglang"):
        Simulation(tiny())


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"equations": "dv/dt = -v : 1"}, r"of odd: Inconsistent units .* variable 'v'"),
        ({"equations": "dv/dt = -v/tua : 1"}, r"of odd: .*tua"),
        ({"equations": "dv/dt = (1 - v/second : 1"}, r"of odd: .*parenthes|never closed"),
        ({"equations": "v : 1\nn = poisson(3) : 1 (constant over dt)"}, r"of odd: .*poisson"),
        ({"rule": tg.Rule(on_pre="w += stpe")}, r"of odd:odd: .*stpe"),
        ({"rule": tg.ThreeFactor(factor="v_pre")}, r"third factor of odd:odd"),
    ],
)
def test_a_faulty_equation_is_refused_in_a_few_words(fault, words):
    with pytest.raises(tg.InputError, match=words) as refusal:
        Simulation(tiny(**fault))
    assert len(str(refusal.value)) < 400
    assert "Traceback" not in str(refusal.value)


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
def test_no_child_outlives_a_failed_start(monkeypatch, failure):
    children, popen = [], subprocess.Popen

    def spy(*arguments, **options):
        children.append(popen(*arguments, **options))
        return children[-1]

    def fail(*arguments):
        raise failure

    monkeypatch.setattr(subprocess, "Popen", spy)
    monkeypatch.setattr(Wiring, "settings", fail)
    with pytest.raises(failure):
        Simulation(tg.Brain(tg.doya2002()))
    assert children[-1].args[0].name == "main"
    assert all(child.returncode is not None for child in children)


def test_a_killed_simulator_is_reported():
    with Simulation(tg.Brain(tg.doya2002())) as simulation:
        os.kill(simulation.process.pid, signal.SIGKILL)
        with pytest.raises(tg.TegmentumError, match="stopped with status -9"):
            simulation.drain()


def test_answers_that_are_read_late_are_those_of_their_time():
    """Both the answers and the commands between them overfill their pipes."""
    with Simulation(tiny()) as simulation:
        process, asked = simulation.process, []
        for k in range(4):
            process["levels"] = np.full(500_000, k)
            asked.append(process.ask("levels", empty=k == 3))
        assert not process["levels"].size
        assert [answer().mean() for answer in reversed(asked)] == [3, 2, 1, 0]


@pytest.fixture
def quick_cache(tmp_path, monkeypatch):
    """An empty cache, whose builds are copies of a real one."""
    built = compiler.compiled(Blueprint(tiny(), tuned=True))
    monkeypatch.setattr(compiler, "_build", lambda blueprint, command, work: shutil.copytree(built, work))
    monkeypatch.setenv("TEGMENTUM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_runs_that_start_together_share_a_cache_without_locks(quick_cache, monkeypatch, number):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(number, os.strerror(number))))
    monkeypatch.setattr(compiler, "_LONGEST_WAIT", 1)
    with ThreadPoolExecutor(4) as threads:
        [entry] = set(threads.map(compiler.compiled, [Blueprint(tiny(), tuned=True)] * 4))
    assert list(quick_cache.glob("*/main")) == [entry / "main"]
    assert compiler._usable(entry)


def test_a_read_only_cache_serves_what_it_has_and_explains_the_rest(quick_cache, monkeypatch):
    entry = compiler.compiled(Blueprint(tiny(), tuned=True))
    # Permissions would not stop an administrator, as which tests may run.
    monkeypatch.setattr(os, "mkdir", Mock(side_effect=OSError(errno.EROFS, os.strerror(errno.EROFS))))
    assert compiler.compiled(Blueprint(tiny(), tuned=True)) == entry
    with pytest.raises(tg.TegmentumError, match=r"cache: Read-only file system\. Set TEGMENTUM_CACHE"):
        compiler.compiled(Blueprint(tiny("dv/dt = 3*Hz : 1"), tuned=True))
