"""A run in numbers: a row for each trial, and a summary of the whole."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tegmentum.analysis.conditioning import classic_trials
from tegmentum.analysis.events import free_choices, offered, per_trial, select
from tegmentum.analysis.spikes import baseline, isi_cv, response, resting_rate
from tegmentum.analysis.td_error import error
from tegmentum.analysis.working_range import warnings_by_cause
from tegmentum.recording.recording import Recording, blocks
from tegmentum.recording.source import RecordingLike, recording_of

EVENTS = ("cue", "outcome", "omission")
HEADLINES = (
    "rest.snc",
    "uncued_response",
    "cue_response",
    "predicted_response",
    "omission_response",
    "mean_reward",
    "reaction_time",
    "no_selection",
)
"""The measures that are printed and drawn by default, where a run has them."""

Measures = Iterator[tuple[str, float]]


def trial_table(rec: RecordingLike) -> pd.DataFrame:
    """The table in `trials.csv`. Of several cues the first counts, and of several outcomes the largest.

    Args:
        rec: A result, a recording or a run's folder.

    Returns:
        A row per trial. Beside the recording's columns it has the `baseline` of the error's population and
        its `cue_response`, `outcome_response` and `omission_response` in Hz; and `cue_error`,
        `outcome_error` and `omission_error` in standard rewards. With states, there are `steps`. With
        free choices: the first `action`, the numbers of `choices` and `no_selection`, and the mean
        `reaction_time`. `forced` counts forced actions, and `breakpoint.LEVER` is the highest progressive
        ratio that was met.

    Example:
        `trial_table(run).groupby(["phase", "type"])["cue_error"].mean()`
    """
    rec = recording_of(rec)
    table = rec.trials.rename_axis("trial")
    if rec.roles.error:
        table["baseline"] = baseline(rec)
        times = [per_trial(rec, event)["time"] for event in EVENTS]
        table[[f"{event}_response" for event in EVENTS]] = response(rec, times).T
        table[[f"{event}_error" for event in EVENTS]] = error(rec, times).T
    if len(states := select(rec, "state")):
        table["steps"] = states.groupby("trial").size().reindex(table.index, fill_value=0)
    offers = _choices(rec)
    if len(choices := free_choices(offers)):
        by_trial = choices.groupby("trial")
        table["action"] = by_trial["action"].first().reindex(table.index, fill_value="")
        table["choices"] = by_trial.size().reindex(table.index, fill_value=0)
        table["no_selection"] = by_trial["no_selection"].sum().reindex(table.index, fill_value=0)
        table["reaction_time"] = by_trial["reaction_time"].mean()
    if len(forced := offers.drop(choices.index)):
        table["forced"] = forced.groupby("trial").size().reindex(table.index, fill_value=0)
    for lever, ratios in select(rec, "breakpoint").groupby("name", sort=False):
        table[f"breakpoint.{lever}"] = ratios.groupby("trial")["amount"].max()
    return table


def _choices(rec: Recording) -> pd.DataFrame:
    choices = rec.choices.join(rec.trials["phase"], on="trial", how="inner")
    none = choices["action"] == ""
    return choices.assign(no_selection=none, reaction_time=choices["reaction_time"].mask(none))


def summary(rec: RecordingLike) -> dict[str, float]:
    """The measures in `summary.json`, as the manual's page on recordings lists them.

    Args:
        rec: A result, a recording or a run's folder.

    Returns:
        Each measure by name. One that is undefined for this run is left out.
    """
    rec = recording_of(rec)
    return summarise(rec, trial_table(rec))


def summarise(rec: Recording, table: pd.DataFrame) -> dict[str, float]:
    """The `summary`, for a caller that has the `trial_table` already."""
    found = {"trials": len(table), "duration": rec.duration, "complete": int(rec.complete)}
    found["reward_unit"] = _reward_unit(rec)
    found |= {f"rest.{population}": resting_rate(rec, population) for population in rec.populations}
    if rec.roles.error:
        found |= {f"isi_cv.{rec.roles.error}": isi_cv(rec), **dict(_dopamine(rec, table))}
    choices = _choices(rec)
    found |= _behaviour(table, choices)
    for phase, trials in table.groupby("phase", sort=False):
        measures = _behaviour(trials, choices[choices["phase"] == phase])
        found |= {f"{phase}.{name}": value for name, value in measures}
    if rows := rec.levels.shape[0]:
        totals = np.sum([rec.levels[block].sum(axis=0, dtype=float) for block in blocks(rec.levels)], axis=0)
        found |= {f"level.{name}": total / rows for name, total in zip(rec.modulators, totals, strict=True)}
    found |= {f"warning.{cause}": 1 for cause in warnings_by_cause(rec)}
    return {name: np.asarray(value).item() for name, value in found.items() if math.isfinite(value)}


def _reward_unit(rec: Recording) -> float:
    """Up to version 0.3.0 it was stored only in the task, where it may be a variable's name."""
    unit = rec.provenance.get("reward_unit") or rec.provenance.get("task", {}).get("reward_unit") or 1
    return math.nan if isinstance(unit, str) else float(unit)


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _dopamine(rec: Recording, table: pd.DataFrame) -> Measures:
    classic = classic_trials(rec)

    def mean(kind: str, column: str) -> float:
        return table[column].reindex(classic[kind].index if kind in classic else []).mean()

    uncued = mean("uncued", "outcome_response")
    yield "uncued_response", uncued
    for name, kind, event in (
        ("cue", "predicted", "cue"),
        ("predicted", "predicted", "outcome"),
        ("omission", "omitted", "omission"),
    ):
        yield f"{name}_response", mean(kind, f"{event}_response")
        yield f"{name}_share", _ratio(mean(kind, f"{event}_response"), uncued)
    yield "omission_ratio", 1 + _ratio(mean("omitted", "omission_response"), mean("omitted", "baseline"))

    means = table.groupby(["phase", "type"], sort=False)[[f"{event}_response" for event in EVENTS]].mean()
    for (phase, type), responses in means.iterrows():
        for event, size in zip(EVENTS, responses, strict=True):
            yield f"{phase}.{type}.{event}_response", size
            yield f"{phase}.{type}.{event}_share", _ratio(size, uncued)


def _behaviour(trials: pd.DataFrame, offers: pd.DataFrame) -> Measures:
    yield "mean_reward", trials["reward"].mean()
    if "steps" in trials:
        yield "mean_steps", trials["steps"].mean()
    yield from trials.filter(regex=r"^breakpoint\.").mean().items()
    choices = free_choices(offers)
    if len(forced := offers.drop(choices.index)):
        yield "forced_reaction_time", forced["reaction_time"].mean()
        yield "forced_no_selection", forced["no_selection"].mean()
    if len(choices):
        yield "reaction_time", choices["reaction_time"].mean()
        yield "no_selection", choices["no_selection"].mean()
        # An action that was never taken has a share of 0, so that every run of a task has the same measures.
        for action in offered(choices):
            yield f"choice.{action}", (choices["action"] == action).mean()
