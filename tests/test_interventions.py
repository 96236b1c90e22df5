"""Lesions, light, gains and drugs, judged by the spikes and levels that they give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_tasks import bandit, pavlov, rate, same_spikes, span, trained

import tegmentum as tg
from tegmentum.circuits.condition import Condition, drugs
from tegmentum.interventions import Treatment, Window

TARGETS = [*tg.doya2002().populations, *tg.doya2002().projections]
DRIVABLE = [name for name, cells in tg.doya2002().populations.items() if "light" in cells.model.equations]
shares = st.floats(0, 1)


def phases(**treatments):
    """A run of the trained brain with a phase for each treatment, in which nothing is learned."""
    blocks = [{"name": name, "trials": 6, "learning": False, **keys} for name, keys in treatments.items()]
    return tg.run(trained(), pavlov(*blocks), seed=2)


def spikes(result, population):
    return [result.recording.spikes(unit) for unit in result.recording.units_of(population)]


def test_a_lesion_of_nothing_gives_the_intact_spikes():
    nothing = dict.fromkeys(TARGETS, 0)
    intact = tg.run(tg.doya2002(), pavlov(), seed=3)
    assert same_spikes(
        intact, tg.run(tg.doya2002(), pavlov({"trials": 4, "lesion": nothing}), seed=3, lesion=nothing)
    )
    assert not same_spikes(intact, tg.run(tg.doya2002(), pavlov(), seed=4))


def test_a_graded_lesion_takes_its_share_and_stays_with_the_brain():
    def dead(result):
        return {cell for cell, times in enumerate(spikes(result, "snc")) if not len(times)}

    mild = tg.run(trained(), pavlov(), lesion="snc=0.3")
    severe = tg.run(mild.brain, pavlov(), seed=5, lesion={"snc": 0.6})
    cells = len(spikes(mild, "snc"))
    assert (len(dead(mild)), len(dead(severe))) == (0.3 * cells, 0.6 * cells)
    assert dead(mild) < dead(severe) == dead(tg.run(severe.brain, pavlov()))
    assert not dead(tg.run(severe.brain.lesion("snc", 0), pavlov()))


def test_a_phase_undoes_its_treatments():
    result = phases(
        before={},
        cut={"lesion": "cortex:patch"},
        silent={"silence": "habenula"},
        driven={"drive": {"raphe": 10}},
        halved={"gain": {"amygdala:snc": 0.5, "amygdala:habenula": 0.5}},
        both={"lesion": "raphe=0.5", "drive": {"raphe": 10}},
        after={},
    )
    cue, reward = (
        {phase: result.summary[f"{phase}.{measure}"] for phase in result.recording.phases}
        for measure in ("paired.cue_response", "uncued.outcome_response")
    )
    raphe = {phase: rate(result, "raphe", *span(result, phase)) for phase in result.recording.phases}
    assert abs(cue["cut"]) < 0.15 * cue["before"]
    assert rate(result, "habenula", *span(result, "silent")) == 0
    assert raphe["driven"] - raphe["before"] == pytest.approx(10, abs=1)
    assert raphe["both"] == pytest.approx(raphe["driven"] / 2, rel=0.15)
    assert reward["halved"] == pytest.approx(reward["before"] / 2, rel=0.2)
    for measure in (cue, reward, raphe):
        assert measure["after"] == pytest.approx(measure["before"], rel=0.2)
    assert tg.diff(trained(), result.brain) == []


def test_drugs_move_the_level_as_described():
    drugs = {"reuptake_block": 0.5, "depletion": 0.6, "tonic": 0.5, "phasic": 0}
    result = phases(
        none={},
        **{name: {"drug": {f"dopamine_{name}": dose}} for name, dose in drugs.items()},
        clamp={"set": {"dopamine": {"clamp": 2}}},
    )
    rec = result.recording

    def level(phase):
        return rec.level("dopamine")[slice(*(round(time / rec.bin_width) for time in span(result, phase)))]

    rest = np.median(level("none"))
    assert rest == pytest.approx(1, abs=0.1)
    assert np.median(level("reuptake_block")) == pytest.approx(2 * rest, rel=0.1)
    assert np.median(level("depletion")) == pytest.approx(0.4 * rest, rel=0.1)
    assert np.median(level("tonic")) == pytest.approx(rest + 0.5, rel=0.1)
    assert np.allclose(level("phasic"), 1) and np.allclose(level("clamp"), 2)


@pytest.mark.parametrize("seed", range(3))
def test_a_receptor_block_weakens_what_its_own_pathway_learns(seed):
    """A reward strengthens the chosen action's D1 synapses and weakens its D2 synapses."""
    task = tg.task("bandit", left=1, right=1).with_episodes(1)

    def learned(**drug):
        # A D2 block also frees D2 cells to fire. That would lower Q, and so enlarge the reward's error.
        result = tg.run(tg.doya2002(), task, drug=drug, seed=seed, set={"matrix_d2.disinhibition": 0})
        [state], [chosen] = task.states, result.trials["action"]
        brain, names = result.brain, ("cortex:matrix_d1", "cortex:matrix_d2")
        final = np.array([brain.learned[name][state, chosen].weights.mean() for name in names])
        return final - [brain.circuit[f"{name}.weight"] for name in names]

    intact = learned()
    assert intact[0] > 0.05 and intact[1] < -0.05
    assert learned(d1_block=1) / intact == pytest.approx([0, 1], abs=0.15)
    assert learned(d2_block=1) / intact == pytest.approx([1, 0], abs=0.15)


def test_a_window_silences_from_its_event_on_a_share_of_trials():
    window = {"event": "cue", "at": 0.5, "duration": 0.4, "silence": "snc", "probability": 0.5}
    result = tg.run(trained(), pavlov({"trials": {"paired": 20, "uncued": 4}}), window=window, learning=False)
    events, times = result.recording.events, np.concatenate(spikes(result, "snc"))
    cues, lit = events.query("kind == 'cue'"), events.query("kind == 'window'")
    assert 5 <= len(lit) <= 15 and set(lit["name"]) == {"silence snc"}
    for time, trial in zip(cues["time"], cues["trial"], strict=True):
        before, during, after = np.histogram(times - time, [0.45, 0.5015, 0.8995, 0.95])[0]
        assert before and after and (during == 0) == (trial in lit["trial"].to_numpy())


def test_pulses_drive_spikes_at_their_rate():
    pulses = {"rate": 10, "width": 0.01}
    window = {"at": 1, "duration": 1, "trials": "uncued", "drive": {"raphe": 200}, "pulses": pulses}
    result = tg.run(trained(), pavlov(), window=window, record="raphe")
    starts = result.recording.events.query("kind == 'window'")["time"].to_numpy()
    trains = spikes(result, "raphe")
    ms = np.round(1000 * np.subtract.outer(np.concatenate(trains), starts))
    ms = ms[(ms >= 0) & (ms < 1000)]
    assert len(starts) == 2
    # Each of ten pulses carries two thresholds' worth of charge, on top of the resting drive.
    assert len(ms) / len(trains) / len(starts) == pytest.approx(20 + result.summary["rest.raphe"], abs=1.5)
    assert np.mean(ms % 100 < 10) > 0.7


def test_a_window_ends_with_its_phase():
    window = {"duration": 100, "silence": "habenula"}
    result = phases(lit={"window": window}, dark={})
    start, stop = span(result, "lit")
    assert rate(result, "habenula", start + 0.02, stop) == 0
    assert rate(result, "habenula", *span(result, "dark")) > 10
    assert result.recording.events.query("kind == 'window_off'")["time"].max() < span(result, "dark")[0]


def test_an_action_channel_can_be_lesioned():
    result = tg.run(tg.doya2002(), bandit(), lesion="@left")
    assert result.summary["choice.left"] == 0 < result.summary["choice.right"]
    assert rate(result, "gpe", 0, 5, "left") == 0 < rate(result, "gpe", 0, 5, "right")


def assert_bounded(result):
    rec = result.recording
    assert rec.complete and np.isfinite(rec.weights[:]).all()
    assert 0 <= rec.levels[:].min() <= rec.levels[:].max() < 50
    seconds = rec.counts[: rec.counts.shape[0] // 50 * 50].reshape(-1, 50, len(rec.channels)).sum(axis=1)
    assert (seconds / rec.channels["cells"].to_numpy()).max() < 300


def test_one_animal_survives_every_lesion_in_turn():
    assert_bounded(tg.run(tg.doya2002(), bandit(*({"name": t, "trials": 2, "lesion": t} for t in TARGETS))))


@pytest.mark.seeds
@pytest.mark.parametrize("task", [pavlov({"trials": {"paired": 20}}), bandit({"trials": 20})], ids=repr)
@pytest.mark.parametrize("target", TARGETS)
def test_every_single_lesion_runs_to_its_end(target, task):
    assert_bounded(tg.run(tg.doya2002(), task, seed=1, lesion=target))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lesion": "habenla"}, "did you mean 'habenula'"),
        ({"lesion": "cortex:pach"}, "did you mean 'cortex:patch'"),
        ({"lesion": "snc=60"}, "lesion.snc"),
        ({"lesion": "cortex@tome"}, "did you mean 'tone'"),
        ({"lesion": "@left"}, "unknown action 'left'"),
        ({"drug": {"d2_blok": 1}}, "did you mean 'd2_block'"),
        ({"drug": {"d2_block": 2}}, "from 0 to 1"),
        ({"gain": {"snc": 2}}, "unknown projection 'snc'"),
        ({"drive": {"snc": float("nan")}}, "drive.snc"),
        ({"set": {"snc.rate": -1}}, "snc.rate must be"),
        ({"set": {"task.dealy": 1}}, "dealy"),
        ({"window": {"duration": 1, "set": {"snc.cells": 5}}}, "shapes the network"),
        ({"window": {"duration": 1, "event": "cue", "name": "light"}}, "light"),
        ({"window": {"duration": 3000, "pulses": {"rate": 100, "width": 0.002}}}, "at most 100,000 pulses"),
        ({"record": "snc.w"}, "did you mean 'snc.v'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_mistake_is_named_before_anything_compiles(options, message, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(tg.InputError, match=message):
        tg.run(tg.doya2002(), pavlov(), **options)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sampled_from(TARGETS), shares, shares, st.integers(0, 99))
def test_two_lesions_of_a_target_make_the_larger_one(target, a, b, seed):
    def taken(*fractions):
        brain = tg.Brain(tg.doya2002(), seed).with_channels(["tone"])
        condition = Condition(brain, [Treatment(lesion={target: f}) for f in fractions])
        return ~condition.intact(target, 200) if ":" in target else condition.dead[target]

    assert np.array_equal(taken(a, b), taken(max(a, b)))
    assert np.array_equal(taken(a, b), taken(a) | taken(b))
    assert taken(a).mean() == pytest.approx(a, abs=0.051)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 5), st.floats(0.001, 5), st.floats(0.1, 500), st.floats(0.001, 1))
def test_pulses_stay_within_their_window(at, duration, hz, width):
    window = Window(at=at, duration=duration, pulses={"rate": hz, "width": width})
    on, off = np.array(window.intervals()).T
    assert on[0] == at and (on <= off).all() and off.max() <= at + duration
    assert np.allclose(np.diff(on), 1 / hz) and abs(len(on) - duration * hz) <= 1


def some(names, values):
    return st.dictionaries(st.sampled_from(names), values, max_size=2)


treatments = st.fixed_dictionaries(
    {
        "lesion": some(TARGETS, shares),
        "silence": some(TARGETS, shares),
        "drive": some(DRIVABLE, st.floats(-100, 100)),
        "gain": some(list(tg.doya2002().projections), st.floats(0, 4)),
        "drug": some(list(drugs(tg.doya2002())), st.floats(0, 0.9)),
    }
)


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(treatments, treatments)
def test_treatments_combine_in_any_order(a, b):
    def effect(*given):
        condition = Condition(tg.Brain(tg.doya2002(), 1), [Treatment(**keys) for keys in given])
        tables = (condition.dead, condition.silent, condition.light, condition.cut, condition.gain)
        parameters = [parameter.si for parameter in condition.circuit.all_parameters.values()]
        return np.hstack([*(value for table in tables for value in table.values()), *parameters])

    assert np.allclose(effect(a, b), effect(b, a))


@settings(derandomize=True, deadline=None, max_examples=8, database=None)
@given(treatments)
def test_a_treated_run_stays_finite_and_can_be_run_again_from_its_recording(treatment):
    result = tg.run(tg.doya2002(), bandit({"trials": 2}), **treatment)
    assert np.isfinite(result.recording.levels[:]).all() and np.isfinite(result.recording.weights[:]).all()
    assert result.brain.lesions == {name: share for name, share in treatment["lesion"].items() if share}
    assert same_spikes(result, tg.rerun(result))
