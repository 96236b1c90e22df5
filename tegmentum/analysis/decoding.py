"""What the animal has learnt, read from spikes alone.

Values are in standard rewards, and are NaN if the circuit's gain for them could not be measured.
"""

import json

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis.events import free_choices, offered, select
from tegmentum.analysis.spikes import rates
from tegmentum.recording.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of

VALUE_DELAY = 0.06
PREFERENCE_DELAY = 0.06
"""Seconds that the populations which carry each take to settle after their input changes."""
LAST = 30
"""The number of a state's latest visits that its means are taken over."""


def value(rec: RecordingLike, edges: ArrayLike) -> np.ndarray:
    """The value V: the rate of the value population's appetitive channel less its aversive one's.

    Args:
        rec: A result, a recording or a run's folder.
        edges: Seconds since the run began, rising along the last axis.

    Returns:
        Standard rewards between each two neighbouring edges, so one fewer along the last axis.

    Example:
        `value(run, event_times(run, "cue")[:, None] + [0.1, 0.5])`
    """
    rec = recording_of(rec)
    population = rec.population_for("value")
    appetitive, aversive = (rates(rec, population, edges, channel) for channel in ("appetitive", "aversive"))
    return (appetitive - aversive) / rec.gains.value


def visits(rec: RecordingLike, phase: str | None = None) -> pd.DataFrame:
    """The value of each visit to a state.

    Args:
        rec: A result, a recording or a run's folder.
        phase: Only this phase's trials; by default, all.

    Returns:
        A row per visit: `time`, `trial`, `state`, `value`, and the `seconds` that the value was read over.
    """
    rec = recording_of(rec)
    found = select(rec, "state", phase=phase).rename(columns={"name": "state"})
    ends = found.groupby("trial")["time"].shift(-1).fillna(found["trial"].map(rec.trials["stop_time"]))
    edges = np.c_[found["time"] + VALUE_DELAY, ends]
    return found[["time", "trial", "state"]].assign(
        value=value(rec, edges)[:, 0], seconds=np.diff(edges)[:, 0]
    )


def _offers(rec: Recording, phase: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    """The free choices, and for each the start and end of the time in which its preferences show."""
    trials = select(rec, "start", phase=phase)["trial"]
    choices = free_choices(rec.choices[rec.choices["trial"].isin(trials)])
    # The bin in which the choice falls also holds the choice's copy, which favours the chosen channel.
    ends = np.floor((choices["time"] + choices["reaction_time"]) / rec.bin_width + 1e-6) * rec.bin_width
    return choices, np.c_[choices["time"] + PREFERENCE_DELAY, ends]


def _rates_before_choices(rec: Recording, role: str, phase: str | None) -> pd.DataFrame:
    """Hz, with a row per free choice and a column per action, which is NaN where that was not on offer."""
    choices, edges = _offers(rec, phase)
    menus = {menu: json.loads(menu) for menu in choices["offered"].unique()}
    found = pd.DataFrame(np.nan, index=choices.index, columns=offered(choices))
    for action in found:
        population = rec.population_for(role)  # a run with no choices needs none
        on_offer = choices["offered"].isin([menu for menu, actions in menus.items() if action in actions])
        found[action] = np.where(on_offer, rates(rec, population, edges, action)[:, 0], np.nan)
    return found


def choice_values(rec: RecordingLike, phase: str | None = None) -> pd.DataFrame:
    """Each action's Q before each choice: its rate in the go population less that in the no-go one.

    Args:
        rec: A result, a recording or a run's folder.
        phase: Only this phase's trials; by default, all.

    Returns:
        Standard rewards, with a row per free choice, indexed as in the recording's `choices`, and a column
        per action, which is NaN where that was not on offer. In a circuit with no ``chosen`` role, only the
        differences within a row mean anything.

    Example:
        `choice_values(tg.run(tg.doya2002(), tg.task("reversal"))).plot()`
    """
    rec = recording_of(rec)
    against = _rates_before_choices(rec, "no_go", phase) if rec.roles.no_go else 0
    return (_rates_before_choices(rec, "go", phase) - against) / rec.gains.advantage


def preferences(rec: RecordingLike, phase: str | None = None) -> pd.DataFrame:
    """How much the matrix favours each action before a choice: `choice_values`, less each row's mean."""
    found = choice_values(rec, phase)
    return found.sub(found.mean(axis=1), axis=0)


def _state_means(values: pd.DataFrame, states: pd.Series, seconds: pd.Series, last: int) -> pd.DataFrame:
    """Means over each state's last visits, weighted by time, because a short one ends on a chance burst."""
    recent = states.groupby(states).tail(last).index
    weights = values.loc[recent].notna().mul(seconds[recent].clip(lower=0), axis=0)
    sums, total = (
        part.groupby(states[recent], sort=False).sum() for part in (values.loc[recent] * weights, weights)
    )
    return sums / total.where(total > 0)


def state_values(rec: RecordingLike, last: int = LAST, phase: str | None = None) -> pd.DataFrame:
    """The value that the animal has learnt for each state.

    Args:
        rec: A result, a recording or a run's folder.
        last: How many of each state's latest visits to average over.
        phase: Only this phase's trials; by default, all.

    Returns:
        A row per state, with its `value` in standard rewards and its number of `visits` in all.

    Example:
        `state_values(tg.run(tg.doya2002(), tg.task("gridworld")))`
    """
    each = visits(rec, phase)
    means = _state_means(each[["value"]], each["state"], each["seconds"], last)
    return means.assign(visits=each.groupby("state").size())


def _over_last_choices(rec: Recording, values: pd.DataFrame, last: int, phase: str | None) -> pd.DataFrame:
    choices, edges = _offers(rec, phase)
    seconds = pd.Series(np.diff(edges)[:, 0], index=choices.index)
    return _state_means(values, choices["state"], seconds, last)


def state_preferences(rec: RecordingLike, last: int = LAST, phase: str | None = None) -> pd.DataFrame:
    """`preferences` over each state's last choices: a row per state, a column per action."""
    rec = recording_of(rec)
    return _over_last_choices(rec, preferences(rec, phase), last, phase)


def action_values(rec: RecordingLike, last: int = LAST, phase: str | None = None) -> pd.DataFrame:
    """The value Q that the animal has learnt for each action, from the spikes of its matrix.

    A circuit with no ``chosen`` role holds only preferences there. They are added to the patch's V, so that
    the actions, as often as they are chosen, average to V.

    Args:
        rec: A result, a recording or a run's folder.
        last: How many of each state's latest visits to average over.
        phase: Only this phase's trials; by default, all.

    Returns:
        Standard rewards, with a row per state and a column per action.
    """
    rec = recording_of(rec)
    if rec.roles.chosen:
        return _over_last_choices(rec, choice_values(rec, phase), last, phase)
    preference = state_preferences(rec, last, phase)
    recent = _offers(rec, phase)[0].groupby("state").tail(last)
    chosen = pd.crosstab(recent["state"], recent["action"]).reindex_like(preference).fillna(0)
    policy = chosen.div(chosen.sum(axis=1), axis=0)
    values = state_values(rec, last, phase)["value"].reindex(preference.index)
    return preference.add(values - (preference * policy).sum(axis=1), axis=0)


def greedy_policy(rec: RecordingLike, last: int = LAST, phase: str | None = None) -> dict[str, str]:
    """The action that the animal prefers in each state: the one that SNr holds back least.

    So it follows habits and recent outcomes as well as Q. In a circuit with no ``output`` role, it follows
    `preferences`.

    Args:
        rec: A result, a recording or a run's folder.
        last: How many of each state's latest choices to average over.
        phase: Only this phase's trials; by default, all.

    Returns:
        The action's name by the state's, for each state in which a preference could be read.
    """
    rec = recording_of(rec)
    each = -_rates_before_choices(rec, "output", phase) if rec.roles.output else preferences(rec, phase)
    preference = _over_last_choices(rec, each, last, phase).dropna(how="all")
    return {state: row.idxmax() for state, row in preference.iterrows()}
