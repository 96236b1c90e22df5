"""Fits whose right answer is known. Each docstring is the text above its table in the manual."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import qmc

from tegmentum.circuits.brain import stream
from tegmentum.circuits.doya2002 import doya2002
from tegmentum.experiments.pool import completed
from tegmentum.experiments.replaying.evaluation import evaluate
from tegmentum.experiments.replaying.sessions import read_sessions
from tegmentum.findings.animals.bench import Bench
from tegmentum.findings.animals.published import CHANCES
from tegmentum.findings.finding import Check
from tegmentum.fitting.free import FOR_CHOICES, free_parameters, values_at
from tegmentum.fitting.payoffs import payoffs

_SESSION, _SWAPS = 400, 0.02
_TYPICAL_TRIALS = 1600
# A process inherits its parent's peak memory, so a small one must stand between this one and the replay.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def coin_tosses(trials: int, seed: int) -> pd.DataFrame:
    """Random choices and rewards, beside the chances of an 80/20 bandit that swaps."""
    rng = stream(seed, "coins")
    right = np.where((rng.random(trials) < _SWAPS).cumsum() % 2, 0.8, 0.2)
    choices, rewards = rng.integers(2, size=(2, trials))
    columns = {"choice": choices, "reward": rewards, "p_left": 1 - right, "p_right": right}
    return pd.DataFrame({"session": np.arange(trials) // _SESSION, **columns})


def _played(animal: tuple[dict[str, float], int, int]) -> pd.DataFrame:
    values, trials, seed = animal
    table = coin_tosses(trials, seed)
    sessions = read_sessions(table, extra=list(CHANCES.values()))
    schedule = payoffs(sessions, dict(zip(sessions.actions, CHANCES.values(), strict=True)), baiting=False)
    pays = schedule.dispenser(sessions.rows, stream(seed, "payoffs"))
    played = evaluate(doya2002().set(values), sessions, wanted=[], pays=pays, seed=seed).table
    return table.assign(choice=played["choice"], reward=played["reward"])


def recovery(bench: Bench) -> list[Check]:
    """Circuits play an 80/20 bandit that swaps, and are then fitted like any animal. Their default free
    parameters are spread over the middle 80% of the bounds, and each has wiring and noise of its own."""
    free, count = free_parameters(FOR_CHOICES, doya2002()), min(bench.animals or 12, 12)
    true = 0.1 + 0.8 * qmc.LatinHypercube(len(free), seed=bench.seed).random(count)
    trials = round(bench.trials / 0.8)
    animals = [(values_at(free, places), trials, bench.seed + 1 + k) for k, places in enumerate(true)]
    tables = dict(completed(_played, animals, bench.jobs, bench.scheduler))
    for table in tables.values():
        if isinstance(table, Exception):
            raise table
    sessions = pd.concat(tables, names=["animal", None]).sort_index().reset_index("animal")
    estimates = bench.fit("recovery", sessions, columns=CHANCES, hold_out=0.2).estimates
    checks, covered = [], []
    for each, places in zip(free, true.T, strict=True):
        own = estimates[estimates["parameter"] == each.name]
        value, low, high = (own[column].map(each.place).to_numpy() for column in ("value", "low", "high"))
        checks.append(Check(f"r, `{each.name}`", pd.Series(value).corr(pd.Series(places)), at_least=0.8))
        covered.append((low <= places) & (places <= high))
    return [*checks, Check("Share of 95% intervals that hold the true value", float(np.mean(covered)))]


def coin_toss(bench: Bench) -> list[Check]:
    """A fit to choices that a coin made, which nothing can predict unless it peeks. It is timed on two
    processes."""
    start = time.monotonic()
    fitted = bench.fit(None, coin_tosses(min(bench.trials, _TYPICAL_TRIALS), bench.seed), jobs=2)
    minutes = (time.monotonic() - start) / 60
    excess = -np.log(2 * fitted.predictions.query("part == 'held_out'")["p_choice"])
    return [
        Check("Held-out log-loss less chance", excess.mean()),
        Check("The same, in standard errors", excess.mean() / excess.sem(), above=-2),
        Check("Minutes", minutes),
    ]


def growth(bench: Bench) -> list[Check]:
    """The cost of `tegmentum replay` for one session, and for one four times as long."""
    _, short, long = (_cost(bench.trials * factor, bench.seed) for factor in (1, 1, 4))  # the first compiles
    seconds, memory = long / short
    return [Check("Ratio of CPU time", seconds, at_most=4), Check("Ratio of peak memory", memory, at_most=4)]


def _cost(trials: int, seed: int) -> np.ndarray:
    with TemporaryDirectory() as scratch:
        coin_tosses(trials, seed).drop(columns="session").to_csv(table := Path(scratch, "coins.csv"))
        replay = [
            sys.executable,
            "-m",
            "tegmentum",
            "replay",
            table,
            "--out",
            Path(scratch, "run"),
            "--no-figures",
        ]
        used = subprocess.check_output([sys.executable, "-c", _METER, *map(str, replay)], text=True)
    return np.array(used.split(), float)
