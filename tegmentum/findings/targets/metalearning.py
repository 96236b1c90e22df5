"""What serotonin, noradrenaline and acetylcholine do, and how they act on each other."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import tasks
from tegmentum.analysis import rate, rates, visits
from tegmentum.analysis.metaparameters import metaparameters
from tegmentum.circuits.metalearning import INTERACTIONS
from tegmentum.findings.finding import Check, Curves, Evidence, target
from tegmentum.findings.lab import Lab, clamps, probe, training, trial
from tegmentum.findings.measures import starts
from tegmentum.plots import clamp_table
from tegmentum.recording import Recording

LEVELS = (0.25, 0.5, 1, 2, 4)
METAPARAMETERS = {"serotonin": "horizon", "noradrenaline": "beta", "acetylcholine": "alpha"}
"""What each modulator sets, in the theory."""

# A short path with a noisy end shows the horizon and alpha. It begins with a choice, because noradrenaline
# could change neither where nothing is chosen. Then a ring of forks with small costs shows beta.
_COSTS = (0, 0, 0, 0.01, 0.02, 0.05, 0.1, 0.3)
PROBE: dict[str, Any] = {
    "iti": 2.5,
    "max_steps": 100,
    "transitions": [
        *({"state": "path 1", "action": action, "next": "path 2"} for action in ("left", "right")),
        {"state": "path 2", "next": "path 3"},
        *({"state": "path 3", "probability": 0.5, "reward": reward} for reward in (0.4, 1.2)),
        *(
            {
                "state": f"fork {k}",
                "action": action,
                "next": f"fork {(k + 1) % len(_COSTS)}",
                "reward": reward,
            }
            for k, cost in enumerate(_COSTS)
            for action, reward in (("left", 0), ("right", -cost))
        ),
    ],
    "phase": [
        {"name": "values", "trials": 80, "start": "path 1"},
        {"name": "practice", "trials": 1, "start": "fork 0"},
        {"name": "choices", "trials": 6, "start": "fork 0", "learning": False},
    ],
}


def _near_one(name: str, ratio: float) -> Check:
    return Check(name, ratio, at_least=0.75, at_most=1.25, on_mean=True)


def _estimates(lab: Lab, levels: dict[str, float]) -> pd.Series:
    """The three metaparameters, with the modulators clamped at these levels."""
    rec = lab.run(lab.animal(), PROBE, set=clamps(**levels)).recording
    found, beta = metaparameters(rec, "values"), metaparameters(rec, "choices", steady=True).beta
    return pd.Series({"horizon": found.horizon, "beta": beta, "alpha": found.alpha})


def _draw_clamps(axes: list[Axes], curves: Curves) -> None:
    figure = axes[0].figure
    figure.clear()
    estimates = pd.concat(curves, names=["modulator", "seed", "level"])
    clamp_table(estimates.reset_index(), figure)


@target(draw=_draw_clamps, panels=(3, 3))
def clamped(lab: Lab) -> Evidence:
    """Each modulator sets its own metaparameter, and leaves the other two alone.

    One is clamped at 0.25 to 4, with the other two held at 1.
    """
    resting = dict.fromkeys(METAPARAMETERS, 1.0)
    at_rest = _estimates(lab, resting)
    checks, curves = [], {}
    for modulator, own in lab.each(list(METAPARAMETERS.items())):
        rows = {x: at_rest if x == 1 else _estimates(lab, resting | {modulator: x}) for x in LEVELS}
        curves[modulator] = table = pd.DataFrame(rows).T
        series = table[own].to_numpy()
        fold, step = series[-1] / series[0], (series[1:] / series[:-1]).min()
        checks += [
            Check(f"{modulator.capitalize()} clamp: range of {own}, fold", fold, at_least=8, on_mean=True),
            Check(f"Smallest step of {own} between levels, fold", step, at_least=1, on_mean=True),
        ]
        checks += [
            _near_one(
                f"{other.capitalize()} at {modulator} {level}, over its value at 1",
                table.loc[level, other] / at_rest[other],
            )
            for other in table.columns.drop(own)
            for level in (LEVELS[0], LEVELS[-1])
        ]
    return Evidence(checks, curves=curves)


def _span(trials: pd.DataFrame) -> np.ndarray:
    return np.array([trials["start_time"].min(), trials["stop_time"].max()])


@target()
def nuclei(lab: Lab) -> Evidence:
    """Driving or silencing a nucleus does what a clamp at the resulting level does."""
    circuit, checks = lab.animal().circuit, []
    for modulator, own in lab.each(list(METAPARAMETERS.items())):
        nucleus = circuit.modulators[modulator].source
        others = {other: 1.0 for other in METAPARAMETERS if other != modulator}
        treatments: dict[str, dict[str, Any]] = {
            "driven": {"drive": {nucleus: circuit.populations[nucleus]["rate"]}},
            "half silenced": {"silence": {nucleus: 0.5}},
        }
        phase = "choices" if own == "beta" else "values"
        for how, treatment in treatments.items():
            rec = lab.run(lab.animal(), PROBE, set=clamps(**others), **treatment).recording
            first, last = (_span(rec.trials[rec.trials["phase"] == phase]) / rec.bin_width).astype(int)
            level = float(np.asarray(rec.level(modulator))[first:last].mean())
            found = getattr(metaparameters(rec, phase, steady=True), own)
            name = f"{own.capitalize()} with `{nucleus}` {how}, over a clamp at that level"
            checks.append(_near_one(name, found / _estimates(lab, others | {modulator: level})[own]))
    return Evidence(checks)


@target()
def patience(lab: Lab) -> Evidence:
    """High serotonin pays a cost for a later reward; low serotonin takes a bait that is later punished."""
    choices = lab.run(lab.animal(), "patience").recording.choices
    accepted = (choices["action"] == "accept").groupby(choices["state"]).mean()
    accepted = accepted.reindex(["cost, high", "bait, high", "cost, low", "bait, low"])
    return Evidence(
        [
            Check("High serotonin pays the cost", accepted["cost, high"], at_least=0.8, on_mean=True),
            Check("High serotonin takes the bait", accepted["bait, high"], at_most=0.2, on_mean=True),
            Check("Low serotonin pays the cost", accepted["cost, low"], at_most=0.2, on_mean=True),
            Check("Low serotonin takes the bait", accepted["bait, low"], at_least=0.8, on_mean=True),
        ]
    )


@target()
def exploration(lab: Lab) -> Evidence:
    """Low noradrenaline explores; high noradrenaline exploits, and misses an arm that has improved."""
    trials = lab.run(lab.animal(), "exploration").trials
    left = (trials["action"] == "left").groupby(trials["phase"])
    late, whole = left.agg(lambda chosen: chosen.tail(20).mean()), left.mean()
    missed = whole["high, improved"] - whole["resting, improved"]
    return Evidence(
        [
            Check(
                "Low noradrenaline: better arm in trials 21-40",
                late["low"],
                at_least=0.4,
                at_most=0.7,
                on_mean=True,
            ),
            Check("High noradrenaline: the same", late["high"], at_least=0.95, on_mean=True),
            Check(
                "Share of the improved arm: resting minus high noradrenaline",
                missed,
                at_least=0,
                on_mean=True,
            ),
        ]
    )


@target()
def learning_rate(lab: Lab) -> Evidence:
    """Low acetylcholine keeps a memory, and high acetylcholine overwrites it."""
    rec = lab.run(lab.animal(), "learning-rate").recording
    value = {phase: visits(rec, phase)["value"] for phase in rec.phases}
    low, high = (value[f"{level}, withdrawn"].to_numpy() for level in ("low", "high"))
    unsteady = value["high, noisy"].iloc[10:].std() / value["resting, noisy"].iloc[10:].std()
    return Evidence(
        [
            Check(
                "Low acetylcholine: V retrieved of a known reward of 1",
                low[0],
                at_least=0.85,
                at_most=1.15,
                on_mean=True,
            ),
            Check("Low acetylcholine: V left after 3 unrewarded trials", low[3], at_least=0.7, on_mean=True),
            Check("High acetylcholine: the same", high[3], at_most=0.2, on_mean=True),
            Check(
                "SD of V under noisy reward: high over resting acetylcholine",
                unsteady,
                at_least=1.5,
                on_mean=True,
            ),
        ]
    )


@target()
def stimuli(lab: Lab) -> Evidence:
    """The locus coeruleus answers a stimulus by itself, and more if the stimulus matters.

    Its rate in the first 200 ms of a cue, above rest, after 40 trials of a cue that pays, one that is
    punished and one that means nothing. The control has a lesion of `pgi`.
    """
    amounts = {"paid": 1, "punished": -1}
    types = {name: trial(name, at=1, amount=amount) for name, amount in amounts.items()}
    types["neutral"] = trial("neutral", at=1, probability=0)
    phases = [training(**dict.fromkeys(types, 40)), probe("test", dict.fromkeys(types, 20))]

    def checks(*lesion: str) -> list[Check]:
        rec = lab.run(lab.animal(), {"trial": types, "phase": phases}, lesion=lesion).recording
        rest = rate(rec, "lc", starts(rec, "test"), (-0.5, 0)).mean()
        answer = {name: rate(rec, "lc", starts(rec, "test", name), (0, 0.2)).mean() - rest for name in types}
        return [
            Check("LC's answer to a neutral cue, Hz", answer["neutral"], above=0.5),
            *(
                Check(f"To the {name} cue, minus that", answer[name] - answer["neutral"], above=0.5)
                for name in amounts
            ),
        ]

    return Evidence(checks(), checks("pgi"))


# For each interaction: the population that it moves, and the phases in which its rate is higher and lower.
_CONTRASTS = {
    "a, V > 0": ("snc", "(a) good, high 5-HT", "(a) good, low 5-HT"),
    "a, V < 0": ("snc", "(a) bad, low 5-HT", "(a) bad, high 5-HT"),
    "b": ("raphe", "(b) calm", "(b) variable"),
    "c": ("lc", "(c, d) low 5-HT", "(c, d) high 5-HT"),
    "d": ("basal_forebrain", "(c, d) low 5-HT", "(c, d) high 5-HT"),
    "e, V > 0": ("lc", "(e) good", "(e) neutral"),
    "e, V < 0": ("lc", "(e) bad", "(e) neutral"),
    "f": ("lc", "(f) even", "(f) clear"),
    "g": ("basal_forebrain", "(g) one sign", "(g) both signs"),
}


def _contrast(rec: Recording, population: str, higher: str, lower: str) -> float:
    def settled_rate(phase: str) -> float:
        return rates(rec, population, _span(rec.trials[rec.trials["phase"] == phase][2:]))[0]

    return settled_rate(higher) - settled_rate(lower)


@target()
def interactions(lab: Lab) -> Evidence:
    """Each of the seven interactions moves its nucleus as predicted, by way of its own projection.

    The contrast for (f) is made with `extreme:lc` cut, because its two states also differ in V.
    """
    task = tasks.load("interactions").to_dict()
    intact, checks = lab.run(lab.animal(), tasks.from_dict(task)).recording, []
    for letter, projection in lab.each(list(INTERACTIONS.items())):
        # Cut only where nothing is learned, so that both animals know the same.
        phases = [
            phase
            if phase.get("learning", True)
            else phase | {"lesion": [*phase.get("lesion", []), projection]}
            for phase in task["phase"]
        ]
        cut = lab.run(lab.animal(), tasks.from_dict(task | {"phase": phases})).recording
        for name, contrast in _CONTRASTS.items():
            if name.startswith(letter):
                change = _contrast(intact, *contrast)
                left = _contrast(cut, *contrast) / change
                checks += [
                    Check(
                        f"({name}): change of `{contrast[0]}` in the predicted direction, Hz",
                        change,
                        at_least=0.1,
                    ),
                    Check(
                        f"Share of it left with `{projection}` cut",
                        left,
                        at_least=-0.2,
                        at_most=0.2,
                        on_mean=True,
                    ),
                ]
    return Evidence(checks)
