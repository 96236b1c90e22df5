"""The discounting, selection gain and learning rate that a run shows, from its spikes and choices.

The same estimators read a textbook agent's run, where the answers are known.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from tegmentum.analysis.decoding import preferences, value, visits
from tegmentum.analysis.events import select
from tegmentum.analysis.references import Played
from tegmentum.analysis.spikes import around, rate, resting_rate
from tegmentum.analysis.td_error import error_rate, quiet_edges, quiet_mean
from tegmentum.errors import unknown
from tegmentum.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of
from tegmentum.tasks.protocol import STEP

_FEWEST = 10  # observations for an estimate
_BEFORE_OUTCOME = 0.3  # seconds over which a cue's prediction is read
_AFTER_TRIAL = 1.5  # seconds that a trial's last error may take


class Metaparameters(NamedTuple):
    """NaN where a run holds nothing to estimate from."""

    horizon: float
    """tau, in seconds."""
    gamma: float
    """The discount per step of the task, which is 0.4 s by default."""
    beta: float
    """Log odds of a choice per standard reward of difference in Q."""
    alpha: float
    """The share of an error by which a state's value moves."""


class _Readings(NamedTuple):
    """What the estimates are made from, whether it was read from spikes or from an agent."""

    totals: pd.DataFrame
    """A row per trial: the sum of its rewards (`reward`) and errors (`error`), and V's integral (`area`)."""
    steps: pd.DataFrame
    """A row per visit to a state: `trial`, `state`, `value`, and the `reward` on leaving it."""
    preferences: pd.DataFrame
    """A row per offer and a column per action."""


def metaparameters(
    run: RecordingLike | Played, phase: str | None = None, steady: bool = False
) -> Metaparameters:
    """Estimate how a run discounts, chooses and learns.

    Args:
        run: A result, a recording or a run's folder; or a textbook agent's run from `references.play`.
        phase: Only this phase's trials; by default, all.
        steady: Whether values hold still, as in a phase without learning. Each state's Q is then averaged
            over its decisions. Otherwise the noise in reading Q from one decision makes beta too low.

    Returns:
        The horizon, gamma, beta and alpha.

    Example:
        `metaparameters(tg.run(tg.doya2002(), tg.task("conditioning"))).horizon`
    """
    if not isinstance(run, Played):
        run = recording_of(run)
    if phase is not None and phase not in set(run.trials["phase"]):
        raise unknown("phase", phase, run.trials["phase"].unique())
    trials = run.trials if phase is None else run.trials[run.trials["phase"] == phase]
    totals, steps, preference = _from_agent(run) if isinstance(run, Played) else _from_spikes(run)
    horizon = _horizon(totals.loc[trials.index])
    if isinstance(run, Played):  # an agent discounts once a step, and the circuit continuously
        gamma = 1 - run.step_time / horizon
    else:
        gamma = math.exp(-run.provenance.get("step_time", STEP) / horizon)
    choices = run.choices[run.choices["trial"].isin(trials.index)]
    preference = preference.reindex(choices.index)
    if steady and preference.size:
        preference = preference.groupby([choices["state"], choices["offered"]]).transform("mean")
    beta = _beta(preference, choices["action"])
    alpha = _alpha(steps[steps["trial"].isin(trials.index)], 1 if math.isnan(gamma) else gamma)
    return Metaparameters(horizon, gamma, beta, alpha)


def _horizon(totals: pd.DataFrame) -> float:
    """V is 0 before and after a trial, so its errors sum to its rewards less the integral of V / tau."""
    known = totals.dropna(subset=["error", "area"])
    area, discounted = known["area"], known["reward"] - known["error"]
    if len(area) < max(_FEWEST, len(totals) / 2) or area.abs().mean() < 0.05:
        return math.nan
    return float((area @ area) / (area @ discounted)) if area @ discounted > 0 else math.inf


def _alpha(steps: pd.DataFrame, gamma: float) -> float:
    """The change in a state's value by its next visit, over the error on leaving it.

    Noise in reading the value enters both. So each is regressed on a quantity that has none of that
    noise: how much better than usual the reward and the next state turned out.
    """
    usual = steps.groupby("state")["value"].mean()
    next_usual = steps["state"].map(usual).groupby(steps["trial"]).shift(-1).fillna(0)
    steps = steps.assign(
        target=steps["reward"] + gamma * steps.groupby("trial")["value"].shift(-1).fillna(0),
        payoff=steps["reward"] + gamma * next_usual,
    )
    steps = steps.assign(change=steps.groupby("state")["value"].shift(-1) - steps["value"]).dropna()
    excess = steps["payoff"] - steps.groupby("state")["payoff"].transform("mean")
    if (excess.abs() > 0.1).sum() < _FEWEST:
        return math.nan
    return float((excess @ steps["change"]) / (excess @ (steps["target"] - steps["value"])))


def _beta(preference: pd.DataFrame, actions: pd.Series) -> float:
    """The most likely softmax gain, with Firth's penalty, which keeps it finite if no choice is a mistake."""
    made = actions.isin(preference.columns) & (preference.count(axis=1) > 1)
    if made.sum() < _FEWEST:
        return math.nan
    values, chosen = preference[made].to_numpy(), preference.columns.get_indexer(actions[made])
    known = np.nan_to_num(values)

    def cost(log_beta: float) -> float:
        logs = log_softmax(np.nan_to_num(math.exp(log_beta) * values, nan=-np.inf), axis=1)
        p = np.exp(logs)
        information = (p * (known - (p * known).sum(axis=1, keepdims=True)) ** 2).sum()
        return -logs[np.arange(len(chosen)), chosen].sum() - math.log(information + 1e-300) / 2

    return math.exp(minimize_scalar(cost, bounds=(-5, 8)).x)


def _from_spikes(rec: Recording) -> _Readings:
    totals = rec.trials.assign(area=math.nan, error=math.nan)
    steps = pd.DataFrame(columns=["trial", "state", "value", "reward"], dtype=float)
    if rec.roles.value:
        states = visits(rec)
        steps = _steps(states, rec.events) if len(states) else _cues_as_steps(rec)
        if rec.roles.error:
            totals = _totals(rec)
    return _Readings(totals, steps, preferences(rec) if rec.roles.go else pd.DataFrame())


def _totals(rec: Recording) -> pd.DataFrame:
    # Windows that meet end to end let the noise at their edges cancel.
    last_end = np.minimum(rec.trials["stop_time"].tail(1) + _AFTER_TRIAL, rec.duration)
    edges = np.r_[rec.trials["start_time"], last_end]
    resting_error, resting_value = _rest(rec)
    totals = rec.trials.assign(
        area=(value(rec, edges) - resting_value) * np.diff(edges),
        error=(error_rate(rec, edges) - resting_error) * np.diff(edges) / rec.gains.error,
    )
    totals.loc[_cut_short(rec), "error"] = math.nan
    return totals


def _rest(rec: Recording) -> tuple[pd.Series, pd.Series]:
    """For each trial, the error's rate and V between the trials of its phase.

    The intact brain's calibrated rate is the more precise, so it is used unless the recording contradicts it.
    """
    quiet = quiet_edges(rec)
    readings = error_rate(rec, quiet)
    own_rate, own_value = quiet_mean(rec, readings), quiet_mean(rec, value(rec, quiet))
    readout = rec.provenance["readout"]
    calibrated = readout.get("rest") or math.nan
    if rec.roles.negative_error:
        calibrated -= readout.get("negative_rest") or math.nan
    uncertainty = pd.Series(readings[:, 0]).groupby(rec.trials["phase"]).transform("sem")
    use_own = math.isnan(calibrated) | ((own_rate - calibrated).abs() > 3 * uncertainty)
    return own_rate.where(use_own, calibrated), own_value.where(use_own, 0)


def _cues_as_steps(rec: Recording) -> pd.DataFrame:
    """In conditioning, a trial's cues are its state, and their value is V just before the outcome is due."""
    due = pd.concat([select(rec, "outcome"), select(rec, "omission").assign(amount=0)]).sort_values("time")
    cues = select(rec, "cue").groupby("trial")["name"].agg(lambda names: repr(sorted(names)))
    expected = value(rec, around(due["time"], [-_BEFORE_OUTCOME, 0]))[:, 0]
    return due[["trial"]].assign(state=due["trial"].map(cues), value=expected, reward=due["amount"])


def _cut_short(rec: Recording) -> np.ndarray:
    """The trials whose errors do not add up, because a shunt in the error's cells ended a pause early.

    Brains from version 0.3.0 have one. It cut a pause if the cells were nearly silent as it opened or closed.
    """
    population = rec.population_for("error")
    novelty, reversal, depth = (rec.parameter(population, name) for name in ("novelty", "reversal", "depth"))
    if math.isnan(novelty) or not reversal < depth:
        return np.zeros(0, int)
    states = select(rec, "state")
    closing = pd.concat([select(rec, "cue"), states]).groupby("trial")["time"].min() + novelty / 1000
    times = pd.concat([closing, states.set_index("trial")["time"], rec.trials["stop_time"][states["trial"]]])
    silent = rate(rec, population, times, (-0.1, 0)) < resting_rate(rec) / 4
    return times.index[silent].unique().to_numpy()


def _from_agent(played: Played) -> _Readings:
    events = played.events.assign(value=played.predictions).rename(columns={"name": "state"})
    states = events.loc[events["kind"] == "state", ["time", "trial", "state", "value"]]
    # An agent discounts a state's value on entering it, so never that of a trial's first.
    discounted = states["value"].where(states["trial"].duplicated(), 0)
    area = played.step_time * discounted.groupby(states["trial"]).sum()
    totals = played.trials.assign(area=area, error=played.trial_errors)
    return _Readings(totals, _steps(states, played.events), played.preferences)


def _steps(states: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Each visit, with the reward on leaving it."""
    outcomes = events[events["kind"] == "outcome"]
    left = np.searchsorted(states["time"], outcomes["time"] - 1e-6) - 1
    rewards = np.bincount(left[left >= 0], outcomes["amount"][left >= 0], len(states))
    return states[["trial", "state", "value"]].assign(reward=rewards)
