"""The stand-in's parameters, and the calls that play a world with it. Its rules are in stand_in.cpp."""

import ctypes
import subprocess
import tempfile
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.ctypeslib import ndpointer

from tegmentum.engine.compiler import FLAGS, NATIVE, compiler


@dataclass(frozen=True)
class Parameters:
    """The defaults are where the search starts. Rates are per choice, and values in standard rewards."""

    advantage_rate: float = 0.17
    """The learning rate of an action's advantage, Q - V."""
    advantage_trace: float = 0.55
    """The share of its tag that outlasts a step."""
    advantage_forgetting: float = 0.0013
    """The share of every advantage in a state that is lost at each visit."""
    familiarity: float = 0.65
    """The share by which the tag of an action that is always taken is less."""
    turnover: float = 0.1
    """The share of such an action's advantage that is lost each time it is taken."""
    recent_rate: float = 0.28
    """The learning rate of the fast, forgetful pathway."""
    recent_trace: float = 0.85
    """The share of its tag that outlasts a step."""
    recent_forgetting: float = 0.22
    """The share of its weights in a state that is lost at each visit."""
    inverse_temperature: float = 42
    """The log odds that an advantage of 1 gives an action."""
    habit_weight: float = 0.6
    """The log odds that always having been taken gives it."""
    per_reversal: float = 1.2
    """What an error after one of the other sign adds to the tally that lowers acetylcholine."""
    per_repeat: float = 2.4
    """What a negative error after another takes from the tally."""
    per_pause: float = 0.35
    """What any negative error adds to it."""

    value_rate: float = 0.24
    """The critic's learning rate. The search leaves this and the rest as they are given."""
    habit_rate: float = 0.22
    """The share of the way that a habit moves toward each choice."""
    discount: float = 0.89
    """Per step."""
    advantage_leak: float = 0.1
    """The share of the chosen action's advantage that fails to reach the critic."""
    noise: float = 0.025
    """The standard deviation with which spikes carry the prediction."""


NAMES = tuple(field.name for field in fields(Parameters))

# These three mirror the structs in stand_in.cpp.
BRANCH = np.dtype([("probability", float), ("reward", float), ("next", np.int64)])
EPISODE = np.dtype([(name, float) for name in ("expected_reward", "steps", "acetylcholine")])
CHOICE = np.dtype(
    [(name, float) for name in ("times", "late_visits", "late_times", "late_q", "late_advantage")]
)
END = -1
"""The next state of a branch that ends the episode."""


class Table(NamedTuple):
    """A finite world."""

    branches: np.ndarray
    """A `BRANCH` per state, action and possible result."""
    offered: np.ndarray
    """Per state and action, whether it can be taken."""
    start: np.ndarray
    """Per state, the probability that an episode starts there."""


class Played(NamedTuple):
    """What one animal did."""

    episodes: np.ndarray
    """An `EPISODE` for each. The expected reward is that of the actions taken, which leaves out luck."""
    choices: np.ndarray
    """A `CHOICE` per state and action. The late fields are sums over the last third of the episodes."""


@cache
def _library() -> ctypes.CDLL:
    source = Path(__file__).with_suffix(".cpp")
    with tempfile.TemporaryDirectory() as folder:
        binary = str(Path(folder) / "stand_in.so")
        flags = [*FLAGS, NATIVE, "-shared", "-fPIC", f"-DPARAMETER_NAMES={','.join(NAMES)}"]
        subprocess.run([*compiler(), *flags, source, "-o", binary], check=True)
        library = ctypes.CDLL(binary)
    floats, booleans, branches, episodes, choices = (
        ndpointer(kind, flags="C_CONTIGUOUS") for kind in (float, bool, BRANCH, EPISODE, CHOICE)
    )
    common = [floats, ctypes.c_int, ctypes.c_int, ctypes.c_double]
    library.play_table.argtypes = [
        *common,
        *[ctypes.c_int] * 5,
        branches,
        booleans,
        floats,
        episodes,
        choices,
    ]
    library.play_cart_pole.argtypes = [*common, ctypes.c_double, floats]
    return library


def _values(parameters: Parameters) -> np.ndarray:
    return np.array([getattr(parameters, name) for name in NAMES], float)


def play(
    parameters: Parameters,
    table: Table,
    episodes: int,
    seed: int,
    *,
    interval: float = 1.5,
    most_steps: int = 200,
    block: int | None = None,
) -> Played:
    """Play a finite world with a new animal.

    Episodes are `interval` seconds apart, and are cut off at `most_steps`. After every `block` episodes,
    each action takes over the results of the next one, which for two actions is a reversal.
    """
    played = Played(np.zeros(episodes, EPISODE), np.zeros(table.offered.shape, CHOICE))
    schedule = episodes, interval, most_steps, block or episodes
    _library().play_table(_values(parameters), seed, *schedule, *table.branches.shape, *table, *played)
    return played


def play_cart_pole(
    parameters: Parameters, episodes: int, seed: int, *, interval: float, reward: float
) -> np.ndarray:
    """The steps of each episode of CartPole, in which every step pays `reward`."""
    steps = np.zeros(episodes)
    _library().play_cart_pole(_values(parameters), seed, episodes, interval, reward, steps)
    return steps
