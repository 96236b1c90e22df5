"""Recordings with known rates, for the tests of files, analysis and figures. They need no simulator."""

from dataclasses import replace
from functools import cache

import numpy as np

from tegmentum import Brain, Roles, doya2002, tasks
from tegmentum.analysis.references import ActorCritic, SerialCompound, play
from tegmentum.circuits.diff import wiring
from tegmentum.recording.spool import Spool

DT, BIN = 0.001, 0.02
READOUT = {"value": 20.0, "advantage": 10.0, "error": 3.6}
PROVENANCE = {"readout": READOUT, "brain": {"lesions": {}}}


def renamed(rec, **names):
    """The same recording from a circuit whose populations have other names."""
    roles = {role: names.get(name, name) for role, name in rec.roles}
    tables = {key: getattr(rec, key).replace({"population": names}) for key in ("units", "channels")}
    return replace(rec, provenance=rec.provenance | {"circuit": {"roles": roles}}, **tables)


def by_hand(trials=(), events=(), choices=(), spikes=None, counts=None, seconds=10, **provenance):
    """`spikes` has each SNc cell's times; `counts` maps (population, channel) to a cell's spikes per bin."""
    spikes, counts, bins = spikes or [[]], counts or {}, round(seconds / BIN)
    channels = [("snc", "", len(spikes)), *((*key, 1) for key in counts)]
    spool = Spool(DT, BIN, [("snc", "", cell) for cell in range(len(spikes))], channels, ["dopamine"], [], [])
    steps = np.round(np.concatenate(spikes) / DT).astype(np.int64)
    order = steps.argsort(kind="stable")
    spool.add_spikes(steps[order], np.repeat(range(len(spikes)), [len(each) for each in spikes])[order])
    own = np.bincount(steps // round(BIN / DT), minlength=bins)
    spool.add_counts(np.column_stack([own, *(np.broadcast_to(each, bins) for each in counts.values())]))
    spool.add_levels(np.ones((bins, 1)))
    return spool.finish(trials, events, choices, PROVENANCE | provenance)


def imitate(task, seed=0, cells=10, gain=1.0):
    """Poisson cells that fire with a textbook agent's errors, values and preferences."""
    rng = np.random.default_rng(seed)
    played = play(ActorCritic() if task.states else SerialCompound(alpha=0.2), task, seed)
    trials, events, choices = played.trials, played.events, played.choices
    bins = int(trials["stop_time"].iloc[-1] / BIN) + 100
    rates = {("cortex", name): np.zeros(bins) for name in (*task.cues, *task.states)}
    rates |= {("patch", name): np.full(bins, 2.0) for name in ("appetitive", "aversive")}
    rates |= {
        (name, action): np.full(bins, 10.0) for name in ("matrix_d1", "matrix_d2") for action in task.actions
    }
    rates["snc", ""] = np.full(bins, 5.0)
    for time, trial, kind, name, _, error, value in events.assign(
        e=played.errors, v=played.predictions
    ).to_numpy():
        now, end = int(time / BIN), int(trials["stop_time"][trial] / BIN) + 1
        if kind in ("cue", "outcome", "omission"):
            rates["snc", ""][now + 3 : now + 15] += 15 * gain * error
        if kind in ("cue", "state"):
            rates["cortex", name][now : now + 20] = 40
            for channel, sign in (("appetitive", 1), ("aversive", -1)):
                rates["patch", channel][now:end] = 2 + READOUT["value"] * max(0, sign * value)
    for time, _, state, *_ in choices.to_numpy():
        for action, preference in played.action_values.loc[state].dropna().items():
            rates["matrix_d1", action][int(time / BIN) : int(time / BIN) + 10] += 3 * preference

    sizes = {key: cells if key[0] == "snc" else 200 for key in rates}
    kept = {key: cells if key[0] == "snc" else 3 for key in rates}
    units = [(*key, cell) for key in rates for cell in range(kept[key])]
    modulators = ("dopamine", "serotonin", "noradrenaline", "acetylcholine")
    spool = Spool(DT, BIN, units, [(*key, sizes[key]) for key in rates], modulators, [], [])
    steps = [
        np.flatnonzero(rng.random(bins) < rates[population, channel] * BIN) * 20
        for population, channel, _ in units
    ]
    owners = np.repeat(range(len(units)), [len(each) for each in steps])
    times = np.concatenate(steps) + rng.integers(20, size=len(owners))
    spool.add_spikes(np.sort(times), owners[times.argsort()])
    spool.add_counts(np.transpose([rng.poisson(rates[key].clip(0) * sizes[key] * BIN) for key in rates]))
    spool.add_levels(np.c_[rates["snc", ""].clip(0) / 5, rng.normal(1, 0.1, (bins, 3))])
    provenance = {**PROVENANCE, "seed": seed, "task": task.to_dict(), "wiring": wiring(Brain.of(doya2002()))}
    return spool.finish(trials, events, choices, provenance)


@cache
def builtin(name, episodes=30, seed=0, gain=1.0):
    return imitate(tasks.load(name).with_episodes(episodes), seed, gain=gain)


def test_a_recording_says_what_it_is():
    rec = by_hand([(1, 2, "a", "b", 0)], spikes=[[0.5], [0.25, 3]])
    assert repr(rec) == "<Recording: 1 trials in 10 s, 1 populations, 2 units>"
    assert rec.spikes(1).tolist() == [0.25, 3]


def test_roles_are_the_circuits_or_else_those_of_format_1():
    counts = {("patch", "appetitive"): 0, ("patch", "aversive"): 0, ("vta", ""): 0}
    assert by_hand(counts=counts).roles == Roles(error="snc", value="patch")
    assert by_hand(counts={("patch", ""): 0}).roles.value is None
    named = {"error": "vta", "value": None, "go": "has_no_cells"}
    assert by_hand(counts=counts, circuit={"roles": named}).roles == Roles(error="vta")


def test_a_gain_that_was_not_measured_is_nan():
    gains = by_hand(readout={"value": 25, "error": None}).gains
    assert gains.value == 25 and np.isnan([gains.error, gains.advantage]).all()
