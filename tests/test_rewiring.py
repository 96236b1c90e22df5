"""Other circuits, from Python and from files; presets; and brains that are saved and continued."""

import numpy as np
import pytest
from lab_tasks import TONE, TYPES, bandit, pavlov, rate, same_spikes, trained

import tegmentum as tg
from tegmentum.circuits.checkpoint import fingerprint, read_brain, write_brain
from tegmentum.circuits.diff import wiring
from tegmentum.circuits.presets import PRESETS
from tegmentum.experiments.plan import plan


@pytest.fixture
def circuit_file(tmp_path):
    def write(text):
        (path := tmp_path / "mine.toml").write_text(text, encoding="utf-8")
        return path

    return write


def changes(before, after):
    return {found.name: found.change for found in tg.diff(before, after)}


def test_a_population_without_channels_senses_each_event_of_a_task():
    counter = tg.CellModel(name="counter", equations="dv/dt = 0*Hz : 1", threshold="v > 0.5", reset="v -= 1")
    ear = tg.population("ear", counter, senses=(tg.Sense(event="outcome", add={"v": 4}),))
    rec = tg.run(tg.Circuit().add(ear), pavlov()).recording
    heard = tg.analysis.rate(rec, "ear", tg.analysis.event_times(rec, "outcome"), (0, 0.4))
    assert heard * 0.4 == pytest.approx([4] * 4, abs=0.2)


def test_a_file_gives_the_circuit_that_python_does(circuit_file):
    text = """\ufeffRemove = "habenula"\r
    LESION = ["stn=0.5"]
    set.snc.rate = 6
    population.rmtg = { Model = "leaky", cells = 30, bias = 1.5 }
    projection."rmtg:snc" = { weight = -0.2, delay = 5 }
    projection."patch:snc" = { weight = -0.1, pattern = "opponent" }
    """
    expected = (
        tg.doya2002()
        .remove("habenula")
        .add(
            tg.population("rmtg", tg.models.LEAKY, cells=30, bias=1.5),
            tg.projection("rmtg:snc", -0.2, delay=5),
        )
        .replace(tg.projection("patch:snc", -0.1, pattern="opponent"))
        .set({"snc.rate": 6})
    )
    brain = tg.preset(circuit_file(text))
    assert changes(expected, brain) == {"stn": "lesioned"}
    diagram = wiring(brain)
    marks = {p["name"]: p["change"] for p in diagram["populations"] if p["change"]}
    assert marks == {"habenula": "removed", "rmtg": "added", "snc": "changed", "stn": "lesioned"}
    marks = {(p["source"], p["target"]): p["change"] for p in diagram["projections"]}
    assert [marks[source, "snc"] for source in ("habenula", "rmtg", "patch")] == [
        "removed",
        "added",
        "changed",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("remove = 'habenla'", "did you mean 'habenula'"),
        ("base = 'parkinson'", "did you mean 'parkinsons'"),
        ("populations.x.model = 'leaky'", "did you mean 'population'"),
        ("population.x.model = 'leeky'", "did you mean 'leaky'"),
        ("population.x = { model = 'leaky', bais = 1 }", "did you mean 'x.bias'"),
        ("population.x = { model = 'leaky', cells = 'ten' }", "x.cells must be a finite number"),
        ("population.x = { model = 'leaky', name = 'y' }", "the heading gives the name"),
        ("population.'a b'.model = 'leaky'", "a b"),
        ("population.dopamine.model = 'leaky'", "both a population and a modulator"),
        ("projection.'snc:lc'.onto = 'fast'", "'weight' is missing"),
        ("projection.'snc->lc'.weight = 1", "source:target"),
        ("projection.'snc:l c'.weight = 1", "l c"),
        ("projection.'snc:lc' = { weight = 1, onto = 'fats' }", "did you mean 'fast'"),
        ("projection.'snc:lc' = { weight = 1, rule = 'hebb' }", "unknown rule 'hebb'"),
        ("projection.'gpe:lc' = { weight = 1, pattern = 'same' }", "cannot pair"),
        ("modulator.histamine.source = 'tuberomammillary'", "tuberomammillary"),
        ("roles.error = 'snk'", "did you mean 'snc'"),
        ("roles.eror = 'snc'", "did you mean 'error'"),
        ("roles.value = 'gpe'", "needs channels"),
        ("roles.negative_error = 'snc'", "two roles"),
        ("population.x = { model = 'leaky', tau = { low = 9, high = 3 } }", "x.tau: low must not"),
        ("population.x = { model = 'leaky', tau = { low = 0, high = 3 } }", "x.tau must be from"),
        ("population.x = { model = 'leaky', cells = { low = 1, high = 3 } }", "x.cells takes one number"),
        ("population.x = { model = 'leaky', modulators.dopamine = 'serotonin' }", "does not read"),
        ("projection.'snc:lc' = { weight = 1, delay = [1, 5] }", "delay takes one number"),
        ("projection.'lc:lc' = { weight = 1, pattern = 'scattered', rule = 'matrix' }", "cannot be plastic"),
        ("motor = 'snc'", "needs channels"),
        ("lesion = 'habenla'", "did you mean 'habenula'"),
    ],
)
def test_a_mistake_in_a_circuit_file_is_named(circuit_file, text, message):
    with pytest.raises(tg.InputError, match=rf"mine\.toml: .*{message}"):
        tg.preset(circuit_file(text))


def test_a_file_moves_and_clears_roles(circuit_file):
    text = "remove = 'matrix_d2'\npopulation.patch.model = 'leaky'\nroles = { error = 'lc', value = '' }"
    removed = [name for name, p in tg.doya2002().projections.items() if "patch" in (p.source, p.target)]
    brain = tg.preset(circuit_file(text.replace("'matrix_d2'", str(["matrix_d2", *removed]))))
    roles = brain.circuit.roles
    assert (roles.error, roles.value, roles.go, roles.no_go) == ("lc", None, "matrix_d1", None)
    assert "roles.error: changed from snc to lc" in tg.describe(brain)


def test_a_trained_brain_with_new_channels_can_still_be_set():
    assert (
        trained().with_channels(["bell"], actions=["press"]).set({"snc.rate": 6}).learned == trained().learned
    )


def test_a_cell_model_a_rule_and_a_modulator_of_ones_own(circuit_file):
    text = """
    [model.pacemaker]
    equations = "dv/dt = pace + light : 1 (unless refractory)\\nfast : 1"
    parameters.pace = { value = 20, unit = "Hz" }
    [rule.counting]
    on_pre = "w += learning*step"
    parameters.step = { value = 0.001 }
    [population.clock]
    model = "pacemaker"
    [projection."clock:clock"]
    weight = 0
    rule = "counting"
    [modulator.histamine]
    source = "clock"
    """
    kept = ("cortex", "amygdala")
    removed = [name for name in tg.doya2002().populations if name not in kept]
    brain = tg.preset(circuit_file(f"remove = {removed}\n{text}"))
    first = tg.run(brain, pavlov())
    assert rate(first, "clock", 0, 10) == pytest.approx(20, abs=0.5)
    assert first.summary["level.histamine"] == pytest.approx(1, abs=0.02)
    driven = tg.run(first.brain, pavlov(), drive={"clock": 20})
    assert driven.summary["level.histamine"] == pytest.approx(2, abs=0.1)
    weights = first.recording.weights[:][:, 0]
    assert weights[-1] - weights[0] == pytest.approx(0.02 * first.recording.duration, rel=0.03)
    assert driven.recording.weights[:][0, 0] > weights[-1]


def test_bad_equations_are_refused_and_leave_no_folder(tmp_path):
    model = tg.CellModel(name="wrong", equations="dv/dt = 1 : 1")
    with pytest.raises(tg.InputError, match="equations"):
        tg.run(tg.Circuit().add(tg.population("cells", model)), pavlov(), out=tmp_path / "new" / "run")
    assert not list(tmp_path.iterdir())


def test_rest_is_that_of_the_new_circuit_without_its_lesions_or_clamps():
    def rest(subject, **options):
        return tg.run(subject, pavlov(), seed=1, **options).brain.rest

    clamped = tg.run(tg.doya2002().set({"serotonin.clamp": 4}), pavlov(), seed=1, lesion="snc=0.5")
    assert clamped.brain.rest == trained().rest
    assert clamped.summary["level.serotonin"] == 4 == clamped.brain.circuit.modulators["serotonin"]["clamp"]
    assert rest(tg.doya2002(), set={"snc.rate": 3})["dopamine"] == pytest.approx(3, abs=0.2)
    assert rest(trained(), set={"snc.rate": 3}) == trained().rest


def test_a_preset_is_wired_by_the_seed_of_its_first_run():
    assert same_spikes(*(tg.run(each, pavlov(), seed=7) for each in (tg.preset("doya2002"), tg.doya2002())))
    assert plan(tg.preset("parkinsons"), pavlov(), seed=7).brain.seed == 7
    assert plan(tg.Brain(tg.doya2002(), seed=0), pavlov(), seed=7).brain.seed == 0


def test_presets_do_what_they_say():
    found = {name: tg.run(tg.preset(name), bandit({"trials": 20}), seed=1).summary for name in PRESETS}
    healthy, off, on = (found[name] for name in ("doya2002", "parkinsons", "parkinsons-ldopa"))
    assert (
        off["level.dopamine"] < 0.85 * healthy["level.dopamine"]
        and on["level.dopamine"] > healthy["level.dopamine"]
    )
    assert off["reaction_time"] > on["reaction_time"]
    # Of a resting level of 1, a quarter of the cells are left in one, and 30% of the release in the other.
    assert found["cholinergic-loss"]["level.acetylcholine"] < 1 / 3 < healthy["level.acetylcholine"]
    assert found["serotonin-depletion"]["level.serotonin"] < 1 / 3 < healthy["level.serotonin"]
    assert "snc: lesioned from 0% to 70%" in tg.describe(tg.doya2002(), "presets")


def test_a_trained_brain_takes_a_circuit_that_has_room_for_it(circuit_file):
    ill = tg.preset("parkinsons", trained())
    assert changes(trained(), ill) == {"dopamine.release": "changed", "snc": "lesioned"}
    assert not tg.preset(circuit_file("remove = 'snc'"), ill).lesions
    with pytest.raises(tg.InputError, match=r"does not fit the circuit 'mine'.*cortex:patch"):
        tg.preset(circuit_file("set.patch.cells = 7"), trained())


def test_a_cue_keeps_its_cells_in_another_task():
    types = {name: {"cues": [TONE | {"name": name}]} for name in ("bell", "tone")}
    test = tg.task_from(
        {"iti": 1.5, "trial": types, "phase": {"name": "test", "trials": 8, "learning": False}}
    )
    result = tg.run(trained(), test)
    assert result.brain.cues == ("tone", "bell")
    assert abs(result.summary["test.bell.cue_response"]) < 0.15 * result.summary["test.tone.cue_response"]


def test_a_brain_survives_its_file(tmp_path):
    brain, path = trained().lesion("stn", 0.5), tmp_path / "brain.npz"
    write_brain(brain, path)
    assert fingerprint(read_brain(tmp_path)) == fingerprint(brain) != fingerprint(trained())
    assert same_spikes(tg.run(brain, pavlov()), tg.run(read_brain(path), pavlov()))
    with np.load(path, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive)
    whole = path.read_bytes()
    for damaged in (b"", b"text", whole[:2000], whole[:500] + bytes(100) + whole[600:]):
        path.write_bytes(damaged)
        with pytest.raises(tg.InputError, match="damaged"):
            read_brain(path)


def test_a_recording_holds_what_runs_it_again(tmp_path):
    write_brain(trained(), path := tmp_path / "brain.npz")
    task = tg.task_from({"variables": {"gap": 1}, "iti": "$gap", "trial": TYPES, "episodes": 4})
    options = {
        "seed": 9,
        "lesion": "patch=0.2",
        "set": {"snc.rate": 6, "serotonin.clamp": 2, "task.gap": 2},
        "drug": {"d1_block": 0.3},
        "window": {"event": "cue", "duration": 0.3, "drive": {"snc": 20}, "probability": 0.5},
        "record": ["lc", "snc.v"],
    }
    naive = tg.run(tg.doya2002(), task, **options)
    assert same_spikes(naive, tg.rerun(naive))
    continued = tg.run(read_brain(path), task, out=tmp_path / "run", figures=False, **options)
    assert continued.recording.provenance["brain"]["from"] == str(path.resolve())
    assert same_spikes(continued, tg.rerun(tmp_path / "run"))
    with pytest.raises(tg.InputError, match="not the brain that the run began with"):
        tg.rerun(continued, continued.brain)


def test_a_file_may_spell_a_model_as_python_does_but_may_not_be_empty(tmp_path):
    (path := tmp_path / "mine.toml").write_text("population.rmtg.model = 'INTEGRATOR'")
    assert tg.preset(path).circuit.populations["rmtg"].model.name == "integrator"
    path.write_text("")
    with pytest.raises(tg.InputError, match="is empty"):
        tg.preset(path)


def test_an_error_that_moves_leaves_its_mirror_behind(circuit_file):
    two = tg.doya2002().add(*tg.critic("ventral_", snc="vta"))
    assert two.with_roles(error="vta").roles.negative_error is None
    assert two.with_roles(error="vta", negative_error="ventral_snl").roles.negative_error == "ventral_snl"
    assert two.with_roles(error="snc", value="ventral_patch").roles.negative_error == "snl"
    assert tg.preset(circuit_file("roles.error = 'habenula'")).circuit.roles.negative_error is None
