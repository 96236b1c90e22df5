"""A run beside a recorded PSTH or photometry trace, overlaid and scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, nan
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from tegmentum.analysis.conditioning import classic_trials
from tegmentum.analysis.events import KINDS, per_trial, select
from tegmentum.analysis.sensor import Kernel, photometry
from tegmentum.analysis.spikes import rates
from tegmentum.errors import InputError, unknown
from tegmentum.experiments.psth_table import read_samples
from tegmentum.plots import parts, style
from tegmentum.recording import Recording
from tegmentum.recording.folder import recording_at, whole, writing
from tegmentum.recording.source import RecordingLike, recording_of
from tegmentum.tables import Table

SIGNALS = ("rate", "sensor")
MOST_CONDITIONS = 24

_SYNONYMS = {
    "expected": "predicted",
    "cued": "predicted",
    "unexpected": "uncued",
    "unpredicted": "uncued",
    "omission": "omitted",
}


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Printing it gives the scores, the notes and the files."""

    scores: pd.DataFrame
    """A row per condition and one for all: the run's trials, the points compared, Pearson's r, the RMSE."""
    traces: pd.DataFrame
    """condition, time, recorded, sem, model."""
    notes: list[str]
    """What was left out of the table, and why."""
    figure: Figure
    """The model's traces over the recorded ones."""
    files: list[Path]
    """The figure and the scores, if they were written."""

    def __str__(self) -> str:
        table = self.scores.to_string(index=False, float_format="{:.3f}".format, na_rep="-")
        return "\n".join([table, *self.notes, *(f"wrote {path}" for path in self.files)])


def compare(
    run: RecordingLike,
    csv: str | Path,
    out: str | Path | None = None,
    align: str | None = None,
    signal: str = "rate",
    *,
    columns: Mapping[str, str] | None = None,
    start: float | None = None,
    sampling_rate: float | None = None,
    kernel: Kernel | None = None,
    modulator: str = "dopamine",
) -> Comparison:
    """Score a run against a recorded PSTH or photometry trace, and draw one over the other.

    Args:
        run: A result, a recording or a run's folder.
        csv: A table with the columns `time` and `rate`, and perhaps `sem`, `condition` and `trial`; or one
            with a column per condition, or a row per trial.
        out: The folder to write the figure and the scores to. By default it is `run`, if that is a folder;
            otherwise nothing is written.
        align: The kind of event, or the cue, at the table's time zero; by default the trial's start.
        signal: `rate`, for the error population's, or `sensor`, for a simulated dopamine sensor. The sensor
            is scaled to the table by one gain and one offset.
        columns: The table's own name for each role that it calls something else.
        start: The time of the table's first sample, in seconds from time zero, if the table does not say.
        sampling_rate: Samples a second, for a table without times.
        kernel: Your own sensor's response to a brief release, as a table's path or a Series by time.
        modulator: What the sensor binds.

    Returns:
        The scores, both sets of traces and the figure.

    Example:
        `tg.compare(run, "cells.csv", align="reward").scores`
    """
    if signal not in SIGNALS:
        raise unknown("signal", signal, SIGNALS)
    if signal == "rate" and (kernel is not None or modulator != "dopamine"):
        raise InputError("a kernel or a modulator is for a sensor; set the signal to 'sensor'")
    recorded, notes = read_psth(Path(csv).expanduser(), signal, columns, start, sampling_rate)
    sensor = {"kernel": kernel, "modulator": modulator}
    both, used, left_out = model_traces(recording_of(run), recorded, align or "start", signal, **sensor)
    notes += left_out
    if both.empty:
        raise InputError(f"the times of {csv} lie outside the run; --start gives the first sample's time")
    if signal == "sensor":
        gain, offset = gain_and_offset(both["model"], both["recorded"])
        both["model"] = gain * both["model"] + offset
    sets = [(name, used[name], rows) for name, rows in both.groupby("condition", sort=False)]
    if len(sets) > 1:
        sets.append(("together", "", both))
    scores = pd.DataFrame([{"condition": n, "trials": trials, **_score(rows)} for n, trials, rows in sets])
    figure = _overlay(both, scores, align or "start", signal)
    if not out and isinstance(run, str | PathLike):
        out = recording_at(Path(run)).parent
    files = _write(figure, scores, Path(out).expanduser() / f"compare-{Path(csv).stem}") if out else []
    return Comparison(scores, both, notes, figure, files)


def model_traces(
    rec: Recording, recorded: pd.DataFrame, align: str, signal: str, **sensor: Any
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """The run's unscaled mean beside the rows of `read_psth` that it has trials for, with their index.

    With it come the trials that were used for each trace, and notes on the traces that were left out.
    `sensor` goes to `photometry`.
    """
    zeros, groups = _time_zeros(rec, align), _trial_groups(rec)
    traces, used, notes = [], {}, []
    for (condition, label), rows in recorded.groupby(["condition", "label"], sort=False):
        name = condition.casefold()
        described, trials = groups.get(name) or groups.get(_SYNONYMS.get(name, name), ("", []))
        times = zeros.reindex(trials).dropna().to_numpy()
        if len(times):
            traces.append(
                rows.assign(condition=label, model=_trace(rec, times, rows["time"], signal, sensor))
            )
            used[label] = f"{len(times)} {described}"
        else:
            reason = f"its trials have no {align}" if described else "the run has no such trial type"
            notes.append(f"{label!r} is left out: {reason}")
    if not traces:
        raise InputError(
            f"nothing to compare. {'; '.join(notes[:5])}. It has: {', '.join(filter(None, groups))}. "
            "If one column holds the whole trace, name it with --column rate=NAME"
        )
    both = pd.concat(traces)[["condition", "time", "recorded", "sem", "model"]].dropna(subset="model")
    return both, used, notes


def _write(figure: Figure, scores: pd.DataFrame, stem: Path) -> list[Path]:
    with writing(stem.parent):
        stem.parent.mkdir(parents=True, exist_ok=True)
    with whole(path := Path(f"{stem}.json")) as partial:
        scores.to_json(partial, orient="records", indent=1)
    return [*style.save(figure, stem), path]


def read_psth(
    path: Path,
    signal: str = "rate",
    columns: Mapping[str, str] | None = None,
    start: float | None = None,
    sampling_rate: float | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """A table's condition, label, time in seconds, recorded value and sem; and notes on what was left out."""
    table, samples, by_trial = read_samples(path, signal, columns, start, sampling_rate)
    rows = pd.DataFrame(samples)
    if len(unnamed := rows["row"][rows["condition"] == ""]) not in (0, len(rows)):
        raise InputError(f"{table.where(unnamed.iloc[0])}: the condition is empty; fill it in on every row")
    rows["condition"] = rows.groupby(rows["condition"].str.casefold())["condition"].transform("first")
    rows["label"] = rows["condition"].replace("", "recorded")
    notes: list[str] = []
    if (repeated := rows.duplicated(["condition", "time"]).any()) and by_trial:
        same = rows.groupby(["condition", "label", "time"], sort=False, as_index=False)
        rows = same.agg(row=("row", "first"), sem=("recorded", "sem"), recorded=("recorded", "mean"))
        notes.append(f"the table's trials are averaged, up to {same.size()['size'].max()} for each time")
    elif repeated:
        rows, notes = _split(rows, table)
    if gaps := rows["recorded"].isna().sum():
        notes.append(f"{gaps} rows without a value are left out")
    rows = rows.dropna(subset="recorded")
    sizes = rows.groupby("label")["time"].transform("size")
    for row, label in rows.loc[sizes < 3, ["row", "label"]].to_numpy()[:1]:
        raise InputError(f"{table.where(row)}: {label[:40]!r} needs 3 or more times")
    if not 0 < (traces := rows["label"].nunique()) <= MOST_CONDITIONS:
        raise InputError(f"{path} has {traces} traces with values; it needs 1 to {MOST_CONDITIONS}")
    return rows.drop(columns="row").sort_values(["label", "time"]), notes


def _split(rows: pd.DataFrame, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Tell a condition's traces apart by a further column. A trace called ``all`` stands for the rest."""
    for column, cells in sorted(table.other_cells.items(), key=lambda item: len(set(item[1]))):
        if column in set(rows["condition"]):
            continue
        levels = rows.assign(level=[cells[row] for row in rows["row"]])
        if not levels.duplicated(["condition", "level", "time"]).any():
            pooled = levels["level"].str.casefold() == "all"
            split = levels.assign(label=levels["label"] + f", {column} " + levels["level"])
            kept = split[pooled | ~pooled.groupby(levels["condition"]).transform("any")]
            return kept, [f"where {column} has 'all', only those rows are used"] if pooled.any() else []
    row = rows["row"][rows.duplicated(["condition", "time"])].iloc[0]
    raise InputError(
        f"{table.where(row)}: this time occurs twice; name each trace in a condition or trial column"
    )


def _trial_groups(rec: Recording) -> dict[str, tuple[str, pd.Index]]:
    """What a condition may name: a classic kind, or a trial type in its last phase. "" is the default."""
    groups = {kind: (kind, trials.index) for kind, trials in classic_trials(rec).items()}
    for name, trials in rec.trials.groupby("type", sort=False):
        phase = trials["phase"].iloc[-1]
        groups[name.casefold()] = (f"{name} in {phase}", trials.index[trials["phase"] == phase][-40:])
    if not groups:
        raise InputError("the run has no finished trial")
    return {"": groups.get("predicted") or groups[rec.trials["type"].mode()[0].casefold()], **groups}


def _time_zeros(rec: Recording, align: str) -> pd.Series:
    """Each trial's time zero. Where an outcome is omitted, its due time stands in."""
    if align in KINDS:
        times = per_trial(rec, align)["time"]
        due = align in ("outcome", "reward", "punishment")
        return times.fillna(per_trial(rec, "omission")["time"]) if due else times
    cues = select(rec, "cue")
    if align not in set(cues["name"]):
        raise unknown("event or cue", align, [*KINDS, *cues["name"].unique()])
    return cues[cues["name"] == align].groupby("trial")["time"].first()


def _trace(
    rec: Recording, zeros: np.ndarray, centres: pd.Series, signal: str, sensor: Mapping[str, Any]
) -> np.ndarray:
    """The run's mean in the table's own bins."""
    times = centres.to_numpy()
    if signal == "sensor":
        each = photometry(rec, zeros, times, **sensor)
    else:
        edges = np.add.outer(times, np.median(np.diff(times)) * np.array([-0.5, 0.5]))
        each = rates(rec, rec.population_for("error"), np.add.outer(zeros, edges))[..., 0]
    return pd.DataFrame(each).mean().to_numpy()


def gain_and_offset(model: ArrayLike, recorded: ArrayLike) -> tuple[float, float]:
    """The least-squares fit. A gain that would not be positive is 1, so an inverted trace cannot score."""
    x, y = np.asarray(model, float), np.asarray(recorded, float)
    covariance = np.mean((x - x.mean()) * (y - y.mean()))
    gain = covariance / x.var() if covariance > 0 else 1
    return float(gain), float(y.mean() - gain * x.mean())


def _score(rows: pd.DataFrame) -> dict[str, float]:
    varies = rows["model"].nunique() > 1 and rows["recorded"].nunique() > 1
    return {
        "points": len(rows),
        "r": rows["model"].corr(rows["recorded"]) if varies else nan,
        "rmse": ((rows["model"] - rows["recorded"]) ** 2).mean() ** 0.5,
    }


@style.styled
def _overlay(traces: pd.DataFrame, scores: pd.DataFrame, align: str, signal: str) -> Figure:
    conditions = traces.groupby("condition", sort=False)
    columns = min(len(conditions), 2)
    rows = ceil(len(conditions) / columns)
    figure = style.sheet(None, style.NARROW * columns, 2.2 * rows)
    axes = style.panels(figure, rows, columns, sharey=True)
    for ax, (name, trace), r in zip(axes, conditions, scores["r"], strict=False):
        parts.draw_band(ax, trace["time"], trace["recorded"], trace["sem"], style.INK, label="recorded")
        ax.plot(trace["time"], trace["model"], color=style.VERMILION, label="model")
        ax.set_title(f"{style.short(name, 36)}: r = {r:.2f}")
        ax.set_xlabel(f"Time from {style.short(align)} (s)")
        ax.set_ylabel("Rate (Hz)" if signal == "rate" else "Signal (the table's units)")
    axes[0].legend()
    for spare in axes[len(conditions) :]:
        spare.remove()
    return style.figure_of(figure)
