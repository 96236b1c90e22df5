"""Summaries of a table of choices that mean the same for an animal and for a circuit.

A table has the columns `animal`, `session`, `state`, `offered`, `choice` and `reward`, and `better`, the
action on offer that pays most. A missed trial's choice is empty. Trials are counted within a state and an
offer, since each may have its own payoffs.
"""

import numpy as np
import pandas as pd

_SEQUENCE = ["animal", "session", "state", "offered"]
LAGS = range(-10, 30)


def swap_curve(trials: pd.DataFrame, lags: range = LAGS) -> pd.DataFrame:
    """The chance of the action that is better at the time, by trials from a swap: its `mean` and `sem`.

    It is empty if the better action never changes within a session.
    """
    before = trials.groupby(_SEQUENCE)["better"].shift()
    swaps = before.notna() & (before != trials["better"])
    sequences = _took_better(trials).groupby([trials[key] for key in _SEQUENCE])
    around = pd.DataFrame({lag: sequences.shift(-lag)[swaps] for lag in lags})
    return around.agg(["mean", "sem"]).T.dropna(subset="mean")


def learning_curve(trials: pd.DataFrame, bins: int = 12) -> pd.DataFrame:
    """The chance of the better action by the trial in a session: its `mean` and `sem`."""
    number = trials.groupby(["animal", "session"]).cumcount()
    width = int(np.ceil((number.max() + 1) / bins))
    return _took_better(trials).groupby(number // width * width + (width + 1) / 2).agg(["mean", "sem"])


def switching(trials: pd.DataFrame) -> pd.DataFrame:
    """The chance of a switch after each history of two trials: its `mean` and `sem`.

    In a history, A is the earlier choice and B another one; a capital was rewarded. So `Ab` is a win, then a
    switch, and then a loss.
    """
    made = trials[trials["choice"] != ""]
    last, first = (made.groupby(_SEQUENCE)[["choice", "reward"]].shift(lag) for lag in (1, 2))
    second = np.where(last["choice"] == first["choice"], "a", "b")
    second = np.where(last["reward"] > 0, np.char.upper(second), second)
    history = np.char.add(np.where(first["reward"] > 0, "A", "a"), second)
    known = first["choice"].notna().to_numpy()
    switched = (made["choice"] != last["choice"])[known].groupby(history[known]).agg(["mean", "sem"])
    return switched.reindex(["AA", "aA", "aB", "AB", "Aa", "aa", "ab", "Ab"])


def _took_better(trials: pd.DataFrame) -> pd.Series:
    return (trials["choice"] == trials["better"]).astype(float).where(trials["choice"] != "")
