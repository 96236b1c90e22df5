"""Measures that several findings share. All come from recorded spikes and choices."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis import event_times, psth, rate, response, value
from tegmentum.analysis.events import free_choices
from tegmentum.analysis.references.exact import Policy, policy_value
from tegmentum.analysis.spikes import RESPONSE
from tegmentum.errors import InputError
from tegmentum.recording import Recording
from tegmentum.tasks import Task
from tegmentum.tasks.arrays import MDP

Settings = dict[str, float]

CLEAR = 0.5
"""The least response that counts as one, in Hz: about a tenth of the resting rate."""


def starts(rec: Recording, phase: str, type: str | None = None) -> np.ndarray:
    """When the trials of a phase began, or those of one type."""
    return event_times(rec, "start", phase=phase, type=type)


def mean_response(
    rec: Recording, phase: str, type: str, at: float = 0, window: tuple[float, float] = RESPONSE
) -> float:
    """The dopamine cells' mean response, in Hz, to what happens `at` seconds into the trials of a type."""
    return float(response(rec, starts(rec, phase, type) + at, window).mean())


def histograms(
    rec: Recording, phase: str, types: Iterable[str], until: float, width: float = 0.04
) -> pd.DataFrame:
    """The dopamine cells' mean rate through the trials of each type."""
    cells = rec.population_for("error")
    each = {type: psth(rec, cells, starts(rec, phase, type), (-0.4, until), None, width) for type in types}
    return pd.DataFrame({type: rates.mean() for type, rates in each.items()})


def values_after(rec: Recording, times: ArrayLike, window: tuple[float, float] = (0.1, 0.4)) -> np.ndarray:
    """The decoded V in a window after each time. By default it starts once the value's cells have settled."""
    return value(rec, np.add.outer(np.asarray(times), window))[:, 0]


def ripple(rec: Recording, onsets: np.ndarray, until: float) -> float:
    """How far dopamine cells stray from rest, in Hz RMS, from 0.3 s after these onsets `until` a reward.

    It counts only what odd and even trials share, in bins of 100 ms, so that the noise of spikes cancels.
    """
    cells = rec.population_for("error")
    rates = psth(rec, cells, onsets, (0.3, until), bin_width=0.1).to_numpy()
    rates = rates - rate(rec, cells, onsets, (-1, 0)).mean()
    shared = (rates[::2].mean(axis=0) * rates[1::2].mean(axis=0)).mean()
    return float(np.sqrt(np.maximum(shared, 0)))


def world_of(task: Task, phase: str | int = 0) -> MDP:
    """A finite task's world as arrays."""
    if (world := task.mdp(phase)) is None:
        raise InputError(f"the task {task.name!r} has no finite world")
    return world


def worth(task: Task, policy: Policy, gamma: float = 1) -> float:
    """The reward that a policy earns in an episode, on average."""
    world = world_of(task)
    return world.start @ policy_value(world, policy, gamma).to_numpy()


def combinations(**values: tuple[float, ...]) -> list[Settings]:
    """Every setting of a textbook agent that takes one of each of these values."""
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]


def chose(rec: Recording, action: str, phase: str | None = None) -> pd.Series:
    """Per trial, 1 if its first free choice was this action and 0 if another. Others are left out."""
    free = free_choices(rec.choices)
    made = free[free["action"] != ""].groupby("trial")["action"].first()
    if phase is not None:
        made = made[rec.trials.loc[made.index, "phase"] == phase]
    return (made == action).astype(float)


def in_bins(values: pd.Series, width: int) -> pd.Series:
    """Means over runs of `width` on an index of trials, labelled by their middles."""
    return values.groupby(values.index // width * width + (width - 1) / 2).mean()


def trend(values: ArrayLike) -> float:
    """The rank correlation of values with their order: 1 if each is above the last."""
    return correlation(pd.Series(np.asarray(values)).rank(), np.arange(np.size(values)))


def correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Pearson's r; NaN if either is constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(np.ravel(first), np.ravel(second))[0, 1])


def rmse(first: ArrayLike, second: ArrayLike) -> float:
    return float(np.sqrt(np.mean((np.asarray(first) - np.asarray(second)) ** 2)))


def response_ratio(part: float, whole: float) -> float:
    """A ratio of responses; NaN, which fails any check, where the whole is no clear response."""
    return part / whole if abs(whole) > CLEAR else np.nan
