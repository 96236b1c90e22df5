"""Values and errors against the exact ones, on tasks that the circuit was not tuned on. Both are in rewards.

Each seed draws its own random protocol and world. The true horizon is 4 s, wherever serotonin goes.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis, tasks
from tegmentum.analysis.references import observe
from tegmentum.analysis.spikes import RESPONSE
from tegmentum.findings import drawing
from tegmentum.findings.as_played import AsPlayed
from tegmentum.findings.finding import Check, Curves, Evidence, target
from tegmentum.findings.lab import CUED_ITI, Lab, Table, probe, training, trial
from tegmentum.findings.measures import correlation, ripple, rmse, starts, values_after, world_of
from tegmentum.recording import Recording
from tegmentum.tasks import generated
from tegmentum.tasks.protocol import HORIZON

DELAY = 1.5
PAID = trial("paid", at=DELAY)
EMPTY = {"cues": [{"name": "empty"}], "duration": PAID["duration"]}
DIVERGED = 1.5
"""No value may pass this where the only reward is 1."""


def _late(times: np.ndarray) -> np.ndarray:
    """The last third."""
    return times[2 * len(times) // 3 :]


def _late_value(rec: Recording, type: str | None = None) -> float:
    """V just after the start of the last third of the training trials."""
    return float(values_after(rec, _late(starts(rec, "training", type))).mean())


def _pooled_error(name: str, error: float, most: float) -> list[Check]:
    """A bound on the RMSE over all seeds' tasks together. The mean of their RMSEs would be too kind."""
    return [
        Check(f"{name}: RMSE", error),
        Check(f"{name}: (RMSE / {most:g})²", (error / most) ** 2, at_most=1, on_mean=True),
    ]


def _draw_against_exact(axes: list[Axes], curves: Curves) -> None:
    for ax, (label, points) in zip(axes, curves.items(), strict=True):
        drawing.scatter(ax, points["exact"], points["found"], xlabel="Exact (rewards)", ylabel=label)


@target(seeds=30, draw=_draw_against_exact)
def protocols(lab: Lab) -> Evidence:
    """Dopamine is the TD error on random protocols with compounds, serial cues and outcomes of either sign.

    150 trials of each type, of which the last third are averaged. The errors are those at each cue and
    outcome, and wherever something expected fails to come. The error counts the SNc together with any
    population that carries negative errors. A pause's floor is the error that silences the SNc for 400 ms.
    """
    task = tasks.from_dict(generated.protocol(lab.seed).to_dict() | {"iti": CUED_ITI})
    rec = lab.run(lab.animal(), task).recording
    since = _late(starts(rec, "training"))[0]
    moments = observe(task, rec, tau=HORIZON).moments.dropna(subset="error")
    # Offsets that tell nothing are left out: their many zeros would flatter the RMSE.
    tells_nothing = moments["kind"].isin(["cue_off", "end"]) & (moments["error"].abs() < 0.01)
    moments = moments[~tells_nothing & (moments["time"] >= since - rec.dt)]
    trials = rec.trials.loc[moments["trial"]].set_index(moments.index)
    rewards_per_hz = RESPONSE[1] / rec.gains.error
    each = pd.DataFrame(
        {
            "exact": moments["error"],
            "found": analysis.error(rec, moments["time"]),
            "snc": analysis.response(rec, moments["time"]) * rewards_per_hz,
        }
    )
    means = each.groupby([trials["type"], (moments["time"] - trials["start_time"]).round(2)]).mean()
    means = means.reset_index(drop=True)
    clear = means[means["exact"].abs() >= 0.2]
    above_floor = means[means["exact"] > -analysis.resting_rate(rec) * rewards_per_hz]
    checks = [
        *_pooled_error("The error against the exact one", rmse(means["found"], means["exact"]), 0.1),
        Check(
            "r with the exact error", correlation(means["found"], means["exact"]), at_least=0.95, on_mean=True
        ),
        Check(
            "SNc alone: errors of 0.2 or more with the wrong sign",
            (clear["snc"] * clear["exact"] <= 0).sum(),
            at_most=0,
        ),
        *_pooled_error(
            "SNc alone, above a pause's floor", rmse(above_floor["snc"], above_floor["exact"]), 0.1
        ),
    ]
    return Evidence(checks, curves={"Error": means, "SNc alone": means.assign(found=means["snc"])})


@target(seeds=20, draw=_draw_against_exact, panels=(1, 1))
def worlds(lab: Lab) -> Evidence:
    """V is the policy's true value in random worlds of 5 to 30 states, with values from -2 to 2.

    100 episodes for each state. With far fewer, the luck of the transitions would alone exceed the bound.
    All but the first fifth give V and the policy, in the states visited 30 times. The policy includes how
    long the animal takes, and how often it selects nothing, as it may where every action is bad.
    """
    world = generated.world(lab.seed)
    task = tasks.from_dict(world.to_dict() | {"iti": 0.5, "episodes": 100 * len(world.states)})
    rec = lab.run(lab.animal(), task).recording
    since = rec.trials["start_time"][len(rec.trials) // 5]
    visits, choices = (table[table["time"] >= since] for table in (analysis.visits(rec), rec.choices))
    values = visits.groupby("state")["value"]
    found = values.mean()[values.size() >= (1 if lab.brief else 30)]
    exact = AsPlayed(world_of(task), visits, choices).state_values()[found.index]
    below, above = (rmse(found[side], exact[side]) for side in (exact < 0, exact >= 0))
    checks = [
        *_pooled_error("V against the true value", rmse(found, exact), 0.08),
        Check("RMSE below zero, minus above", below - above, at_most=0.02, on_mean=True),
    ]
    return Evidence(checks, curves={"Decoded V": pd.DataFrame({"exact": exact, "found": found})})


def _delay_checks(lab: Lab, delay: float, pairings: int) -> list[Check]:
    pause = max(RESPONSE[1], delay / 4)  # the animal's timing is the less exact, the longer the delay
    types = {
        name: trial("cue", at=delay, lasting=delay, probability=chance) | {"duration": delay + 1 + pause}
        for name, chance in (("paid", 1), ("omitted", 0))
    }
    phases = [training(paid=pairings), probe("test", dict.fromkeys(types, 6))]
    rec = lab.run(lab.animal(), {"trial": types, "phase": phases}).recording
    paid, omitted = (starts(rec, "test", type) for type in types)
    edges = np.linspace(0.1, delay, 11 if delay >= 1 else 2)
    found = analysis.value(rec, np.add.outer(paid, edges)).mean(axis=0)
    true = HORIZON * np.diff(np.exp((edges - delay) / HORIZON)) / np.diff(edges)  # the mean in each bin
    largest = np.abs(values_after(rec, starts(rec, "training"), (0.1, delay))).max()
    cells = rec.population_for("error")
    at_omission = analysis.rate(rec, cells, omitted + delay, (0, pause)).mean()
    at_rest = analysis.rate(rec, cells, paid + delay + 1, (0, pause)).mean()
    return [
        Check(f"{delay:g} s: RMSE of V through the delay", rmse(found, true), at_most=0.15),
        Check(
            "Its mean over the true mean",
            found.mean() / true.mean(),
            at_least=0.75,
            at_most=1.25,
            on_mean=True,
        ),
        Check("Largest V of any trial", largest, at_most=DIVERGED),
        Check(
            "The SNc's error at an omission", (at_omission - at_rest) * pause / rec.gains.error, at_most=-0.1
        ),
    ]


@target(seeds=5)
def delays(lab: Lab) -> Evidence:
    """V follows the truth at delays of 0.25 to 60 s, and an omission gives a pause.

    A cue lasts until its reward: 60 pairings, or 40 at 15 s and 30 at 60 s. The pause is summed over a
    quarter of the delay, and at least 400 ms.
    """
    pairings = lab.each([(0.25, 60), (1, 60), (4, 60), (15, 40), (60, 30)])
    return Evidence([check for delay, count in pairings for check in _delay_checks(lab, delay, count)])


@target(seeds=5)
def many_cues(lab: Lab) -> Evidence:
    """V follows the truth with 1 to 50 cues at once.

    60 pairings with a reward after 1.5 s. V is read from 0.1 to 0.4 s after the cues, in the last third.
    """
    checks = []
    for count in lab.each([1, 5, 15, 50]):
        together = trial(*(f"cue {k}" for k in range(count)), at=DELAY)
        rec = lab.run(lab.animal(), {"trial": {"paid": together}, "episodes": 60}).recording
        error = _late_value(rec) - np.exp(-(DELAY - 0.25) / HORIZON)
        largest = np.abs(values_after(rec, starts(rec, "training"))).max()
        checks += [
            Check(f"{count} at once: V minus the true value", error, at_least=-0.1, at_most=0.1),
            Check("Largest V of any trial", largest, at_most=DIVERGED),
        ]
    return Evidence(checks)


@target(seeds=5)
def episodes(lab: Lab) -> Evidence:
    """In an episodic task, no value depends on the interval between trials or on a trial's `duration`.

    45 trials of a cue that pays after 1.5 s, or of one state that pays at its end.
    """

    def value_range(task: Table, variants: list[Table]) -> float:
        runs = (lab.run(lab.animal(), task | {"episodes": 45} | change) for change in lab.each(variants))
        return float(np.ptp([_late_value(run.recording) for run in runs]))

    intervals: list[Table] = [{"iti": seconds} for seconds in (0.3, 3, 30)]
    durations: list[Table] = [{"trial": {"paid": PAID | {"duration": seconds}}} for seconds in (DELAY, 3, 10)]
    ranges = {
        "a cue's V, over intervals of 0.3, 3 and 30 s": value_range({"trial": {"paid": PAID}}, intervals),
        "a state's V, over the same": value_range(
            {"transitions": [{"state": "only", "reward": 1}]}, intervals
        ),
        "a cue's V, over durations of 1.5, 3 and 10 s": value_range({}, durations),
    }
    return Evidence([Check(f"Range of {name}", size, below=0.1) for name, size in ranges.items()])


@target()
def second_task(lab: Lab) -> Evidence:
    """After training at 6 s, a second task that only shows the cue gives a pause at 6 s.

    60 pairings, then 15 probes whose task states no duration.
    """
    trained = lab.run(lab.animal(), {"trial": {"paid": trial("cue", at=6)}, "episodes": 60}).brain
    probes = {"trial": {"probe": {"cues": [{"name": "cue"}]}}, "phase": [probe("test", 15)], "iti": 8}
    rec = lab.run(trained, probes).recording
    onsets = starts(rec, "test")
    rates = analysis.psth(rec, rec.population_for("error"), onsets, (1, 9), bin_width=0.5).mean()
    return Evidence(
        [
            Check("Time of the lowest rate, s", rates.idxmin(), at_least=5.25, at_most=7),
            Check(
                "Response from 5.5 to 7 s, Hz", analysis.response(rec, onsets, (5.5, 7)).mean(), at_most=-0.3
            ),
        ]
    )


def _late_error(rec: Recording, type: str) -> float:
    """The error at the start of the last third of a type's trials."""
    return float(analysis.error(rec, _late(starts(rec, "training", type))).mean())


@target()
def no_boundary(lab: Lab) -> Evidence:
    """In a continuous task, a cue predicts a reward that belongs to the next trial.

    60 times, a cue's trial is followed 1.6 s after its onset by a reward's, and then by 2 to 12 empty ones.
    The control is the same task in episodes.
    """
    types = {
        "cue": {"cues": [{"name": "cue", "duration": 0.5}], "duration": 0.5},
        "reward": {"outcomes": [{"at": 0}], "duration": 0.5},
        "empty": {"duration": 0.5},
    }
    gaps = np.random.default_rng(lab.seed).integers(2, 12, 60, endpoint=True)
    order = [type for gap in gaps for type in ("cue", "reward", *["empty"] * gap)]

    def checks(continuous: bool) -> list[Check]:
        task = {"trial": types, "phase": [{"order": order}], "iti": 1.1, "continuous": continuous}
        rec = lab.run(lab.animal(), task).recording
        return [
            Check("Error at the cue", _late_error(rec, "cue"), at_least=0.3),
            Check("Error at the reward", _late_error(rec, "reward"), at_least=-0.3, at_most=0.3),
        ]

    return Evidence(checks(True), checks(False))


@target(seeds=5)
def contingency(lab: Lab) -> Evidence:
    """In a continuous task, uncued rewards lower a cue's response, and cued ones do not.

    A cue pays after 5 s, 60 times, at random moments in one context. As many more rewards come uncued, or
    after another cue, or not at all. An exact TD learner keeps about 0.6 and 0.9 of the response, since any
    reward adds a little to the context's value.
    """
    empty = {"duration": 0.4}
    extras = {
        "none": empty,
        "uncued": trial(at=0) | {"duration": 0.4},
        "cued": trial("other", at=5, lasting=5) | {"duration": 5.4},
    }
    errors = {}
    for name, extra in extras.items():
        types = {"paid": trial("cue", at=5, lasting=5) | {"duration": 5.4}, "extra": extra, "empty": empty}
        # Shuffling many empty trials in between makes the next cue as likely at any moment.
        task = {"trial": types, "phase": [training(paid=60, extra=60, empty=900)], "iti": 1.1}
        rec = lab.run(lab.animal(), task | {"continuous": True, "context": "box"}).recording
        errors[name] = np.float64(_late_error(rec, "paid"))
    return Evidence(
        [
            Check("Error at the cue, with no other rewards", errors["none"], at_least=0.1),
            Check(
                "Share of it with uncued rewards",
                errors["uncued"] / errors["none"],
                at_most=0.75,
                on_mean=True,
            ),
            Check(
                "Share of it with cued rewards", errors["cued"] / errors["none"], at_least=0.8, on_mean=True
            ),
        ]
    )


@target()
def flat(lab: Lab) -> Evidence:
    """Between a cue and its reward, dopamine cells stay at rest.

    After 150 pairings, the ripple is the part of the SNc's rate that odd and even test trials share, in bins
    of 100 ms from 0.3 s after the first cue. The eight serial cues last 0.75 s each.
    """
    serial = [{"name": f"cue {k}", "at": 0.75 * k, "duration": 0.75} for k in range(8)]
    checks = []
    for name, paid, delay, tests in (
        ("one cue", PAID, DELAY, 100),
        ("eight serial cues", trial(at=6) | {"cues": serial}, 6, 40),
    ):
        task = {"trial": {"paid": paid}, "phase": [training(paid=150), probe("test", tests)]}
        rec = lab.run(lab.animal(), task).recording
        checks.append(
            Check(f"Ripple with {name}, Hz RMS", ripple(rec, starts(rec, "test"), delay), below=0.4)
        )
    return Evidence(checks)


TREATMENTS: dict[str, dict[str, Any]] = {
    "30% of SNc lost": {"lesion": {"snc": 0.3}},
    "60% of SNc lost": {"lesion": {"snc": 0.6}},
    "no habenula": {"lesion": {"habenula": 1}},
    "tonic dopamine of +0.3": {"drug": {"dopamine_tonic": 0.3}},
    "tonic dopamine of -0.3": {"drug": {"dopamine_tonic": -0.3}},
}


@target()
def treatments(lab: Lab) -> Evidence:
    """Lesions and tonic dopamine leave a paid cue good, and an empty one neutral.

    90 trials of a cue that pays after 1.5 s, and 45 of one that does not.
    """
    task = {"trial": {"paid": PAID, "empty": EMPTY}, "phase": [training(paid=90, empty=45)]}
    checks = []
    for name, treatment in TREATMENTS.items():
        rec = lab.run(lab.animal(), task, **treatment).recording
        checks += [
            Check(f"V of the paid cue with {name}", _late_value(rec, "paid"), above=0.1),
            Check("V of the empty cue", _late_value(rec, "empty"), at_least=-0.1, at_most=0.1),
        ]
    return Evidence(checks)
