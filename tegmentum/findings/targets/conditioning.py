"""Dopamine in Pavlovian conditioning, after 150 pairings unless an experiment says otherwise."""

from typing import Any

import numpy as np

from tegmentum import tasks
from tegmentum.analysis import event_times, rate, resting_cells
from tegmentum.experiments.result import Result
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab, probe, training

DELAYS = (1.5, 1, 2)
TONE = {"cues": [{"name": "tone", "at": 0, "duration": 1}]}


def _measure(result: Result, name: str) -> float:
    """A summary leaves out what is undefined, which here must fail its check."""
    return result.summary.get(name, np.nan)


def _rest(result: Result) -> float:
    return _measure(result, f"rest.{result.recording.roles.error}")


def _classic(result: Result, when: str) -> list[Check]:
    cue, predicted, omission = (
        _measure(result, name) for name in ("cue_share", "predicted_share", "omission_ratio")
    )
    return [
        Check(f"Cue's share {when}", cue, at_least=0.5),
        Check(f"Predicted reward's share {when}", predicted, at_least=-0.15, at_most=0.15),
        Check(f"Rate at an omission, over rest, {when}", omission, at_most=0.4),
    ]


@target()
def classic(lab: Lab) -> Evidence:
    """The burst moves from a reward to its cue, at delays of 1 to 2 s."""
    results = {d: lab.run(lab.animal(), tasks.load("conditioning", delay=d)) for d in lab.each(DELAYS)}
    usual = results[DELAYS[0]]
    rest, error = _rest(usual), usual.recording.roles.error
    naive = np.abs([_measure(result, "before.paired.cue_share") for result in results.values()]).max()
    return Evidence(
        [
            Check("SNc at rest, Hz", rest, at_least=3, at_most=8),
            Check("Variation of its intervals (CV)", _measure(usual, f"isi_cv.{error}"), at_least=0.3),
            Check(
                "Spread of its cells' rates (SD), Hz",
                resting_cells(usual.recording)["rate"].std(),
                at_least=0.5,
            ),
            Check(
                "Rate at an uncued reward, over rest",
                1 + _measure(usual, "uncued_response") / rest,
                at_least=2,
            ),
            Check("Cue's share before learning, worst delay", naive, at_most=0.1),
            *(check for delay in sorted(results) for check in _classic(results[delay], f"at {delay} s")),
        ]
    )


@target()
def unpaired(lab: Lab) -> Evidence:
    """A cue that is never paired with the reward gains no response."""
    trials = {"cue": TONE, "uncued": {"outcomes": [{"at": 0, "amount": 1}]}}
    phases = [training(cue=150, uncued=150), probe("test", {"cue": 20, "uncued": 20})]
    result = lab.run(lab.animal(), tasks.from_dict({"trial": trials, "phase": phases}))
    share = _measure(result, "test.cue.cue_response") / _measure(result, "test.uncued.outcome_response")
    return Evidence([Check("An unpaired cue's share", share, at_least=-0.1, at_most=0.1)])


@target()
def punishment(lab: Lab) -> Evidence:
    """The pause moves from a punishment to its cue."""
    result = lab.run(lab.animal(), tasks.load("conditioning", amount=-1))
    uncued, cue = (1 + _measure(result, f"{event}_response") / _rest(result) for event in ("uncued", "cue"))
    predicted = _measure(result, "predicted_share")
    return Evidence(
        [
            Check("Rate at an uncued punishment, over rest", uncued, at_most=0.4),
            Check("Rate at its cue after learning, over rest", cue, at_most=0.4),
            Check(
                "A predicted punishment's share of the uncued pause", predicted, at_least=-0.15, at_most=0.15
            ),
        ]
    )


@target()
def no_prediction(lab: Lab) -> Evidence:
    """Without the cortex's input to the patch, nothing is predicted."""
    result = lab.run(lab.animal(), "conditioning", lesion=["cortex:patch"])
    cue, reward = _measure(result, "cue_share"), _measure(result, "predicted_share")
    return Evidence(
        [
            Check("Cue's share with `cortex:patch` cut", cue, at_least=-0.1, at_most=0.1),
            Check("Paired reward's share with `cortex:patch` cut", reward, at_least=0.85),
        ]
    )


@target()
def rest(lab: Lab) -> Evidence:
    """Changing the horizon leaves a naive animal's dopamine at rest."""
    task = tasks.from_dict({"trial": {"cue": TONE}, "phase": [probe("naive", {"cue": 15})]})

    def resting(**treatment: Any) -> float:
        rec = lab.run(lab.animal(), task, **treatment).recording
        return rate(rec, rec.population_for("error"), event_times(rec, "start"), (-2, 2)).mean()

    normal = resting()

    def largest_change(*treatments: dict[str, Any]) -> float:
        return 100 * np.abs([resting(**each) / normal - 1 for each in lab.each(treatments)]).max()

    horizon = largest_change({"lesion": ["patch:snc"]}, {"gain": {"patch:snc": 4}})
    serotonin = largest_change(*({"set": {"serotonin.clamp": level}} for level in (0.25, 0.5, 2, 4)))
    return Evidence(
        [
            Check("Change of naive SNc's rest with `patch:snc` cut or 4-fold, %", horizon, at_most=1),
            Check("The same with serotonin from 0.25 to 4, %", serotonin, at_most=1),
        ]
    )


@target()
def long_training(lab: Lab) -> Evidence:
    """Nothing drifts in 2,000 pairings, which take 13,000 s."""
    result = lab.run(lab.animal(), tasks.load("conditioning", pairings=2000))
    levels = result.recording.levels[:]
    bins = min(round(100 / result.recording.bin_width), len(levels))
    means = levels[: len(levels) // bins * bins].reshape(-1, bins, levels.shape[1]).mean(axis=1)
    return Evidence(
        [
            *_classic(result, "after 2,000 pairings"),
            Check("SNc at rest by then, Hz", _rest(result), at_least=3, at_most=8),
            Check("Lowest 100 s mean of a modulator", means.min(), at_least=0.25),
            Check("Highest 100 s mean of a modulator", means.max(), at_most=4),
        ]
    )


@target(seeds=5)
def half_step(lab: Lab) -> Evidence:
    """The results do not depend on the time step."""
    brain = lab.animal()
    milliseconds = 1000 * brain.circuit.all_parameters["dt"].si
    result = lab.run(brain.set({"dt": milliseconds / 2}), "conditioning")
    return Evidence(_classic(result, "at half the time step"))


@target(seeds=3)
def tenfold(lab: Lab) -> Evidence:
    """The results do not depend on the number of cells."""
    brain = lab.animal()
    result = lab.run(brain.set({"scale": 10 * brain.circuit["scale"]}), "conditioning")
    return Evidence(_classic(result, "with ten times the cells"))
