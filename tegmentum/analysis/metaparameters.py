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
from tegmentum.analysis.spikes import rate, rates
from tegmentum.recording import Recording
from tegmentum.tasks.protocol import STEP

_FEWEST = 10  # observations for an estimate
_BEFORE_OUTCOME = 0.3  # seconds over which a cue's prediction is read
_AFTER_TRIAL = 1.5  # seconds that a trial's last error may take


class Metaparameters(NamedTuple):
    """NaN where a run holds nothing to estimate from."""

    horizon: float
    """tau, in seconds."""
    gamma: float
    """The discount per step of 0.4 s."""
    beta: float
    """Log odds of a choice per standard reward of difference in Q."""
    alpha: float
    """The share of an error by which a state's value moves."""


def metaparameters(run: Recording | Played, phase: str | None = None, steady: bool = False) -> Metaparameters:
    """Estimates for a whole run, or for one phase.

    Noise in reading Q from a single decision makes beta too low. Where values are `steady`, as in a phase
    without learning, each state's Q is averaged over its decisions, which removes that noise.
    """
    trials = run.trials if phase is None else run.trials[run.trials["phase"] == phase]
    budget, steps, liking = _from_spikes(run) if isinstance(run, Recording) else _from_agent(run)
    horizon = _horizon(budget.loc[trials.index])
    gamma = math.exp(-STEP / horizon)
    choices = run.choices[run.choices["trial"].isin(trials.index)]
    liking = liking.reindex(choices.index)
    if steady and liking.size:
        liking = liking.groupby([choices["state"], choices["offered"]]).transform("mean")
    beta = _beta(liking, choices["action"])
    alpha = _alpha(steps[steps["trial"].isin(trials.index)], 1 if math.isnan(gamma) else gamma)
    return Metaparameters(horizon, gamma, beta, alpha)


def _horizon(budget: pd.DataFrame) -> float:
    """V is 0 before and after a trial, so its errors sum to its rewards less the integral of V / tau."""
    whole = budget.dropna(subset="error")
    area, lost = whole["area"], whole["reward"] - whole["error"]
    if len(area) < max(_FEWEST, len(budget) / 2) or area.abs().mean() < 0.05:
        return math.nan
    return (area @ area) / (area @ lost) if area @ lost > 0 else math.inf


def _alpha(steps: pd.DataFrame, gamma: float) -> float:
    """The change in a state's value by its next visit, over the error on leaving it.

    Noise in reading the value enters both. So each is regressed on the world's news: how the reward and
    the state that followed differ from the usual.
    """
    usual = steps.groupby("state")["value"].mean()
    steps = steps.assign(
        target=steps["reward"] + gamma * steps.groupby("trial")["value"].shift(-1).fillna(0),
        luck=steps["reward"] + gamma * steps["state"].map(usual).groupby(steps["trial"]).shift(-1).fillna(0),
    )
    steps = steps.assign(change=steps.groupby("state")["value"].shift(-1) - steps["value"]).dropna()
    news = steps["luck"] - steps.groupby("state")["luck"].transform("mean")
    if (news.abs() > 0.1).sum() < _FEWEST:
        return math.nan
    return (news @ steps["change"]) / (news @ (steps["target"] - steps["value"]))


def _beta(liking: pd.DataFrame, actions: pd.Series) -> float:
    """The most likely softmax gain, with Firth's penalty, which keeps it finite if no choice is a mistake."""
    made = actions.isin(liking.columns) & (liking.count(axis=1) > 1)
    if made.sum() < _FEWEST:
        return math.nan
    values, chosen = liking[made].to_numpy(), liking.columns.get_indexer(actions[made])
    known = np.nan_to_num(values)

    def surprise(log_beta: float) -> float:
        logs = log_softmax(np.nan_to_num(math.exp(log_beta) * values, nan=-np.inf), axis=1)
        p = np.exp(logs)
        information = (p * (known - (p * known).sum(axis=1, keepdims=True)) ** 2).sum()
        return -logs[np.arange(len(chosen)), chosen].sum() - math.log(information + 1e-300) / 2

    return math.exp(minimize_scalar(surprise, bounds=(-5, 8)).x)


def _from_spikes(rec: Recording) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    readout, starts = rec.provenance["readout"], rec.trials["start_time"]
    # Windows that meet end to end let the noise at their edges cancel.
    edges = np.r_[starts, np.minimum(rec.trials["stop_time"].tail(1) + _AFTER_TRIAL, rec.duration)]
    excess = (rates(rec, "snc", edges) - readout["rest"]) * np.diff(edges)
    budget = rec.trials.assign(area=value(rec, edges) * np.diff(edges), error=excess / readout["error"])
    budget.loc[_cut_short(rec), "error"] = math.nan
    if len(states := visits(rec)):
        return budget, _steps(states, rec.events), preferences(rec)
    due = pd.concat([select(rec, "outcome"), select(rec, "omission").assign(amount=0)]).sort_values("time")
    cues = select(rec, "cue").groupby("trial")["name"].agg(lambda names: repr(sorted(names)))
    expected = value(rec, np.add.outer(due["time"].to_numpy(), [-_BEFORE_OUTCOME, 0]))[:, 0]
    steps = due[["trial"]].assign(state=due["trial"].map(cues), value=expected, reward=due["amount"])
    return budget, steps, preferences(rec)


def _cut_short(rec: Recording) -> np.ndarray:
    """The trials whose errors do not add up: SNc was nearly silent as its shunt opened or closed."""
    snc = {k: p["value"] for k, p in rec.provenance["circuit"]["populations"]["snc"]["parameters"].items()}
    if not ("novelty" in snc and snc.get("reversal", math.inf) < snc.get("depth", 0)):
        return np.zeros(0, int)
    states = select(rec, "state")
    firsts = pd.concat([select(rec, "cue"), states]).groupby("trial")["time"].min() + snc["novelty"] / 1000
    times = pd.concat([firsts, states.set_index("trial")["time"], rec.trials["stop_time"][states["trial"]]])
    silent = rate(rec, "snc", times, (-0.1, 0)) < rec.provenance["readout"]["rest"] / 4
    return times.index[silent].unique().to_numpy()


def _from_agent(played: Played) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    events = played.events.assign(value=played.predictions).rename(columns={"name": "state"})
    states = events.loc[events["kind"] == "state", ["time", "trial", "state", "value"]]
    # An agent discounts a state's value on entering it, so never that of a trial's first.
    area = STEP * states["value"].where(states["trial"].duplicated(), 0).groupby(states["trial"]).sum()
    budget = played.trials.assign(area=area, error=played.trial_errors)
    return budget, _steps(states, played.events), played.preferences


def _steps(states: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Each visit, with the reward on leaving it."""
    outcomes = events[events["kind"] == "outcome"]
    left = np.searchsorted(states["time"], outcomes["time"] - 1e-6) - 1
    rewards = np.bincount(left[left >= 0], outcomes["amount"][left >= 0], len(states))
    return states[["trial", "state", "value"]].assign(reward=rewards)
