"""What the circuit predicts for each row of an animal's table that it replayed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tegmentum.analysis.decoding import VALUE_DELAY, choice_values, value
from tegmentum.analysis.sensor import Kernel, photometry
from tegmentum.analysis.spikes import BASELINE, RESPONSE, Span, around, rate, rates
from tegmentum.errors import Missing
from tegmentum.recording.recording import Recording, blocks
from tegmentum.recording.source import RecordingLike, recording_of

GROUPS = ("p_choice", "response", "sensor", "value", "levels")
_LEVELS = ("serotonin", "noradrenaline", "acetylcholine")
_LEAST_PROBABILITY = 1e-6  # no number of races could show that an action is never selected
_VALUE_WINDOW = 0.2  # seconds

Columns = dict[str, Any]


def is_replay(rec: Recording) -> bool:
    return "replay" in rec.provenance


def stored_rows(notes: Mapping[str, Any]) -> pd.DataFrame:
    """The animal's table, from what a replay adds to its provenance."""
    rows = pd.DataFrame(notes["rows"]).set_index("row").rename_axis(None)
    return rows.astype(dict.fromkeys(rows.columns.intersection(["time", "amount", "duration"]), float))


def stored_sensor(notes: Mapping[str, Any]) -> dict[str, Any]:
    """The `kernel` and the `modulator` that a replay was given."""
    pairs = notes["sensor"]["kernel"]
    return {**notes["sensor"], "kernel": pairs and pd.Series(dict(pairs))}


def replayed_rows(rec: Recording) -> pd.DataFrame:
    """The table's rows in finished trials, in its order, each with its `trial` and its `run_time` there."""
    if not is_replay(rec):
        raise Missing("replayed table")
    notes = rec.provenance["replay"]
    rows = stored_rows(notes).join(pd.DataFrame(notes["played"]).set_index("row"), how="inner")
    return rows[rows["trial"] < len(rec.trials)]


def row_times(rec: Recording, rows: pd.DataFrame | None = None) -> pd.DataFrame:
    """Seconds into the recording for each row: a trial's `state`, `choice` and `outcome`, or an `event`."""
    rows = replayed_rows(rec) if rows is None else rows
    if "choice" not in rows:
        return pd.DataFrame({"event": rows["run_time"]})
    choices = rec.choices.set_index("trial")
    return pd.DataFrame(
        {
            "state": rows["run_time"],
            "choice": rows["trial"].map(choices["time"] + choices["reaction_time"]),
            "outcome": rows["trial"].map(rec.trials["stop_time"]),
        }
    )


def regressors(
    rec: RecordingLike,
    wanted: Sequence[str] = GROUPS,
    kernel: Kernel | None = None,
    modulator: str | None = None,
    window: Span = RESPONSE,
) -> pd.DataFrame:
    """The circuit's predictions for each row of a replayed table, as in `trials.csv` or `events.csv`.

    Args:
        rec: A replay's result, recording or folder.
        wanted: Which groups of columns: `p_choice`, `response`, `sensor`, `value` and `levels`.
        kernel: The sensor's own response, as `sensor.fluorescence` takes it; by default the replay's.
        modulator: What the sensor binds; by default as in the replay.
        window: Where the responses of the spikes and of the sensor are read, in seconds from each event.

    Returns:
        The table's rows in order, with the columns that the manual's page on replay lists. What the circuit
        has no part for is left out.

    Example:
        `regressors(replayed, ["sensor"], kernel="dlight_kernel.csv")["outcome_sensor"]`
    """
    rec = recording_of(rec)
    rows = replayed_rows(rec)
    times, of_choices = row_times(rec, rows), "choice" in rows
    moments = {"state_": times["state"], "outcome_": times["outcome"]} if of_choices else {"": times["event"]}
    found: Columns = {}
    policy = _policy(rec, rows) if "curve" in rec.provenance["replay"] else None
    if "p_choice" in wanted and policy is not None:
        taken = policy.columns.get_indexer(rows["choice"])
        found["p_choice"] = np.where(taken < 0, np.nan, policy.to_numpy()[np.arange(len(rows)), taken])
        found |= dict(policy.add_prefix("p.").items())
    if "response" in wanted and rec.roles.error:
        rest = _resting_rate(rec, rec.roles.error)
        for prefix, onsets in moments.items():
            found[f"{prefix}response"] = rate(rec, rec.roles.error, onsets, window) - rest
    given: dict[str, Any] = {"kernel": kernel, "modulator": modulator}
    sensor = stored_sensor(rec.provenance["replay"]) | {k: v for k, v in given.items() if v is not None}
    if "sensor" in wanted and (modulator or sensor["modulator"] in rec.modulators):
        offsets = np.r_[0, np.arange(window[0] + rec.bin_width / 2, window[1], rec.bin_width)]
        for prefix, onsets in moments.items():
            signal = photometry(rec, onsets, offsets, **sensor)
            found[f"{prefix}sensor"] = signal[:, 1:].mean(axis=1) - signal[:, 0]
    if "value" in wanted and rec.roles.value:
        found |= _choice_values(rec, rows, policy) if of_choices else _event_values(rec, rows)
    if "levels" in wanted:
        found |= _levels(rec, rows["run_time"].to_numpy())
    table = rows.drop(columns=["steepness", "group", "type", "block"], errors="ignore")
    if of_choices:
        table["offered"] = table["offered"].map("|".join)
    return pd.concat([table, pd.DataFrame(found, rows.index)], axis=1)


def log_loss(p_choice: pd.Series, offered: pd.Series) -> float:
    """Minus the mean log of `p_choice`, in nats, over the trials with a choice between several actions."""
    return float(-np.log(p_choice[offered.map(len) > 1]).mean())


def _policy(rec: Recording, rows: pd.DataFrame) -> pd.DataFrame:
    """Each action's probability, from the spikes that reached the motor cells during the deliberation."""
    from scipy.special import softmax  # SciPy is slow to import

    notes, actions = rec.provenance["replay"], rec.provenance["task"]["action_names"]
    curve, edges = notes["curve"], around(rows["run_time"], (0, notes["pace"]["deliberation"]))
    odds = np.empty((len(rows), len(actions)))
    for column, action in enumerate(actions):
        hz = sum(weight * rates(rec, name, edges, action)[:, 0] for name, weight in curve["inputs"].items())
        odds[:, column] = rows["steepness"] * hz + curve["biases"].get(action, 0)
    offered = np.array([[action in offer for action in actions] for offer in rows["offered"]])
    chances = softmax(np.where(offered, odds, -np.inf), axis=1).clip(_LEAST_PROBABILITY) * offered
    return pd.DataFrame(chances / chances.sum(axis=1, keepdims=True), rows.index, actions)


def _resting_rate(rec: Recording, population: str) -> float:
    """One baseline for the whole replay, since trials may come too quickly for each to have its own."""
    starts = rec.trials["start_time"]
    recovered = rec.trials["stop_time"].shift(fill_value=-np.inf) + RESPONSE[1]
    edges = np.c_[np.maximum(starts + BASELINE[0], recovered).clip(upper=starts), starts]
    seconds = np.diff(edges)
    return float(np.nansum(rates(rec, population, edges) * seconds) / seconds.sum())


def _choice_values(rec: Recording, rows: pd.DataFrame, policy: pd.DataFrame | None) -> Columns:
    """V in the deliberation, and Q: V plus each preference, so that the policy's mean Q is V."""
    window = (VALUE_DELAY, rec.provenance["replay"]["pace"]["deliberation"])
    values = pd.Series(value(rec, around(rows["run_time"], window))[:, 0], rows.index)
    if policy is None or not rec.roles.go:
        return {"value": values}
    action_values = choice_values(rec)
    action_values = action_values.set_axis(rec.choices["trial"][action_values.index]).reindex(
        rows["trial"], columns=policy.columns
    )
    action_values = action_values.set_axis(rows.index)
    if not rec.roles.chosen:  # the matrix holds only preferences
        action_values = action_values.add(values - (action_values * policy).sum(axis=1), axis=0)
    return {"value": values, **dict(action_values.add_prefix("q.").items())}


def _event_values(rec: Recording, rows: pd.DataFrame) -> Columns:
    windows = {"value_before": (-_VALUE_WINDOW, 0), "value": (VALUE_DELAY, VALUE_DELAY + _VALUE_WINDOW)}
    return {name: value(rec, around(rows["run_time"], window))[:, 0] for name, window in windows.items()}


def _levels(rec: Recording, times: np.ndarray) -> Columns:
    """Each slow modulator's mean level in the second before each time."""
    ends = np.round(times / rec.bin_width).astype(int)
    bins = np.c_[(ends + round(BASELINE[0] / rec.bin_width)).clip(0), ends]
    found = {}
    for name in (name for name in _LEVELS if name in rec.modulators):
        sums, carried = np.zeros(bins.shape), 0.0
        for block in blocks(rec.levels):
            running = carried + rec.levels[block][:, rec.modulators.index(name)].cumsum(dtype=float)
            here = (bins > block.start) & (bins <= block.stop)
            sums[here], carried = running[bins[here] - block.start - 1], running[-1]
        found[name] = (np.diff(sums) / np.diff(bins))[:, 0]
    return found
