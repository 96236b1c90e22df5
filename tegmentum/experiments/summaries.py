"""A run's summary and its table of trials."""

import json
import math
import re
from pathlib import Path

import pandas as pd

from tegmentum.analysis.measures import summarise, trial_table
from tegmentum.analysis.regressors import is_replay, log_loss, regressors
from tegmentum.recording import Recording
from tegmentum.recording.folder import EVENTS, SUMMARY, TRIALS, whole

_PLAIN_NUMBER = re.compile(r"[+-]?\d*\.?\d+")


def trials_of(recording: Recording) -> pd.DataFrame:
    """The table in ``trials.csv``, by trial. Replayed choices keep the order of the animal's table."""
    if not (is_replay(recording) and len(recording.choices)):
        return trial_table(recording)
    rows = regressors(recording).set_index("trial")
    return rows.drop(columns="run_time").join(recording.trials[["start_time", "stop_time"]])


def summary_of(recording: Recording, trials: pd.DataFrame) -> dict[str, float]:
    """The measures in ``summary.json``, given the table of `trials_of`."""
    if "p_choice" not in trials:
        return summarise(recording, trials)
    # A replay sets the time of each choice, so the circuit has no reaction time there.
    summary = summarise(recording, trial_table(recording))
    summary = {name: value for name, value in summary.items() if not name.endswith("reaction_time")}
    offers = trials.index.to_series().map(recording.choices.set_index("trial")["offered"]).map(json.loads)
    chance = (1 / offers.map(len)).where(trials["p_choice"].notna())
    losses = {"log_loss": log_loss(trials["p_choice"], offers), "chance_log_loss": log_loss(chance, offers)}
    return summary | {name: loss for name, loss in losses.items() if math.isfinite(loss)}


def write_tables(recording: Recording, folder: Path) -> None:
    trials = trials_of(recording)
    with whole(folder / SUMMARY) as partial:
        partial.write_text(json.dumps(summary_of(recording, trials), indent=2) + "\n", encoding="utf-8")
    write_csv(trials.reset_index(), folder / TRIALS)
    if is_replay(recording) and not len(recording.choices):
        write_csv(regressors(recording), folder / EVENTS)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        return f"'{value}" if is_formula and not _PLAIN_NUMBER.fullmatch(str(value)) else value

    def as_digits(number: float) -> str:
        return f"{number:.10g}" if abs(number) < 1e6 else f"{number:.15g}"  # a clock's time keeps its ms

    with whole(path) as partial:
        table.map(as_text).rename(columns=as_text).to_csv(
            partial, index=False, float_format=as_digits, encoding="utf-8"
        )
